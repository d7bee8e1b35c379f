package api

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"headwater/pgstore"
)

const (
	maxDistance = 1000
	// dropped is the status of a name that is gone.
	dropped = "DROPPED"
)

type traceAnswer struct {
	Start pgstore.Match  `json:"start"`
	Edges []pgstore.Edge `json:"edges"`
	unknowns
}

func (s *server) trace(p *parameters) question {
	ref := p.reference()
	walk := pgstore.Walk{
		Direction: pgstore.Direction(p.choice("direction", "upstream", "downstream")),
		Distance:  p.number("distance", pgstore.DefaultDistance, 1, maxDistance),
		Indirect:  p.flag("indirect"),
		Since:     p.moment("since"),
		MaxRows:   p.number("max_rows", s.maxRows, 1, s.maxRows),
		QueryText: p.flag("query_text"),
	}
	if walk.Direction == "" {
		p.fail("direction is required: upstream or downstream")
	}
	return func(ctx context.Context, r *pgstore.Reader) (_ any, err error) {
		if walk.Start, err = ref.resolve(ctx, r); err != nil {
			return nil, err
		}
		edges, err := r.Trace(ctx, walk)
		if errors.Is(err, pgstore.ErrTooManyRows) {
			return nil, &pgstore.ReadError{Kind: pgstore.ErrTooManyRows,
				Message: fmt.Sprintf("the walk has more than %d edges", walk.MaxRows),
				Hint:    fmt.Sprintf("Ask for a shorter distance. This server's --max-rows is %d.", s.maxRows)}
		} else if err != nil {
			return nil, err
		}
		unknown, err := unknownsAlong(ctx, r, walk, edges)
		return traceAnswer{walk.Start, edges, unknown}, err
	}
}

// unknowns say where a walk may be missing something.
type unknowns struct {
	Gaps []pgstore.Gap `json:"gaps"`
	// ObjectEdges name no columns, so a walk from a column stops at them, though
	// its values may not.
	ObjectEdges []pgstore.Edge `json:"object_edges"`
	// PastDropped is what an empty walk would have reached, had nothing on the way been dropped.
	PastDropped []pgstore.Match `json:"past_dropped"`
}

// unknownsAlong looks at what a walk reached. Upstream, a gap counts if it is in
// a reached column. Downstream, any gap of a target, or of another reader of the
// start's object, may hide a further use.
func unknownsAlong(ctx context.Context, r *pgstore.Reader, walk pgstore.Walk, edges []pgstore.Edge) (found unknowns, err error) {
	found = unknowns{Gaps: []pgstore.Gap{}, ObjectEdges: []pgstore.Edge{}, PastDropped: []pgstore.Match{}}
	if walk.Start.Status == dropped {
		return found, nil
	}
	start := key{walk.Start.Namespace, walk.Start.Object}
	reached := map[key]map[string]bool{start: {"": true, walk.Start.Column: true}}
	objects := []pgstore.Match{start.match()}
	for _, e := range edges {
		_, far := edgeEnds(e, walk.Direction)
		if reached[far] == nil {
			reached[far], objects = map[string]bool{"": true}, append(objects, far.match())
		}
		reached[far][e.SourceColumn] = true
	}
	if found.Gaps, err = r.Gaps(ctx, objects); err != nil {
		return found, err
	}
	found.Gaps = slices.DeleteFunc(found.Gaps, func(gap pgstore.Gap) bool {
		target := key{gap.TargetNamespace, gap.Target}
		if walk.Direction == pgstore.Downstream {
			return target == start
		}
		return walk.Start.Column != "" && !reached[target][gap.TargetColumn]
	})
	if walk.Direction == pgstore.Downstream {
		beside, err := r.GapsOfReaders(ctx, walk.Start)
		if err != nil {
			return found, err
		}
		found.Gaps = append(found.Gaps, slices.DeleteFunc(beside, func(gap pgstore.Gap) bool {
			return reached[key{gap.TargetNamespace, gap.Target}] != nil
		})...)
	}
	if len(edges) == 0 && walk.Since.IsZero() {
		if found.PastDropped, err = r.PastDropped(ctx, walk); err != nil {
			return found, err
		}
	}
	if walk.Start.Column != "" {
		found.ObjectEdges, err = r.ObjectOnlyEdges(ctx, objects, walk.Direction)
	}
	return found, err
}
