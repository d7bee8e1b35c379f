//go:build !interop

// Package safety_test checks that the defaults lose nothing in silence, leak nothing,
// harm no watched database and do not hang.
//
// It drives only the programs and SQL, and gives only flags that every release has. So
// with -programs it shows what another build does, and a test fails there for its own
// reason. Newer settings go in variables, which an older program ignores.
package safety_test

import (
	"flag"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"headwater/e2e/internal/stack"
	"headwater/internal/testing/testenv"
)

func TestMain(m *testing.M) {
	// Some tests mostly wait, and would leave a small machine idle. The command line still overrides this.
	_ = flag.Set("test.parallel", strconv.Itoa(runtime.GOMAXPROCS(0)+2))
	testenv.Main(m)
}

// No test watches for 35 days, and a short watch would fail every gate.
const noMinWatch = "HEADWATER_MIN_WATCH=0"

// A site is a store with a running consumer.
type site struct {
	*stack.Stack
	consumer *stack.Consumer
}

func newSite(t *testing.T, env ...string) site {
	t.Helper()
	s := newStack(t, env...)
	s.MustIngest("migrate")
	return site{s, s.StartConsumer()}
}

// newStack has one partition, so that a record which is stored vouches for all before it.
func newStack(t *testing.T, env ...string) *stack.Stack {
	t.Helper()
	return &stack.Stack{
		T: t, Brokers: testenv.Brokers(t), Topic: testenv.Topic(t, 1), DatabaseURL: testenv.Database(t),
		MoreEnv: append(env, noMinWatch),
	}
}

// startDev returns the site of an `ingest dev` on a folder.
func startDev(t *testing.T, programs, dir string) site {
	t.Helper()
	s := &stack.Stack{T: t, Programs: programs, Topic: "query-history", MoreEnv: []string{noMinWatch}}
	arguments := []string{"dev", "--data-dir", dir}
	for _, flag := range []string{"--port", "--postgres-port", "--broker-port"} {
		_, port, err := net.SplitHostPort(testenv.FreeAddress(t))
		must(t, err)
		arguments = append(arguments, flag, port)
	}
	dev := testenv.Start(t, nil, s.Program("ingest"), arguments...)
	dev.AwaitOutput("Headwater is ready")
	env, err := os.ReadFile(filepath.Join(dir, "env"))
	must(t, err)
	for _, variable := range strings.Fields(string(env)) {
		switch name, value, _ := strings.Cut(variable, "="); name {
		case "HEADWATER_DATABASE_URL":
			s.DatabaseURL = value
		case "HEADWATER_BROKERS":
			s.Brokers = []string{value}
		}
	}
	return site{s, &stack.Consumer{Process: dev}}
}

// publish returns once the records are stored or dead-lettered.
func (s site) publish(records ...string) {
	s.T.Helper()
	s.MustIngest("publish", "--wait", "--database-url=", s.File([]byte(strings.Join(records, "\n"))))
}

// settle returns once all that is in the topic is stored.
func (s site) settle() {
	s.T.Helper()
	s.publish(`{"version": 1, "query_id": "settle", "event_time": "2026-01-01T00:00:00Z", "plan": {"statement": "other"}}`)
}

// wantPass checks that nothing speaks against dropping a column.
func (s site) wantPass(column string, flags ...string) {
	s.T.Helper()
	if got := s.Query(append([]string{"impact", column, "--fail-if-any"}, flags...)...); got.Code != 0 {
		s.T.Fatalf("the gate fails for %s without cause:\n%s%s", column, got.Stdout, got.Stderr)
	}
}

// wantObjection checks that the gate fails with an objection of a kind, that it prints the
// reason, and that the lines which it prints accept all that it holds against the column.
func (s site) wantObjection(column, kind, reason string) {
	s.T.Helper()
	got := s.Query("impact", column, "--fail-if-any")
	if got.Code == 0 {
		s.T.Fatalf("the gate passes %s, and with --strict it exits %d:\n%s",
			column, s.Query("impact", column, "--fail-if-any", "--strict").Code, got.Stdout)
	}
	_, lines, _ := strings.Cut(got.Stdout, "--accept names:\n")
	if !slices.ContainsFunc(strings.Split(lines, "\n"), func(line string) bool {
		return strings.HasPrefix(line, kind+"-") && strings.Contains(line, reason)
	}) {
		s.T.Fatalf("the gate prints no line for a %s with %q:\n%s%s", kind, reason, got.Stdout, got.Stderr)
	}
	s.wantPass(column, "--accept", s.File([]byte(lines)))
}

func wantLines(t testing.TB, got []string, want ...string) {
	t.Helper()
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// inParallel runs tests that share something.
func inParallel[Shared any](t *testing.T, shared Shared, tests map[string]func(*testing.T, Shared)) {
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, shared)
		})
	}
}
