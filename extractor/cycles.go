package extractor

// A frame is a vertex on the path of the search, with its next edge.
type frame struct {
	vertex vertex
	edge   int32
}

// removeCycles finds the strongly connected components by Tarjan's algorithm,
// collapses each, and fills in order.
func (g *graph) removeCycles() {
	var count int32
	enter := func(v vertex) {
		count++
		g.vertices[v].number, g.vertices[v].lowest = count, count
		g.frames, g.open = append(g.frames, frame{v, g.vertices[v].firstEdge}), append(g.open, v)
	}
	for root := vertex(1); int(root) < len(g.vertices); root++ {
		if g.vertices[root].number == 0 && g.vertices[root].firstEdge != 0 {
			enter(root)
		}
		for len(g.frames) > 0 {
			top := &g.frames[len(g.frames)-1]
			state := &g.vertices[top.vertex]
			if top.edge == 0 {
				if state.lowest == state.number {
					g.closeComponent(top.vertex)
				}
				g.frames = g.frames[:len(g.frames)-1]
				continue
			}
			e := g.edges[top.edge]
			next := &g.vertices[e.to]
			if next.number == 0 && next.firstEdge != 0 {
				enter(e.to) // The edge is taken up again once that vertex is done.
				continue
			}
			if next.number != 0 && next.component == 0 {
				state.lowest = min(state.lowest, next.lowest)
			}
			top.edge = e.next
		}
	}
}

// closeComponent takes head's component off the open list.
func (g *graph) closeComponent(head vertex) {
	first := len(g.open) - 1
	for g.open[first] != head {
		first--
	}
	members := g.open[first:]
	g.open = g.open[:first]
	for _, v := range members {
		g.vertices[v].component = head
	}
	var within strength
	for _, v := range members {
		for i := g.vertices[v].firstEdge; i != 0; i = g.edges[i].next {
			if g.vertices[g.edges[i].to].component == head {
				within = max(within, g.edges[i].strength)
			}
		}
	}
	if within != 0 {
		g.collapse(members, within)
	}
	g.order = append(g.order, members...)
}

// collapse gives the first member every edge that leaves the cycle, and makes
// the others copies of it. A value can go round the whole cycle before it
// leaves, so each such edge is at least as strong as the strongest within.
func (g *graph) collapse(members []vertex, within strength) {
	head := members[0]
	for _, v := range members {
		i := g.vertices[v].firstEdge
		g.vertices[v].firstEdge = 0
		for ; i != 0; i = g.edges[i].next {
			if e := g.edges[i]; g.vertices[e.to].component != head {
				g.link(head, e.to, max(e.strength, within))
			}
		}
		if v != head {
			g.link(v, head, copied)
		}
	}
}
