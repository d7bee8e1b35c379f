package replay

import (
	"cmp"
	"log/slog"
	"maps"
	"reflect"
	"slices"

	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
)

// scratch is the state of a temporary table.
type scratch struct {
	// Contents is what has flowed into it, or nil where that is unknown.
	Contents *pgtree.Contents `json:",omitempty"`
	OnCommit command.OnCommit `json:",omitempty"`
	// Doubtful says that some of Contents may not be there.
	Doubtful bool `json:",omitempty"`
}

func (t *Table) with(s scratch) *Table {
	changed := *t
	changed.Scratch, changed.lowerable = s, nil
	return &changed
}

func (t *Table) emptied() *Table {
	return t.with(scratch{Contents: &pgtree.Contents{}, OnCommit: t.Scratch.OnCommit})
}

// setTemporary changes a temporary table until the end of the current
// subtransaction, or drops it if t is nil.
func (s *session) setTemporary(oid pgtree.OID, t *Table) {
	l := s.open().level()
	if l.Temporary == nil {
		l.Temporary = map[pgtree.OID]*Table{}
	}
	l.Temporary[oid] = t
	s.epoch++
}

// defineTemporary applies a DDL statement's changes to temporary tables.
func (s *session) defineTemporary(n *note, made *command.Creation) {
	c := s.lookup()
	for _, oid := range n.Dropped {
		if c.isTemporary(oid) {
			s.setTemporary(oid, nil)
		}
	}
	for _, t := range n.Tables {
		if !t.Temporary {
			continue
		}
		if old := c.known(t.OID); old != nil {
			t.Scratch = old.Scratch
			// Attaching and detaching move rows between it and its root.
			if root := c.known(cmp.Or(t.Root, old.Root)); t.Root != old.Root && root != nil {
				t.Scratch.Contents = nil
				s.setTemporary(root.OID, root.with(scratch{OnCommit: root.Scratch.OnCommit}))
			}
		} else if n.Tag == "CREATE TABLE" || t.OID == n.Filled {
			t.Scratch = scratch{Contents: &pgtree.Contents{}}
			if made != nil {
				t.Scratch.OnCommit = made.OnCommit
			}
		}
		for _, namesake := range c.filter(nil, func(o *Table) bool { return o.Temporary && o.Name == t.Name }) {
			s.setTemporary(namesake.OID, nil) // it was dropped in a way that logs nothing
		}
		s.setTemporary(t.OID, t)
	}
}

// fillTemporary adds a write's sources to what a temporary table holds.
func (s *session) fillTemporary(w pgtree.Write, unverified bool) {
	t := s.lookup().known(w.Target)
	if t == nil {
		return
	}
	// A trigger may pass a row over, and a generated column may have other inputs.
	mayKeep := w.EveryRow && (unverified || len(t.Triggers) > 0 || len(s.r.lowerable(t).Generated) > 0)
	w.EveryRow = w.EveryRow && !mayKeep
	filled := t.Scratch
	var err error
	if filled.Contents, err = w.Fill(filled.Contents, s.r.options.Extract); err != nil {
		slog.Debug("the contents of a temporary table are now unknown", "error", err)
		filled.Contents = nil
	}
	if mayKeep && !filled.Doubtful || !reflect.DeepEqual(filled.Contents, t.Scratch.Contents) {
		filled.Doubtful = filled.Doubtful || mayKeep || unverified
		s.setTemporary(t.OID, t.with(filled))
	}
}

// doubtTemporary applies a TRUNCATE that may not have run. If the writes that would
// have followed put back what the table holds, it makes no difference.
func (s *session) doubtTemporary(t *Table, following []write) {
	refilled := &pgtree.Contents{}
	for _, w := range following {
		refilled, _ = w.Fill(refilled, s.r.options.Extract) // After an error it is unknown, and so differs.
	}
	if doubted := t.Scratch; !reflect.DeepEqual(refilled, doubted.Contents) {
		doubted.Doubtful = true
		s.setTemporary(t.OID, t.with(doubted))
	}
}

// readsDoubtful reports whether a statement reads a temporary table whose contents are in doubt.
func (s *session) readsDoubtful(st *statement) bool {
	c := s.lookup()
	if st == nil || !slices.ContainsFunc(st.Relations, c.isTemporary) {
		return false
	}
	return slices.ContainsFunc(c.reach(st.Relations), func(t *Table) bool { return t.OID != st.Result && t.Scratch.Doubtful })
}

// holdsRowsOf reports whether a temporary table was filled from a relation, whose
// rows may then be put back after a TRUNCATE.
func (s *session) holdsRowsOf(oid pgtree.OID) bool {
	copies := func(source pgtree.ContentSource) bool { return source.OID == oid && len(source.Columns) > 0 }
	return len(s.lookup().filter(nil, func(t *Table) bool {
		return t.Scratch.Contents != nil && slices.ContainsFunc(t.Scratch.Contents.Sources, copies)
	})) > 0
}

// discard applies a DISCARD TEMP, or a DISCARD ALL.
func (s *session) discard(all bool) {
	for _, t := range s.lookup().filter(nil, func(t *Table) bool { return t.Temporary }) {
		s.setTemporary(t.OID, nil)
	}
	if all {
		s.Role = ""
		s.setPath("")
	}
}

// keepTemporary makes a committed transaction's changes last for the session.
func (s *session) keepTemporary(t *transaction) {
	for _, l := range t.Levels {
		maps.Copy(s.Temporary, l.Temporary)
	}
	for oid, table := range s.Temporary {
		switch {
		case table == nil || table.Scratch.OnCommit == command.DropOnCommit:
			delete(s.Temporary, oid)
			s.epoch++
		case table.Scratch.OnCommit == command.EmptyOnCommit:
			s.Temporary[oid] = table.emptied()
			s.epoch++
		}
	}
}

// forgetTemporary makes reading any of the session's temporary tables a gap.
func (s *session) forgetTemporary() {
	for tables := range s.lookup().private() {
		for oid, t := range tables {
			if t != nil && t.Temporary {
				tables[oid] = t.with(scratch{OnCommit: t.Scratch.OnCommit})
			}
		}
	}
	s.epoch++
}
