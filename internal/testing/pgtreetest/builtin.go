package pgtreetest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"headwater/internal/testing/testenv"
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

// CheckBuiltInNames holds pgtree's list against a server of one version, or of the default one for 0.
func CheckBuiltInNames(t *testing.T, version int) {
	text, err := os.ReadFile(filepath.Join(testenv.Root(t), "internal/pg/pgtree/builtin.txt"))
	must(t, err)
	listed := strings.Split(strings.TrimSpace(string(text)), "\n")
	for _, line := range BuiltInNames(t, testenv.DatabaseOn(t, version)) {
		if _, found := slices.BinarySearch(listed, line); !found {
			t.Errorf("builtin.txt lacks %q", line)
		}
	}
	for i := 1; i < len(listed); i++ {
		if slices.Equal(strings.Fields(listed[i-1])[:2], strings.Fields(listed[i])[:2]) {
			t.Errorf("versions differ: %q and %q", listed[i-1], listed[i])
		}
	}
}

// BuiltInNames returns a server's own functions, operators and types, as pgtree lists them.
func BuiltInNames(t *testing.T, dsn string) []string {
	t.Helper()
	s, _ := connect(t, dsn)
	rows, _ := s.conn.Query(t.Context(), builtInSQL) // CollectRows reports the error
	lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
	must(t, err)
	return lines
}
