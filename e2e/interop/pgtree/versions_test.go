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
		t.Run(strconv.Itoa(version), func(t *testing.T) { pgtreetest.Run(t, version, *randomQueries) })
	}
}
