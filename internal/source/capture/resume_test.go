package capture_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	sources "headwater/internal/source"
	"headwater/internal/source/capture"
	"headwater/internal/testing/capturetest"
)

func stateFolder(t *testing.T, w world) {
	source := w.source(t)
	config := source.Config()
	config.Namespace = ""
	if err := capture.Run(t.Context(), config); err != nil {
		t.Fatal(err)
	}
	if event := source.Published()[0]; !strings.Contains(event, `"namespace":"postgres://127.0.0.1:`) {
		t.Errorf("the default namespace is not the server's address: %s", event)
	}
	wantError(t, capture.Run(t.Context(), source.Config()), "belongs to namespace")

	other := w.source(t).Config()
	other.StateDir, other.Namespace = source.StateDir, ""
	wantError(t, capture.Run(t.Context(), other), "not the database", "--carry-over", "its own --state-dir")

	path := filepath.Join(source.StateDir, "state.json")
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the state is not private: %v, %v", info, err)
	}
	for content, want := range map[string]string{`{"Version": 3, "Cursor": 7}`: "run a newer Headwater", `{"Version": 1, "Cur`: "remove it", `{}`: "remove it"} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		wantError(t, capture.Run(t.Context(), config), want)
	}

	config.StateDir = t.TempDir()
	ready := make(chan error, 2)
	first := config
	first.Ready = func(err error) { ready <- err }
	follow(t, first)
	<-ready
	wantError(t, capture.Run(t.Context(), config), "in use by another")
}

func renamedDatabase(t *testing.T, w world) {
	source := w.source(t)
	source.Capture()
	source.Write("INSERT INTO t SELECT a FROM s")
	// Capture never sees this name.
	passing := source.Database + "_passing"
	source.Rename(passing)
	source.Write("INSERT INTO t SELECT c FROM s")
	source.Rename(strings.TrimSuffix(passing, "_passing"))
	source.Capture()
	source.Expect("s.a -> t.v", "s.c -> t.v")

	renamed := source.Database + "_renamed"
	source.Rename(renamed)
	source.Write("INSERT INTO t SELECT b FROM s")
	source.Capture()
	source.Expect("s.a -> t.v", "s.b -> t.v", "s.c -> t.v")
	source.ExpectBlindSpots()
	if got := source.Query("SELECT DISTINCT catalog FROM lineage.objects WHERE namespace = $1"); !slices.Equal(got, []string{renamed}) {
		t.Errorf("the objects are in %q", got)
	}
}

func destinations(t *testing.T, w world) {
	source := w.source(t)
	source.Write("INSERT INTO t SELECT a FROM s")
	if printed := printEvents(t, source); !strings.Contains(printed, "INSERT INTO t") {
		t.Errorf("the write was not printed:\n%s", printed)
	}
	source.Capture()
	source.Expect("s.a -> t.v")

	source.Write("INSERT INTO t SELECT b FROM s")
	source.Capture()
	if printed := printEvents(t, source); strings.Contains(printed, "SELECT a FROM") || !strings.Contains(printed, "SELECT b FROM") {
		t.Errorf("printing did not go on from its own position:\n%s", printed)
	}
	source.ExpectBlindSpots()
}

func printEvents(t *testing.T, source *capturetest.Source) string {
	var printed strings.Builder
	config := source.Config()
	config.Sink = sources.LineSink(&printed)
	config.Destination = func(context.Context) (string, error) { return capture.Stdout, nil }
	if err := capture.Run(t.Context(), config); err != nil {
		t.Fatal(err)
	}
	return printed.String()
}

// testdata/install-1.sql is what version 1 of the installation ran.
func upgrade(t *testing.T, w world) {
	source := w.bare(t)
	source.Admin("ALTER ROLE etl IN DATABASE " + source.Database + " SET log_min_duration_statement = '5s'")
	admin := capturetest.Connect(t, source.AdminURL())
	before := admin.Strings(footprintSQL)
	script, err := os.ReadFile("testdata/install-1.sql")
	if err != nil {
		t.Fatal(err)
	}
	source.Write("CREATE TABLE s (a int, b int); CREATE TABLE t (v int)")
	source.Admin(string(script))
	session := capturetest.Connect(t, source.WriterURL())
	session.Run("CREATE VIEW v AS SELECT b FROM s", "INSERT INTO t SELECT a FROM s", "ALTER TABLE s RENAME TO renamed")
	gone, url := newRole(source, "gone")
	source.Admin("SELECT headwater_capture.capture_role('" + gone + "', false)")
	capturetest.Exec(t, url, "INSERT INTO t SELECT b FROM renamed")
	source.Admin("DROP ROLE " + gone)
	wantError(t, capture.Run(t.Context(), source.Config()), "older Headwater", "capture install")

	// The reader and the open session are the earlier install's.
	if _, err := capture.Install(t.Context(), source.AdminURL(), capture.InstallOptions{Roles: []string{capturetest.Writer}}); err != nil {
		t.Fatal(err)
	}
	session.Run("INSERT INTO t SELECT b FROM v")
	source.Capture()
	source.Expect("renamed.a -> t.v", "renamed.b -> t.v", "renamed.b -> v.b", "v.b -> t.v")
	source.ExpectBlindSpots()

	session.Run("DROP TABLE renamed, t CASCADE")
	if err := capture.Uninstall(t.Context(), source.AdminURL()); err != nil {
		t.Fatal(err)
	}
	if after := admin.Strings(footprintSQL); !slices.Equal(after, before) {
		t.Errorf("uninstall left\n%q\nnot\n%q", after, before)
	}
}

func stateOfFormat1(t *testing.T, w world) {
	source := w.source(t)
	source.Write("INSERT INTO t SELECT a FROM s")
	source.Capture()
	path := filepath.Join(source.StateDir, "state.json")
	saved, err := os.ReadFile(path)
	var format1 struct {
		Version                                                     int
		Namespace, Installation, Server, Backfilled, Cursor, Replay json.RawMessage
	}
	err = errors.Join(err, json.Unmarshal(saved, &format1))
	format1.Version = 1
	source.Admin("SELECT pg_stat_reset()") // its installation counted no logins
	saved, _ = json.Marshal(format1)
	if err := errors.Join(err, os.WriteFile(path, saved, 0o600)); err != nil {
		t.Fatal(err)
	}

	source.Write("INSERT INTO t SELECT b FROM s")
	printed, before := printEvents(t, source), len(source.Published())
	source.Capture()
	for _, events := range []string{printed, strings.Join(source.Published()[before:], "\n")} {
		if strings.Contains(events, "SELECT a FROM") || !strings.Contains(events, "SELECT b FROM") {
			t.Errorf("a destination did not go on from the saved position:\n%s", events)
		}
	}
	source.ExpectBlindSpots()
}
