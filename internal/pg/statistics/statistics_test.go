package statistics_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"headwater/internal/pg/binder"
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/statistics"
	"headwater/internal/testing/scantest"
	"headwater/internal/testing/testenv"
	"headwater/internal/testing/usestest"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const schema = `
CREATE TYPE mood AS ENUM ('glad', 'sad');
CREATE TABLE t (id int PRIMARY KEY, n numeric, s text, d date, at timestamptz, j jsonb, a int[], u uuid, m mood, ok bool);
CREATE TABLE sink (x numeric, y text);
CREATE FUNCTION either(int) RETURNS int LANGUAGE sql RETURN 1;
CREATE FUNCTION either(date) RETURNS int LANGUAGE sql RETURN 2`

// The server binds each as it was written, which says what its recorded text must bind to.
var originals = []string{
	`SELECT id FROM t WHERE s = 'x' AND n > 1.5 AND id IN (1, 2, 3) LIMIT 5 OFFSET 2`,
	`SELECT sum(CASE WHEN ok THEN 1 ELSE 0 END), avg(CASE WHEN id > 2 THEN 1.5 END) FROM t`,
	`SELECT id FROM t WHERE d < date '2020-01-01' + interval '3' month AND at > now() - interval '1 day'`,
	`SELECT id FROM t WHERE at > timestamp with time zone '2020-01-01' AND d + 7 > '2021-01-01'`,
	`SELECT extract(dow FROM d - 1) FROM t, generate_series(d - 7, d + 1, interval '1 day') g WHERE at >= current_date - 7`,
	`SELECT id FROM t WHERE n > 2 * 1024 * 1024 AND id BETWEEN 1 + 1 AND 10 - 1 LIMIT 10 + 1 OFFSET (2 - 1) * 10`,
	`SELECT extract(year FROM d), count(*) FROM t GROUP BY extract(year FROM d) ORDER BY 1`,
	`SELECT date_trunc('month', at), substr(s, 1, 2), sum(n) FROM t GROUP BY date_trunc('month', at), substr(s, 1, 2)`,
	`SELECT DISTINCT ON (id % 10) id % 10, s FROM t ORDER BY id % 10, d`,
	`SELECT j -> 'a' ->> 0, j #>> '{a,b}', j - 'k' FROM t WHERE j ? 'k' AND j @> '{"a": 1}'`,
	`SELECT a[1], array_length(a, 1), a || 5 FROM t WHERE id = ANY ('{1,2}') AND a && ARRAY[1, 2]`,
	`SELECT g, id FROM t, generate_series(1, 10) g, unnest(ARRAY[1, 2]) e WHERE g = id AND e = id`,
	`SELECT s FROM t JOIN (VALUES (1, 'a'), (2, 'b')) v (k, w) ON k = id AND w = s`,
	`WITH RECURSIVE r (k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM r WHERE k < 5) SELECT n FROM t JOIN r ON k = id`,
	`SELECT 1 AS one, s FROM t UNION ALL SELECT 2, 'x' UNION ALL SELECT id, 'y' FROM t`,
	`SELECT round(n * 100 / 3, 2), -1 * 2, 2 ^ 3, to_char(at AT TIME ZONE 'UTC', 'YYYY') FROM t`,
	`SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY n), string_agg(s, ',') FROM t`,
	`SELECT lag(n, 1, 0) OVER (ORDER BY id ROWS BETWEEN 2 PRECEDING AND CURRENT ROW), ntile(4) OVER () FROM t`,
	`SELECT either(1), coalesce(m, 'sad'), mood 'glad', to_jsonb('x'::text), to_jsonb(5), concat(s, 'x', 1) FROM t`,
	`SELECT trim(both 'x' FROM s), substring(s FROM 2 FOR 3), s LIKE 'a%' ESCAPE '!' FROM t FETCH FIRST 3 ROWS ONLY`,
	`UPDATE t SET n = CASE WHEN id = 1 THEN 2 WHEN id = 2 THEN 3 END, m = (CASE WHEN ok THEN 'sad' END)::mood`,
	`UPDATE t SET d = v.day FROM (VALUES (1, date '2020-01-01')) v (k, day) WHERE k = id`,
	`SELECT s FROM t WHERE (id, n) IN (VALUES (1, 2), (3, 4), (5, 6)) OR (id, ok, d) IN (VALUES (1, true, date '2020-01-01'))`,
	`UPDATE t SET n = v.n, ok = v.ok, s = v.s FROM (VALUES (1, 2.5, true, 'a'), (2, 3.5, false, 'b'), (3, 4.5, true, 'c'),
		(4, 1.5, true, 'd'), (5, 1.5, true, 'e')) AS v (id, n, ok, s) WHERE t.id = v.id`,
	`INSERT INTO sink SELECT k, s FROM (SELECT 1 AS k, s FROM t) inner_query WHERE k > 0`,
	`INSERT INTO t (id, s) VALUES (1, 'a'), (2, 'b') ON CONFLICT (id) DO UPDATE SET n = t.n + 1 RETURNING u`,
	`DELETE FROM t WHERE (id, s) IN ((1, 'a'), (2, 'b')) OR u = '00000000-0000-0000-0000-000000000000'`,
}

func TestRecordedTextsBindAsTheirOriginalsDo(t *testing.T) {
	for _, version := range []int{catalog.OldestVersion, catalog.NewestVersion} {
		db := scantest.New(t, version)
		db.Owner(schema)
		b, err := binder.Connect(t.Context(), db.ScannerURL())
		must(t, err)
		defer b.Close(t.Context())
		tables, err := catalog.Load(t.Context(), b, b.Identity)
		must(t, err)
		resolver := statistics.NewResolver(b, b.ProbeUnrecorded, tables, statistics.NewWorkload())
		for _, original := range originals {
			db.Reset()
			db.App(original)
			reading, err := statistics.Read(t.Context(), b)
			must(t, err)
			entry := reading.Entries[slices.IndexFunc(reading.Entries, func(e statistics.Entry) bool {
				return e.Role == scantest.App && strings.Contains(e.Text, " t")
			})]
			resolved, err := resolver.Resolve(t.Context(), entry.Role, entry.Text)
			must(t, err)
			tree, err := b.Probe(t.Context(), original)
			must(t, err)
			got, want := pgtree.NewUseSet(tables), pgtree.NewUseSet(tables)
			resolved.AddUses(got)
			want.AddTree(tree, pgtree.UseOptions{Text: original})
			if got, want := usestest.Describe(got.Uses()), usestest.Describe(want.Uses()); got != want || resolved.Gap != "" {
				t.Errorf("PostgreSQL %d: %s\n got: %s %s\nwant: %s", version, entry.Text, got, resolved.Gap, want)
			}
		}
	}
}

func TestAProbeIsNeitherRunNorRecorded(t *testing.T) {
	db := scantest.New(t, 0)
	db.Owner(schema)
	b, err := binder.Connect(t.Context(), db.OwnerURL())
	must(t, err)
	defer b.Close(t.Context())
	// Planning alone would divide by zero, and a read-only transaction would refuse the write.
	for _, sql := range []string{"SELECT id, 1/0 FROM t -- end", "DELETE FROM t WHERE id = 7"} {
		tree, err := b.ProbeUnrecorded(t.Context(), "public", sql)
		must(t, err)
		if len(tree.Relations()) != 1 {
			t.Errorf("%s binds to %v", sql, tree.Relations())
		}
	}
	// A plain probe is recorded, unless its role may switch that off.
	db.Admin("GRANT SET ON PARAMETER pg_stat_statements.track TO " + scantest.Owner)
	granted, err := binder.Connect(t.Context(), db.OwnerURL())
	must(t, err)
	defer granted.Close(t.Context())
	_, err = granted.Probe(t.Context(), "DELETE  FROM t WHERE id = 7")
	must(t, err)
	// An entry that was only parsed is hidden, but lends its text to the first call.
	db.Owner("DELETE   FROM t WHERE id = 8")
	texts := testenv.Rows(t, db.AdminURL(), `SELECT query FROM pg_stat_statements
		WHERE query LIKE 'DELETE%' AND dbid = (SELECT oid FROM pg_database WHERE datname = current_database())`)
	if want := []string{"DELETE   FROM t WHERE id = $1"}; !slices.Equal(texts, want) {
		t.Errorf("the statistics hold %q", texts)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAColumnThatLastedLongWasNoJobs(t *testing.T) {
	db := scantest.New(t, 0)
	db.Owner("CREATE TABLE t (id int)")
	b, err := binder.Connect(t.Context(), db.ScannerURL())
	must(t, err)
	defer b.Close(t.Context())
	tables, err := catalog.Load(t.Context(), b, b.Identity)
	must(t, err)
	now := time.Now()
	for added, want := range map[time.Time]bool{now.AddDate(0, -1, 0): true, now.Add(-time.Hour): false, {}: false} {
		workload := statistics.NewWorkload()
		workload.AddCalls(statistics.Unwrap("ALTER TABLE t DROP nick"), 1, now)
		workload.AddCalls(statistics.Unwrap("ALTER TABLE t ADD nick text"), 1, added)
		resolver := statistics.NewResolver(b, b.ProbeUnrecorded, tables, workload)
		resolved, err := resolver.Resolve(t.Context(), scantest.App, "SELECT id, nick FROM t")
		if must(t, err); resolved.Obsolete != want {
			t.Errorf("with the column added at %s, obsolete is %t", added, resolved.Obsolete)
		}
	}
}
