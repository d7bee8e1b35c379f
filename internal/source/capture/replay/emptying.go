package replay

import (
	"fmt"
	"slices"

	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
	"headwater/internal/source"
	"headwater/lineage"
)

// emptiedBy returns the tables that a TRUNCATE, or a DELETE of every row, empties.
// A name that several schemas have waits until the session shows which it means.
func (s *session) emptiedBy(c command.Command, st *statement, how execution) (tables []*Table) {
	catalog := s.lookup()
	if st.writes() && st.tree() != nil && !c.Dry && c.Verb != command.Prepare {
		for _, oid := range pgtree.Emptied(st.tree(), catalog) {
			if t := catalog.known(oid); t.Root == 0 {
				tables = append(tables, t)
			}
		}
	}
	if c.Verb != command.Truncate {
		return tables
	}
	for _, name := range c.Tables {
		switch meant := s.resolve(name, how); {
		case len(meant) == 1:
			tables = append(tables, catalog.truncatedWith(meant[0], name.Only, c.Cascade)...)
		case len(meant) > 1:
			doubt := undoing{Catches: how.Catches || how.possible, RollsBack: how.RollsBack}
			s.resolveLater(truncation{Table: name, Cascade: c.Cascade, At: new(s.r.now.take()), undoing: doubt})
		}
	}
	return tables
}

// truncatedWith returns a table and those that a TRUNCATE of it takes along, less
// any partitions: one of those is not the whole of its root.
func (c lookup) truncatedWith(first *Table, only, cascade bool) []*Table {
	tables := []*Table{first}
	add := func(t *Table) {
		if t != nil && !slices.Contains(tables, t) {
			tables = append(tables, t)
		}
	}
	if !only {
		for _, child := range c.Table(first.OID).Children {
			add(c.known(child))
		}
	}
	for i := 0; cascade && i < len(tables); i++ {
		for _, referrer := range c.search(func(t *Table) bool { return slices.Contains(t.References, tables[i].OID) }) {
			add(referrer)
		}
	}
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
		event := s.r.newEvent(at, lineage.Details{})
		event.Plan = pgtree.Overwrite(s.r.lowerable(t).Relation)
		found, _ := s.r.options.Extract(event.Plan) // It is always valid.
		s.r.WorkTables.Observe(s.id, event, found)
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
	event.Plan = source.GapFor(pgtree.Overwrite(s.r.lowerable(t).Relation), reasonTruncated)
	event.Plan.Writes[0].Overwrite = false
	e := &effect{Event: source.SavedEvent{Event: event}, Target: t.OID, Empties: true, Suspected: true}
	for _, w := range following {
		e.Summary = e.And(w.summary)
	}
	s.open().add(fmt.Sprint("suspect ", t.OID, e.Pairs), e)
}
