package answer

import (
	"cmp"
	"context"
	"slices"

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
	for _, end := range Unique([]pgstore.Match{from, to}) {
		if end.Status == StatusDropped {
			l.Notes.addDropped(end)
		}
	}
	if len(l.Notes) > 0 {
		return l, nil
	}
	if found, err := l.findNearRoutes(ctx, r, q); err != nil {
		return nil, err
	} else if found {
		return l, l.noteWhatRoutesLack(ctx, r)
	}
	searched, err := follow(ctx, r, q.search(from, to, q.Indirect))
	if err != nil {
		return nil, err
	}
	shortest, all := routes(searched.Edges, NodeOf(from), NodeOf(to))
	switch {
	case len(all) == 0:
		return l, l.explainNoPath(ctx, r, q, searched)
	case q.All:
		l.Edges, l.Notes = all, searched.Notes
	default:
		l.Edges = shortest
		l.Notes.addCount(More, LongerRoutes, len(all)-len(shortest))
	}
	return l, l.noteWhatRoutesLack(ctx, r)
}

func (l *Lineage) noteWhatRoutesLack(ctx context.Context, r *pgstore.Reader) (err error) {
	if l.Gaps, err = gapsOn(ctx, r, l.nodes()); err != nil {
		return err
	}
	l.noteGaps()
	return l.noteLostEvents(ctx, r, l.nodes(), false)
}

// smallSearch is how many edges a search may read merely to count the longer routes.
const smallSearch = 300

// findNearRoutes looks for the shortest routes with walks of growing length, so that
// neighbours cost little however much lies behind them. It leaves a small search, and
// one that finds nothing, to the whole walk, which can say more.
func (l *Lineage) findNearRoutes(ctx context.Context, r *pgstore.Reader, q PathQuestion) (found bool, err error) {
	if q.All {
		return false, nil
	}
	whole := q.search(l.Start, *l.End, q.Indirect)
	small := whole
	small.MaxRows, small.QueryText = min(smallSearch, cmp.Or(whole.MaxRows, smallSearch)), false
	if _, fits, err := r.TraceIfFits(ctx, small); fits || err != nil {
		return false, err
	}
	near := whole
	for near.Distance = 1; near.Distance < whole.Distance; near.Distance *= 2 {
		edges, fits, err := r.TraceIfFits(ctx, near)
		if !fits || len(edges) == 0 || edges[len(edges)-1].Distance < near.Distance {
			return false, err
		}
		// A route that is longer than the walk may not be the shortest.
		if l.Edges, _ = routes(edges, NodeOf(l.Start), NodeOf(*l.End)); len(l.Edges) > 0 && l.PathLength() <= near.Distance {
			l.Notes.add(Note{Code: More, Case: UnsearchedRoutes})
			return true, nil
		}
		l.Edges = []pgstore.Edge{}
	}
	return false, nil
}

// search is a walk that holds every route. It goes upstream, where graphs are
// narrower, unless only a walk from the start would know its column.
func (q PathQuestion) search(from, to pgstore.Match, indirect bool) pgstore.Walk {
	if from.Column != "" && to.Column == "" {
		return q.walk(from, pgstore.Downstream, indirect)
	}
	return q.walk(to, pgstore.Upstream, indirect)
}

func (q PathQuestion) reaches(ctx context.Context, r *pgstore.Reader, from, to pgstore.Match) (bool, error) {
	walk := q.search(from, to, q.Indirect)
	walk.QueryText = false
	edges, _, err := r.TraceIfFits(ctx, walk)
	_, all := routes(edges, NodeOf(from), NodeOf(to))
	return len(all) > 0, err
}

func (l *Lineage) explainNoPath(ctx context.Context, r *pgstore.Reader, q PathQuestion, searched *Lineage) error {
	from, to := l.Start, *l.End
	none := Note{Code: NoPath, Subjects: []Node{NodeOf(from)}, Names: []Node{NodeOf(to)}}
	if from == to {
		none.Case = SameName
	}
	l.Notes.add(none)
	if !q.Indirect {
		wider := q
		wider.Indirect = true
		if indirectly, err := wider.reaches(ctx, r, from, to); err != nil {
			return err
		} else if indirectly {
			l.Notes.add(Note{Code: OnlyIndirect, Case: OnPath})
		}
	}
	if back, err := q.reaches(ctx, r, to, from); err != nil {
		return err
	} else if back {
		l.Notes.add(Note{Code: Reversed})
	}
	past, err := r.PastDropped(ctx, []pgstore.Match{from}, pgstore.Downstream, q.Indirect)
	if err != nil {
		return err
	}
	l.PastDropped = only(past, func(m pgstore.Match) bool { return NodeOf(m).overlaps(NodeOf(to)) })
	l.Notes.addPastDropped(l.Direction, l.PastDropped)

	met := searched.nodes()
	if searched.Direction == pgstore.Downstream {
		// A route that a gap hides has that gap on its far part, which this walk did not reach.
		far, err := follow(ctx, r, q.walk(to, pgstore.Upstream, q.Indirect))
		if err != nil {
			return err
		}
		met = append(met, far.nodes()...)
	}
	if l.Gaps, err = gapsOn(ctx, r, met); err != nil {
		return err
	}
	l.ObjectEdges = searched.ObjectEdges
	l.Notes = append(l.Notes, searched.Notes...)
	l.noteGaps()
	l.noteObjectEdges()
	return l.noteLostEvents(ctx, r, append(met, NodeOf(from)), true)
}

// PathLength returns the hops of a path's shortest route. The path must have edges.
func (l *Lineage) PathLength() int {
	first := slices.IndexFunc(l.Edges, func(e pgstore.Edge) bool { return TargetOf(e).overlaps(NodeOf(*l.End)) })
	return l.Edges[first].Distance
}

// routes returns the edges that lie on a shortest route between two nodes, and
// those that lie on any, in order of their distance from the first.
func routes(edges []pgstore.Edge, from, to Node) (shortest, all []pgstore.Edge) {
	forward := hopsFrom(from, edges)
	backward := hops(edges, TargetOf, SourceOf,
		func(target Node) bool { return target.overlaps(to) },
		func(source, target Node) bool { return target == source || target.Column == "" })
	least := len(edges) + 1
	for i := range edges {
		if forward[i] > 0 && backward[i] > 0 {
			least = min(least, forward[i]+backward[i])
		}
	}
	for i, e := range edges {
		if forward[i] > 0 && backward[i] > 0 {
			e.Distance = forward[i]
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

// hopsFrom returns each edge's distance downstream of a node, or 0 if it is not reached.
func hopsFrom(from Node, edges []pgstore.Edge) []int {
	return hops(edges, SourceOf, TargetOf,
		func(source Node) bool { return source == from || source.Whole() == from },
		func(target, source Node) bool { return target == source || target.Column == "" })
}

// hops searches breadth first, and returns each edge's distance, or 0 if it is
// not reached. The search begins with the edges whose near end starts accepts.
// It goes on from a far end to those near ends in the same object that joins accepts.
func hops(edges []pgstore.Edge, near, far func(pgstore.Edge) Node,
	starts func(near Node) bool, joins func(far, near Node) bool,
) []int {
	distance, byObject := make([]int, len(edges)), map[Node][]int{}
	var queue []int
	for i := range edges {
		n := near(edges[i])
		byObject[n.Whole()] = append(byObject[n.Whole()], i)
		if starts(n) {
			distance[i], queue = 1, append(queue, i)
		}
	}
	for left := map[Node]bool{}; len(queue) > 0; queue = queue[1:] {
		n := far(edges[queue[0]])
		if left[n] {
			continue
		}
		left[n] = true
		for _, i := range byObject[n.Whole()] {
			if distance[i] == 0 && joins(n, near(edges[i])) {
				distance[i], queue = distance[queue[0]]+1, append(queue, i)
			}
		}
	}
	return distance
}
