package testenv

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"headwater/internal/platform/local"
)

// A Process is a running program whose output a test can read at any time.
type Process struct {
	t              testing.TB
	name           string
	child          *local.Process
	stdout, stderr output
}

// Start starts a program, which is killed when the test ends. It gets our
// variables, less the user's own HEADWATER_ flags, plus env.
func Start(t testing.TB, env []string, path string, args ...string) *Process {
	t.Helper()
	cmd := exec.Command(path, args...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), isFlagVariable), env...)
	return StartCommand(t, cmd)
}

func isFlagVariable(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return strings.HasPrefix(name, "HEADWATER_") && name != "HEADWATER_TOOLS" && name != "HEADWATER_POSTGRES_BIN"
}

// StartCommand is Start for a command with its own folder, variables or account.
func StartCommand(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, name: cmd.String()}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	cmd.WaitDelay = 5 * time.Second // a grandchild may hold the output open
	var err error
	p.child, err = local.StartProcess(cmd, syscall.SIGKILL)
	must(t, err)
	t.Cleanup(func() {
		p.Kill()
		if stderr := p.Stderr(); t.Failed() && stderr != "" {
			t.Logf("%s wrote, last:\n%s", p.name, stderr[max(0, len(stderr)-4000):])
		}
	})
	return p
}

// A Result is what a program printed, and its exit code.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Run is Start for a program that ends by itself.
func Run(t testing.TB, env []string, path string, args ...string) Result {
	t.Helper()
	p := Start(t, env, path, args...)
	code := p.Wait()
	return Result{Stdout: p.Stdout(), Stderr: p.Stderr(), Code: code}
}

// Pid returns the program's process ID.
func (p *Process) Pid() int { return p.child.Pid() }

// Stdout returns the standard output so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns the standard error so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Signal sends a signal, unless the program has ended.
func (p *Process) Signal(signal os.Signal) { p.child.Signal(signal) }

// Done is closed once the program has ended.
func (p *Process) Done() <-chan struct{} { return p.child.Done() }

// Await is Eventually, but fails at once if the program ends first.
func (p *Process) Await(check func() error) {
	p.t.Helper()
	Eventually(p.t, func() error {
		p.t.Helper()
		select {
		case <-p.Done():
			if err := check(); err != nil {
				p.t.Fatalf("%s ended with code %d: %v", p.name, p.Wait(), err)
			}
			return nil
		default:
			return check()
		}
	})
}

// AwaitOutput waits until the program has printed text, on either stream.
func (p *Process) AwaitOutput(text string) {
	p.t.Helper()
	p.Await(func() error {
		if strings.Contains(p.Stdout(), text) || strings.Contains(p.Stderr(), text) {
			return nil
		}
		return fmt.Errorf("%q was not printed", text)
	})
}

// Wait returns the program's exit code, or -1 if a signal ended it.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.Done():
	case <-time.After(5 * Patience):
		p.t.Fatalf("%s is still running after %s", p.name, 5*Patience)
	}
	if exit, failed := errors.AsType[*exec.ExitError](p.child.Wait()); failed {
		return exit.ExitCode()
	}
	return 0
}

// Stop sends SIGTERM and returns the exit code.
func (p *Process) Stop() int {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	return p.Wait()
}

// Kill sends SIGKILL and waits.
func (p *Process) Kill() { _ = p.child.End(syscall.SIGKILL) }

// output is a buffer that may be read while it is written.
type output struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}
