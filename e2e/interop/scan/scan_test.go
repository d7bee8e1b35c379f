//go:build interop

// Package scan_test holds scan against a real ORM, a pooler, a standby and the older servers.
package scan_test

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"headwater/internal/pg/pgserver"
	"headwater/internal/source/scan"
	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/droptest"
	"headwater/internal/testing/scantest"
	"headwater/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestDropsOnOlderVersions(t *testing.T) {
	for _, version := range []int{15, 16, 17} {
		t.Run(strconv.Itoa(version), func(t *testing.T) { droptest.Run(t, version) })
	}
}

func scanOnce(t *testing.T, dsn string) (*capturetest.Lineage, scan.Summary) {
	t.Helper()
	store := capturetest.NewStore(t).Lineage(t, "pg")
	scanner, err := scan.New(scan.Config{Source: dsn, Sink: store, Namespace: store.Namespace})
	if err != nil {
		t.Fatal(err)
	}
	defer scanner.Close()
	summary, err := scanner.Pass(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return store, summary
}

const (
	gaps = `SELECT query_text || gaps::text FROM lineage.dependents WHERE namespace = $1 AND gaps <> '{}'`
	used = `SELECT DISTINCT split_part(object, '.', 3) || '.' || column_name FROM lineage.uses
		WHERE namespace = $1 AND kind IN ('query', 'routine') AND column_name IS NOT NULL`
)

func TestDjango(t *testing.T) {
	for _, version := range []int{15, 18} {
		db := scantest.New(t, version)
		python := filepath.Join(testenv.Tool(t, "django"), "bin", "python")
		if result := testenv.Run(t, testenv.PGVariables(t, db.OwnerURL()), python, "testdata/shop.py"); result.Code != 0 {
			t.Fatalf("%+v", result)
		}
		store, summary := scanOnce(t, db.ScannerURL())
		t.Logf("PostgreSQL %d: %+v", version, summary)
		if summary.Queries < 60 || summary.BoundCalls*100 < summary.Calls*99 {
			t.Errorf("PostgreSQL %d: too few are bound: %+v\n%s", version, summary, strings.Join(store.Query(gaps), "\n"))
		}
		if columns := store.Query(used); !slices.Contains(columns, "auth_user.password") || slices.Contains(columns, "shop_sale.legacy_code") {
			t.Errorf("PostgreSQL %d: these are used: %q", version, columns)
		}
		if slices.ContainsFunc(store.Published(), func(event string) bool { return strings.Contains(event, "hush") }) {
			t.Errorf("PostgreSQL %d: a literal was published", version)
		}
	}
}

const schema = `CREATE TABLE t (a int, b int, c int); CREATE FUNCTION f(n int) RETURNS int LANGUAGE sql AS 'SELECT b + n + 1 FROM t'`

func TestThroughAPooler(t *testing.T) {
	db := scantest.New(t, 0)
	db.Owner(schema)
	db.App("SELECT a FROM t WHERE a > 1")
	pooled := testenv.Pooler(t, db.ScannerURL())
	const session = `SELECT name || '=' || setting FROM pg_settings WHERE source = 'session' AND name <> 'application_name'
		UNION ALL SELECT name FROM pg_prepared_statements
		UNION ALL SELECT name FROM pg_cursors WHERE name <> ''`
	for range 2 {
		if store, _ := scanOnce(t, pooled); !slices.Equal(store.Query(used), []string{"t.a", "t.b"}) {
			t.Errorf("used: %q, gaps: %q", store.Query(used), store.Query(gaps))
		}
	}
	if left := testenv.Rows(t, pooled+"?default_query_exec_mode=exec", session); len(left) > 0 {
		t.Errorf("the next client finds %q", left)
	}
}

func TestOnAStandby(t *testing.T) {
	db := scantest.New(t, 0)
	db.Owner(schema)
	dir := testenv.SharedDir(t)
	backup := testenv.Run(t, nil, filepath.Join(db.Server.BinDir(), "pg_basebackup"), "--dbname", db.Server.URL(),
		"--pgdata", filepath.Join(dir, "data"), "--checkpoint=fast", "--no-sync", "--write-recovery-conf")
	if backup.Code != 0 {
		t.Fatalf("%+v", backup)
	}
	db.Server = testenv.Postgres(t, pgserver.PostgresOptions{Dir: dir, Settings: scantest.Settings()})
	db.App("SELECT c FROM t WHERE pg_is_in_recovery()")
	if store, _ := scanOnce(t, db.ScannerURL()); !slices.Equal(store.Query(used), []string{"t.b", "t.c"}) ||
		!strings.Contains(store.Query("SELECT source FROM lineage.sources WHERE namespace = $1")[0], "@") {
		t.Errorf("used: %q, gaps: %q", store.Query(used), store.Query(gaps))
	}
}
