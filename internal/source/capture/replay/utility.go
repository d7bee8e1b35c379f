package replay

import (
	"slices"

	"headwater/history/plan"
	"headwater/internal/pg/pgtree"
	"headwater/lineage"
)

// maxUnannounced bounds the names that wait for a reconciliation.
const maxUnannounced = 1000

// utility applies a utility statement that has succeeded, at any depth.
func (s *session) utility(c command, text string, how execution) {
	switch c.Verb {
	case verbTruncate:
		s.truncate(c, how)
	case verbCopy:
		s.copyTable(c, text, how)
	case verbExplainInto:
		if len(s.r.Unannounced) < maxUnannounced {
			s.r.Unannounced = append(s.r.Unannounced, c.Label)
		}
	case verbDiscard:
		for _, t := range s.scope().filter(nil, func(t *Table) bool { return t.Temporary }) {
			s.setTemporary(t.OID, nil)
		}
		s.setPath("")
	case verbSetRole:
		s.Role = c.Label
		s.setPath(s.Path)
	case verbSetPath:
		if s.setPath(c.Label); how.nested {
			s.Path = "" // the function may restore it on return
		}
	case verbResetPath:
		s.setPath("")
	case verbCall:
		if s.Path = ""; how.nested {
			s.repeatNamed(how.record, text)
		}
	}
}

func (s *session) copyTable(c command, text string, how execution) {
	if !c.From && c.File == "" {
		return
	}
	catalog := s.scope()
	tables := s.resolve(c.Tables[0].Name, how)
	var writes []pgtree.Write
	switch {
	case len(tables) == 1:
		statement := pgtree.Statement{Command: pgtree.Copy, From: c.From, Program: c.Program, File: c.File, Columns: c.Columns}
		var err error
		if writes, err = pgtree.LowerCopy(tables[0].OID, statement, catalog); err != nil {
			writes = catalog.unknown(tables[0].OID, plan.Copy, reasonNotLowered)
		}
	case len(tables) > 1 && !c.From:
		writes = unknownFile(c.File, reasonCopyName)
	case c.File != "" || c.Program:
		for _, t := range tables {
			writes = append(writes, catalog.unknown(t.OID, plan.Copy, reasonCopyName)...)
		}
	}
	s.record(s.r.keyWrites(writes), s.r.options.QueryText(text), how)
}

// copyQuery applies COPY (query) TO. st is the query, or nil if it was not seen.
func (s *session) copyQuery(c command, st *statement, how execution) {
	if st == nil {
		if c.File != "" {
			s.record(s.r.keyWrites(unknownFile(c.File, reasonNoTree)), "", how)
		}
		return
	}
	how.doubtfulInput = s.readTemporary(st)
	writes, err := s.lower(st, pgtree.Options{File: c.File})
	if err != nil && c.File != "" {
		writes = append(writes, unknownFile(c.File, reasonNotLowered)...)
	}
	s.record(s.r.keyWrites(writes), s.r.options.QueryText(st.Text), how)
}

func unknownFile(path, reason string) []pgtree.Write {
	file := &plan.Plan{
		Statement: plan.Copy, Relations: []lineage.Relation{{Name: path, Kind: lineage.Stage}}, Writes: []plan.Write{{}},
	}
	return []pgtree.Write{{Plan: GapFor(file, reason)}}
}

func (s *session) truncate(c command, how execution) {
	for _, name := range c.Tables {
		t := truncation{Table: name, Cascade: c.Cascade, Origin: s.r.originOf(how.record), Place: how.place, undoing: how.undoing}
		switch tables := s.resolve(name.Name, how); {
		case len(tables) == 1:
			s.empty(tables[0], t)
		case len(tables) > 1 && s.r.Nested[how.record.User]:
			s.resolveLater(t, how)
		default: // no plan will show which of them it was
			for _, table := range tables {
				s.suspectTruncation(table, t.Origin)
			}
		}
	}
}

// A truncation is one table of a TRUNCATE.
type truncation struct {
	Table   tableName
	Cascade bool `json:",omitempty"`
	Origin  *origin
	// Function is where it stands, and empty at top level.
	Function string `json:",omitempty"`
	Place    place  `json:",omitzero"`
	undoing
}

// repeats reports whether the session can run it again without logging anything.
func (t truncation) repeats() bool { return t.Place.Context != "" && !t.Place.Site.Dynamic() }

// empty records that a table, and those that go with it, lost all their rows.
func (s *session) empty(first *Table, cause truncation) {
	c := s.scope()
	tables := []*Table{first}
	add := func(t *Table) {
		if t != nil && !slices.Contains(tables, t) {
			tables = append(tables, t)
		}
	}
	for i := 0; i < len(tables); i++ {
		t := tables[i]
		if i == 0 && !cause.Table.Only {
			for _, child := range c.Table(t.OID).Children {
				add(c.known(child))
			}
		}
		if cause.Cascade {
			for _, referrer := range c.search(func(o *Table) bool { return slices.Contains(o.References, t.OID) }) {
				add(referrer)
			}
		}
		switch {
		case t.Root != 0:
			// One partition is not the whole of its root.
		case t.Temporary:
			s.emptyTemporary(t, cause.repeats(), cause.Catches)
		case cause.Catches || s.r.Usage[t.OID] != nil && s.r.Usage[t.OID].Unseen || s.holdsRowsOf(t.OID):
			// To retire true edges is worse than to keep old ones, beside a gap.
			s.rememberTruncation(t.OID, cause)
			s.suspectTruncation(t, cause.Origin)
		default:
			s.rememberTruncation(t.OID, cause)
			event := s.r.newEvent(cause.Origin, lineage.Details{})
			event.Plan = overwriteOf(s.r.lowerable(t).Relation)
			s.open().add("truncate "+string(s.r.lowerable(t).Relation.ID),
				&effect{Event: savedEvent{event}, Target: t.OID, Empties: true, Doubtful: cause.RollsBack})
		}
	}
}

// overwriteOf returns a plan that retires a table's edges and gives none.
func overwriteOf(table lineage.Relation) *plan.Plan {
	table.Columns = nil
	return &plan.Plan{
		Statement: plan.Insert, Relations: []lineage.Relation{table}, Writes: []plan.Write{{Overwrite: true}},
		ViewsBindIDs: true, FollowRebuilds: true,
	}
}
