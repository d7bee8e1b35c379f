package capture

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"headwater/internal/source/capture/replay"
	"headwater/internal/source/capture/serverlog"
)

// stateVersion is that of the state file's format, which includes the JSON of
// every type under state. Raise it with any change that an older program would
// misread, and keep reading the older formats.
const stateVersion = 1

const stateFile = "state.json"

// state is a position in the log, and all that was known there. Every event
// from before that position has been published.
type state struct {
	Version   int
	Namespace string
	// Installation is the token of the installation that was followed.
	Installation string
	Server       incarnation
	// Backfilled says that the catalog has been reconciled at least once.
	Backfilled bool
	Cursor     *serverlog.Cursor
	Replay     *replay.State
}

// A stateFolder belongs to one process at a time. It is private to its owner,
// because the trees of prepared statements hold literals.
type stateFolder struct {
	path string
	dir  *os.File
}

func openStateFolder(path string) (*stateFolder, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("create the state folder: %w", err)
	}
	dir, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("open the state folder: %w", err)
	}
	folder := &stateFolder{path: path, dir: dir}
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		folder.close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, fmt.Errorf("state folder %s is in use by another capture process", path)
		}
		return nil, fmt.Errorf("lock the state folder: %w", err)
	}
	return folder, nil
}

func (f *stateFolder) close() { _ = f.dir.Close() }

// load returns nil if nothing has been saved.
func (f *stateFolder) load() (*state, error) {
	path := filepath.Join(f.path, stateFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fatalf("read the state: %w", err)
	}
	var header struct{ Version int }
	if err = json.Unmarshal(data, &header); err == nil && header.Version > stateVersion {
		return nil, fatalf("%s has format %d, but this program reads only up to %d: run a newer Headwater", path, header.Version, stateVersion)
	}
	var s state
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	if err == nil && (s.Version < 1 || s.Cursor == nil || s.Replay == nil) {
		err = errors.New("it is not capture's state")
	}
	if err != nil {
		return nil, fatalf("cannot read %s: %w; remove it to start again from the log that the server still has", path, err)
	}
	return &s, nil
}

// save replaces the state at once, or not at all.
func (f *stateFolder) save(s *state) error {
	path := filepath.Join(f.path, stateFile)
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err == nil {
		err = errors.Join(json.NewEncoder(file).Encode(s), file.Sync(), file.Close())
	}
	if err == nil {
		err = errors.Join(os.Rename(path+".new", path), f.dir.Sync())
	}
	if err != nil {
		return fatalf("save the state: %w", err)
	}
	return nil
}
