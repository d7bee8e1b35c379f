package pgserver

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
)

// The major versions of PostgreSQL that can be started.
const (
	OldestPostgres = 15
	NewestPostgres = 18
)

// Variables that steer the search for PostgreSQL.
const (
	binVariable   = "HEADWATER_POSTGRES_BIN"
	toolsVariable = "HEADWATER_TOOLS"
)

// ErrNoPostgres reports that no suitable server is installed.
var ErrNoPostgres = errors.New("no PostgreSQL server found")

// systemPlaces are where packages put the server, off PATH.
var systemPlaces = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/pgsql-*/bin",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
}

// An Installation is a folder of PostgreSQL programs.
type Installation struct {
	BinDir  string
	Version int
}

// FindPostgres finds a server of that major version. For version 0 it takes the
// one that HEADWATER_POSTGRES_BIN names, or else the newest that it supports.
func FindPostgres(version int) (Installation, error) {
	if dir := os.Getenv(binVariable); dir != "" {
		found, err := inspect(dir)
		if err != nil {
			return Installation{}, fmt.Errorf("%s: %w", binVariable, err)
		}
		if version == 0 || version == found.Version {
			return found, nil
		}
	}
	var best Installation
	for _, dir := range candidates() {
		found, err := inspect(dir)
		if err != nil {
			continue
		}
		if found.Version == cmp.Or(version, NewestPostgres) {
			return found, nil
		}
		if version == 0 && found.Version > best.Version {
			best = found
		}
	}
	if best.Version == 0 {
		return best, notInstalled(version)
	}
	return best, nil
}

func notInstalled(version int) error {
	wanted, debian := fmt.Sprintf("%d to %d", OldestPostgres, NewestPostgres), "postgresql"
	if version != 0 {
		wanted, debian = strconv.Itoa(version), fmt.Sprintf("postgresql-%d", version)
	}
	return fmt.Errorf("%w (version %s): install it with 'apt-get install %s' or 'brew install postgresql@%d', "+
		"or set %s to the folder that holds postgres and initdb",
		ErrNoPostgres, wanted, debian, cmp.Or(version, NewestPostgres), binVariable)
}

func candidates() []string {
	var dirs []string
	if tools := ToolsDir(); tools != "" {
		for version := NewestPostgres; version >= OldestPostgres; version-- {
			dirs = append(dirs, filepath.Join(tools, fmt.Sprintf("postgresql-%d", version), "bin"))
		}
	}
	if path, err := exec.LookPath("postgres"); err == nil {
		dirs = append(dirs, filepath.Dir(path))
	}
	for _, pattern := range systemPlaces {
		matches, _ := filepath.Glob(pattern)
		dirs = append(dirs, matches...)
	}
	for version := NewestPostgres; version >= OldestPostgres; version-- {
		if dir := fetchedDir(version); isFetched(dir) {
			dirs = append(dirs, filepath.Join(dir, "bin"))
		}
	}
	return dirs
}

var versionLine = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

func inspect(dir string) (Installation, error) {
	server, err := filepath.Abs(filepath.Join(dir, "postgres"))
	if err == nil {
		server, err = filepath.EvalSymlinks(server)
	}
	if err == nil {
		_, err = os.Stat(filepath.Join(filepath.Dir(server), "initdb"))
	}
	if err != nil {
		return Installation{}, fmt.Errorf("%s does not hold postgres and initdb: %w", dir, err)
	}
	out, err := exec.Command(server, "--version").Output()
	match := versionLine.FindSubmatch(out)
	if match == nil {
		return Installation{}, errors.Join(fmt.Errorf("%s does not tell its version", server), err)
	}
	version, _ := strconv.Atoi(string(match[1]))
	if version < OldestPostgres || version > NewestPostgres {
		return Installation{}, fmt.Errorf("%s is version %d: expected %d to %d", server, version, OldestPostgres, NewestPostgres)
	}
	return Installation{BinDir: filepath.Dir(server), Version: version}, nil
}

// ToolsDir returns HEADWATER_TOOLS, or else the tool folder of the clone that
// holds the working folder or this program, or else "".
func ToolsDir() string {
	if dir := os.Getenv(toolsVariable); dir != "" {
		return dir
	}
	working, _ := os.Getwd()
	program, _ := os.Executable()
	for _, dir := range []string{working, program} {
		for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			// Another account's folder, as one planted in /tmp, is not trusted.
			if ours(dir) && ours(filepath.Join(dir, "tools", "postgresql.sh")) {
				return filepath.Join(dir, ".tools")
			}
		}
	}
	return ""
}

func ours(path string) bool {
	info, err := os.Stat(path)
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}
