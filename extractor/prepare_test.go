package extractor

import (
	"maps"
	"math/rand/v2"
	"testing"
)

// Small plans skip prepare, so this is what tests it on every shape of cycle.
func TestPrepareChangesNoResult(t *testing.T) {
	const leaves = 4
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 3000 {
		var g graph
		g.reset()
		for i := range int32(leaves) {
			g.addLeaf(i)
		}
		inner := 1 + random.IntN(12)
		for range inner {
			g.add()
		}
		for range random.IntN(3 * inner) {
			flow := []strength{copied, copied, copied, transformed, aggregated}[random.IntN(5)]
			g.link(vertex(1+leaves+random.IntN(inner)), vertex(1+random.IntN(leaves+inner)), flow)
		}
		resolveAll := func() map[[2]vertex]strength {
			all := map[[2]vertex]strength{}
			for v := vertex(1); int(v) < len(g.vertices); v++ {
				reached, _ := g.resolve(v)
				for _, leaf := range reached {
					all[[2]vertex{v, leaf.vertex}] = leaf.strength
				}
			}
			return all
		}
		want := resolveAll()
		g.prepare()
		if got := resolveAll(); !maps.Equal(got, want) {
			t.Fatalf("round %d: got %v, want %v", round, got, want)
		}
	}
}
