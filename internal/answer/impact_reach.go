package answer

import (
	"context"
	"slices"

	"headwater/internal/answer/gate"
	"headwater/lineage"
	"headwater/pgstore"
)

// A Dependent is a column, or with an empty Column an object as a whole.
type Dependent struct {
	Distance  int    `json:"distance"`
	Object    string `json:"object"`
	Column    string `json:"column_name"`
	Namespace string `json:"namespace"`
	// Flows and Via are the flows and sources of the nearest edges that reach it.
	Flows []lineage.Flow `json:"flows"`
	Via   []string       `json:"via"`
	// Through is what those edges passed, where they are bridges.
	Through []string `json:"through,omitempty"`
	// Possible says that it is reached only over an edge whose columns are unknown.
	Possible bool `json:"possible"`
	// Counts is false where only old values lie, which no job will bring again.
	Counts bool `json:"counts"`
	// Process is the newest statement among all the edges that reach it.
	Process pgstore.Process `json:"process"`

	// FirstVia is the node that the first of Via names.
	FirstVia Node `json:"-"`
}

// Node returns the column or the object that d is.
func (d Dependent) Node() Node { return Node{d.Object, d.Column, d.Namespace} }

// A reach is all that lies downstream of one start.
type reach struct {
	start      pgstore.Match
	dependents []Dependent
	// index finds a node among the dependents.
	index       map[Node]int
	ignored     map[Node]bool
	edges       []pgstore.Edge
	more        map[Node]bool
	pastDropped []pgstore.Match
	notes       Notes
}

func reachOf(ctx context.Context, r *pgstore.Reader, walk pgstore.Walk, s *sieve) (*reach, error) {
	found := &reach{start: walk.Start, index: map[Node]int{}, ignored: map[Node]bool{}}
	if walk.Start.Status == StatusDropped {
		found.notes.addDropped(walk.Start)
	}
	if walk.Start.Status == StatusDropped || walk.Start.Domain == RoutineDomain {
		return found, nil
	}
	used, err := follow(ctx, r, walk)
	if err != nil {
		return nil, err
	}
	if err := used.readPastDropped(ctx, r, walk); err != nil {
		return nil, err
	}
	found.more, found.notes = used.More, used.Notes
	found.addEdges(used.Edges, false, s)
	found.markOldValues(used.Edges, s)
	if len(used.ObjectEdges) > 0 {
		// An edge without columns may carry any column of its source.
		walk.Start = NodeOf(walk.Start).Whole().match()
		table, err := follow(ctx, r, walk)
		if err != nil {
			return nil, err
		}
		found.addPossible(used.ObjectEdges, table, walk.Distance, s)
	}
	if len(found.edges) == 0 {
		gone, err := r.CapturedNeighbors(ctx, found.start, pgstore.Downstream)
		if err != nil {
			return nil, err
		}
		if len(gone) > 0 {
			found.notes.add(Note{Code: NeighborsDropped, Direction: pgstore.Downstream, Names: Each(gone, NodeOf)})
		}
	}
	found.pastDropped = only(used.PastDropped, func(m pgstore.Match) bool { return !s.objects[NodeOf(m).Whole()] })
	found.notes.addPastDropped(pgstore.Downstream, found.pastDropped)
	return found, nil
}

// ignoresEdge keeps a view whoever made it, since it stands in the way all the same.
func (s *sieve) ignoresEdge(e pgstore.Edge) bool {
	return s.objects[TargetOf(e).Whole()] || e.Kind != lineage.CreateView && s.IgnoresRole(e.Process.User)
}

// addEdges lists the targets of edges, which are nearest first, unless they are listed already.
func (f *reach) addEdges(edges []pgstore.Edge, possible bool, s *sieve) {
	f.edges = append(f.edges, edges...)
	known := len(f.dependents)
	for _, e := range edges {
		n := TargetOf(e)
		i, listed := f.index[n]
		switch {
		case n == NodeOf(f.start) || listed && i < known:
			continue
		case s.ignoresEdge(e):
			f.ignored[n] = true
			continue
		case !listed:
			i, f.index[n] = len(f.dependents), len(f.dependents)
			f.dependents = append(f.dependents, Dependent{Distance: e.Distance, Object: n.Object, Column: n.Column,
				Namespace: n.Namespace, Possible: possible, Counts: true, Process: e.Process, FirstVia: SourceOf(e)})
		}
		f.dependents[i].addEdge(e, f.start.Namespace)
	}
	for i := range f.dependents[known:] {
		d := &f.dependents[known+i]
		d.Via, d.Flows, d.Through = Unique(d.Via), Unique(d.Flows), Unique(d.Through)
		slices.SortFunc(d.Flows, func(x, y lineage.Flow) int { return slices.Index(flows, x) - slices.Index(flows, y) })
		delete(f.ignored, d.Node())
	}
}

// flows are in the order in which answers list them.
var flows = []lineage.Flow{lineage.Identity, lineage.Transformation, lineage.Aggregation,
	lineage.Filter, lineage.Join, lineage.GroupBy, lineage.Sort, lineage.Reference}

func (d *Dependent) addEdge(e pgstore.Edge, home string) {
	if e.Process.UpdatedOn.After(d.Process.UpdatedOn) {
		d.Process = e.Process
	}
	if e.Distance == d.Distance {
		d.Via, d.Through = append(d.Via, SourceOf(e).Label(home)), append(d.Through, e.Process.Through...)
		if e.Flow != "" {
			d.Flows = append(d.Flows, e.Flow)
		}
	}
}

// leftByRebuild is the Process.Bridge of a bridge whose middle was rebuilt from other sources.
const leftByRebuild = "rebuild"

// markOldValues finds the dependents that are reached only over bridges that will carry
// nothing more: those that a rebuild left, and those whose job has not run lately.
func (f *reach) markOldValues(edges []pgstore.Edge, s *sieve) {
	live := only(edges, func(e pgstore.Edge) bool {
		p := e.Process
		return len(p.Through) == 0 || p.Bridge != leftByRebuild && s.Recent(p.UpdatedOn, 0, s.now)
	})
	if len(live) == len(edges) {
		return
	}
	reached := map[Node]bool{}
	for i, distance := range hopsFrom(NodeOf(f.start), live) {
		if distance > 0 {
			reached[TargetOf(live[i])] = true
		}
	}
	for i := range f.dependents {
		f.dependents[i].Counts = reached[f.dependents[i].Node()]
	}
}

// addPossible lists the targets of the edges without columns that a column's
// walk passed by, and all that depends on those, as far as limit.
func (f *reach) addPossible(objectOnly []pgstore.Edge, table *Lineage, limit int, s *sieve) {
	reached := map[Node]int{NodeOf(f.start).Whole(): 0}
	for _, e := range f.edges {
		if _, nearer := reached[TargetOf(e).Whole()]; !nearer {
			reached[TargetOf(e).Whole()] = e.Distance
		}
	}
	pending, bySource := map[int][]pgstore.Edge{}, map[Node][]pgstore.Edge{}
	for _, e := range objectOnly {
		distance := reached[SourceOf(e)] + 1
		pending[distance] = append(pending[distance], e)
	}
	for _, e := range table.Edges {
		bySource[SourceOf(e)] = append(bySource[SourceOf(e)], e)
	}
	var possible []pgstore.Edge
	for distance := 1; distance <= limit && len(pending) > 0; distance++ {
		for _, e := range pending[distance] {
			e.Distance = distance
			possible = append(possible, e)
			if onward := bySource[TargetOf(e)]; len(onward) > 0 {
				pending[distance+1] = append(pending[distance+1], onward...)
				delete(bySource, TargetOf(e))
			}
		}
		delete(pending, distance)
	}
	// Where the table's walk was cut without marks, it may have been cut anywhere.
	cutAt := func(e pgstore.Edge) bool {
		return table.Notes.Has(More) && (table.More == nil || table.More[TargetOf(e)])
	}
	if (len(pending) > 0 || slices.ContainsFunc(possible, cutAt)) && !f.notes.Has(More) {
		f.notes.add(Note{Code: More, Case: ByDistance, Count: limit})
	}
	if len(possible) > 0 {
		f.notes.add(Note{Code: ColumnsUnknown, Case: Possible})
	}
	f.addEdges(possible, true, s)
}

// placeUse says how far from the start the node that a use names lies, by itself or as
// a part of its object, and whether a change to the start still bears on it.
func (f *reach) placeUse(use Use) (distance int, counts, reached bool) {
	n, start := use.Node(), NodeOf(f.start)
	anyColumn := use.Kind == lineage.ExposureDependent // It does not say which it needs.
	if n == start || n.Whole() == start || anyColumn && n == start.Whole() {
		return 0, true, true
	}
	nodes := []Node{n, n.Whole()}
	if anyColumn {
		nodes = only(Each(f.dependents, Dependent.Node), func(node Node) bool { return node.Whole() == n })
	}
	for _, node := range nodes {
		if i, listed := f.index[node]; listed {
			d := f.dependents[i]
			if !reached || d.Distance < distance {
				distance = d.Distance
			}
			counts, reached = counts || d.Counts, true
		}
	}
	return distance, counts, reached
}

// objections returns those to the dependents, and to a walk that could not find them all.
func (f *reach) objections() []gate.Objection {
	changed := f.start.Name()
	to := func(kind gate.Kind, subject Node) gate.Objection {
		name := subject.match().Name()
		return gate.Objection{ID: gate.ID(kind, changed, subject.Namespace, name), Kind: kind,
			Scope: gate.Scope{Namespace: subject.Namespace}, Changed: changed, Subject: name}
	}
	var objections []gate.Objection
	for _, d := range only(f.dependents, func(d Dependent) bool { return d.Counts }) {
		o := to(gate.Dependent, d.Node())
		if tellsOfRuns(d.Process) {
			o.LastSeen, o.ReturnsAfter = d.Process.UpdatedOn, d.Process.UpdatedOn
		}
		objections = append(objections, o)
	}
	for _, past := range f.pastDropped {
		objections = append(objections, to(gate.PastDropped, NodeOf(past)))
	}
	if f.notes.Has(Dropped) {
		objections = append(objections, to(gate.Dropped, NodeOf(f.start)))
	}
	if f.notes.Has(More) {
		objections = append(objections, to(gate.Cut, NodeOf(f.start)))
	}
	return objections
}

// tellsOfRuns reports whether a later time on an edge means that its statement ran again.
// A view, and all that scan, dbt and bind report, is stated anew without running.
func tellsOfRuns(p pgstore.Process) bool {
	restates := p.Origin == lineage.FromScan || p.Origin == lineage.FromDBT || p.Origin == lineage.FromBind
	return !restates && p.LineageKind != lineage.CreateView
}
