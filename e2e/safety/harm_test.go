//go:build !interop

package safety_test

import (
	"bytes"
	"errors"
	"os"
	"testing"

	"headwater/internal/pg/pgserver"
	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/testenv"
)

// besideOpenDDL runs a chore while a transaction that has run DDL stays open, and checks
// that the chore ends without ever waiting for a lock.
func (w watched) besideOpenDDL(chore func() *testenv.Process) {
	w.T.Helper()
	capturetest.Connect(w.T, w.source.WriterURL()).Run("BEGIN", "CREATE TABLE slow (n int)")
	admin := capturetest.Connect(w.T, w.source.AdminURL())
	running := chore()
	testenv.Eventually(w.T, func() error {
		awaited := admin.Strings(`SELECT relation::regclass::text FROM pg_locks JOIN pg_database d ON d.oid = database
			WHERE NOT granted AND datname = current_database() AND relation >= 16384`)
		if len(awaited) > 0 {
			w.T.Fatalf("it waits for a lock on %s, and other roles' DDL would queue behind it", awaited)
		}
		select {
		case <-running.Done():
			return nil
		default:
			return errors.New("it has not ended")
		}
	})
	if code := running.Wait(); code != 0 {
		w.T.Errorf("it exited with %d:\n%s", code, running.Stderr())
	}
}

func noLockStalls(statement string) func(*testing.T, server) {
	return func(t *testing.T, on server) {
		w := watched{site{Stack: newStack(t)}, capturetest.NewSource(t, on, nil)}
		w.install(capturetest.Writer)
		w.besideOpenDDL(func() *testenv.Process {
			return testenv.Start(t, nil, w.source.Tool("psql").Path, "--no-psqlrc", "--command", statement, w.source.AdminURL())
		})
	}
}

func uninstallStallsNothing(t *testing.T, on server) {
	w := watched{site{Stack: newStack(t)}, capturetest.NewSource(t, on, nil)}
	w.install(capturetest.Writer)
	w.besideOpenDDL(func() *testenv.Process {
		return testenv.Start(t, nil, testenv.Binary(t, "ingest"), "capture", "uninstall", "--source", w.source.AdminURL())
	})
}

func dumpRestores(t *testing.T, on server) {
	w, restored := watch(t, on), capturetest.NewSource(t, on, nil)
	dump, err := w.source.Tool("pg_dump", w.source.AdminURL()).Output()
	must(t, err)
	if failures := capturetest.Psql(restored, string(bytes.TrimSpace(dump))); len(failures) > 0 {
		t.Errorf("the restore gives %d errors, first: %s", len(failures), failures[0])
	}
	restored.Write(useOfA)
}

// Capture is not running while the log fills, so this takes the login trigger of PostgreSQL 17.
func TestTheLogStopsAtItsDefaultBudget(t *testing.T) {
	t.Parallel()
	w := watch(t, startServer(t, pgserver.NewestPostgres))
	ballast := w.logPath("old.gz") // it is sparse, and so takes no room
	must(t, errors.Join(os.WriteFile(ballast, nil, 0o644), os.Truncate(ballast, 5<<30)))
	w.source.Write(useOfA + " /* past_the_budget */")
	w.wantNotLogged("past_the_budget")

	must(t, os.Remove(ballast))
	w.capture()
	w.source.Write("INSERT INTO t SELECT b FROM s")
	w.capture()
	wantLines(t, w.pairs(), "s.b -> t.v")
	w.wantObjection("s.a", "blind-spot", "past its budget")
}

func TestNoVariableDeletes(t *testing.T) {
	t.Parallel()
	s := newSite(t, "HEADWATER_ALL=true") // as for 'query path'
	s.publish("{}")
	if got := s.Ingest("dead-letters", "discard"); got.Code != 2 {
		t.Errorf("a bare discard exited with %d: %s%s", got.Code, got.Stdout, got.Stderr)
	}
	wantLines(t, s.Rows("SELECT count(*)::text FROM lineage.dead_letters"), "1")
}
