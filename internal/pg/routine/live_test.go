package routine_test

import (
	"testing"

	"headwater/internal/testing/pgtreetest"
	"headwater/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestUses(t *testing.T) { pgtreetest.RunRoutineUses(t, 0) }

func TestFlow(t *testing.T) { pgtreetest.RunRoutineFlow(t, 0) }
