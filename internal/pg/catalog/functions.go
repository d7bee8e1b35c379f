package catalog

import (
	"context"

	"headwater/internal/pg/pgtree"
)

// FunctionsSQL selects a FunctionSnapshot, as jsonb, of each function whose OID
// is in $1. Null selects all that initdb did not make.
const FunctionsSQL = `
SELECT pg_catalog.jsonb_strip_nulls(pg_catalog.jsonb_build_object(
  'OID', p.oid::int8,
  'Name', n.nspname || '.' || p.proname,
  'ReadsTables', ` + readsTablesSQL + `,
  'Sets', CASE WHEN p.prorettype = 'pg_catalog.trigger'::pg_catalog.regtype THEN ` + setsSQL + ` END))
FROM pg_catalog.pg_proc p
JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace
JOIN pg_catalog.pg_language l ON l.oid = p.prolang
WHERE p.oid = ANY (COALESCE($1::oid[], ARRAY(SELECT oid FROM pg_catalog.pg_proc WHERE oid >= 16384)))
ORDER BY p.oid`

// A function may read tables unless it is declared IMMUTABLE and its body names
// no source of rows, or is compiled and returns no rows. The same must hold of
// all that it calls, and of an aggregate's own functions. A body that is text
// is taken to call every function whose name stands before a parenthesis.
const readsTablesSQL = `EXISTS (
  WITH RECURSIVE called(oid) AS (
    SELECT p.oid
    UNION
    SELECT callee.oid FROM called JOIN pg_catalog.pg_proc caller ON caller.oid = called.oid, LATERAL (
      SELECT refobjid FROM pg_catalog.pg_depend
      WHERE classid = caller.tableoid AND objid = caller.oid AND refclassid = caller.tableoid
      UNION ALL
      SELECT named.oid FROM pg_catalog.regexp_matches(caller.prosrc, $re$(?:"([^"]+)"|(\w+))\s*\($re$, 'g') word
      JOIN pg_catalog.pg_proc named ON named.proname = COALESCE(word[1], pg_catalog.lower(word[2]))::name) callee(oid)
    WHERE callee.oid >= 16384 AND (caller.provolatile = 'i' OR caller.prokind = 'a'))
  SELECT FROM called
  JOIN pg_catalog.pg_proc f ON f.oid = called.oid
  JOIN pg_catalog.pg_language fl ON fl.oid = f.prolang
  WHERE CASE
    WHEN fl.lanname IN ('c', 'internal') THEN f.provolatile <> 'i' AND f.proretset
    WHEN f.provolatile <> 'i' THEN true
    WHEN f.prosqlbody IS NOT NULL THEN f.prosqlbody::text LIKE '%:relkind %'
    ELSE pg_catalog.regexp_replace(f.prosrc, $re$\m(distinct|(extract|substring|trim|overlay)\s*\([^()]*)\s+from\M$re$, '', 'gi')
         ~* $re$\m(from|join|table)\s+(?!lateral\M)("|[\w.]+(?![\w.]|\s*\())|\mexecute\M$re$
    END)`

// setsSQL lists the fields of NEW that a trigger function assigns, other than
// from the clock or the user's name. A compiled one names them in its trigger's
// arguments instead.
const setsSQL = `CASE
  WHEN l.lanname IN ('c', 'internal') THEN NULL
  WHEN l.lanname <> 'plpgsql' THEN '` + pgtree.EveryColumn + `'
  ELSE (
    SELECT pg_catalog.string_agg(DISTINCT sets.name, pg_catalog.chr(10) ORDER BY sets.name)
    FROM pg_catalog.regexp_replace(p.prosrc, $re$--[^\n]*|/\*([^*]|\*+[^*/])*\*+/$re$, ' ', 'g') body, LATERAL (
      SELECT COALESCE(pg_catalog.replace(field[1], '""', '"'), pg_catalog.lower(field[2]), '` + pgtree.EveryColumn + `')
      FROM pg_catalog.regexp_matches(body, $re$(?x)
             (?: ; | \m(?:begin|then|else|loop)\M ) \s* new\M (?: [\w.\s] | "[^"]*" | \[[^=]*\] )* :?=
               (?! \s* (?: (?:now|clock_timestamp)\(\) | current_(?:timestamp|date|user) | session_user ) \s* ; )
             | \minto \s+ (?:strict\s+)? (?: (?:[\w.]|"[^"]*")+ \s*,\s* )* (?:[\w.]|"[^"]*")+$re$, 'gi') target,
           pg_catalog.regexp_matches(target[1], $re$\mnew\M(?:\s*\.\s*(?:"((?:[^"]|"")+)"|(\w+)))?$re$, 'gi') field
      UNION ALL
      SELECT '` + pgtree.EveryColumn + `'
      WHERE body ~* $re$\malias\s+for\s+new\M|\mreturn\M(?!\s*(new|old|null|coalesce\s*\(\s*\w+\s*,\s*\w+\s*\))\s*;)$re$) sets(name))
  END`

// A FunctionSnapshot is what the catalog said of one function.
type FunctionSnapshot struct {
	OID pgtree.OID
	pgtree.Function
}

// LoadFunctions runs FunctionsSQL. A nil oids means all.
func LoadFunctions(ctx context.Context, q Querier, oids []pgtree.OID) (map[pgtree.OID]*pgtree.Function, error) {
	snapshots, err := load[FunctionSnapshot](ctx, q, FunctionsSQL, oids)
	functions := make(map[pgtree.OID]*pgtree.Function, len(snapshots))
	for i := range snapshots {
		functions[snapshots[i].OID] = &snapshots[i].Function
	}
	return functions, err
}
