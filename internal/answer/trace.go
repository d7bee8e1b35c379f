package answer

import (
	"cmp"
	"context"
	"slices"
	"time"

	"headwater/internal/platform/terminal"
	"headwater/pgstore"
)

// A TraceQuestion asks where data came from, or where it goes.
type TraceQuestion struct {
	Name      Name
	Direction pgstore.Direction
	Indirect  bool
	// Since, unless zero, leaves out edges last seen before it.
	Since time.Time
	Bounds
}

// Bounds limit a walk. The zero value takes the store's defaults.
type Bounds struct {
	Distance, MaxRows int
	// QueryText adds the text of the statement behind each edge.
	QueryText bool
}

func (b Bounds) walk(start pgstore.Match, direction pgstore.Direction, indirect bool) pgstore.Walk {
	return pgstore.Walk{Start: start, Direction: direction, Indirect: indirect,
		Distance: cmp.Or(b.Distance, pgstore.DefaultDistance), MaxRows: b.MaxRows, QueryText: b.QueryText}
}

// Lineage is what a walk found.
type Lineage struct {
	Start pgstore.Match `json:"start"`
	// End is where a path leads.
	End       *pgstore.Match    `json:"end,omitempty"`
	Direction pgstore.Direction `json:"direction"`
	Edges     []pgstore.Edge    `json:"edges"`
	// Gaps are those of the objects and columns that the walk met, and downstream
	// also those of whatever reads the start's object.
	Gaps  []pgstore.Gap `json:"gaps"`
	Notes Notes         `json:"notes"`

	// more holds the nodes from which the walk could have gone on.
	more map[terminal.Node]bool
	// objectOnly holds the edges without columns that a walk from a column passed by.
	objectOnly []pgstore.Edge
}

func newLineage(start pgstore.Match, direction pgstore.Direction) *Lineage {
	return &Lineage{Start: start, Direction: direction, Edges: []pgstore.Edge{}, Gaps: []pgstore.Gap{}, Notes: Notes{}}
}

// Trace answers q.
func Trace(ctx context.Context, r *pgstore.Reader, q TraceQuestion) (*Lineage, error) {
	start, err := q.Name.resolve(ctx, r)
	if err != nil {
		return nil, err
	}
	if start.Status == statusDropped {
		l := newLineage(start, q.Direction)
		l.Notes.addDropped(start)
		return l, nil
	}
	walk := q.walk(start, q.Direction, q.Indirect)
	walk.Since = q.Since
	l, err := follow(ctx, r, walk)
	if err != nil {
		return nil, err
	}
	if len(l.Edges) == 0 {
		if err := l.explainEmpty(ctx, r, walk); err != nil {
			return nil, err
		}
	}
	l.noteGaps()
	if q.Direction == pgstore.Downstream {
		if err := l.noteGapsOfReaders(ctx, r); err != nil {
			return nil, err
		}
	}
	l.noteObjectOnly()
	if len(l.Edges) == 0 && q.Direction == pgstore.Downstream {
		l.Notes.add(NotSeen, notSeen)
	}
	return l, nil
}

// follow takes a walk, and looks up what it met that may hide more.
func follow(ctx context.Context, r *pgstore.Reader, walk pgstore.Walk) (*Lineage, error) {
	l := newLineage(walk.Start, walk.Direction)
	if err := l.readEdges(ctx, r, walk); err != nil {
		return nil, err
	}
	if err := l.readGaps(ctx, r); err != nil {
		return nil, err
	}
	if walk.Start.Column == "" {
		return l, nil
	}
	var err error
	l.objectOnly, err = r.ObjectOnlyEdges(ctx, objectsOf(nodesOf(l.Start, l.Edges)), l.Direction)
	return l, err
}

// readEdges looks one hop further than asked, to tell an end from a cut.
func (l *Lineage) readEdges(ctx context.Context, r *pgstore.Reader, walk pgstore.Walk) error {
	further := walk
	further.Distance++
	edges, fits, err := r.TraceIfFits(ctx, further)
	if err != nil {
		return err
	}
	if !fits {
		l.Notes.add(More, "The walk stopped after %s, and more edges lie beyond.", terminal.Count(walk.Distance, "hop"))
		l.Edges, err = r.Trace(ctx, walk)
		return err
	}
	cut := slices.IndexFunc(edges, func(e pgstore.Edge) bool { return e.Distance > walk.Distance })
	if cut < 0 {
		l.Edges = edges
		return nil
	}
	l.Edges = edges[:cut]
	l.markMore(edges[cut:])
	l.Notes.addStopped(walk.Distance)
	return nil
}

func (n *Notes) addStopped(distance int) {
	n.add(More, "The walk stopped after %s. Raise --distance to see more.", terminal.Count(distance, "hop"))
}

// markMore marks the nodes of the last hop from which the edges beyond lead on.
func (l *Lineage) markMore(beyond []pgstore.Edge) {
	leads, objects := map[terminal.Node]bool{}, map[terminal.Node]bool{}
	for i := range beyond {
		near, _ := ends(&beyond[i], l.Direction)
		leads[near], objects[near.Whole()] = true, true
	}
	l.more = map[terminal.Node]bool{}
	for i := range l.Edges {
		if _, far := ends(&l.Edges[i], l.Direction); l.Edges[i].Distance == beyond[0].Distance-1 {
			l.more[far] = leads[far] || leads[far.Whole()] || objects[far]
		}
	}
}

func (l *Lineage) readGaps(ctx context.Context, r *pgstore.Reader) error {
	nodes := nodesOf(l.Start, l.Edges)
	gaps, err := r.Gaps(ctx, objectsOf(nodes))
	if err != nil {
		return err
	}
	at := gapsAt(nodes, gaps)
	for _, n := range nodes {
		l.Gaps = append(l.Gaps, at[n]...)
	}
	l.Gaps = unique(l.Gaps)
	return nil
}

func (l *Lineage) noteGaps() {
	if len(l.Gaps) == 0 {
		return
	}
	l.Notes.add(Gaps, "%s: some sources of %s are unknown.", terminal.Count(len(l.Gaps), "gap"), listGaps(l.Gaps, l.Start.Namespace))
}

// noteGapsOfReaders adds the gaps that lie off the walk, in what reads the start's object.
func (l *Lineage) noteGapsOfReaders(ctx context.Context, r *pgstore.Reader) error {
	gaps, err := r.GapsOfReaders(ctx, l.Start)
	if err != nil {
		return err
	}
	met := len(l.Gaps)
	if l.Gaps = unique(append(l.Gaps, gaps...)); len(l.Gaps) > met {
		l.Notes.add(Gaps, "%s in what reads %s: some sources of %s are unknown, so its values may go there too.",
			terminal.Count(len(l.Gaps)-met, "gap"), l.near(objectOf(nodeOf(l.Start))), listGaps(l.Gaps[met:], l.Start.Namespace))
	}
	return nil
}

func listGaps(gaps []pgstore.Gap, home string) string {
	return terminal.List(unique(each(gaps, func(g pgstore.Gap) string { return gapNode(g).Label(home) })))
}

func (l *Lineage) noteObjectOnly() {
	if len(l.objectOnly) == 0 {
		return
	}
	pairs := each(l.objectOnly, func(e pgstore.Edge) string {
		return sourceOf(&e).Label(l.Start.Namespace) + " → " + targetOf(&e).Label(l.Start.Namespace)
	})
	l.Notes.add(ColumnsUnknown, "No columns are recorded for %s, so values may also flow that way. Ask about the table to follow it.",
		terminal.List(pairs))
}
