package capture_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"headwater/internal/source/capture"
	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/testenv"
)

func remove(t *testing.T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		if err := os.Remove(path); err != nil {
			t.Fatal(err)
		}
	}
}

// rotate has the server open new files under the usual names, and returns the JSON one's path.
func rotate(t *testing.T, source *capturetest.Source) (path string) {
	admin := capturetest.Connect(t, source.AdminURL())
	defer admin.End()
	const currentSQL = "SELECT pg_current_logfile('jsonlog')"
	old := admin.Strings(currentSQL)[0]
	testenv.Eventually(t, func() error {
		admin.Run("SELECT pg_rotate_logfile()") // a name lasts a second
		if path = admin.Strings(currentSQL)[0]; path == old {
			return errors.New("the log has not been rotated")
		}
		return nil
	})
	return filepath.Join(source.Server.DataDir(), path)
}

// The file is made and removed while capture is stopped, and those around it stay.
func unseenFile(t *testing.T, w world) {
	source := w.source(t)
	source.Reload("log_filename", "postgresql-%Y-%m-%d_%H%M%S.log")
	rotate(t, source)
	source.Capture()
	source.ExpectBlindSpots()
	unseen := rotate(t, source)
	source.Write("INSERT INTO t SELECT a FROM s")
	rotate(t, source)
	remove(t, unseen)
	source.Capture()
	source.ExpectBlindSpots(filepath.Base(unseen) + " was removed unread")
	expectNoMoreBlindness(t, source)

	// With the plain file gone too, the numbers of the server's own lines tell.
	source = w.source(t)
	source.RotateLog("before")
	source.Capture()
	source.RotateLog("unseen")
	source.Write("INSERT INTO t SELECT a FROM s")
	source.RotateLog("after")
	remove(t, logPath(source, "unseen"), strings.TrimSuffix(logPath(source, "unseen"), "json")+"log")
	source.Reload("work_mem", "5MB")
	source.Capture()
	source.ExpectBlindSpots("of the postmaster are not in the log")
}

func lostState(t *testing.T, w world) {
	w.bare(t).RotateLog("installed")
	source := w.source(t)
	source.Capture()
	source.Write("INSERT INTO t SELECT a FROM s")
	source.RotateLog("kept")
	source.Write("INSERT INTO t SELECT b FROM s")
	remove(t, logPath(source, "installed"), filepath.Join(source.StateDir, "state.json"))
	source.Capture()
	source.Expect("s.b -> t.v")
	source.ExpectBlindSpots("the state folder does not show")
	expectNoMoreBlindness(t, source)
}

func jsonlogOff(t *testing.T, w world) {
	source := w.source(t)
	source.RotateLog("fixed")
	source.Capture()
	source.Reload("log_destination", "stderr,jsonlog")
	source.Capture()
	source.ExpectBlindSpots()

	source.Reload("log_destination", "stderr")
	source.Write("INSERT INTO t SELECT a FROM s")
	source.Reload("log_destination", "stderr,jsonlog")
	source.Capture()
	source.ExpectBlindSpots("no JSON log")
	source.Reload("work_mem", "6MB")
	expectNoMoreBlindness(t, source)

	// A restart switches it with no reload to tell of it.
	source = w.source(t)
	source.Capture()
	for _, destination := range []string{"stderr", "jsonlog"} {
		source.Admin("ALTER SYSTEM SET log_destination = " + destination)
		if err := w.server.Restart(t.Context()); err != nil {
			t.Fatal(err)
		}
		// The server dates a shutdown to the second.
		source.Admin("SELECT pg_sleep_until(date_trunc('second', now()) + '1s')")
	}
	source.Capture()
	source.ExpectBlindSpots("no JSON log")

	source = w.source(t)
	source.Reload("log_destination", "stderr")
	wantError(t, capture.Run(t.Context(), source.Config()), "ALTER SYSTEM SET log_destination = 'stderr,jsonlog';", "no restart")
	source.ExpectBlindSpots("no JSON log")
	source.Reload("log_destination", "jsonlog")
}

func logBudget(t *testing.T, w world) {
	source := w.source(t)
	source.Install(capture.InstallOptions{LogBudget: "1GB"})
	ballast := filepath.Join(w.server.DataDir(), "log", "old.gz")
	fill := func() {
		// It is sparse, and so takes no room.
		if err := errors.Join(os.WriteFile(ballast, nil, 0o644), os.Truncate(ballast, 1<<30)); err != nil {
			t.Fatal(err)
		}
	}
	const logsSQL = `SELECT concat_ws(' ', current_setting('debug_print_parse'), current_setting('log_statement'),
		current_setting('log_min_duration_statement'), current_setting('log_min_error_statement'))`
	// What the owner logs for their own ends goes on.
	source.Admin("ALTER ROLE etl SET log_statement = ddl")
	source.Reload("log_min_duration_statement", "7s")
	const logging, silent = "on all 0 panic", "off ddl 7s error"
	awaitNewSessions := func(want string) {
		t.Helper()
		testenv.Eventually(t, func() error {
			session := capturetest.Connect(t, source.WriterURL())
			defer closeSession(source, session)
			if got := session.Strings(logsSQL)[0]; got != want {
				return fmt.Errorf("a new session has %s, not %s", got, want)
			}
			return nil
		})
	}

	// Capture is not running. An open session stops at its next DDL, and new ones at login.
	open := capturetest.Connect(t, source.WriterURL())
	fill()
	testenv.Eventually(t, func() error {
		if open.Run("CREATE TABLE passing (); DROP TABLE passing"); open.Strings(logsSQL)[0] != silent {
			return errors.New("the open session still logs")
		}
		return nil
	})
	closeSession(source, open)
	if w.server.Version() >= 17 {
		awaitNewSessions(silent)
		remove(t, ballast)
		awaitNewSessions(logging)
	} else {
		remove(t, ballast)
	}
	source.Write("INSERT INTO t SELECT a FROM s")
	source.Capture()
	source.Expect("s.a -> t.v")
	if spots := strings.Join(source.BlindSpots(), "\n"); !strings.Contains(spots, "past its budget") {
		t.Errorf("the blind spots are %q", spots)
	}
	expectNoMoreBlindness(t, source)

	source = w.source(t)
	source.Install(capture.InstallOptions{LogBudget: "1GB"})
	config, metric := metered(t, source)
	follow(t, config)
	awaitPaused := func(want float64) {
		t.Helper()
		testenv.Eventually(t, func() error {
			if got := metric("paused"); got != want {
				return fmt.Errorf("paused is %v", got)
			}
			return nil
		})
	}
	fill()
	awaitPaused(1)
	awaitNewSessions(silent)
	remove(t, ballast)
	awaitPaused(0)
	source.Write("INSERT INTO t SELECT b FROM s")
	await(t, source, "s.b -> t.v")
}
