package capture_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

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
	for content, want := range map[string]string{`{"Version": 2, "Cursor": 7}`: "run a newer Headwater", `{"Version": 1, "Cur`: "remove it", `{}`: "remove it"} {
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
	renamed := source.Database + "_renamed"
	capturetest.Exec(t, w.server.URL(), "ALTER DATABASE "+source.Database+" RENAME TO "+renamed)
	source.Database = renamed
	source.Write("INSERT INTO t SELECT b FROM s")
	source.Capture()
	source.Expect("s.a -> t.v", "s.b -> t.v")
	if got := source.Query("SELECT DISTINCT catalog FROM lineage.objects WHERE namespace = $1"); !slices.Equal(got, []string{renamed}) {
		t.Errorf("the objects are in %q", got)
	}
}
