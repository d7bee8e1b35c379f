package pgtree_test

import (
	"flag"
	"testing"

	"headwater/internal/testing/pgtreetest"
	"headwater/internal/testing/testenv"
)

var randomQueries = flag.Int("queries", 300, "how many random queries to hold against the server")

func TestMain(m *testing.M) { testenv.Main(m) }

func TestAgainstServer(t *testing.T) { pgtreetest.Run(t, 0, *randomQueries) }
