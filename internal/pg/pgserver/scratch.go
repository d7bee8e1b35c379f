package pgserver

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// A Scratch is a temporary folder that is removed even if this process is killed.
type Scratch struct {
	Dir string

	janitor *exec.Cmd
	// The janitor removes Dir once every copy of hold is closed. A server that
	// works in Dir inherits one, so the folder outlasts it.
	hold *os.File
}

// NewScratch makes a temporary folder that other accounts can pass through but
// not list.
func NewScratch() (*Scratch, error) {
	parent := os.TempDir()
	if os.Geteuid() == 0 && !reachable(parent) {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, "headwater-")
	if err != nil {
		return nil, fmt.Errorf("make a temporary folder: %w", err)
	}
	s := &Scratch{Dir: dir}
	if err := errors.Join(os.Chmod(dir, 0o711), s.startJanitor()); err != nil {
		return nil, errors.Join(fmt.Errorf("prepare %s: %w", dir, err), os.Remove(dir))
	}
	return s, nil
}

// The second attempt is for a child that was still writing during the first.
// With -p the system's programs are found, whatever PATH holds.
const janitorScript = `read -r _; command -p rm -rf -- "$1" || { command -p sleep 5; command -p rm -rf -- "$1"; }`

func (s *Scratch) startJanitor() error {
	watched, hold, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = watched.Close() }()
	s.janitor = exec.Command("/bin/sh", "-c", janitorScript, "sh", s.Dir)
	s.janitor.Stdin = watched
	s.janitor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := s.janitor.Start(); err != nil {
		return errors.Join(err, hold.Close())
	}
	s.hold = hold
	return nil
}

// Remove removes the folder. Whatever works in it must have been stopped.
func (s *Scratch) Remove() error {
	_, err := s.hold.WriteString("\n")
	if err := errors.Join(err, s.hold.Close(), s.janitor.Wait()); err != nil {
		return fmt.Errorf("remove %s: %w", s.Dir, err)
	}
	return nil
}
