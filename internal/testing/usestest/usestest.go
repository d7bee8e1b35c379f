// Package usestest holds what a tree is said to name against a live server.
package usestest

import (
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"headwater/internal/pg/binder"
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/internal/testing/testenv"
	"headwater/lineage"
)

const schema = `
CREATE TABLE t (a int CONSTRAINT t_key PRIMARY KEY, gone int, b int, c int);
ALTER TABLE t DROP gone;
CREATE TABLE u (a int, d int);
CREATE TABLE one (x int);
CREATE TABLE parent (p int);
CREATE TABLE child (own int) INHERITS (parent);
CREATE FUNCTION all_of_t() RETURNS SETOF t LANGUAGE sql AS 'TABLE t'`

// Each case lists its uses: t.a is read, t.a= is written, t.a* goes out by a star, and t alone is read for its rows.
var cases = [][2]string{
	{`SELECT a FROM t WHERE b > 0`, `t.a t.b`},
	{`SELECT count(*), count(t) FROM t`, `t`},
	{`SELECT * FROM t WHERE a = 1`, `t.a t.b* t.c*`},
	{`TABLE t`, `t.a* t.b* t.c*`},
	{`SELECT "one" . * FROM one`, `one.x*`},
	{`SELECT x * 2, x FROM one`, `one.x`},
	{`SELECT * FROM t ORDER BY c LIMIT 5`, `t.a* t.b* t.c`},
	{`SELECT * FROM t ORDER BY 2`, `t.a t.b t.c*`},
	{`SELECT DISTINCT * FROM u`, `u.a u.d`},
	{`SELECT *, s.b + 1 FROM (SELECT * FROM t) s WHERE s.a > 0`, `t.a t.b t.c*`},
	{`SELECT a FROM (SELECT * FROM t) s`, `t.a`},
	{`SELECT 1 FROM (SELECT c FROM t) s`, `t.c`},
	{`SELECT y FROM (SELECT * FROM t) s (x, y)`, `t.a t.b`},
	{`SELECT y FROM t AS s (x, y)`, `t.a t.b`},
	{`WITH w AS (SELECT * FROM t), v (x) AS (TABLE u) SELECT * FROM w WHERE b = 1`, `t.a* t.b t.c* u.a`},
	{`WITH RECURSIVE w AS (TABLE u UNION SELECT w.* FROM w) SELECT 1 FROM w`, `u.a u.d`},
	{`SELECT * FROM u UNION ALL SELECT a, b FROM t`, `t.a t.b u.a u.d`},
	{`SELECT 1 FROM t WHERE EXISTS (SELECT * FROM u WHERE u.a = t.c)`, `t.c u.a`},
	{`SELECT 1 FROM t WHERE a IN (SELECT * FROM one)`, `one.x t.a`},
	{`SELECT * FROM t FULL JOIN u USING (a)`, `t.a t.b* t.c* u.a u.d*`},
	{`SELECT j.d FROM (t NATURAL JOIN u) j`, `t.a u.a u.d`},
	{`SELECT b, sum(c) OVER (ORDER BY a) FROM t GROUP BY a`, `t.a t.b t.c`},
	{`SELECT u, to_jsonb(u) FROM u`, `u.a* u.d*`},
	{`SELECT coalesce(json_agg(s), '[]') FROM (SELECT * FROM u) s`, `u.a* u.d*`},
	{`SELECT r FROM (SELECT to_jsonb(u) r FROM u) s`, `u.a* u.d*`},
	{`SELECT r->>'a' FROM (SELECT to_jsonb(u) r FROM u) s`, `u.a u.d`},
	{`SELECT 1 FROM u, u v WHERE u IS DISTINCT FROM v`, `u`},
	{`SELECT b FROM all_of_t()`, `t.b`},
	{`SELECT * FROM all_of_t()`, `t.a* t.b* t.c*`},
	{`SELECT (jsonb_populate_record(NULL::t, '{}')).c`, `t.c`},
	{`SELECT ROW(1, 2)::u`, `u.a u.d`},
	{`SELECT 1 FROM t, LATERAL generate_series(1, t.b), LATERAL (VALUES (t.c), (1)) v`, `t.b t.c`},
	{`SELECT p, own FROM child`, `child.own child.p parent.p`},
	{`SELECT p FROM parent`, `child.p parent.p`},
	{`SELECT p FROM ONLY parent`, `parent.p`},
	{`UPDATE parent SET p = 1`, `child.p= parent.p=`},
	{`INSERT INTO parent VALUES (1)`, `parent.p=`},
	{`SELECT relname FROM pg_class`, ``},
	{`INSERT INTO t SELECT * FROM u`, `t.a= t.b= u.a u.d`},
	{`INSERT INTO t (a) VALUES (1) RETURNING *`, `t.a* t.a= t.b* t.c*`},
	{`INSERT INTO t (b) VALUES (1) ON CONFLICT (a) DO UPDATE SET c = excluded.b`, `t.a t.b t.b= t.c=`},
	{`INSERT INTO t (b) VALUES (1) ON CONFLICT ON CONSTRAINT t_key DO NOTHING`, `t.a t.b=`},
	{`INSERT INTO t DEFAULT VALUES`, `t=`},
	{`UPDATE t SET (b, c) = (SELECT * FROM u) WHERE a = 1`, `t.a t.b= t.c= u.a u.d`},
	{`DELETE FROM t USING u WHERE u.d = 1`, `t= u.d`},
	{`WITH w AS (DELETE FROM t RETURNING *) INSERT INTO one SELECT b FROM w`, `one.x= t.b t=`},
	{`MERGE INTO t USING u ON t.a = u.a WHEN MATCHED AND d > 0 THEN DELETE WHEN NOT MATCHED THEN INSERT (c) VALUES (1)`,
		`t.a t.c= t= u.a u.d`},
	{`DECLARE c CURSOR FOR SELECT d FROM u`, `u.d`},
}

// Run runs the cases on a major version. Zero means the default.
func Run(t *testing.T, version int) {
	dsn := testenv.DatabaseOn(t, version)
	conn, err := pgx.Connect(t.Context(), dsn)
	must(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), schema)
	must(t, err)
	b, err := binder.Connect(t.Context(), dsn)
	must(t, err)
	defer b.Close(t.Context())
	known, err := catalog.Load(t.Context(), conn, b.Identity)
	must(t, err)
	for oid, table := range known.Tables {
		must(t, conn.QueryRow(t.Context(), `SELECT reltype, ARRAY(SELECT inhparent FROM pg_inherits WHERE inhrelid = oid)
			FROM pg_class WHERE oid = $1`, uint32(oid)).Scan(&table.RowType, &table.Ancestors))
	}
	for _, c := range cases {
		tree, err := b.Probe(t.Context(), c[0])
		must(t, err)
		set := pgtree.NewUseSet(known)
		set.AddTree(tree, pgtree.UseOptions{Text: c[0]})
		if got := Describe(set.Uses()); got != c[1] || len(set.Gaps()) > 0 {
			t.Errorf("%s\n got: %s %q\nwant: %s", c[0], got, set.Gaps(), c[1])
		}
	}
}

// Describe spells uses as the cases do.
func Describe(uses []lineage.Use) string {
	marks := map[lineage.How]string{lineage.Write: "=", lineage.Star: "*"}
	var words []string
	for _, use := range uses {
		if len(use.Columns) == 0 {
			words = append(words, use.Relation.Name)
		}
		for _, column := range use.Columns {
			words = append(words, strings.TrimSuffix(use.Relation.Name+"."+column.Column, ".")+marks[column.How])
		}
	}
	slices.Sort(words)
	return strings.Join(words, " ")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
