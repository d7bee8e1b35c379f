package source

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// savedForm is what encoding/json reads. It is written piece by piece, since a state may hold a whole catalog.
var savedForm = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false))

// A StateFolder holds JSON files, and belongs to one process at a time. It is
// private to its owner, because what a source remembers may hold literals.
type StateFolder struct {
	path string
	dir  *os.File
}

// OpenStateFolder creates the folder if need be, and claims it until Close.
func OpenStateFolder(path string) (*StateFolder, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("create the state folder: %w", err)
	}
	dir, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("open the state folder: %w", err)
	}
	folder := &StateFolder{path: path, dir: dir}
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		folder.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, fmt.Errorf("state folder %s is in use by another process", path)
		}
		return nil, fmt.Errorf("lock the state folder: %w", err)
	}
	return folder, nil
}

// Close gives up the claim.
func (f *StateFolder) Close() { _ = f.dir.Close() }

// Path returns where the named file lies.
func (f *StateFolder) Path(name string) string { return filepath.Join(f.path, name) }

// Read returns nil if nothing has been saved under the name.
func (f *StateFolder) Read(name string) ([]byte, error) {
	data, err := os.ReadFile(f.Path(name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the state: %w", err)
	}
	return data, nil
}

// Save replaces the named file with the JSON of state, at once or not at all.
func (f *StateFolder) Save(name string, state any) error {
	path := f.Path(name)
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err == nil {
		out := bufio.NewWriterSize(file, 64<<10)
		err = errors.Join(json.MarshalWrite(out, state, savedForm), out.Flush(), file.Sync(), file.Close())
	}
	if err == nil {
		err = errors.Join(os.Rename(path+".new", path), f.dir.Sync())
	}
	if err != nil {
		return fmt.Errorf("save the state: %w", err)
	}
	return nil
}
