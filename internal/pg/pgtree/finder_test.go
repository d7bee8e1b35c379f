package pgtree

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAFinderAgreesWithAPlainSearchAtLinearCost(t *testing.T) {
	const count = 2000
	random := rand.New(rand.NewPCG(1, 1))
	var list []int
	var f finder[int]
	looks := 0
	for range count {
		list = append(list, random.IntN(count/2))
		key := random.IntN(count / 2)
		if got := f.find(key, len(list), func(i int) int { looks++; return list[i] }); got != slices.Index(list, key) {
			t.Fatalf("found %d at %d in %v", key, got, list)
		}
	}
	if looks > 4*count {
		t.Errorf("%d looks at %d items", looks, count)
	}
}
