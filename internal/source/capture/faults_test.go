package capture_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"headwater/internal/pg/pgserver"
	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/testenv"
)

// These change the server or its log, so they take turns on one of their own.
func TestFaultsOfTheServer(t *testing.T) {
	t.Parallel()
	w := world{capturetest.StartServer(t, pgserver.PostgresOptions{}), capturetest.NewStore(t)}
	t.Run("a transaction past the bound", func(t *testing.T) { hugeTransaction(t, w) })
	t.Run("file names are reused", func(t *testing.T) { reusedNames(t, w) })
	t.Run("log is removed", func(t *testing.T) { removedLog(t, w) })
	t.Run("a file that capture never saw", func(t *testing.T) { unseenFile(t, w) })
	t.Run("state is lost", func(t *testing.T) { lostState(t, w) })
	t.Run("jsonlog off for a time", func(t *testing.T) { jsonlogOff(t, w) })
	t.Run("the budget", func(t *testing.T) { logBudget(t, w) })
	t.Run("restart while following", func(t *testing.T) { restart(t, w) })
	t.Run("crash", func(t *testing.T) { crash(t, w) })
}

func reusedNames(t *testing.T, w world) {
	source := w.source(t)
	source.RotateLog("z")
	source.Write("INSERT INTO t SELECT a FROM s")
	source.Capture()
	source.RotateLog("a")
	source.Write("INSERT INTO t SELECT b FROM s", "TRUNCATE t")
	source.RotateLog("z")
	// In earnest a name comes round again after hours.
	if err := os.Chtimes(logPath(source, "a"), time.Time{}, time.Now().Add(-time.Second)); err != nil {
		t.Fatal(err)
	}
	source.Write("INSERT INTO t SELECT c FROM s")
	source.RotateLog("m")
	source.Write("INSERT INTO t SELECT d FROM s")
	captureMetered(t, source, map[string]float64{"missed_log_total": 0})
	source.Expect("s.c -> t.v", "s.d -> t.v")

	if err := os.Truncate(logPath(source, "z"), 0); err != nil {
		t.Fatal(err)
	}
	source.RotateLog("z")
	source.Write("INSERT INTO t SELECT a FROM s")
	captureMetered(t, source, map[string]float64{"missed_log_total": 0})
	source.Expect("s.a -> t.v", "s.c -> t.v", "s.d -> t.v")
	source.ExpectBlindSpots()
}

func logPath(source *capturetest.Source, name string) string {
	return filepath.Join(source.Server.DataDir(), "log", name+".json")
}

func removedLog(t *testing.T, w world) {
	source := w.source(t)
	source.RotateLog("pruned")
	source.Write("INSERT INTO t SELECT a FROM s")
	source.Capture()
	source.Write("INSERT INTO t SELECT b FROM s", "ALTER TABLE s RENAME TO renamed")
	source.RotateLog("open")
	source.Write("INSERT INTO t SELECT c FROM renamed")
	if err := os.Remove(logPath(source, "pruned")); err != nil {
		t.Fatal(err)
	}
	captureMetered(t, source, map[string]float64{"missed_log_total": 1, "catalog_corrections_total": 1})
	source.Expect("renamed.a -> t.v", "renamed.c -> t.v")
	source.ExpectBlindSpots("pruned.json was removed")

	if err := os.Remove(logPath(source, "open")); err != nil {
		t.Fatal(err)
	}
	captureMetered(t, source, map[string]float64{"missed_log_total": 1})
	source.Write("INSERT INTO t SELECT d FROM renamed")
	source.Capture()
	source.Expect("renamed.a -> t.v", "renamed.c -> t.v", "renamed.d -> t.v")
}

func restart(t *testing.T, w world) {
	source := w.source(t)
	config, metric := metered(t, source)
	follow(t, config)
	source.Write("INSERT INTO t SELECT a FROM s")
	await(t, source, "s.a -> t.v")
	capturetest.Connect(t, source.WriterURL()).Run("BEGIN", "INSERT INTO t SELECT b FROM s")
	if err := w.server.Restart(t.Context()); err != nil {
		t.Fatal(err)
	}
	source.Write("INSERT INTO t SELECT c FROM s")
	await(t, source, "s.a -> t.v", "s.c -> t.v")
	if metric("missed_log_total") != 0 || metric("source_up") != 1 {
		t.Errorf("missed %v, up %v", metric("missed_log_total"), metric("source_up"))
	}
	source.ExpectBlindSpots()
}

// After a crash the server gives out again the IDs of transactions that had
// flushed nothing, and then reports those as committed.
func crash(t *testing.T, w world) {
	source := w.source(t)
	source.Admin("ALTER SYSTEM SET wal_writer_delay = '10s'", "ALTER SYSTEM SET autovacuum = off", "SELECT pg_reload_conf()", "CHECKPOINT")
	source.Write("INSERT INTO t SELECT a FROM s")
	source.Capture()
	undone, open := capturetest.Connect(t, source.WriterURL()), capturetest.Connect(t, source.WriterURL())
	undone.Run("BEGIN", "INSERT INTO t SELECT b FROM s", "ROLLBACK")
	open.Run("BEGIN", "INSERT INTO t SELECT c FROM s", "CREATE OR REPLACE VIEW v AS SELECT c FROM s", "SELECT 'last'")
	xid := open.Strings("SELECT pg_current_xact_id()::text")[0]
	admin := capturetest.Connect(t, source.AdminURL())
	testenv.Eventually(t, func() error {
		if admin.Strings("SELECT (pg_read_file(pg_current_logfile('jsonlog')) LIKE '%''last''%')::text")[0] != "true" {
			return errors.New("the log is not written yet")
		}
		return nil
	})
	w.server.Crash()
	if err := w.server.Restart(t.Context()); err != nil {
		t.Fatal(err)
	}
	admin = capturetest.Connect(t, source.AdminURL())
	for range 10 {
		admin.Run("SELECT pg_current_xact_id()")
	}
	t.Logf("the server says that the open transaction was %s", admin.Strings(fmt.Sprintf("SELECT pg_xact_status('%s')", xid)))
	source.Write("INSERT INTO t SELECT d FROM s")
	source.Capture()
	source.Expect("s.a -> t.v", "s.d -> t.v")
	source.ExpectBlindSpots()
}
