package local

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// serverAccount returns the account that PostgreSQL runs as, since it refuses
// to run as root. Nil means our own.
func serverAccount() *syscall.Credential {
	if os.Geteuid() != 0 {
		return nil
	}
	const nobody = 65534
	if account, err := user.Lookup("nobody"); err == nil {
		uid, uidErr := strconv.ParseUint(account.Uid, 10, 32)
		gid, gidErr := strconv.ParseUint(account.Gid, 10, 32)
		if uidErr == nil && gidErr == nil {
			return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		}
	}
	return &syscall.Credential{Uid: nobody, Gid: nobody}
}

// handOver gives a tree to the account, unless it is already theirs. The top
// goes last, so that an interrupted run is finished by the next.
func handOver(dir string, account *syscall.Credential) error {
	if account == nil {
		return nil
	}
	if info, err := os.Stat(dir); err != nil || info.Sys().(*syscall.Stat_t).Uid == account.Uid {
		return err
	}
	chown := func(path string) error { return os.Lchown(path, int(account.Uid), int(account.Gid)) }
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		return chown(path)
	})
	if err != nil {
		return err
	}
	return chown(dir)
}

// reachable reports whether every account may enter, or run, path and each
// folder above it.
func reachable(path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return false
	}
	for _, path := range []string{path, resolved} {
		for ; path != filepath.Dir(path); path = filepath.Dir(path) {
			if info, err := os.Stat(path); err != nil || info.Mode()&0o001 == 0 {
				return false
			}
		}
	}
	return true
}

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
	namesZones := name == "/bin/postgres" || name == "/bin/initdb"
	public := info.Mode()>>6&0o5 == info.Mode()&0o5
	if !namesZones && public && os.Link(path, copied) == nil {
		return nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if namesZones {
		content = relocate(content, from+"/share/zoneinfo", to+"/share/zoneinfo")
	}
	return errors.Join(os.WriteFile(copied, content, 0o755), os.Chmod(copied, 0o755))
}

// relocate rewrites a C string in a program, where its padding has room. A conda
// build finds all else relative to itself, but has the path of its time zones
// written in at installation, in just this way.
func relocate(program []byte, from, to string) []byte {
	size := max(len(from), len(to)) + 1
	padded := func(s string) []byte { return append([]byte(s), make([]byte, size-len(s))...) }
	return bytes.ReplaceAll(program, padded(from), padded(to))
}
