//go:build interop

package install_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"headwater/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// The clone holds only what is committed, and is gone before the programs run.
func TestInstalledProgramsRunTheDemoAnywhere(t *testing.T) {
	clone, bin, elsewhere := filepath.Join(t.TempDir(), "headwater"), t.TempDir(), t.TempDir()
	tools := t.TempDir() // as private as /root, so the server's account cannot run what is in it
	env := append(os.Environ(), "GOBIN="+bin, "HEADWATER_TOOLS="+tools, "HEADWATER_POSTGRES_BIN=")
	run := func(dir, program string, args ...string) string {
		t.Helper()
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Env = dir, env
		process := testenv.StartCommand(t, cmd)
		if code := process.Wait(); code != 0 {
			t.Fatalf("%s %q exited with %d", program, args, code)
		}
		return process.Stdout()
	}
	run(elsewhere, "git", "clone", "--quiet", "--depth", "1", "file://"+testenv.Root(t), clone)
	run(clone, "go", "install", "./cmd/...")
	run(clone, "tools/install", "postgresql-18")
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}

	printed := run(elsewhere, filepath.Join(bin, "ingest"), "demo")
	if !regexp.MustCompile(`4 +raw.order_items.unit_price_cents +staging.order_items.amount`).MatchString(printed) {
		t.Errorf("the fourth hop is missing from:\n%s", printed)
	}
	if version := run(elsewhere, filepath.Join(bin, "query"), "--version"); !strings.HasPrefix(version, "query version ") {
		t.Errorf("query --version printed %q", version)
	}
	if left, err := os.ReadDir(elsewhere); err != nil || len(left) > 0 {
		t.Errorf("the working folder holds %v, %v", left, err)
	}
}
