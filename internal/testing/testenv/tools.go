package testenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"headwater/internal/pg/pgserver"
	"headwater/internal/platform/local"
)

var (
	tools, binaries memo[string, string]

	// otherPrograms is the value of -programs.
	otherPrograms string

	// Read before any test can change the working folder.
	startDir, _ = os.Getwd()
)

var findRoot = sync.OnceValues(func() (string, error) {
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", fmt.Errorf("no go.mod above %s", startDir)
})

// Root returns the top folder of the repository.
func Root(t testing.TB) string {
	t.Helper()
	root, err := findRoot()
	must(t, err)
	return root
}

// Tool installs a tool through tools/install, and returns its folder.
func Tool(t testing.TB, name string) string {
	t.Helper()
	dir, err := install(name)
	must(t, err)
	return dir
}

func install(name string) (string, error) {
	return tools.get(name, func() (string, error) {
		root, err := findRoot()
		if err != nil {
			return "", err
		}
		cmd := exec.Command("bash", filepath.Join(root, "tools", "install"), name)
		return filepath.Join(cmp.Or(pgserver.ToolsDir(), filepath.Join(root, ".tools")), name), runQuietly(cmd)
	})
}

// Binary returns the path of a program of cmd/, built from the present source unless
// -programs names another build. Test packages share one file, which go build leaves
// alone while it is current.
func Binary(t testing.TB, name string) string {
	t.Helper()
	if otherPrograms != "" {
		return filepath.Join(otherPrograms, name)
	}
	root := Root(t)
	path, err := binaries.get(name, func() (string, error) {
		dir := filepath.Join(root, "bin", "test")
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return "", err
		}
		lock, err := local.AwaitLock(context.Background(), dir)
		if err != nil {
			return "", err
		}
		path := filepath.Join(dir, name)
		cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", "-o", path, "./cmd/"+name)
		cmd.Dir = root
		return path, errors.Join(runQuietly(cmd), lock.Close(), dependOnSource(root))
	})
	must(t, err)
	return path
}

// dependOnSource lists the source folders. go test notes what a test reads, so
// an edit to a program then discards the cached results of tests that run it.
func dependOnSource(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == root || !entry.IsDir() {
			return err
		}
		if name := entry.Name(); name == "bin" || name == "node_modules" || strings.HasPrefix(name, ".") {
			return filepath.SkipDir
		}
		return nil
	})
}

func runQuietly(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}
