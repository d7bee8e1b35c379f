package extractor

import "slices"

// Remembering the leaves of every symbol is quadratic on a long chain, and so
// is remembering none when many values share one. So only shared vertices are
// remembered, and only at a cost in proportion to the edges that they own.
const stepsPerOwnedEdge = 64

// maxSteps bounds the work left for plans that defeat both ways at once.
const maxSteps = 100_000_000

// rememberShared resolves, once, the vertices where the ways from different
// values meet. Each other vertex is owned by the one that every way to it passes.
func (g *graph) rememberShared() {
	for _, v := range slices.Backward(g.order) {
		state := &g.vertices[v]
		if state.owner == 0 {
			state.owner = -v // Nothing leads here, so there is nothing to share.
		}
		owner := state.owner
		for i := state.firstEdge; i != 0; i = g.edges[i].next {
			g.vertices[max(owner, -owner)].ownedEdges++
			to := g.edges[i].to
			if next := &g.vertices[to]; next.owner == 0 {
				next.owner = owner
			} else if next.owner != owner {
				next.owner = to
			}
		}
	}
	for _, v := range g.order {
		state := &g.vertices[v]
		if state.owner != v || len(g.remembered) > maxSteps/32 {
			continue
		}
		if leaves, ok := g.walk(v, g.steps+stepsPerOwnedEdge*int(state.ownedEdges)); ok {
			state.from = int32(len(g.remembered))
			g.remembered = append(g.remembered, leaves...)
			state.until, state.resolved = int32(len(g.remembered)), true
		}
	}
	g.steps = 0
}

// resolve returns the leaves that v reaches, each once, at its greatest
// strength. They last until the next call. It fails once maxSteps are spent.
func (g *graph) resolve(v vertex) (leaves []reach, ok bool) { return g.walk(v, maxSteps) }

// walk visits a vertex again only by a stronger way, so three times at most.
func (g *graph) walk(start vertex, stepLimit int) (leaves []reach, ok bool) {
	g.walks++
	g.pending, g.reached = g.pending[:0], g.reached[:0]
	g.visit(start, copied)
	for len(g.pending) > 0 {
		at := g.pending[len(g.pending)-1]
		g.pending = g.pending[:len(g.pending)-1]
		state := &g.vertices[at.vertex]
		if state.resolved {
			if g.steps += int(state.until - state.from); g.steps > stepLimit {
				return nil, false
			}
			for _, known := range g.remembered[state.from:state.until] {
				g.visit(known.vertex, max(at.strength, known.strength))
			}
			continue
		}
		for i := state.firstEdge; i != 0; i = g.edges[i].next {
			if g.steps++; g.steps > stepLimit {
				return nil, false
			}
			g.visit(g.edges[i].to, max(at.strength, g.edges[i].strength))
		}
	}
	for i := range g.reached {
		g.reached[i].strength = g.vertices[g.reached[i].vertex].strength
	}
	return g.reached, true
}

func (g *graph) visit(v vertex, s strength) {
	state := &g.vertices[v]
	first := state.walk != g.walks
	if !first && state.strength >= s {
		return
	}
	state.walk, state.strength = g.walks, s
	switch {
	case state.leaf == 0:
		g.pending = append(g.pending, reach{v, s})
	case first:
		g.reached = append(g.reached, reach{vertex: v})
	}
}
