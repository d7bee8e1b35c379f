package answer

import (
	"context"
	"slices"

	"headwater/lineage"
	"headwater/pgstore"
)

// MaxDistance is the most hops that a picture's path, or a walk over HTTP, takes.
const MaxDistance = 1000

// A ColumnPath is all that one column comes from and goes to, also where the
// picture folds it away.
type ColumnPath struct {
	Node       string   `json:"node"`
	Column     string   `json:"column"`
	Status     string   `json:"status"`
	Upstream   HalfPath `json:"upstream"`
	Downstream HalfPath `json:"downstream"`
}

// A HalfPath is the Lineage of one direction, with objects under a picture's IDs.
type HalfPath struct {
	Edges       []PathEdge      `json:"edges"`
	ObjectEdges []PictureLink   `json:"object_edges"`
	Gaps        []pgstore.Gap   `json:"gaps"`
	PastDropped []pgstore.Match `json:"past_dropped"`
	// Truncated says that there is more beyond the last distance in Edges.
	Truncated bool  `json:"truncated"`
	Notes     Notes `json:"notes"`
}

// A PathEdge is one step of a HalfPath.
type PathEdge struct {
	PictureLink
	SourceColumn string       `json:"source_column"`
	TargetColumn string       `json:"target_column"`
	Flow         lineage.Flow `json:"flow"`
	Distance     int          `json:"distance"`
	Replaced     bool         `json:"replaced"`
	Through      []string     `json:"through,omitempty"`
	Expression   string       `json:"expression,omitempty"`
}

// A path that does not fit is cut at the first of these distances that does.
// They are few, since each failed try reads MaxRows edges in vain.
var pathDistances = [...]int{MaxDistance, 8, 4, 2, 1}

// light traces a column both ways, and brings its path into the picture.
func (n *neighborhood) light(ctx context.Context, name Name, maxRows int) (*ColumnPath, error) {
	column, err := name.resolve(ctx, n.reader)
	if err != nil {
		return nil, err
	}
	owner := NodeOf(column).Whole()
	path := &ColumnPath{Node: owner.id(), Column: column.Column, Status: column.Status}
	if column.Status != StatusDropped {
		n.add(owner, byPath)
	}
	walk := pgstore.Walk{Start: column, Direction: pgstore.Upstream, Indirect: n.indirect, MaxRows: maxRows}
	if path.Upstream, err = n.lightHalf(ctx, walk); err != nil {
		return nil, err
	}
	walk.Direction = pgstore.Downstream
	if path.Downstream, err = n.lightHalf(ctx, walk); err != nil {
		return nil, err
	}
	// An object that only the path brought in may have been expanded too.
	return path, n.expand(ctx)
}

func (n *neighborhood) lightHalf(ctx context.Context, walk pgstore.Walk) (HalfPath, error) {
	l := newLineage(walk.Start, walk.Direction)
	if err := l.readEdgesThatFit(ctx, n.reader, walk); err != nil {
		return HalfPath{}, err
	}
	if err := l.qualify(ctx, n.reader, walk); err != nil {
		return HalfPath{}, err
	}
	if err := l.goOnWithoutColumns(ctx, n.reader, walk); err != nil {
		return HalfPath{}, err
	}
	n.follow(side{NodeOf(walk.Start).Whole(), walk.Direction}, slices.Concat(l.Edges, l.ObjectEdges))
	edges := Each(l.Edges, func(e pgstore.Edge) PathEdge {
		return PathEdge{pictureLink(e), e.SourceColumn, e.TargetColumn, e.Flow, e.Distance,
			e.SourceStatus == StatusReplaced, e.Process.Through, e.Process.Expression}
	})
	return HalfPath{edges, Each(l.ObjectEdges, pictureLink), l.Gaps, l.PastDropped, l.Notes.Has(More), l.Notes}, nil
}

// goOnWithoutColumns adds to the ObjectEdges all that lies past them. Once values have
// passed a stage, any column may hold them, so from there on only objects are followed.
func (l *Lineage) goOnWithoutColumns(ctx context.Context, r *pgstore.Reader, walk pgstore.Walk) error {
	if len(l.ObjectEdges) == 0 {
		return nil
	}
	walk.Start = NodeOf(walk.Start).Whole().match()
	table := newLineage(walk.Start, walk.Direction)
	if err := table.readEdgesThatFit(ctx, r, walk); err != nil {
		return err
	}
	if !l.Notes.Has(More) {
		l.Notes = append(l.Notes, table.Notes...)
	}
	onward, listed := map[Node][]pgstore.Edge{}, map[PictureLink]bool{}
	for _, e := range table.Edges {
		near, _ := Ends(e, walk.Direction)
		onward[near] = append(onward[near], e)
	}
	queue := l.ObjectEdges
	for l.ObjectEdges = nil; len(queue) > 0; queue = queue[1:] {
		if e := queue[0]; !listed[pictureLink(e)] {
			listed[pictureLink(e)] = true
			l.ObjectEdges = append(l.ObjectEdges, e)
			_, far := Ends(e, walk.Direction)
			queue = append(queue, onward[far]...)
			delete(onward, far)
		}
	}
	return nil
}

// readEdgesThatFit shortens a walk that has too many edges, where readEdges fails.
func (l *Lineage) readEdgesThatFit(ctx context.Context, r *pgstore.Reader, walk pgstore.Walk) error {
	for _, walk.Distance = range pathDistances {
		edges, fits, err := r.TraceIfFits(ctx, walk)
		if err != nil {
			return err
		}
		if !fits {
			continue
		}
		l.Edges = edges
		if walk.Distance < MaxDistance || len(edges) > 0 && edges[len(edges)-1].Distance == MaxDistance {
			l.Notes.add(Note{Code: More, Case: ByRows, Count: walk.Distance})
		}
		return nil
	}
	l.Notes.add(Note{Code: More, Case: ByRows})
	return nil
}

func pictureLink(e pgstore.Edge) PictureLink { return PictureLink{SourceOf(e).id(), TargetOf(e).id()} }
