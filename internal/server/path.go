package server

import (
	"context"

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
	Edges []pathEdge `json:"edges"`
	// Truncated says that there is more beyond the last distance in Edges.
	Truncated bool `json:"truncated"`
}

type pathEdge struct {
	Distance     int          `json:"distance"`
	Source       string       `json:"source"`
	SourceColumn string       `json:"source_column"`
	Target       string       `json:"target"`
	TargetColumn string       `json:"target_column"`
	Flow         lineage.Flow `json:"flow"`
}

// light traces a column both ways, and brings its path into the picture.
func (s *server) light(ctx context.Context, n *neighborhood, ref reference) (*columnPath, error) {
	column, err := ref.resolve(ctx, n.reader)
	if err != nil {
		return nil, err
	}
	owner := key{column.Namespace, column.Object}
	path := &columnPath{Node: owner.id(), Column: column.Column, Status: column.Status}
	if column.Status != "DROPPED" {
		n.add(owner, byPath)
	}
	for i, half := range [...]*halfPath{&path.Upstream, &path.Downstream} {
		edges, distance, err := n.reader.TraceNearest(ctx, pgstore.Walk{
			Start: column, Direction: directions[i], Distance: maxDistance, Indirect: n.indirect, MaxRows: s.maxRows,
		})
		if err != nil {
			return nil, err
		}
		n.follow(side{owner, directions[i]}, edges)
		*half = halfPath{Edges: make([]pathEdge, len(edges)), Truncated: distance < maxDistance}
		for j, e := range edges {
			source, target := key{e.SourceNamespace, e.Source}, key{e.TargetNamespace, e.Target}
			half.Edges[j] = pathEdge{e.Distance, source.id(), e.SourceColumn, target.id(), e.TargetColumn, e.Flow}
			half.Truncated = half.Truncated || e.Distance == maxDistance
		}
	}
	// An object that only the path brought in may have been expanded too.
	return path, n.expand(ctx)
}
