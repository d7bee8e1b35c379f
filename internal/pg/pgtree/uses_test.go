package pgtree_test

import (
	"testing"

	"headwater/internal/testing/usestest"
)

func TestUses(t *testing.T) { usestest.Run(t, 0) }
