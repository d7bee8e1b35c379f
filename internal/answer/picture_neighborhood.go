package answer

import (
	"context"
	"slices"

	"headwater/lineage"
	"headwater/pgstore"
)

// The bounds of one picture.
const (
	// MaxNodes is the most objects that it holds.
	MaxNodes = 500
	// An object brings in this many neighbours on a side, and unfoldStep more
	// each time that side is unfolded.
	fanOut     = 12
	unfoldStep = 50
	// maxLinks bounds the edges read in one hop, to draw and to count.
	maxLinks = 200_000
)

// id is how a picture names an object.
func (n Node) id() string { return lineage.QuoteName(n.Namespace) + ":" + n.Object }

// A side is the sources or the targets of an object.
type side struct {
	of        Node
	direction pgstore.Direction
}

var directions = [...]pgstore.Direction{pgstore.Upstream, pgstore.Downstream}

// id is how the parameters expand and unfold name a side.
func (s side) id() string {
	if s.direction == pgstore.Upstream {
		return "up:" + s.of.id()
	}
	return "down:" + s.of.id()
}

// Why an object is in the picture.
const (
	byHops      = "hops"
	byExpansion = "expansion"
	byPath      = "path"
)

// A neighborhood chooses the objects of a picture, a hop at a time. Whatever it
// leaves out is counted, on the side of the object where it would have been.
type neighborhood struct {
	reader   *pgstore.Reader
	indirect bool
	// These count how often a side or an object was named in the request.
	expanded, unfolded, pinned map[string]int

	order  []Node
	reason map[Node]string
	// links has an entry for each side that was read.
	links map[side][]pgstore.Link
	// opened holds the sides that were asked to show their neighbours.
	opened map[side]bool
	full   bool
}

func (n *neighborhood) shows(object Node) bool { return n.reason[object] != "" }

func (n *neighborhood) add(object Node, reason string) {
	switch {
	case n.shows(object):
	case len(n.order) == MaxNodes:
		n.full = true
	default:
		n.order = append(n.order, object)
		n.reason[object] = reason
	}
}

// walk adds what lies within so many hops of root, each way.
func (n *neighborhood) walk(ctx context.Context, root Node, hops map[pgstore.Direction]int) error {
	frontier := []side{{root, pgstore.Upstream}, {root, pgstore.Downstream}}
	for distance := 0; len(frontier) > 0; distance++ {
		frontier = slices.DeleteFunc(frontier, func(s side) bool { return distance >= hops[s.direction] })
		var err error
		if frontier, err = n.open(ctx, frontier, byHops); err != nil {
			return err
		}
	}
	return nil
}

// expand opens the sides that were asked for, as their objects come into view.
func (n *neighborhood) expand(ctx context.Context) error {
	for {
		asked := only(n.sides(), func(s side) bool {
			return !n.opened[s] && n.expanded[s.id()]+n.unfolded[s.id()] > 0
		})
		if len(asked) == 0 {
			return nil
		}
		if _, err := n.open(ctx, asked, byExpansion); err != nil {
			return err
		}
	}
}

// open shows the neighbours on each side, and returns the sides that lead on from them.
func (n *neighborhood) open(ctx context.Context, sides []side, reason string) (next []side, err error) {
	if err := n.read(ctx, sides); err != nil {
		return nil, err
	}
	for _, s := range sides {
		if n.opened[s] {
			continue
		}
		n.opened[s] = true
		next = append(next, n.admit(s, n.neighbors(s), reason)...)
	}
	return next, nil
}

// admit shows the first of a side's candidates, and those that are pinned.
func (n *neighborhood) admit(s side, candidates []Node, reason string) (next []side) {
	room := fanOut + unfoldStep*n.unfolded[s.id()]
	// A fold takes the room of a card, so it never stands for just one or two.
	if len(candidates) <= room+2 {
		room = len(candidates)
	}
	for i, object := range candidates {
		if i < room || n.pinned[object.id()] > 0 {
			n.add(object, reason)
		}
		if n.shows(object) {
			next = append(next, side{object, s.direction})
		}
	}
	return next
}

// follow adds the objects along a column's path, however far they are.
func (n *neighborhood) follow(start side, edges []pgstore.Edge) {
	onward := map[side][]Node{}
	for _, e := range edges {
		near, far := edgeEnds(e, start.direction)
		onward[near] = append(onward[near], far)
	}
	for queue := []side{start}; len(queue) > 0; queue = queue[1:] {
		candidates := onward[queue[0]]
		delete(onward, queue[0])
		queue = append(queue, n.admit(queue[0], sortedSet(candidates), byPath)...)
	}
}

// read loads the links of those sides that have none yet.
func (n *neighborhood) read(ctx context.Context, sides []side) error {
	for _, direction := range directions {
		var objects []pgstore.Match
		for _, s := range sides {
			if _, known := n.links[s]; !known && s.direction == direction {
				objects = append(objects, s.of.match())
				n.links[s] = nil
			}
		}
		if len(objects) == 0 {
			continue
		}
		links, err := n.reader.Links(ctx, objects, direction, n.indirect, maxLinks)
		if err != nil {
			return err
		}
		for _, link := range links {
			near, _ := linkEnds(link, direction)
			n.links[near] = append(n.links[near], link)
		}
	}
	return nil
}

func (n *neighborhood) sides() []side {
	sides := make([]side, 0, 2*len(n.order))
	for _, object := range n.order {
		sides = append(sides, side{object, pgstore.Upstream}, side{object, pgstore.Downstream})
	}
	return sides
}

func (n *neighborhood) neighbors(s side) []Node {
	found := make([]Node, len(n.links[s]))
	for i, link := range n.links[s] {
		_, found[i] = linkEnds(link, s.direction)
	}
	return sortedSet(found)
}

func linkEnds(link pgstore.Link, direction pgstore.Direction) (near side, far Node) {
	return edgeEnds(pgstore.Edge{Source: link.Source, SourceNamespace: link.SourceNamespace,
		Target: link.Target, TargetNamespace: link.TargetNamespace}, direction)
}

func edgeEnds(e pgstore.Edge, direction pgstore.Direction) (side, Node) {
	near, far := Ends(e, direction)
	return side{near.Whole(), direction}, far.Whole()
}

func sortedSet(nodes []Node) []Node {
	slices.SortFunc(nodes, Node.compare)
	return slices.Compact(nodes)
}
