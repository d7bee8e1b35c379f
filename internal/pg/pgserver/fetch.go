package pgserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"headwater/internal/platform/local"
)

// condaClients can each install PostgreSQL from conda-forge, with no privilege.
var condaClients = []string{"micromamba", "mamba", "conda"}

// installedMark is written last, so that a fetch which was cut short counts for nothing.
const installedMark = ".installed"

// fetchedDir returns where a fetched server of a major version is kept, or "" if there is no place for one.
func fetchedDir(version int) string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(cache, "headwater", fmt.Sprintf("server-%d", version))
}

func isFetched(dir string) bool {
	return dir != "" && ours(dir) && ours(filepath.Join(dir, installedMark))
}

// findOrFetch is FindPostgres, but installs a missing server into the user's cache folder where it can.
func findOrFetch(ctx context.Context, version int) (Installation, error) {
	found, notFound := FindPostgres(version)
	major := cmp.Or(version, NewestPostgres)
	dir := fetchedDir(major)
	if !errors.Is(notFound, ErrNoPostgres) || dir == "" || major < OldestPostgres || major > NewestPostgres {
		return found, notFound
	}
	for _, name := range condaClients {
		if client, err := exec.LookPath(name); err == nil {
			if err := fetch(ctx, client, major, dir); err != nil {
				return found, fmt.Errorf("%w. %s could not fetch it: %w", notFound, name, err)
			}
			return FindPostgres(version)
		}
	}
	return found, notFound
}

func fetch(ctx context.Context, client string, major int, dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	lock, err := local.AwaitLock(ctx, filepath.Dir(dir))
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	if isFetched(dir) { // Another process was first.
		return nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	slog.Warn("fetching PostgreSQL from conda-forge, since none of this version is installed", "version", major, "into",
		dir)
	output, err := exec.CommandContext(ctx, client, "create", "--yes", "--quiet", "--prefix", dir,
		"--override-channels", "--channel", "conda-forge", fmt.Sprintf("postgresql=%d", major)).CombinedOutput()
	if err != nil {
		const shownBytes = 2000
		return fmt.Errorf("%w\n%s", err, strings.TrimSpace(string(output[max(0, len(output)-shownBytes):])))
	}
	return os.WriteFile(filepath.Join(dir, installedMark), nil, 0o600)
}
