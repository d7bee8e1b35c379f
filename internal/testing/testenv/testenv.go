// Package testenv gives tests real servers, tools and child processes. Whatever
// is missing is installed or fails the test; nothing is skipped.
package testenv

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"headwater/internal/pg/pgserver"
	"headwater/internal/platform/local"
)

// Patience bounds every wait. It is long, because it only matters on a failure
// or an overloaded machine.
const Patience = 2 * time.Minute

var atExit struct {
	sync.Mutex
	stops []func() error
}

func stopAtExit(stop func() error) {
	atExit.Lock()
	defer atExit.Unlock()
	atExit.stops = append(atExit.stops, stop)
}

// Main runs a package's tests, then stops the servers that they shared. Call it
// from TestMain.
func Main(m *testing.M) {
	flag.StringVar(&otherPrograms, "programs", "", "absolute path of a `folder` with the ingest and query to test")
	seedPropertyTests()
	code := m.Run()
	atExit.Lock()
	for _, stop := range slices.Backward(atExit.stops) {
		if err := stop(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	os.Exit(code)
}

// seedPropertyTests makes the tests that use rapid repeatable. The command line is
// parsed later, so -rapid.seed still chooses another run.
func seedPropertyTests() {
	// These fail only in a package that does not use rapid.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
}

// A memo makes each of its values once in a process.
type memo[K comparable, V any] struct{ values sync.Map }

func (m *memo[K, V]) get(key K, create func() (V, error)) (V, error) {
	once, _ := m.values.LoadOrStore(key, sync.OnceValues(create))
	return once.(func() (V, error))()
}

// Eventually calls check until it returns nil, and fails with its last error
// after Patience.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	if err := eventually(check); err != nil {
		t.Fatal(err)
	}
}

func eventually(check func() error) error {
	deadline := time.Now().Add(Patience)
	for wait := 5 * time.Millisecond; ; wait = min(2*wait, 250*time.Millisecond) {
		err := check()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("after %s: %w", Patience, err)
		}
		time.Sleep(wait)
	}
}

// FreeAddress returns a loopback host and port that nothing listens on.
func FreeAddress(t testing.TB) string {
	t.Helper()
	port, err := local.FreePort(0)
	must(t, err)
	return local.Address(port)
}

// SharedDir returns a temporary folder that a PostgreSQL server may read and
// write. Under root, it cannot reach those of t.TempDir.
func SharedDir(t testing.TB) string {
	t.Helper()
	scratch, err := pgserver.NewScratch()
	must(t, err)
	cleanUp(t, scratch.Remove)
	dir := filepath.Join(scratch.Dir, "shared")
	must(t, os.Mkdir(dir, 0o700))
	must(t, os.Chmod(dir, 0o777))
	return dir
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func cleanUp(t testing.TB, stop func() error) {
	t.Cleanup(func() {
		if err := stop(); err != nil {
			t.Error(err)
		}
	})
}
