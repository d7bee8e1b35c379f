package api

import (
	"context"
	"slices"

	"headwater/lineage"
	"headwater/pgstore"
)

// A columnPath is all that one column comes from and goes to, also where the
// picture folds it away.
type columnPath struct {
	Node       string   `json:"node"`
	Column     string   `json:"column"`
	Status     string   `json:"status"`
	Upstream   halfPath `json:"upstream"`
	Downstream halfPath `json:"downstream"`
}

type halfPath struct {
	Edges       []pathEdge      `json:"edges"`
	ObjectEdges []nodePair      `json:"object_edges"`
	Gaps        []pgstore.Gap   `json:"gaps"`
	PastDropped []pgstore.Match `json:"past_dropped"`
	// Truncated says that there is more beyond the last distance in Edges.
	Truncated bool `json:"truncated"`
}

type nodePair struct {
	Source string `json:"source"`
	Target string `json:"target"`
}

type pathEdge struct {
	nodePair
	SourceColumn string       `json:"source_column"`
	TargetColumn string       `json:"target_column"`
	Flow         lineage.Flow `json:"flow"`
	Distance     int          `json:"distance"`
	Replaced     bool         `json:"replaced"`
}

// A path that does not fit is cut at the first of these distances that does.
// They are few, since each failed try reads MaxRows edges in vain.
var pathDistances = [...]int{maxDistance, 8, 4, 2, 1}

// light traces a column both ways, and brings its path into the picture.
func (s *server) light(ctx context.Context, n *neighborhood, ref reference) (*columnPath, error) {
	column, err := ref.resolve(ctx, n.reader)
	if err != nil {
		return nil, err
	}
	owner := key{column.Namespace, column.Object}
	path := &columnPath{Node: owner.id(), Column: column.Column, Status: column.Status}
	if column.Status != dropped {
		n.add(owner, byPath)
	}
	walk := pgstore.Walk{Start: column, Direction: pgstore.Upstream, Indirect: n.indirect, MaxRows: s.maxRows}
	if path.Upstream, err = lightHalf(ctx, n, walk); err != nil {
		return nil, err
	}
	walk.Direction = pgstore.Downstream
	if path.Downstream, err = lightHalf(ctx, n, walk); err != nil {
		return nil, err
	}
	// An object that only the path brought in may have been expanded too.
	return path, n.expand(ctx)
}

func lightHalf(ctx context.Context, n *neighborhood, walk pgstore.Walk) (half halfPath, err error) {
	var edges []pgstore.Edge
	for _, walk.Distance = range pathDistances {
		var fits bool
		if edges, fits, err = n.reader.TraceIfFits(ctx, walk); err != nil {
			return half, err
		} else if fits {
			break
		}
		half.Truncated = true
	}
	unknown, err := unknownsAlong(ctx, n.reader, walk, edges)
	if err != nil {
		return half, err
	}
	n.follow(side{key{walk.Start.Namespace, walk.Start.Object}, walk.Direction}, slices.Concat(edges, unknown.ObjectEdges))

	half.Edges, half.ObjectEdges, half.Gaps, half.PastDropped = []pathEdge{}, []nodePair{}, unknown.Gaps, unknown.PastDropped
	for _, e := range edges {
		half.Edges = append(half.Edges, pathEdge{pairOf(e), e.SourceColumn, e.TargetColumn, e.Flow, e.Distance, e.SourceStatus == "REPLACED"})
		half.Truncated = half.Truncated || e.Distance == maxDistance
	}
	for _, e := range unknown.ObjectEdges {
		half.ObjectEdges = append(half.ObjectEdges, pairOf(e))
	}
	return half, nil
}

func pairOf(e pgstore.Edge) nodePair {
	return nodePair{key{e.SourceNamespace, e.Source}.id(), key{e.TargetNamespace, e.Target}.id()}
}
