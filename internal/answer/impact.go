package answer

import (
	"cmp"
	"context"
	"slices"

	"headwater/internal/platform/terminal"
	"headwater/lineage"
	"headwater/pgstore"
)

// An ImpactQuestion asks what a change to an object or a column would affect.
type ImpactQuestion struct {
	Name Name
	Bounds
}

// An Assessment lists what depends on Start, and what keeps the list from being complete.
type Assessment struct {
	Start      pgstore.Match `json:"start"`
	Dependents []Dependent   `json:"dependents"`
	// Gaps are those within reach: of Start's object, and of all that depends on
	// any part of that object.
	Gaps  []pgstore.Gap `json:"gaps"`
	Notes Notes         `json:"notes"`

	edges []pgstore.Edge
	more  map[terminal.Node]bool
	// stale says that a source is silent in a namespace that the answer draws on.
	stale bool
}

// A Dependent is a column, or with an empty Column an object as a whole.
type Dependent struct {
	Distance  int    `json:"distance"`
	Object    string `json:"object"`
	Column    string `json:"column_name"`
	Namespace string `json:"namespace"`
	// Flows and Via are the flows and sources of the nearest edges that reach it.
	Flows []lineage.Flow `json:"flows"`
	Via   []string       `json:"via"`
	// Possible says that it is reached only over an edge whose columns are unknown.
	Possible bool `json:"possible"`
	// Process is the newest statement among all the edges that reach it.
	Process pgstore.Process `json:"process"`

	firstVia terminal.Node
}

func (d *Dependent) node() terminal.Node {
	return terminal.Node{Namespace: d.Namespace, Object: d.Object, Column: d.Column}
}

// Impact answers q. Indirect uses always count.
func Impact(ctx context.Context, r *pgstore.Reader, q ImpactQuestion) (*Assessment, error) {
	start, err := q.Name.resolve(ctx, r)
	if err != nil {
		return nil, err
	}
	a := &Assessment{Start: start, Dependents: []Dependent{}, Gaps: []pgstore.Gap{}, Notes: Notes{}}
	if start.Status == statusDropped {
		a.Notes.addDropped(start)
		a.Notes.add(NotSeen, notSeen)
		return a, nil
	}
	walk := q.walk(start, pgstore.Downstream, true)
	used, err := follow(ctx, r, walk)
	if err != nil {
		return nil, err
	}
	a.edges, a.more, a.Gaps, a.Notes = used.Edges, used.more, used.Gaps, used.Notes
	a.addDependents(used.Edges, false)
	gaps, err := r.TallyGaps(ctx, 0)
	if err != nil {
		return nil, err
	}
	if start.Column != "" && (gaps.Total > 0 || len(used.objectOnly) > 0) {
		// A gap or an edge without columns may hide a use of any column of the table.
		walk.Start = objectOf(nodeOf(start))
		table, err := follow(ctx, r, walk)
		if err != nil {
			return nil, err
		}
		a.Gaps = table.Gaps
		a.addPossible(used.objectOnly, table, walk.Distance)
	}
	if len(a.Dependents) == 0 {
		if err := a.explainEmpty(ctx, r); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(a.Dependents, func(x, y Dependent) int {
		return cmp.Or(x.Distance-y.Distance, cmp.Compare(x.Object, y.Object), cmp.Compare(x.Namespace, y.Namespace), cmp.Compare(x.Column, y.Column))
	})
	return a, a.noteBlindSpots(ctx, r, gaps.Total)
}

// addDependents lists the targets of edges, which are nearest first, unless
// they are listed already.
func (a *Assessment) addDependents(edges []pgstore.Edge, possible bool) {
	listed := map[terminal.Node]bool{nodeOf(a.Start): true}
	for i := range a.Dependents {
		listed[a.Dependents[i].node()] = true
	}
	index := map[terminal.Node]int{}
	for i := range edges {
		e, n := &edges[i], targetOf(&edges[i])
		if listed[n] {
			continue
		}
		if _, known := index[n]; !known {
			index[n] = len(a.Dependents)
			a.Dependents = append(a.Dependents, Dependent{Distance: e.Distance, Object: n.Object, Column: n.Column,
				Namespace: n.Namespace, Possible: possible, Process: e.Process, firstVia: sourceOf(e)})
		}
		d := &a.Dependents[index[n]]
		if e.Process.UpdatedOn.After(d.Process.UpdatedOn) {
			d.Process = e.Process
		}
		if e.Distance == d.Distance {
			d.Via = append(d.Via, sourceOf(e).Label(a.Start.Namespace))
			if e.Flow != "" {
				d.Flows = append(d.Flows, e.Flow)
			}
		}
	}
	for _, i := range index {
		d := &a.Dependents[i]
		d.Via, d.Flows = unique(d.Via), unique(d.Flows)
		slices.SortFunc(d.Flows, func(x, y lineage.Flow) int { return slices.Index(flowOrder, x) - slices.Index(flowOrder, y) })
	}
}

var flowOrder = []lineage.Flow{lineage.Identity, lineage.Transformation, lineage.Aggregation,
	lineage.Filter, lineage.Join, lineage.GroupBy, lineage.Sort, lineage.Reference}

// addPossible lists the targets of the edges without columns that a column's
// walk passed by, and all that depends on those, as far as limit.
func (a *Assessment) addPossible(objectOnly []pgstore.Edge, table *Lineage, limit int) {
	reached := map[terminal.Node]int{nodeOf(a.Start).Whole(): 0}
	for _, d := range a.Dependents {
		if _, nearer := reached[d.node().Whole()]; !nearer {
			reached[d.node().Whole()] = d.Distance
		}
	}
	pending, bySource := map[int][]pgstore.Edge{}, map[terminal.Node][]pgstore.Edge{}
	for _, e := range objectOnly {
		distance := reached[sourceOf(&e)] + 1
		pending[distance] = append(pending[distance], e)
	}
	for _, e := range table.Edges {
		bySource[sourceOf(&e)] = append(bySource[sourceOf(&e)], e)
	}
	var possible []pgstore.Edge
	for distance := 1; distance <= limit && len(pending) > 0; distance++ {
		for _, e := range pending[distance] {
			e.Distance = distance
			possible = append(possible, e)
			pending[distance+1] = append(pending[distance+1], bySource[targetOf(&e)]...)
			delete(bySource, targetOf(&e))
		}
		if delete(pending, distance); len(pending[distance+1]) == 0 {
			delete(pending, distance+1)
		}
	}
	// Where the table's walk was cut without marks, it may have been cut anywhere.
	cutAt := func(e pgstore.Edge) bool {
		return table.Notes.has(More) && (table.more == nil || table.more[targetOf(&e)])
	}
	if (len(pending) > 0 || slices.ContainsFunc(possible, cutAt)) && !a.Notes.has(More) {
		a.Notes.addStopped(limit)
	}
	if len(possible) > 0 {
		a.Notes.add(ColumnsUnknown, "Possible dependents lie past an edge for which no columns are recorded, such as a copy to a stage.")
	}
	a.edges = slices.Concat(a.edges, possible)
	a.addDependents(possible, true)
}
