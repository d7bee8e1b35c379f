package answer

import (
	"context"
	"slices"

	"headwater/internal/answer/gate"
	"headwater/pgstore"
)

// A GapsQuestion asks where the store is blind.
type GapsQuestion struct {
	// Names narrow it to what holds for their tables. With none it is the whole tenant.
	Names  []Name
	Filter UseFilter
	Policy gate.Policy
}

// A Doubt is an objection to what could not be seen, with the tables for which it holds.
type Doubt struct {
	gate.Objection
	Tables []string `json:"tables"`
	// Everywhere says that it holds for all of its database, namespace or tenant.
	Everywhere bool `json:"everywhere"`
}

// Doubts are all the objections that a gate would raise beside real dependents.
type Doubts struct {
	Gaps  []Doubt `json:"gaps"`
	Notes Notes   `json:"notes"`
}

// FindGaps answers q. What holds for a whole database comes first.
func FindGaps(ctx context.Context, r *pgstore.Reader, q GapsQuestion) (*Doubts, error) {
	tables, err := q.tables(ctx, r)
	if err != nil {
		return nil, err
	}
	s, err := q.Filter.sieve(ctx, r)
	if err != nil {
		return nil, err
	}
	w, err := readWholeWatch(ctx, r, s, tables)
	if err != nil {
		return nil, err
	}
	objections, _ := w.objections(q.Policy, tables)
	doubts := map[string]gate.Doubt{}
	var all []gate.Objection
	for _, doubt := range w.Doubts {
		doubts[doubt.ID] = doubt
		all = append(all, doubt.Objection)
	}
	if len(q.Names) == 0 {
		objections = q.Policy.Accepted.Mark(append(objections, all...))
	}
	index := gate.NewIndex(tables)
	d := &Doubts{Notes: Notes{}, Gaps: Each(objections, func(o gate.Objection) Doubt {
		doubt, local := doubts[o.ID]
		return Doubt{o, tablesHeld(doubt, index), !local || doubt.Everywhere}
	})}
	d.Gaps = append(only(d.Gaps, func(g Doubt) bool { return g.Everywhere }),
		only(d.Gaps, func(g Doubt) bool { return !g.Everywhere })...)
	switch {
	case len(d.Gaps) > 0:
	case len(tables) == 0 && len(q.Names) == 0:
		d.Notes.add(Note{Code: NothingRecorded, Case: EmptyTenant})
	default:
		d.Notes.addReaderCoverage(w, tables, true)
	}
	return d, nil
}

func (q GapsQuestion) tables(ctx context.Context, r *pgstore.Reader) ([]gate.Table, error) {
	if len(q.Names) == 0 {
		tables, err := r.AllTables(ctx)
		return Each(tables, gateTable), err
	}
	asked, err := resolveAll(ctx, r, q.Names)
	if err != nil {
		return nil, err
	}
	return asked.tables(ctx, r, nil)
}

// tablesHeld names the tables for which a doubt holds, unless those are all.
func tablesHeld(doubt gate.Doubt, tables gate.Index) []string {
	if doubt.Everywhere {
		return []string{}
	}
	held := Each(slices.Concat(doubt.Reads, tables.HeldBy(doubt)), func(t gate.Table) string { return t.Object })
	slices.Sort(held)
	return Unique(held)
}
