//go:build interop

// Package dbt_test holds `ingest dbt` against what the real dbt builds.
package dbt_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"headwater/internal/pg/pgserver"
	"headwater/internal/source/dbt"
	"headwater/internal/source/scan"
	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/scantest"
	"headwater/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const pairs = `SELECT format('%s.%s -> %s.%s', source, source_column, target, target_column)
	FROM lineage.column_edges WHERE target_namespace = $1 AND source <> target`

func TestAProjectGivesThePairsOfItsBuild(t *testing.T) {
	server := capturetest.StartServer(t, pgserver.PostgresOptions{Settings: map[string]string{
		"shared_preload_libraries": scantest.Settings()["shared_preload_libraries"],
	}})
	store := capturetest.NewStore(t)
	source := capturetest.Installed(t, server, store)
	source.Admin("CREATE EXTENSION pg_stat_statements", "GRANT pg_read_all_stats TO "+capturetest.Reader)
	source.Write(`CREATE SCHEMA raw; GRANT USAGE ON SCHEMA raw TO ` + capturetest.Reader + `;
		CREATE TABLE raw.customers (id int, email text, country text, changed_at timestamp);
		CREATE TABLE raw.orders (id int, customer_id int, amount numeric, discount numeric, note text, placed_at timestamp);
		INSERT INTO raw.customers VALUES (1, 'A@example.org', 'de', '2026-01-01');
		INSERT INTO raw.orders VALUES (1, 1, 10, 1, '', '2026-01-02')`)
	project := t.TempDir()
	must(t, os.CopyFS(project, os.DirFS("testdata/shop")))
	publish := func(to *capturetest.Lineage) {
		t.Helper()
		summary, err := dbt.Run(t.Context(), dbt.Config{
			Folder: filepath.Join(project, "target"), Source: source.ReaderURL(), Sink: to, Namespace: to.Namespace,
			Progress: t.Output(),
		})
		if err != nil || summary.Gaps > 0 {
			t.Fatalf("%+v: %v", summary, err)
		}
	}
	expect := func(from *capturetest.Lineage, query string, want ...string) {
		t.Helper()
		got := strings.Join(from.Query(query), "\n")
		if want := strings.Join(want, "\n"); got != want && strings.ReplaceAll(got, source.Database+".", "") != want {
			t.Errorf("in %s: %s\ngot:\n%s\nwant:\n%s", from.Namespace, query, got, want)
		}
	}

	testenv.Dbt(t, project, source.WriterURL(), "compile")
	unbuilt := store.Lineage(t, "unbuilt")
	publish(unbuilt)
	testenv.Dbt(t, project, source.WriterURL(), "build")
	source.Capture()
	captured := source.Query(pairs)
	if len(captured) < 25 {
		t.Fatalf("capture saw only %q", captured)
	}
	expect(unbuilt, pairs, captured...)
	expect(unbuilt, `SELECT DISTINCT concat_ws(' ', kind, split_part(used_by, '.', 3), object, column_name, user_name)
		FROM lineage.uses WHERE namespace = $1 AND kind <> 'model' AND how <> 'STAR'`,
		"exposure board public_marts.by_region Ada", "test no_negative_day public_marts.daily value",
		`test unique_order_lines_id public_marts."Lines" id`)
	expect(unbuilt, `SELECT used_by FROM lineage.uses WHERE namespace = $1 AND column_name = 'note'`)
	expect(unbuilt, `SELECT concat_ws(' ', object, owner, description) FROM lineage.objects
		WHERE namespace = $1 AND (owner <> '' OR description <> '')`,
		`public_marts."Lines" finance`, "raw.customers One row for each person")
	expect(unbuilt, `SELECT object || '.' || column_name FROM lineage.tags WHERE namespace = $1 AND tag = 'pii'`,
		"public.by_time.email", `public_marts."Lines".email`, "raw.customers.email")
	if slices.ContainsFunc(unbuilt.Published(), func(event string) bool { return strings.Contains(event, "0.125") }) {
		t.Error("a literal was published")
	}

	// Now that its tables are there, an incremental model reads its own. And one model has gone.
	must(t, os.Remove(filepath.Join(project, "tests", "no_negative_day.sql")))
	must(t, os.Remove(filepath.Join(project, "models", "daily.sql")))
	testenv.Dbt(t, project, source.WriterURL(), "compile")
	publish(unbuilt)
	expect(unbuilt, `SELECT used_by FROM lineage.uses WHERE namespace = $1 AND used_by ~ 'daily|negative'`)
	expect(unbuilt, pairs, slices.DeleteFunc(slices.Clone(captured), func(pair string) bool { return strings.Contains(pair, "daily") })...)

	// All three origins on one database give each pair once.
	publish(source.Lineage)
	source.Admin("GRANT USAGE ON SCHEMA public_marts TO " + capturetest.Reader)
	must(t, scan.Run(t.Context(), scan.Config{Source: source.ReaderURL(), Sink: source.Lineage, Namespace: source.Namespace, Once: true}))
	expect(source.Lineage, pairs, captured...)

	scanned := store.Lineage(t, "scanned")
	must(t, scan.Run(t.Context(), scan.Config{Source: source.ReaderURL(), Sink: scanned, Namespace: scanned.Namespace, Once: true}))
	expect(scanned, pairs, captured...)
	expect(scanned, `SELECT query_text || gaps::text FROM lineage.dependents WHERE namespace = $1 AND gaps <> '{}'`)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
