package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// ErrInUse reports a folder that another live process works in.
var ErrInUse = errors.New("in use by another process")

// LockDir creates dir if need be, and claims it until the file that it returns
// is closed or this process ends.
func LockDir(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := tryLock(file); err != nil {
		return nil, errors.Join(fmt.Errorf("%s is %w", dir, err), file.Close())
	}
	return file, nil
}

func tryLock(file *os.File) error {
	err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return ErrInUse
	} else if err != nil {
		return fmt.Errorf("not lockable: %w", err)
	}
	return nil
}

// AwaitLock opens an existing file or folder and locks it, waiting for its
// present holders. A child that inherits the file holds the lock too.
func AwaitLock(ctx context.Context, path string) (*os.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	for {
		err := tryLock(file)
		if err == nil {
			return file, nil
		}
		if !errors.Is(err, ErrInUse) || Pause(ctx) != nil {
			return nil, errors.Join(fmt.Errorf("%s is %w", path, err), ctx.Err(), file.Close())
		}
	}
}

// Pause waits between two looks at a condition that has no signal of its own.
func Pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(25 * time.Millisecond):
		return nil
	}
}
