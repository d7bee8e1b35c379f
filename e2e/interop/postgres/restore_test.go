//go:build interop

package postgres_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"headwater/internal/pg/pgserver"
	"headwater/internal/source/capture"
	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/testenv"
)

// withHistory returns a source whose column numbers have a hole, which a dump closes.
func withHistory(t *testing.T, options pgserver.PostgresOptions) *capturetest.Source {
	source := capturetest.Installed(t, capturetest.StartServer(t, options), capturetest.NewStore(t))
	source.Write("CREATE TABLE s (gone int, a int, b int); ALTER TABLE s DROP gone; CREATE TABLE t (v int, w int)",
		"INSERT INTO t SELECT a, b FROM s", "CREATE VIEW v AS SELECT w FROM t")
	source.Capture()
	source.Expect(history...)
	return source
}

var history = []string{"s.a -> t.v", "s.b -> t.w", "t.w -> v.w"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRestoreFromADumpIntoANewerVersion(t *testing.T) {
	t.Parallel()
	source := withHistory(t, pgserver.PostgresOptions{Version: 16})
	oldURL := source.AdminURL()
	source.Server = capturetest.StartServer(t, pgserver.PostgresOptions{Version: 18})
	dump, err := source.Tool("pg_dump", "--create", oldURL).Output()
	must(t, err)
	restore := source.Tool("psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", source.Server.URL())
	restore.Stdin = bytes.NewReader(dump)
	must(t, output(restore))
	source.Install(capture.InstallOptions{})
	// In the new server this column has the number that b had in the old.
	source.Write("ALTER TABLE s ADD c int", "CREATE TABLE u AS SELECT c FROM s")

	config := source.Config()
	if err := capture.Run(t.Context(), config); err == nil || !strings.Contains(err.Error(), "--carry-over") {
		t.Fatalf("capture did not stop and say why: %v", err)
	}
	source.Expect(history...)
	config.CarryOver = true
	must(t, capture.Run(t.Context(), config))
	source.Expect(append(history, "s.c -> u.c")...)

	source.Write("ALTER TABLE s RENAME a TO first", "ALTER TABLE s RENAME TO renamed", "ALTER TABLE renamed DROP b", "INSERT INTO u SELECT first FROM renamed")
	source.Capture()
	source.Expect("renamed.first -> t.v", "t.w -> v.w", "renamed.c -> u.c", "renamed.first -> u.c")
	live := source.Query("SELECT name FROM lineage.objects WHERE namespace = $1 AND status = 'ACTIVE'")
	if want := []string{"renamed", "t", "u", "v"}; !slices.Equal(live, want) {
		t.Errorf("live objects are %q, not %q", live, want)
	}
}

func TestPromotedStandby(t *testing.T) {
	t.Parallel()
	source := withHistory(t, pgserver.PostgresOptions{Version: 17})
	primary, dir := source.Server, testenv.SharedDir(t)
	must(t, output(source.Tool("pg_basebackup", "--dbname", primary.URL(), "--pgdata", filepath.Join(dir, "data"), "--checkpoint=fast", "--no-sync")))
	must(t, os.WriteFile(filepath.Join(dir, "data", "standby.signal"), nil, 0o600))
	// The standby never receives these.
	source.Write("CREATE TABLE lost AS SELECT a FROM s", "ALTER TABLE t ADD lost int", "UPDATE t SET lost = a FROM s")
	source.Capture()
	source.Expect(append(history, "s.a -> lost.a", "s.a -> t.lost")...)
	must(t, primary.Stop())

	source.Server = testenv.Postgres(t, pgserver.PostgresOptions{Dir: dir, Settings: capturetest.Settings()})
	if err := capture.Run(t.Context(), source.Config()); err == nil || !strings.Contains(err.Error(), "standby") {
		t.Fatalf("capture did not refuse a standby: %v", err)
	}
	source.Admin("SELECT pg_promote()")
	source.Write("ALTER TABLE t ADD found int", "CREATE TABLE u AS SELECT b FROM s")
	source.Capture()
	source.Expect(append(history, "s.b -> u.b")...)
	source.Write("ALTER TABLE s RENAME TO renamed", "UPDATE t SET found = b FROM u")
	source.Capture()
	source.Expect("renamed.a -> t.v", "renamed.b -> t.w", "t.w -> v.w", "renamed.b -> u.b", "u.b -> t.found")
}

// A copy of the files keeps the system identifier and the timeline, and gives
// out the same OIDs a second time.
func TestRestoreFromACopyOfTheFiles(t *testing.T) {
	t.Parallel()
	dir, backup := testenv.SharedDir(t), testenv.SharedDir(t)
	source := withHistory(t, pgserver.PostgresOptions{Version: 18, Dir: dir})
	start := func(dir string) {
		source.Server = testenv.Postgres(t, pgserver.PostgresOptions{Dir: dir, Settings: capturetest.Settings()})
	}
	oidOf := func(table string) string {
		return capturetest.Connect(t, source.AdminURL()).Strings("SELECT $1::text::regclass::oid::text", table)[0]
	}
	must(t, errors.Join(source.Server.Stop(), output(exec.Command("cp", "-Rp", dir+"/.", backup))))

	start(dir)
	source.Write("CREATE TABLE lost (x int)", "INSERT INTO lost SELECT a FROM s")
	source.Capture()
	source.Expect(append(history, "s.a -> lost.x")...)
	lost := oidOf("lost")
	must(t, source.Server.Stop())

	start(backup)
	// Enough work that the WAL is past where it was.
	source.Write("CREATE TABLE other (x int)", "INSERT INTO other SELECT generate_series(1, 50000)", "INSERT INTO other SELECT b FROM s")
	if other := oidOf("other"); other != lost {
		t.Fatalf("the test needs OID %s to be used again, and got %s", lost, other)
	}
	source.Capture()
	source.Expect(append(history, "s.b -> other.x")...)
}
