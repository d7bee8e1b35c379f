package routine_test

import (
	"flag"
	"testing"

	"headwater/internal/testing/pgtreetest"
	"headwater/internal/testing/testenv"
)

var programs = flag.Int("routines", 30, "how many random programs to hold against their markers")

func TestMain(m *testing.M) { testenv.Main(m) }

func TestUses(t *testing.T) { pgtreetest.RunRoutineUses(t, 0) }

func TestFlow(t *testing.T) { pgtreetest.RunRoutineFlow(t, 0) }

func TestScriptsOfEverySource(t *testing.T) { pgtreetest.BindScripts(t, 0) }

func TestMarkersArriveWhereWalksLead(t *testing.T) { pgtreetest.RunMarkedPrograms(t, 0, *programs) }
