package migration

// To run a file of the way down would undo the change, and to pass over one of the way up would
// hide it. Either passes the check. So where a name may be either, as 7_drill_down.sql, the file
// is of the way down only if its twin of the way up stands beside it.

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

var (
	markedDown = regexp.MustCompile(`(?i:(^|\.)(down|undo|rollback|revert)\.(.*\.)?sql(\.gz)?$)|^U\d[\d._]*__`)
	endsInDown = regexp.MustCompile(`(?i)^(.*)([_-])(?:down|undo|rollback|revert)(\.sql(?:\.gz)?)$`)
	endsInUp   = regexp.MustCompile(`(?i)[_-]up\.sql(\.gz)?$`)
	// downFolder also matches Sqitch's verify, which is no part of the change either.
	downFolder = regexp.MustCompile(`(?i)^(|.*/)(?:down|undo|rollback|revert|verify)/(.*)$`)
)

func isWayDown(path string) bool {
	if markedDown.MatchString(filepath.Base(path)) {
		return true
	}
	if m := downFolder.FindStringSubmatch(filepath.ToSlash(path)); m != nil &&
		slices.ContainsFunc([]string{m[2], "up", "deploy"}, func(twin string) bool { return exists(m[1] + twin) }) {
		return true
	}
	m := endsInDown.FindStringSubmatch(path)
	if m == nil {
		return false
	}
	if exists(m[1]+m[3]) || exists(m[1]+m[2]+"up"+m[3]) {
		return true
	}
	// The two of one version may be named for what each does.
	beside, _ := os.ReadDir(filepath.Dir(path)) // A folder that cannot be read shows no twin.
	return slices.ContainsFunc(beside, func(entry os.DirEntry) bool {
		return endsInUp.MatchString(entry.Name()) && versionOf(entry.Name()) == versionOf(path)
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
