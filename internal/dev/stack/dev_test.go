package stack_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"headwater/internal/pg/pgserver"
	"headwater/internal/platform/local"
	"headwater/internal/testing/testenv"
	"headwater/internal/testing/workload"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A dev is an `ingest dev` that is ready.
type dev struct {
	*testenv.Process
	t   *testing.T
	env map[string]string
}

func start(t *testing.T, dir string, cmd *exec.Cmd) dev {
	t.Helper()
	d := dev{testenv.StartCommand(t, cmd), t, map[string]string{}}
	d.AwaitOutput("Headwater is ready")
	text, err := os.ReadFile(filepath.Join(dir, "env"))
	check(t, err)
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		d.env[name] = value
	}
	return d
}

func command(t *testing.T, dir string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(testenv.Binary(t, "ingest"), append([]string{"dev", "--data-dir", dir}, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HEADWATER_POSTGRES_BIN=" + testenv.PostgresBin(t, 0)}
	return cmd
}

// busyPorts returns flags that ask for a port which this test holds.
func busyPorts(t *testing.T) (port string, flags []string) {
	t.Helper()
	busy, err := local.Listen(0)
	check(t, err)
	t.Cleanup(func() { _ = busy.Close() })
	port = strconv.Itoa(local.PortOf(busy))
	return port, []string{"--port", port, "--postgres-port", port, "--broker-port", port}
}

// publish sends event n with nothing but the variables of the env file.
func (d dev) publish(n int) {
	d.t.Helper()
	file := filepath.Join(d.t.TempDir(), "event.json")
	check(d.t, os.WriteFile(file, workload.Copy(n), 0o600))
	var env []string
	for name, value := range d.env {
		env = append(env, name+"="+value)
	}
	if result := testenv.Run(d.t, env, testenv.Binary(d.t, "ingest"), "publish", "--wait", file); result.Code != 0 {
		d.t.Fatalf("publish: %+v", result)
	}
}

func (d dev) awaitTargets(want ...string) {
	d.t.Helper()
	d.Await(func() error {
		got := testenv.Rows(d.t, d.env["HEADWATER_DATABASE_URL"],
			`SELECT substring(target FROM 't\d+$') FROM lineage.edges UNION ALL SELECT reason FROM lineage.dead_letters`)
		if !slices.Equal(got, want) {
			return fmt.Errorf("the store has %q, want %q", got, want)
		}
		return nil
	})
}

func TestDevLasts(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "my data")
	port, flags := busyPorts(t)
	first := start(t, dir, command(t, dir, flags...))
	if len(first.env) != 3 {
		t.Errorf("env has %v", slices.Collect(maps.Keys(first.env)))
	}
	for name, value := range first.env {
		if strings.Contains(value, ":"+port) {
			t.Errorf("%s names the busy port", name)
		}
	}
	first.publish(1)
	for path, want := range map[string]string{"/": "<html", "/metrics": "headwater_events_total", "/api/v1/search?q=t1": "t1"} {
		if body, err := testenv.Fetch(first.env["HEADWATER_URL"]+path, "", ""); err != nil || !strings.Contains(body, want) {
			t.Errorf("%s lacks %q: %v", path, want, err)
		}
	}

	second := testenv.StartCommand(t, command(t, dir, flags...))
	if code := second.Wait(); code != 1 || !strings.Contains(second.Stderr(), "in use") {
		t.Errorf("a second stack on the folder exited with %d: %s", code, second.Stderr())
	}
	if info, err := os.Stat(filepath.Join(dir, "env")); err != nil || info.Mode() != 0o600 {
		t.Errorf("env is gone, or others can read its password: %v", err)
	}

	// The kill comes as soon as the event is acknowledged, whether or not it is stored.
	family := first.Family()
	_, err := testenv.Fetch(first.env["HEADWATER_URL"]+"/api/v1/events", "", string(workload.Copy(2)))
	check(t, err)
	first.Kill()
	family.AwaitGone()

	afterKill := start(t, dir, command(t, dir))
	if !maps.Equal(afterKill.env, first.env) {
		t.Errorf("env changed from %v to %v", first.env, afterKill.env)
	}
	afterKill.awaitTargets("t1", "t2")
	family = afterKill.Family()
	if code := afterKill.Stop(); code != 0 {
		t.Errorf("SIGTERM gave exit code %d", code)
	}
	family.AwaitGone()
	if _, err := os.Stat(filepath.Join(dir, "env")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("env outlived the stack: %v", err)
	}

	afterStop := start(t, dir, command(t, dir))
	afterStop.publish(3)
	afterStop.awaitTargets("t1", "t2", "t3")
}

func TestDevWithoutRoot(t *testing.T) {
	t.Parallel()
	shared := testenv.SharedDir(t)
	dir := filepath.Join(shared, "data")
	_, flags := busyPorts(t)
	cmd := command(t, dir, append(flags, "--topic", "other")...)
	if os.Geteuid() == 0 {
		program, err := os.ReadFile(cmd.Path)
		check(t, err)
		cmd.Path, cmd.Dir = filepath.Join(shared, "ingest"), shared
		// No child may be forked while the program is open for writing, or it cannot be run.
		syscall.ForkLock.RLock()
		err = os.WriteFile(cmd.Path, program, 0o755)
		syscall.ForkLock.RUnlock()
		check(t, err)
		// The account takes the system's server if it cannot reach the clone's.
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HEADWATER_TOOLS=" + pgserver.ToolsDir()}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	}
	d := start(t, dir, cmd)
	d.publish(1)
	d.awaitTargets("t1")
	family := d.Family()
	d.Kill()
	family.AwaitGone()
}
