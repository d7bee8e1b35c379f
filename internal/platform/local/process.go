// Package local claims things on this machine: loopback ports, folders and child
// processes.
//
// Whatever it starts ends with this process, even after kill -9: each child
// watches a pipe that only this process holds open, and the kernel closes it.
package local

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// tether leaves a watcher behind and becomes the program, so that the program
// keeps the process ID that we wait on. The watcher shares its process group,
// which keeps that ID from being reused before the watcher signals it.
const tether = `signal=$1; shift
exec 9<&0
(read -r _ <&9; kill -"$signal" $$; kill -CONT $$) >/dev/null 2>&1 3<&- 4<&- 5<&- &
exec "$@" </dev/null 9<&-`

// A Process is a child that cannot outlive this process.
type Process struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error
}

// StartProcess starts cmd, without standard input, in a process group of its
// own: Ctrl-C reaches only us, and we stop children in order. Should this
// process end first, the child receives the signal orphaned.
func StartProcess(cmd *exec.Cmd, orphaned syscall.Signal) (*Process, error) {
	if cmd.Err != nil {
		return nil, cmd.Err
	}
	program := cmd.Path
	cmd.Args = append([]string{"sh", "-c", tether, "sh", strconv.Itoa(int(orphaned)), program}, cmd.Args[1:]...)
	cmd.Path = "/bin/sh"
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	// Wait closes this pipe once the child has ended, which releases the watcher.
	lifeline, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", program, err)
	}
	p := &Process{cmd: cmd, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		p.err = cmd.Wait()
		_ = lifeline.Close()
	}()
	return p, nil
}

// Pid returns the child's process ID.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Signal sends a signal to the child, unless it has ended.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

// Done is closed once the child has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for the child to end, and returns an error unless it succeeded.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// End sends a signal, wakes the child in case it was frozen, and waits.
func (p *Process) End(signal os.Signal) error {
	p.Signal(signal)
	p.Signal(syscall.SIGCONT)
	return p.Wait()
}
