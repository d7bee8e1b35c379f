package answer

import (
	"context"
	"strings"

	"headwater/internal/answer/gate"
	"headwater/pgstore"
)

// An UnusedQuestion asks what could go.
type UnusedQuestion struct {
	// Pattern is a run of parts of a name, with * for any text. Empty is everything.
	Pattern string
	Filter  UseFilter
}

// An Idle node has no use that is known to need it.
type Idle struct {
	Node
	// Written says that something still writes it, and would have to stop first.
	Written bool `json:"written"`
	// Uncertain says that a gap, a dead letter, a blind spot or a silent source holds for its table.
	Uncertain bool `json:"uncertain"`
}

// Idleness lists what nothing reads.
type Idleness struct {
	// Unused has no use but writes, and feeds nothing that has. An object that is unused
	// as a whole stands before its columns.
	Unused []Idle `json:"unused"`
	// Candidates are only ever fetched along with all of their table's columns.
	Candidates []Idle `json:"candidates"`
	Notes      Notes  `json:"notes"`
}

// FindUnused answers q. It reads every use and edge of the tenant, since what a
// column feeds may lie anywhere.
func FindUnused(ctx context.Context, r *pgstore.Reader, q UnusedQuestion) (*Idleness, error) {
	s, err := q.Filter.sieve(ctx, r)
	if err != nil {
		return nil, err
	}
	w, err := readWholeWatch(ctx, r, s, nil)
	if err != nil {
		return nil, err
	}
	d, err := readDemand(ctx, r, s, w)
	if err != nil {
		return nil, err
	}
	idle := &Idleness{Unused: []Idle{}, Candidates: []Idle{}, Notes: Notes{}}
	index, uncertain := gate.NewIndex(d.tables), map[gate.Table]bool{}
	for _, doubt := range w.Doubts {
		for _, table := range index.HeldBy(doubt) {
			uncertain[table] = true
		}
	}
	matches := namePattern(q.Pattern)
	var asked, unwatched []gate.Table
	for _, table := range d.tables {
		object := tableNode(table)
		nodes := only(append([]Node{object}, d.columns[object]...), matches)
		switch {
		case len(nodes) == 0 || s.objects[object] || strings.HasPrefix(table.Object, "@"):
		case !d.watched[table.Scope]:
			unwatched = append(unwatched, table)
		default:
			asked = append(asked, table)
			idle.add(nodes, d, uncertain[table])
		}
	}
	if len(asked)+len(unwatched) == 0 {
		idle.Notes.add(Note{Code: NoMatch, Case: OfPattern, Detail: q.Pattern})
		return idle, nil
	}
	idle.Notes.addCount(NotJudged, "", len(unwatched))
	if len(asked) == 0 {
		asked = unwatched
	}
	here, _ := w.objections(gate.DefaultPolicy(), asked)
	idle.Notes.addHiddenUses(w, asked, here, nil, true)
	return idle, nil
}

func (idle *Idleness) add(nodes []Node, d *demand, uncertain bool) {
	for _, n := range nodes {
		row := Idle{Node: n, Written: d.written[n], Uncertain: uncertain}
		switch {
		case d.need[n] == unneeded:
			idle.Unused = append(idle.Unused, row)
		case d.need[n] == fetchedAlong && n.Column != "":
			idle.Candidates = append(idle.Candidates, row)
		}
	}
}
