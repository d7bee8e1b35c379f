package answer

import (
	"context"
	"slices"

	"headwater/internal/platform/terminal"
	"headwater/pgstore"
)

// A PathQuestion asks how data gets from one object or column to another.
type PathQuestion struct {
	From, To Name
	Indirect bool
	// All asks for every route, and not only the shortest ones.
	All bool
	Bounds
}

// Path answers q with the edges of the routes, which run downstream from q.From.
func Path(ctx context.Context, r *pgstore.Reader, q PathQuestion) (*Lineage, error) {
	from, err := q.From.resolve(ctx, r)
	if err != nil {
		return nil, err
	}
	to, err := q.To.resolve(ctx, r)
	if err != nil {
		return nil, err
	}
	l := newLineage(from, pgstore.Downstream)
	l.End = &to
	for _, end := range unique([]pgstore.Match{from, to}) {
		if end.Status == statusDropped {
			l.Notes.addDropped(end)
		}
	}
	if len(l.Notes) > 0 {
		return l, nil
	}
	searched, err := follow(ctx, r, q.search(from, to, q.Indirect))
	if err != nil {
		return nil, err
	}
	shortest, all := routes(searched.Edges, nodeOf(from), nodeOf(to))
	if len(all) == 0 {
		return l, l.explainNoPath(ctx, r, q, searched)
	}
	if l.Edges = shortest; q.All {
		l.Edges = all
	} else if longer := len(all) - len(shortest); longer > 0 {
		l.Notes.add(More, "Longer routes add %s. Add --all to see them.", terminal.Count(longer, "edge"))
	}
	if q.All {
		l.Notes = append(l.Notes, searched.Notes...)
	}
	if err := l.readGaps(ctx, r); err != nil {
		return nil, err
	}
	l.noteGaps()
	return l, nil
}

// search is a walk that holds every route. It goes upstream, where graphs are
// narrower, unless only a walk from the start would know its column.
func (q PathQuestion) search(from, to pgstore.Match, indirect bool) pgstore.Walk {
	if from.Column != "" && to.Column == "" {
		return q.walk(from, pgstore.Downstream, indirect)
	}
	return q.walk(to, pgstore.Upstream, indirect)
}

func (l *Lineage) explainNoPath(ctx context.Context, r *pgstore.Reader, q PathQuestion, searched *Lineage) error {
	from, to := l.Start, *l.End
	reaches := func(from, to pgstore.Match, indirect bool) (bool, error) {
		walk := q.search(from, to, indirect)
		walk.QueryText = false
		edges, _, err := r.TraceIfFits(ctx, walk)
		_, all := routes(edges, nodeOf(from), nodeOf(to))
		return len(all) > 0, err
	}
	if from == to {
		l.Notes.add(NoPath, "Both names mean %s, and no recorded route leads from it back to itself.", l.near(from))
	} else {
		l.Notes.add(NoPath, "No recorded route leads from %s to %s.", l.near(from), l.near(to))
	}
	if !q.Indirect {
		if indirectly, err := reaches(from, to, true); err != nil {
			return err
		} else if indirectly {
			l.Notes.add(OnlyIndirect, "There is an indirect one, on which it only decides which rows arrive. Add --indirect to see it.")
		}
	}
	if back, err := reaches(to, from, q.Indirect); err != nil {
		return err
	} else if back {
		l.Notes.add(Reversed, "Data flows the other way. Swap the two names to see how.")
	}
	past, err := r.PastDropped(ctx, q.walk(from, pgstore.Downstream, q.Indirect))
	if err != nil {
		return err
	}
	l.Notes.addPastDropped(from, pgstore.Downstream, slices.DeleteFunc(past, func(m pgstore.Match) bool { return !overlap(nodeOf(m), nodeOf(to)) }))
	if searched.Direction == pgstore.Downstream {
		// A route that a gap hides has that gap on its far part, which this walk did not reach.
		far, err := follow(ctx, r, q.walk(to, pgstore.Upstream, q.Indirect))
		if err != nil {
			return err
		}
		searched.Gaps = unique(append(searched.Gaps, far.Gaps...))
	}
	searched.noteGaps()
	searched.noteObjectOnly()
	l.Gaps, l.Notes = searched.Gaps, append(l.Notes, searched.Notes...)
	return nil
}

// pathLength returns the hops of the shortest route.
func (l *Lineage) pathLength() int {
	first := slices.IndexFunc(l.Edges, func(e pgstore.Edge) bool { return overlap(targetOf(&e), nodeOf(*l.End)) })
	return l.Edges[first].Distance
}

// overlap reports whether a and b are one node, or an object and its column.
func overlap(a, b terminal.Node) bool { return a == b || a == b.Whole() || a.Whole() == b }

// routes returns the edges that lie on a shortest route between two nodes, and
// those that lie on any, in order of their distance from the first.
func routes(edges []pgstore.Edge, from, to terminal.Node) (shortest, all []pgstore.Edge) {
	forward := hops(edges, sourceOf, targetOf,
		func(source terminal.Node) bool { return source == from || source.Whole() == from },
		func(target, source terminal.Node) bool { return target == source || target.Column == "" })
	backward := hops(edges, targetOf, sourceOf,
		func(target terminal.Node) bool { return overlap(target, to) },
		func(source, target terminal.Node) bool { return target == source || target.Column == "" })
	least := len(edges) + 1
	for i := range edges {
		if forward[i] > 0 && backward[i] > 0 {
			least = min(least, forward[i]+backward[i])
		}
	}
	for i, e := range edges {
		if e.Distance = forward[i]; forward[i] > 0 && backward[i] > 0 {
			all = append(all, e)
			if forward[i]+backward[i] == least {
				shortest = append(shortest, e)
			}
		}
	}
	byDistance := func(a, b pgstore.Edge) int { return a.Distance - b.Distance }
	slices.SortStableFunc(shortest, byDistance)
	slices.SortStableFunc(all, byDistance)
	return shortest, all
}

// hops searches breadth first, and returns each edge's distance, or 0 if it is
// not reached. The search begins with the edges whose near end starts accepts.
// It goes on from a far end to those near ends in the same object that joins accepts.
func hops(edges []pgstore.Edge, near, far func(*pgstore.Edge) terminal.Node,
	starts func(near terminal.Node) bool, joins func(far, near terminal.Node) bool,
) []int {
	distance, byObject := make([]int, len(edges)), map[terminal.Node][]int{}
	var queue []int
	for i := range edges {
		n := near(&edges[i])
		byObject[n.Whole()] = append(byObject[n.Whole()], i)
		if starts(n) {
			distance[i], queue = 1, append(queue, i)
		}
	}
	for left := map[terminal.Node]bool{}; len(queue) > 0; queue = queue[1:] {
		n := far(&edges[queue[0]])
		if left[n] {
			continue
		}
		left[n] = true
		for _, i := range byObject[n.Whole()] {
			if distance[i] == 0 && joins(n, near(&edges[i])) {
				distance[i], queue = distance[queue[0]]+1, append(queue, i)
			}
		}
	}
	return distance
}
