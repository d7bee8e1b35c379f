package answer

import (
	"context"
	"time"

	"headwater/pgstore"
)

func (n *Notes) addDropped(m pgstore.Match) {
	n.add(Note{Code: Dropped, Subjects: []Node{NodeOf(m)}})
}

func (n *Notes) addPastDropped(direction pgstore.Direction, past []pgstore.Match) {
	if len(past) > 0 {
		n.add(Note{Code: PastDropped, Direction: direction, Names: Each(past, NodeOf)})
	}
}

// A neighborList is the objects one hop away. Names is empty if they were too many to read.
type neighborList struct {
	exist bool
	names []Node
}

func readNeighbors(ctx context.Context, r *pgstore.Reader, walk pgstore.Walk) (neighborList, error) {
	if walk.Start.Domain == RoutineDomain {
		return neighborList{}, nil
	}
	walk.Distance, walk.QueryText, walk.MaxRows = 1, false, 0
	edges, fits, err := r.TraceIfFits(ctx, walk)
	names := Unique(Each(edges, func(e pgstore.Edge) Node {
		_, far := Ends(e, walk.Direction)
		return far.Whole()
	}))
	return neighborList{exist: !fits || len(names) > 0, names: names}, err
}

// explainEmpty says why walk found no edge. It claims a constant only where
// nothing else explains it.
func (l *Lineage) explainEmpty(ctx context.Context, r *pgstore.Reader, walk pgstore.Walk) error {
	if since := walk.Since; !since.IsZero() {
		walk.Since = time.Time{}
		older, err := readNeighbors(ctx, r, walk)
		if err != nil {
			return err
		}
		if older.exist {
			l.Notes.add(Note{Code: OnlyOlder, Time: since, Names: older.names})
			return nil
		}
		if err := l.readPastDropped(ctx, r, walk); err != nil {
			return err
		}
	}
	walk.Indirect = true
	indirect, err := readNeighbors(ctx, r, walk)
	if err != nil {
		return err
	}
	ofTable := indirect
	if l.Start.Column != "" && !indirect.exist {
		walk.Start = NodeOf(l.Start).Whole().match()
		if ofTable, err = readNeighbors(ctx, r, walk); err != nil {
			return err
		}
	}
	// The walk found none of these, so none of them holds any more.
	gone, err := r.CapturedNeighbors(ctx, l.Start, l.Direction)
	switch {
	case err != nil:
		return err
	case len(gone) == 0 && len(l.PastDropped) > 0: // its indirect links are the whole explanation
	case l.Direction == pgstore.Upstream:
		l.explainNoSource(ofTable, indirect, gone)
	default:
		used, err := r.IsUsed(ctx, l.Start)
		l.explainNoTarget(ofTable, indirect, gone, used)
		return err
	}
	return nil
}

func (l *Lineage) explainNoSource(ofTable, indirect neighborList, gone []pgstore.Match) {
	switch {
	case len(l.Gaps) > 0 || len(l.ObjectEdges) > 0:
		l.Notes.add(Note{Code: NothingRecorded, Case: Uncertain, Direction: l.Direction})
	case len(gone) > 0:
		l.Notes.add(Note{Code: NeighborsDropped, Direction: l.Direction, Names: Each(gone, NodeOf)})
	case ofTable.exist && l.Start.Column != "":
		l.Notes.add(Note{Code: Constant})
	case !indirect.exist:
		l.Notes.add(Note{Code: NothingRecorded, Direction: l.Direction})
	}
	if indirect.exist {
		l.Notes.add(Note{Code: OnlyIndirect, Direction: l.Direction, Names: indirect.names})
	}
}

func (l *Lineage) explainNoTarget(ofTable, indirect neighborList, gone []pgstore.Match, used bool) {
	switch {
	case indirect.exist:
		l.Notes.add(Note{Code: OnlyIndirect, Direction: l.Direction, Names: indirect.names})
	case len(l.ObjectEdges) > 0:
		l.Notes.add(Note{Code: NothingRecorded, Case: Uncertain, Direction: l.Direction})
	case len(gone) > 0:
		l.Notes.add(Note{Code: NeighborsDropped, Direction: l.Direction, Names: Each(gone, NodeOf)})
	case used: // the note below explains it
	case ofTable.exist:
		l.Notes.add(Note{Code: Unused, Names: ofTable.names})
	default:
		l.Notes.add(Note{Code: NothingRecorded, Direction: l.Direction})
	}
	if used {
		l.Notes.add(Note{Code: OnlyUsed})
	}
}
