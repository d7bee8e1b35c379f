package render

// A branch is one line of a tree: a node, and the link that led to it.
type branch struct {
	node Node
	// link is nil at the root.
	link *link
	// via is the column that the link leaves from, where the parent is its object.
	via      string
	children []*branch
	// first is the branch that shows node's children, if this one does not.
	first *branch
	cycle bool
}

// spanningTree gives each link one branch. A node's children hang under the
// branch that reaches it in the fewest hops, so the tree is no larger than the
// graph, and a branch's depth is its edge's distance.
func (g *Graph) spanningTree() *branch {
	byNode, byObject := map[Node][]*link{}, map[Node][]*link{}
	for _, l := range g.links() {
		near, _ := g.ends(l)
		byNode[near] = append(byNode[near], l)
		byObject[near.Whole()] = append(byObject[near.Whole()], l)
	}
	root := &branch{node: g.Start}
	first := map[Node]*branch{g.Start: root}
	placed := map[*link]bool{}
	var next []*branch
	adopt := func(parent *branch, links []*link) {
		for _, l := range links {
			if placed[l] {
				continue
			}
			placed[l] = true
			near, far := g.ends(l)
			child := &branch{node: far, link: l, first: first[far]}
			if near != parent.node {
				child.via = near.Column
			}
			if child.first == nil {
				first[far] = child
				next = append(next, child)
			}
			parent.children = append(parent.children, child)
		}
	}
	for level := []*branch{root}; len(level) > 0; level, next = next, nil {
		for _, b := range level {
			adopt(b, byNode[b.node])
		}
		// What decides an object's rows affects each of its columns.
		for _, b := range level {
			if b.node.Column == "" {
				adopt(b, byObject[b.node])
			} else if g.Upstream {
				adopt(b, byNode[b.node.Whole()])
			}
		}
	}
	markCycles(root)
	return root
}

// markCycles marks each repeated branch from which its own parent can be
// reached again, by Tarjan's search for strongly connected components.
func markCycles(root *branch) {
	order, low, done := map[*branch]int{}, map[*branch]int{}, map[*branch]bool{}
	var stack []*branch
	var visit func(*branch)
	visit = func(b *branch) {
		order[b] = len(order) + 1
		low[b] = order[b]
		base := len(stack)
		stack = append(stack, b)
		for _, child := range b.children {
			to := child
			if child.first != nil {
				to = child.first
			}
			if order[to] == 0 {
				visit(to)
			}
			if !done[to] {
				low[b] = min(low[b], low[to])
				child.cycle = child.first != nil
			}
		}
		if low[b] == order[b] {
			for _, member := range stack[base:] {
				done[member] = true
			}
			stack = stack[:base]
		}
	}
	visit(root)
}
