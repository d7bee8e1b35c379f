package foreignsql

import (
	"strings"
	"testing"
)

// The reader runs while a batch is stored, so no text may make it panic or run long.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"INSERT INTO t (b, a) WITH c (p) AS (SELECT * FROM s) SELECT a, x + y z FROM c JOIN d USING (k) ON CONFLICT DO UPDATE SET a = 1",
		"CREATE TEMP TABLE w (a) AS SELECT DISTINCT ON (x) s.*, y::int FROM s, unnest(z) u (v) WITH NO DATA; ALTER TABLE w RENAME TO t",
		"SELECT (SELECT max(a) FROM b) INTO t FROM (VALUES (1)) v UNION ALL (SELECT extract(day FROM x) FROM y)",
		"MERGE INTO t USING s ON a WHEN MATCHED THEN UPDATE SET a = q'[b]'; EXECUTE IMMEDIATE 'x'; DROP VIEW IF EXISTS a.b",
	} {
		f.Add(seed)
	}
	known := &Table{Columns: []string{"a", "x"}, Complete: true}
	f.Fuzz(func(t *testing.T, sql string) {
		sql = Redact(Executed(sql), "", knowsOrders)
		writes, _ := Read(sql, Options{Fold: strings.ToLower, Brackets: len(sql)%2 == 0, Find: func(name []string) *Table {
			return map[string]*Table{"s": known}[name[len(name)-1]]
		}})
		for _, write := range writes {
			for _, column := range write.Columns {
				if len(column.Sources) > maxSources {
					t.Errorf("%d sources", len(column.Sources))
				}
			}
		}
		Subject(sql)
		Fingerprint(sql)
	})
}
