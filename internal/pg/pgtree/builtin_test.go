package pgtree_test

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"headwater/internal/pg/pgserver"
	"headwater/internal/testing/pgtreetest"
	"headwater/internal/testing/testenv"
)

var update = flag.Bool("update", false, "write builtin.txt anew, from a server of each version")

func TestBuiltInNames(t *testing.T) {
	if *update {
		var lines []string
		for version := pgserver.OldestPostgres; version <= pgserver.NewestPostgres; version++ {
			lines = append(lines, pgtreetest.BuiltInNames(t, testenv.DatabaseOn(t, version))...)
		}
		slices.Sort(lines)
		if err := os.WriteFile("builtin.txt", []byte(strings.Join(slices.Compact(lines), "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	pgtreetest.CheckBuiltInNames(t, 0)
}
