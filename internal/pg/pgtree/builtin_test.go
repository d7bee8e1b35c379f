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
	text, err := os.ReadFile("builtin.txt")
	if err != nil {
		t.Fatal(err)
	}
	listed := strings.Split(strings.TrimSpace(string(text)), "\n")
	for _, line := range pgtreetest.BuiltInNames(t, testenv.Database(t)) {
		if _, found := slices.BinarySearch(listed, line); !found {
			t.Errorf("builtin.txt lacks %q", line)
		}
	}
	for i := 1; i < len(listed); i++ {
		if slices.Equal(strings.Fields(listed[i-1])[:2], strings.Fields(listed[i])[:2]) {
			t.Errorf("versions differ: %q and %q", listed[i-1], listed[i])
		}
	}
}
