package pgserver

import (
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
