package text

import (
	"headwater/internal/answer"
)

// A branch is one line of a tree: a node, and the link that led to it.
type branch struct {
	node answer.Node
	// link is nil at the root.
	link *link
	// via is the column that the link leaves from, where the parent is its object.
	via      string
	children []*branch
	// first is the branch that shows node's children, if this one does not.
	first *branch
	cycle bool
}

// spanningForest gives each link one branch. A node's children hang under the
// branch that reaches it in the fewest hops, so the trees are no larger than the
// graph, and a branch's depth is its edge's distance. The first root is the
// start; links that it does not reach get roots of their own.
func (g *Graph) spanningForest() []*branch {
	s := spanner{graph: g, byNode: map[answer.Node][]*link{}, byObject: map[answer.Node][]*link{},
		first: map[answer.Node]*branch{}, placed: map[*link]bool{}}
	links := g.links()
	for _, l := range links {
		near, _ := g.ends(l)
		s.byNode[near] = append(s.byNode[near], l)
		s.byObject[near.Whole()] = append(s.byObject[near.Whole()], l)
	}
	roots := []*branch{s.span(g.Start)}
	for _, l := range links {
		if near, _ := g.ends(l); !s.placed[l] {
			roots = append(roots, s.span(near))
		}
	}
	markCycles(roots)
	return roots
}

// A spanner holds the links by their near end, and what has been placed so far.
type spanner struct {
	graph            *Graph
	byNode, byObject map[answer.Node][]*link
	first            map[answer.Node]*branch
	placed           map[*link]bool
}

func (s *spanner) span(start answer.Node) *branch {
	root := &branch{node: start}
	s.first[start] = root
	for level := []*branch{root}; len(level) > 0; {
		var next []*branch
		for _, b := range level {
			next = s.adopt(next, b, s.byNode[b.node])
		}
		// What decides an object's rows affects each of its columns.
		for _, b := range level {
			if b.node.Column == "" {
				next = s.adopt(next, b, s.byObject[b.node])
			} else if s.graph.Upstream {
				next = s.adopt(next, b, s.byNode[b.node.Whole()])
			}
		}
		level = next
	}
	return root
}

// adopt hangs the unplaced links under parent, and adds the nodes that they
// reach for the first time to next.
func (s *spanner) adopt(next []*branch, parent *branch, links []*link) []*branch {
	for _, l := range links {
		if s.placed[l] {
			continue
		}
		s.placed[l] = true
		near, far := s.graph.ends(l)
		child := &branch{node: far, link: l, first: s.first[far]}
		if near != parent.node {
			child.via = near.Column
		}
		if child.first == nil {
			s.first[far] = child
			next = append(next, child)
		}
		parent.children = append(parent.children, child)
	}
	return next
}

// markCycles marks each repeated branch from which its own parent can be
// reached again, by Tarjan's search for strongly connected components.
func markCycles(roots []*branch) {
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
	for _, root := range roots {
		visit(root)
	}
}
