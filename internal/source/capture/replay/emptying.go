package replay

import (
	"fmt"
	"slices"

	"headwater/history/plan"
	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
	"headwater/internal/platform/lists"
	"headwater/internal/source"
	"headwater/lineage"
)

// emptiedBy returns the tables that a TRUNCATE, or a DELETE of every row, empties.
// A name that several schemas have waits until the session shows which it means.
func (s *session) emptiedBy(e execution) (tables []*Table) {
	c := s.lookup()
	if e.bound.writes() && e.bound.tree() != nil && !e.Dry && e.Verb != command.Prepare {
		tables = wholeTables(c.follow(pgtree.Emptied(e.bound.tree(), c), nil))
	}
	if e.Verb != command.Truncate {
		return tables
	}
	for _, name := range e.Tables {
		switch meant := s.resolve(name, e.stack); {
		case len(meant) == 1:
			tables = append(tables, c.truncatedWith(meant[0], name.Only, e.Cascade)...)
		case len(meant) > 1:
			waiting := truncation{Table: name, Cascade: e.Cascade, At: new(s.r.now.take()), undoing: e.undoing}
			waiting.Catches = e.Catches || e.possible
			s.Unresolved = lists.WithLatest(s.Unresolved, waiting, maxUnresolved)
		}
	}
	return tables
}

// truncatedWith returns a table and those that a TRUNCATE of it takes along.
func (c lookup) truncatedWith(first *Table, only, cascade bool) []*Table {
	named := []pgtree.OID{first.OID}
	if !only {
		named = append(named, c.Table(first.OID).Children...)
	}
	return wholeTables(c.follow(named, func(t *Table) (referrers []pgtree.OID) {
		if cascade {
			referrers = oidsOf(c.search(func(other *Table) bool { return slices.Contains(other.References, t.OID) }))
		}
		return referrers
	}))
}

// wholeTables leaves out partitions: to empty one of those is not to empty its root.
func wholeTables(tables []*Table) []*Table {
	return slices.DeleteFunc(tables, func(t *Table) bool { return t.Root != 0 })
}

// empty records that a table has lost all its rows.
func (s *session) empty(t *Table, at *stamp, doubt undoing) {
	switch {
	case t.Temporary:
		t = t.emptied()
		t.Scratch.Doubtful = doubt.Catches
		s.setTemporary(t.OID, t)
	case doubt.Catches || s.holdsRowsOf(t.OID):
		s.suspectEmptying(t, nil)
	default:
		overwrite := s.r.encoded(pgtree.Write{Plan: pgtree.Overwrite(s.r.lowerable(t).Relation)})
		event := s.r.eventOf(overwrite, at, s.id, lineage.Details{})
		e := &effect{Event: source.SavedEvent{Event: event}, Target: t.OID, Empties: true, Doubtful: doubt.RollsBack}
		s.open().add("truncate "+string(s.r.RelationID(t.OID)), e)
	}
}

// suspectEmptying records that a table may have lost its rows, and if so was then given
// the following writes. That retires nothing: to retire true edges is worse than to keep old ones beside a gap.
func (s *session) suspectEmptying(t *Table, following []write) {
	if t.Temporary {
		s.doubtTemporary(t, following)
		return
	}
	event := s.r.newEvent(s.r.now, lineage.Details{})
	event.Plan = gapOn(s.r.lowerable(t).Relation, plan.Insert, reasonTruncated)
	e := &effect{Event: source.SavedEvent{Event: event}, Target: t.OID, Empties: true, Suspected: true}
	for _, w := range following {
		e.Summary = e.And(w.summary)
	}
	s.open().add(fmt.Sprint("suspect ", t.OID, e.Pairs), e)
}
