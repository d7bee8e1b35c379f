package replay

import (
	"log/slog"
	"maps"

	"headwater/internal/pgtree"
	"headwater/internal/sqltext"
)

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
			t.Contents, t.OnCommit = old.Contents, old.OnCommit
		} else if t.OnCommit = readOnCommit(text); !s.Incomplete {
			t.Contents = &pgtree.Contents{}
		}
		for _, namesake := range c.filter(nil, func(o *Table) bool { return o.Temporary && o.Name == t.Name }) {
			s.setTemporary(namesake.OID, nil) // it was dropped in a way that logs nothing
		}
		s.setTemporary(t.OID, t)
	}
}

// fillTemporary adds a write's sources to what a temporary table holds.
func (s *session) fillTemporary(w pgtree.Write) {
	t := s.scope().known(w.Target)
	if t == nil {
		return
	}
	contents, err := w.Fill(t.Contents, s.r.options.Extract)
	if err != nil {
		slog.Debug("the contents of a temporary table are now unknown", "error", err)
		contents = nil
	}
	s.setTemporary(t.OID, t.withContents(contents))
}

// keepTemporary makes a committed transaction's changes last for the session.
func (s *session) keepTemporary(t *transaction) {
	for _, l := range t.Levels {
		maps.Copy(s.Temporary, l.Temporary)
	}
	for oid, table := range s.Temporary {
		switch {
		case table == nil || table.OnCommit == dropOnCommit:
			delete(s.Temporary, oid)
		case table.OnCommit == emptyOnCommit:
			s.Temporary[oid] = table.withContents(&pgtree.Contents{})
			s.epoch++
		}
	}
}

// forgetTemporary makes reading any of the session's temporary tables a gap.
func (s *session) forgetTemporary() {
	for tables := range s.scope().private() {
		for oid, t := range tables {
			if t != nil && t.Temporary {
				tables[oid] = t.withContents(nil)
			}
		}
	}
	s.epoch++
}
