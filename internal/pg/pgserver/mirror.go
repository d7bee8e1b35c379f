package pgserver

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// mirror repeats an installation at a place that the server's account can
// reach, as is needed for a clone under /root. The user's own folders keep
// their permissions.
func mirror(from, to string) error {
	for _, part := range []string{"bin", "lib", "share"} {
		err := filepath.WalkDir(filepath.Join(from, part), func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			return mirrorEntry(path, entry, from, to)
		})
		if err != nil {
			return fmt.Errorf("copy PostgreSQL to where an unprivileged account can run it: %w", err)
		}
	}
	return os.Chmod(to, 0o755)
}

func mirrorEntry(path string, entry fs.DirEntry, from, to string) error {
	name := path[len(from):]
	copied := to + name
	info, err := entry.Info()
	switch {
	case err != nil:
		return err
	case entry.IsDir():
		return errors.Join(os.MkdirAll(copied, 0o755), os.Chmod(copied, 0o755))
	case entry.Type() == fs.ModeSymlink:
		target, err := os.Readlink(path)
		if err != nil {
			return err
		}
		return os.Symlink(target, copied)
	}
	namesFolders := name == "/bin/postgres" || name == "/bin/initdb"
	public := info.Mode()>>6&0o5 == info.Mode()&0o5
	if !namesFolders && public && os.Link(path, copied) == nil {
		return nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if namesFolders {
		for _, folder := range []string{"/bin", "/lib", "/share", "/share/zoneinfo"} {
			content = relocate(content, from+folder, to+folder)
		}
	}
	// A child forked now would hold the file open for writing, and it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return errors.Join(os.WriteFile(copied, content, 0o755), os.Chmod(copied, 0o755))
}

// relocate rewrites a C string in a program, where its padding has room. A conda
// build has its folders written in at installation, in just this way.
func relocate(program []byte, from, to string) []byte {
	size := max(len(from), len(to)) + 1
	padded := func(s string) []byte { return append([]byte(s), make([]byte, size-len(s))...) }
	return bytes.ReplaceAll(program, padded(from), padded(to))
}
