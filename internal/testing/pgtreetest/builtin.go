package pgtreetest

import (
	"testing"

	"github.com/jackc/pgx/v5"
)

// builtInSQL leaves out what no expression calls, and the functions behind operators
// other than those of JSON. OIDs from 10000 on differ between versions, as do three below.
const builtInSQL = `
SELECT format('f %s %s', p.oid, proname) FROM pg_proc p
WHERE p.oid < 10000 AND p.oid NOT IN (2599, 4099, 4100)
  AND NOT (proargtypes::oid[] || prorettype) && '{internal, cstring, trigger, void}'::regtype[]::oid[]
  AND (proname ~ 'json' OR COALESCE(obj_description(p.oid, 'pg_proc'), '') !~
       '^(implementation of|aggregate \w+ function|aggregate inverse|I/O|hash$|less-equal-greater|window RANGE|statistics:)')
UNION ALL
SELECT format('o %s %s', oid, oprname) FROM pg_operator WHERE oid < 10000
UNION ALL
SELECT format('t %s %s', oid, format_type(oid, -1)) FROM pg_type WHERE oid < 10000`

// BuiltInNames returns a server's own functions, operators and types, as pgtree lists them.
func BuiltInNames(t *testing.T, dsn string) []string {
	t.Helper()
	s, _ := connect(t, dsn)
	rows, _ := s.conn.Query(t.Context(), builtInSQL) // CollectRows reports the error
	lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
	must(t, err)
	return lines
}
