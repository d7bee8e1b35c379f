//go:build interop

package pgtree

import (
	"flag"
	"strconv"
	"testing"

	"headwater/internal/pg/catalog"
	"headwater/internal/testing/pgtreetest"
	"headwater/internal/testing/testenv"
)

var randomQueries = flag.Int("queries", 300, "how many random queries to hold against each server")

func TestMain(m *testing.M) { testenv.Main(m) }

func TestEveryVersion(t *testing.T) {
	for version := catalog.OldestVersion; version <= catalog.NewestVersion; version++ {
		t.Run(strconv.Itoa(version), func(t *testing.T) {
			pgtreetest.Run(t, version, *randomQueries)
			t.Run("uses of routines", func(t *testing.T) { pgtreetest.RunRoutineUses(t, version) })
			t.Run("flow through routines", func(t *testing.T) { pgtreetest.RunRoutineFlow(t, version) })
			t.Run("built-in names", func(t *testing.T) { pgtreetest.CheckBuiltInNames(t, version) })
		})
	}
}
