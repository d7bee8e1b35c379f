package replay

import (
	"cmp"
	"log/slog"
	"maps"
	"reflect"
	"slices"

	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
)

// scratch is the state of a temporary table.
type scratch struct {
	// Contents is what has flowed into it, or nil where that is unknown.
	Contents *pgtree.Contents `json:",omitempty"`
	OnCommit onCommit         `json:",omitempty"`
	// Doubtful says that some of Contents may not be there.
	Doubtful bool `json:",omitempty"`
	// Recycled says that a function has emptied it, and can do so again unseen.
	// Used says that such a table has been read since. New contents after that
	// probably replace the old, but the log does not prove it.
	Recycled bool `json:",omitempty"`
	Used     bool `json:",omitempty"`
}

func (t *Table) with(s scratch) *Table {
	changed := *t
	changed.Scratch, changed.lowerable = s, nil
	return &changed
}

func (t *Table) emptied() *Table {
	return t.with(scratch{Contents: &pgtree.Contents{}, OnCommit: t.Scratch.OnCommit, Recycled: t.Scratch.Recycled})
}

// An onCommit is what becomes of a temporary table when its transaction ends.
type onCommit string

const (
	dropOnCommit  onCommit = "drop"
	emptyOnCommit onCommit = "delete"
)

func readOnCommit(createTable string) onCommit {
	w := words(sqltext.Tokens(createTable))
	switch {
	case w.find("on", "commit", "drop"):
		return dropOnCommit
	case w.find("on", "commit", "delete"):
		return emptyOnCommit
	}
	return ""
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
func (s *session) defineTemporary(n *note, text string) {
	c := s.scope()
	for _, oid := range n.Dropped {
		if t := c.known(oid); t != nil && t.Temporary {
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
			t.Scratch = scratch{Contents: &pgtree.Contents{}, OnCommit: readOnCommit(text)}
		}
		for _, namesake := range c.filter(nil, func(o *Table) bool { return o.Temporary && o.Name == t.Name }) {
			s.setTemporary(namesake.OID, nil) // it was dropped in a way that logs nothing
		}
		s.setTemporary(t.OID, t)
	}
}

// fillTemporary adds a write's sources to what a temporary table holds.
func (s *session) fillTemporary(w pgtree.Write, unverified bool) {
	t := s.scope().known(w.Target)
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
		filled.Doubtful = filled.Doubtful || mayKeep || unverified || filled.Used
		s.setTemporary(t.OID, t.with(filled))
	}
}

// emptyTemporary applies a TRUNCATE, which may repeat unseen or have been undone.
func (s *session) emptyTemporary(t *Table, repeats, mayBeUndone bool) {
	s.awaitCopies(t.OID)
	t = t.emptied()
	t.Scratch.Recycled, t.Scratch.Doubtful = t.Scratch.Recycled || repeats, mayBeUndone
	s.setTemporary(t.OID, t)
}

// noteDeletions empties the temporary tables that a statement or one of its
// CTEs deletes from without a WHERE.
func (s *session) noteDeletions(st *statement, how execution) {
	c := s.scope()
	if !slices.ContainsFunc(st.Relations, c.isTemporary) {
		return
	}
	for w := words(sqltext.Tokens(st.Text)); w.find("delete", "from"); {
		w.take("only")
		tables := c.named(w.qualifiedName())
		if len(tables) == 1 && tables[0].Temporary && tables[0].OID != st.insertsInto() && w.endsUnfiltered() {
			s.emptyTemporary(tables[0], how.unplanned, how.Catches)
		}
	}
}

// readTemporary notes which temporary tables a statement reads, and reports
// whether the contents of any are in doubt.
func (s *session) readTemporary(st *statement) (doubtful bool) {
	c := s.scope()
	if !slices.ContainsFunc(st.Relations, c.isTemporary) {
		return false
	}
	for oid := range c.reach(st.Relations) {
		if t := c.known(oid); c.isTemporary(oid) && oid != st.Result {
			doubtful = doubtful || t.Scratch.Doubtful
			if used := t.Scratch; used.Recycled && !used.Used {
				used.Used = true
				s.setTemporary(oid, t.with(used))
			}
		}
	}
	return doubtful
}

// holdsRowsOf reports whether a temporary table was filled from a relation, whose
// rows may then be put back after a TRUNCATE.
func (s *session) holdsRowsOf(oid pgtree.OID) bool {
	copies := func(source pgtree.ContentSource) bool { return source.OID == oid && len(source.Columns) > 0 }
	return len(s.scope().filter(nil, func(t *Table) bool {
		return t.Scratch.Contents != nil && slices.ContainsFunc(t.Scratch.Contents.Sources, copies)
	})) > 0
}

// keepTemporary makes a committed transaction's changes last for the session.
func (s *session) keepTemporary(t *transaction) {
	for _, l := range t.Levels {
		maps.Copy(s.Temporary, l.Temporary)
	}
	for oid, table := range s.Temporary {
		switch {
		case table == nil || table.Scratch.OnCommit == dropOnCommit:
			delete(s.Temporary, oid)
		case table.Scratch.OnCommit == emptyOnCommit:
			s.Temporary[oid] = table.emptied()
			s.awaitCopies(oid)
			s.epoch++
		}
	}
}

// forgetTemporary makes reading any of the session's temporary tables a gap.
func (s *session) forgetTemporary() {
	for tables := range s.scope().private() {
		for oid, t := range tables {
			if t != nil && t.Temporary {
				tables[oid] = t.with(scratch{OnCommit: t.Scratch.OnCommit})
			}
		}
	}
	s.epoch++
}
