package answer

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"headwater/internal/answer/gate"
	"headwater/lineage"
	"headwater/pgstore"
)

// An ImpactQuestion asks what a change to some objects, columns or routines would affect.
type ImpactQuestion struct {
	// Names must not be empty.
	Names  []Name
	Filter UseFilter
	// Policy is gate.DefaultPolicy if it is nil.
	Policy *gate.Policy
	Bounds
}

// An Assessment lists what depends on the Starts, and what keeps the list from being complete.
type Assessment struct {
	// Start is the first of the Starts.
	Start      pgstore.Match   `json:"start"`
	Starts     []pgstore.Match `json:"starts"`
	Dependents []Dependent     `json:"dependents"`
	// The uses are those of the Starts and of the Dependents.
	UseList
	// Gaps are those that hold for the tables of the Starts and of the Dependents.
	Gaps []pgstore.Gap `json:"gaps"`
	// Objections are the gate's whole case. It passes if each is accepted.
	Objections []gate.Objection `json:"objections"`
	Notes      Notes            `json:"notes"`

	// Edges lead to the Dependents, and More holds the nodes from which they could go on.
	Edges []pgstore.Edge `json:"-"`
	More  map[Node]bool  `json:"-"`
}

// Passes reports whether the change is clear to make.
func (a *Assessment) Passes() bool { return len(gate.Standing(a.Objections)) == 0 }

// Impact answers q. Indirect uses always count. A name that is unknown or ambiguous
// is an error, which leaves the snapshot usable.
func Impact(ctx context.Context, r *pgstore.Reader, q ImpactQuestion) (*Assessment, error) {
	asked, err := resolveAll(ctx, r, q.Names)
	if err == nil {
		err = refuseShadowing(ctx, r, q.Names, asked.starts)
	}
	if err != nil {
		return nil, err
	}
	s, err := q.Filter.sieve(ctx, r)
	if err != nil {
		return nil, err
	}
	a := &Assessment{Start: asked.starts[0], Starts: asked.starts, UseList: newUseList(), More: map[Node]bool{}}
	var reaches []*reach
	for _, start := range a.Starts {
		found, err := reachOf(ctx, r, q.walk(start, pgstore.Downstream, true), s)
		if err != nil {
			return nil, err
		}
		reaches = append(reaches, found)
		a.addReach(found)
	}
	a.sortDependents()
	if err := a.addUses(ctx, r, reaches, s, cmp.Or(q.MaxRows, pgstore.DefaultMaxRows)); err != nil {
		return nil, err
	}
	a.Notes.addCount(Ignored, "", len(a.ignored))
	return a, a.addDoubts(ctx, r, asked, s, *cmp.Or(q.Policy, new(gate.DefaultPolicy())))
}

func (a *Assessment) addReach(found *reach) {
	a.Dependents, a.Edges = append(a.Dependents, found.dependents...), append(a.Edges, found.edges...)
	a.Objections = append(a.Objections, found.objections()...)
	maps.Copy(a.More, found.more)
	for n := range found.ignored {
		a.ignored[n.Whole().id()] = true
	}
	for _, note := range found.notes {
		if len(a.Starts) > 1 {
			note.Subjects = []Node{NodeOf(found.start)}
		}
		a.Notes.add(note)
	}
}

// sortDependents puts the nearest first, and lists once what several starts reach.
func (a *Assessment) sortDependents() {
	slices.SortStableFunc(a.Dependents, func(x, y Dependent) int {
		return cmp.Or(x.Distance-y.Distance, x.Node().compare(y.Node()))
	})
	listed, index := []Dependent{}, map[Node]int{}
	for _, d := range a.Dependents {
		if i, repeated := index[d.Node()]; repeated {
			listed[i].Counts = listed[i].Counts || d.Counts
			continue
		}
		index[d.Node()] = len(listed)
		listed = append(listed, d)
	}
	a.Dependents = listed
}

func (a *Assessment) addUses(ctx context.Context, r *pgstore.Reader, reaches []*reach, s *sieve, maxRows int) error {
	nodes := slices.Concat(Each(a.Starts, NodeOf), Each(a.Dependents, Dependent.Node))
	uses, err := r.Uses(ctx, Each(Unique(nodes), Node.match), maxRows)
	for _, stored := range uses {
		use := Use{Use: stored, Distance: -1}
		for _, found := range reaches {
			distance, counts, reached := found.placeUse(use)
			if !reached {
				continue
			}
			if use.Distance < 0 || distance < use.Distance {
				use.Distance = distance
			}
			if counts && breaksWith(stored, NodeOf(found.start)) && s.counts(stored.User) {
				use.Counts = true
				a.Objections = append(a.Objections, useObjection(found.start, stored))
			}
		}
		a.add(use, s)
	}
	nearestFirst := func(x, y Use) int { return x.Distance - y.Distance }
	slices.SortStableFunc(a.Uses, nearestFirst)
	slices.SortStableFunc(a.OlderUses, nearestFirst)
	return err
}

// useObjection names what changes, and not the column downstream that the use names. So
// to accept a use for one change does not accept it for a change to that column.
func useObjection(changed pgstore.Match, u pgstore.Use) gate.Objection {
	version := u.Version
	if u.Kind == lineage.QueryDependent {
		version = ""
	}
	o := objectionTo(gate.Use, gate.UseID(changed.Name(), string(u.Kind), u.UsedBy, version), u.User)
	o.Namespace, o.Changed, o.ReturnsAfter = u.Namespace, changed.Name(), o.LastSeen
	return o
}

// addDoubts adds the objections to what could not be seen, and marks those that are accepted.
func (a *Assessment) addDoubts(
	ctx context.Context, r *pgstore.Reader, asked subjects, s *sieve, policy gate.Policy,
) error {
	a.Objections = policy.Accepted.Mark(a.Objections)
	empty := len(ofKind(gate.Standing(a.Objections), gate.Dependent, gate.Use)) == 0
	counted := only(a.Dependents, func(d Dependent) bool { return d.Counts })
	tables, err := asked.tables(ctx, r, Each(counted, Dependent.Node))
	if err != nil {
		return err
	}
	w, err := readWholeWatch(ctx, r, s, tables)
	if err != nil {
		return err
	}
	here, elsewhere := w.objections(policy, tables)
	a.Objections = append(a.Objections, here...)
	if policy.Strict {
		a.Objections = append(a.Objections, elsewhere...)
	}
	a.Notes.addCount(Accepted, "", len(a.Objections)-len(gate.Standing(a.Objections)))
	a.Gaps = a.Notes.addHiddenUses(w, tables, gate.Standing(here), gate.Standing(elsewhere), empty)
	return nil
}
