package replay

import (
	"fmt"

	"headwater/internal/pg/pgtree"
	"headwater/internal/source/capture/serverlog"
)

// A session is one connection of a captured role.
type session struct {
	// Line and Seen are the number and the time of its last record.
	Line, Seen  int64
	Transaction *transaction `json:",omitempty"`
	// Chained says that the next transaction starts as an explicit block.
	Chained bool     `json:",omitempty"`
	Running *running `json:",omitempty"`
	// Cached are statements that may run again without a new tree, least recently used first.
	Cached    []*statement `json:",omitempty"`
	Temporary map[pgtree.OID]*Table
	// Copies are the COPY statements in functions that it has run, and may run again unseen.
	Copies []*cachedCopy `json:",omitempty"`
	// Truncations are the same of TRUNCATE.
	Truncations []*cachedTruncation `json:",omitempty"`
	nesting
	naming

	r  *Replayer
	id string
	// epoch changes with the session's temporary tables.
	epoch int64
}

func (r *Replayer) sessionOf(record *serverlog.Record) *session {
	s := r.Sessions[record.Session]
	if s == nil {
		s = &session{r: r, id: record.Session, Temporary: map[pgtree.OID]*Table{}, Line: record.Line - 1}
		r.Sessions[record.Session] = s
	}
	return s
}

func (s *session) scope() scope { return scope{r: s.r, id: s.id, s: s} }

func (s *session) apply(record *serverlog.Record, kind serverlog.Kind) {
	if record.Line > s.Line+1 {
		s.r.options.Missed(fmt.Sprintf("lines %d to %d of session %s are not in the log", s.Line+1, record.Line-1, s.id))
		s.loseTrack()
	}
	s.Line, s.Seen = record.Line, s.r.Clock
	if t := s.Transaction; t != nil && t.Virtual == record.Transaction && record.XID != 0 {
		t.XID = record.XID
	}

	// A record that shows a statement to be complete may already belong to the
	// next transaction, so the statement is dealt with first.
	var tree *parsedTree
	if kind == serverlog.Tree {
		tree = s.readTree(record)
	}
	switch {
	case kind == serverlog.Tree && record.Context == "":
		s.beforeTopLevelTree(record, tree)
	case kind == serverlog.Parsed || kind == serverlog.Bound:
		s.step(record, kind)
	case kind == serverlog.Executed:
		s.executed(record)
	case kind == serverlog.Finished:
		s.complete(record)
	case kind == serverlog.Failed:
		s.interrupt(record)
	}
	s.enter(record)

	switch {
	case kind == serverlog.Tree && record.Context == "":
		s.topLevelTree(record, tree)
	case kind == serverlog.Tree:
		s.nestedTree(record, tree)
	case kind == serverlog.Planned:
		s.planned(record)
	case kind == serverlog.Failed && s.Transaction != nil:
		s.Transaction.Failed = true
	}
}

// enter follows the session into the transaction of a record.
func (s *session) enter(record *serverlog.Record) {
	if s.Transaction != nil && s.Transaction.Virtual != record.Transaction {
		s.conclude(movedOn)
	}
	if record.Transaction == "" {
		return
	}
	if s.Transaction == nil {
		s.Transaction = &transaction{Virtual: record.Transaction, Block: s.Chained}
		s.Chained = false
	}
	if record.XID != 0 {
		s.Transaction.XID = record.XID
	}
}

// open returns the current transaction. Where the log has shown none, the one
// that it makes ends at the session's next record.
func (s *session) open() *transaction {
	if s.Transaction == nil {
		s.Transaction = &transaction{Virtual: "unknown", Uncertain: true}
	}
	return s.Transaction
}

// loseTrack forgets whatever unread records could have changed.
func (s *session) loseTrack() {
	s.Running, s.Cached, s.nesting, s.naming = nil, nil, nesting{}, naming{}
	s.forgetTemporary()
	if s.Transaction != nil {
		s.Transaction.Uncertain = true
	}
}

// textsAt returns the texts that the utility statement at a call stack may have.
func (s *session) textsAt(context string) []string {
	if context != "" {
		site, _ := serverlog.SiteOf(context)
		if site.InSQLFunction {
			return s.r.utilitiesAt(site)
		}
		return []string{site.Text}
	}
	if s.Running == nil {
		return nil
	}
	return []string{s.Running.Text}
}
