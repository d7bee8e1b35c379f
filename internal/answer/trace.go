package answer

import (
	"cmp"
	"context"
	"slices"
	"time"

	"headwater/internal/answer/gate"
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
	// also those of whatever reads one of those objects.
	Gaps []pgstore.Gap `json:"gaps"`
	// ObjectEdges name no columns, so a walk from a column stops at them, though its values may not.
	ObjectEdges []pgstore.Edge `json:"object_edges"`
	// PastDropped is what the walk would have reached too, had nothing on the way been dropped.
	PastDropped []pgstore.Match `json:"past_dropped"`
	Notes       Notes           `json:"notes"`

	// More holds the nodes from which the walk could have gone on.
	More map[Node]bool `json:"-"`
}

func newLineage(start pgstore.Match, direction pgstore.Direction) *Lineage {
	return &Lineage{Start: start, Direction: direction, Edges: []pgstore.Edge{}, Gaps: []pgstore.Gap{},
		ObjectEdges: []pgstore.Edge{}, PastDropped: []pgstore.Match{}, Notes: Notes{}}
}

func (l *Lineage) nodes() []Node { return NodesOf(l.Start, l.Edges) }

// reachedNodes returns the start and the far end of each edge.
func (l *Lineage) reachedNodes() []Node {
	far := Each(l.Edges, func(e pgstore.Edge) Node {
		_, far := Ends(e, l.Direction)
		return far
	})
	return Unique(append(far, NodeOf(l.Start)))
}

// Trace answers q.
func Trace(ctx context.Context, r *pgstore.Reader, q TraceQuestion) (*Lineage, error) {
	start, err := q.Name.resolve(ctx, r)
	if err != nil {
		return nil, err
	}
	walk := q.walk(start, q.Direction, q.Indirect)
	walk.Since = q.Since
	l := newLineage(start, q.Direction)
	if err := l.readEdges(ctx, r, walk); err != nil {
		return nil, err
	}
	return l, l.qualify(ctx, r, walk)
}

// qualify adds to the edges of a walk all that it could not see.
func (l *Lineage) qualify(ctx context.Context, r *pgstore.Reader, walk pgstore.Walk) (err error) {
	if l.Start.Status == StatusDropped {
		l.Notes.addDropped(l.Start)
		return nil
	}
	if l.Gaps, err = gapsOn(ctx, r, l.nodes()); err != nil {
		return err
	}
	if err := l.readObjectEdges(ctx, r); err != nil {
		return err
	}
	if err := l.readPastDropped(ctx, r, walk); err != nil {
		return err
	}
	empty := len(l.Edges) == 0 && !l.Notes.Has(More)
	if empty {
		if err := l.explainEmpty(ctx, r, walk); err != nil {
			return err
		}
	}
	l.Notes.addPastDropped(l.Direction, l.PastDropped)
	l.noteGaps()
	if l.Direction == pgstore.Downstream {
		return l.noteHiddenReaders(ctx, r, empty)
	}
	l.noteObjectEdges()
	return l.noteLostEvents(ctx, r, l.nodes(), empty)
}

// noteLostEvents ends an answer about where values came from. Gaps elsewhere
// have no bearing on it, since a gap lies at the target whose sources it hides.
func (l *Lineage) noteLostEvents(ctx context.Context, r *pgstore.Reader, nodes []Node, empty bool) error {
	tables, err := tablesOf(ctx, r, nodes)
	if err != nil {
		return err
	}
	w, err := readWatch(ctx, r)
	if err != nil {
		return err
	}
	here, _ := w.objections(gate.Policy{}, tables)
	l.Notes.addLostEvents(here)
	if empty {
		l.Notes.addCoverage(w, tables)
	}
	return nil
}

// noteHiddenReaders adds the gaps that lie off the walk, in what reads or names
// an object on it. Each may hide a use of any column of that object.
func (l *Lineage) noteHiddenReaders(ctx context.Context, r *pgstore.Reader, empty bool) error {
	tables, err := tablesOf(ctx, r, l.nodes())
	if err != nil {
		return err
	}
	s, err := UseFilter{}.sieve(ctx, r)
	if err != nil {
		return err
	}
	w, err := readWholeWatch(ctx, r, s, tables)
	if err != nil {
		return err
	}
	here, elsewhere := w.objections(gate.Policy{}, tables)
	gaps, inCode := w.gapsBehind(here)
	met := len(l.Gaps)
	l.Gaps = Unique(append(l.Gaps, gaps...))
	if len(l.Gaps) > met {
		note := gapNote(InReaders, l.Gaps[met:])
		note.Subjects = Each(tables, tableNode)
		l.Notes.add(note)
	}
	l.Notes.addCodeGaps(inCode)
	l.noteObjectEdges()
	l.Notes.addLostEvents(here)
	if empty {
		l.Notes.addElsewhere(w, elsewhere)
		l.Notes.addReaderCoverage(w, tables, true)
	}
	return nil
}

// gapsOn returns the gaps that concern the nodes, in their order.
func gapsOn(ctx context.Context, r *pgstore.Reader, nodes []Node) ([]pgstore.Gap, error) {
	gaps, err := r.Gaps(ctx, objectsOf(nodes))
	at := GapsAt(nodes, gaps)
	return Unique(slices.Concat(Each(nodes, func(n Node) []pgstore.Gap { return at[n] })...)), err
}

// follow takes a walk, and looks up the edges without columns that it passed by.
func follow(ctx context.Context, r *pgstore.Reader, walk pgstore.Walk) (*Lineage, error) {
	l := newLineage(walk.Start, walk.Direction)
	if err := l.readEdges(ctx, r, walk); err != nil {
		return nil, err
	}
	return l, l.readObjectEdges(ctx, r)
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
		l.Notes.add(Note{Code: More, Case: ByRows, Count: walk.Distance})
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
	l.Notes.add(Note{Code: More, Case: ByDistance, Count: walk.Distance})
	return nil
}

// markMore marks the nodes of the last hop from which the edges beyond lead on.
func (l *Lineage) markMore(beyond []pgstore.Edge) {
	leads, objects := map[Node]bool{}, map[Node]bool{}
	for _, e := range beyond {
		near, _ := Ends(e, l.Direction)
		leads[near], objects[near.Whole()] = true, true
	}
	l.More = map[Node]bool{}
	for _, e := range l.Edges {
		if e.Distance == beyond[0].Distance-1 {
			_, far := Ends(e, l.Direction)
			l.More[far] = leads[far] || leads[far.Whole()] || objects[far]
		}
	}
}

func (l *Lineage) readObjectEdges(ctx context.Context, r *pgstore.Reader) (err error) {
	if l.Start.Column != "" {
		l.ObjectEdges, err = r.ObjectOnlyEdges(ctx, objectsOf(l.nodes()), l.Direction)
	}
	return err
}

// readPastDropped leaves out what the walk reached anyway, over a bridge or another way.
func (l *Lineage) readPastDropped(ctx context.Context, r *pgstore.Reader, walk pgstore.Walk) error {
	if !walk.Since.IsZero() {
		return nil
	}
	past, err := r.PastDropped(ctx, Each(l.reachedNodes(), Node.match), walk.Direction, walk.Indirect)
	reached := map[Node]bool{}
	for _, n := range l.nodes() {
		reached[n] = true
	}
	l.PastDropped = only(past, func(m pgstore.Match) bool { return !reached[NodeOf(m)] })
	return err
}

func (l *Lineage) noteGaps() {
	if len(l.Gaps) > 0 {
		l.Notes.add(gapNote("", l.Gaps))
	}
}

func gapNote(where Case, gaps []pgstore.Gap) Note {
	return Note{Code: Gaps, Case: where, Count: len(gaps), Names: Unique(Each(gaps, GapNode))}
}

func (l *Lineage) noteObjectEdges() {
	if len(l.ObjectEdges) > 0 {
		links := Each(l.ObjectEdges, func(e pgstore.Edge) Link { return Link{SourceOf(e), TargetOf(e)} })
		l.Notes.add(Note{Code: ColumnsUnknown, Links: links})
	}
}
