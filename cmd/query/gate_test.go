package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"headwater/internal/testing/graphtest"
	"headwater/lineage"
)

func TestTheLinesThatAFailingGatePrintsLetItPass(t *testing.T) {
	store, url := newStore(t)
	graphtest.NewScene(lineage.Default).Troubled().Store(t, store)
	file := filepath.Join(t.TempDir(), "accepted.txt")
	gate := func(more ...string) []string {
		return append([]string{"impact", "orders.cents", "audit", "--strict", "--min-watch", "90d"}, more...)
	}
	objection := regexp.MustCompile(`(?m)^[a-z-]+-[0-9a-f]{12} .*$`)
	var lines string
	for _, format := range []string{"table", "json", "markdown"} {
		failed := runQuery(t, url, gate("--format", format)...)
		requireOutput(t, failed, 1, "not clear to change: 1 dependent, 2 uses, a silent source, "+
			"readers watched for less than --min-watch, gaps elsewhere, dead letters")
		lines = strings.Join(objection.FindAllString(failed.Stdout+failed.Stderr, -1), "\r\n")
		noError(t, os.WriteFile(file, []byte(lines), 0o600))
		requireOutput(t, runQuery(t, url, gate("--accept", file)...), 0, "Accepted: 8 objections.")
	}

	// Windows PowerShell redirects to UTF-16.
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + lines)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	noError(t, os.WriteFile(file, wide, 0o600))
	requireOutput(t, runQuery(t, url, gate("--accept", file)...), 0)

	noError(t, os.WriteFile(file, []byte("# ours\norders.cents\n"), 0o600))
	requireOutput(t, runQuery(t, url, gate("--accept", file)...), 1, "accepted.txt: line 2:", "not the ID of an objection")
	requireOutput(t, runQuery(t, url, gate("--accept", file+".absent")...), 1, "read --accept")
}

func TestATagIsKeptOutOfASchema(t *testing.T) {
	store, url := newStore(t)
	scene := graphtest.NewScene(lineage.Default)
	scene.Table("open.feed", "n")
	scene.Store(t, store)
	requireOutput(t, runQuery(t, url, "tagged", "pii", "open", "--fail-if-any"), 0, "Coverage:")
	requireOutput(t, runQuery(t, url, "tagged", "pii", "marts", "--fail-if-any"), 1, "the tag is in 1 place")
	requireOutput(t, runQuery(t, url, "tagged", "pii", "opne", "--fail-if-any"), 1, "nothing was checked")
	requireOutput(t, runQuery(t, url, "tagged", "ppi", "open", "--fail-if-any"), 1, "The tags are pii.")

	scene.Gap("open.feed", "", "public.customers id FILTER")
	scene.Store(t, store)
	requireOutput(t, runQuery(t, url, "tagged", "pii", "open", "--fail-if-any"), 1, "cannot be told: 1 gap", "gap-")
}
