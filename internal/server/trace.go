package server

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"headwater/pgstore"
)

const maxDistance = 1000

type traceAnswer struct {
	Start pgstore.Match  `json:"start"`
	Edges []pgstore.Edge `json:"edges"`
	Gaps  []pgstore.Gap  `json:"gaps"`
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
		gaps, err := gapsAlong(ctx, r, walk.Start, edges)
		return traceAnswer{walk.Start, edges, gaps}, err
	}
}

// gapsAlong returns the gaps of what a walk reached: from an object, all those
// of its objects; from a column, those of its columns and of their whole tables.
func gapsAlong(ctx context.Context, r *pgstore.Reader, start pgstore.Match, edges []pgstore.Edge) ([]pgstore.Gap, error) {
	type place struct {
		object key
		column string
	}
	reached := map[place]bool{}
	var objects []pgstore.Match
	reach := func(object key, column string) {
		if !reached[place{object, ""}] {
			objects = append(objects, object.match())
		}
		reached[place{object, ""}], reached[place{object, column}] = true, true
	}
	// An indirect edge reaches every column of its target.
	whole := map[key]bool{}
	reach(key{start.Namespace, start.Object}, start.Column)
	for _, e := range edges {
		source, target := key{e.SourceNamespace, e.Source}, key{e.TargetNamespace, e.Target}
		reach(source, e.SourceColumn)
		reach(target, e.TargetColumn)
		whole[target] = whole[target] || e.TargetColumn == ""
	}
	gaps, err := r.Gaps(ctx, objects)
	return slices.DeleteFunc(gaps, func(gap pgstore.Gap) bool {
		target := key{gap.TargetNamespace, gap.Target}
		return start.Column != "" && !whole[target] && !reached[place{target, gap.TargetColumn}]
	}), err
}
