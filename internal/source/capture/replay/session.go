package replay

import (
	"fmt"
	"slices"

	"headwater/internal/pg/pgtree"
	"headwater/internal/platform/lists"
	"headwater/internal/source/capture/serverlog"
)

// A session is one connection of a captured role.
type session struct {
	// Line and Seen are the number and the time of its last record.
	Line, Seen        int64
	User, Application string       `json:",omitempty"`
	Transaction       *transaction `json:",omitempty"`
	// Chained says that the next transaction starts as an explicit block.
	Chained bool     `json:",omitempty"`
	Running *running `json:",omitempty"`
	// Prepared are its prepared statements, least recently used first.
	Prepared []*statement `json:"Cached,omitempty"`
	// Routines are those that it has run, by the key that a controlflow.Place has.
	Routines map[string]*loadedRoutine `json:",omitempty"`
	// LogsPlans says that each run of a nested statement logs a plan.
	LogsPlans bool `json:",omitempty"`
	Temporary map[pgtree.OID]*Table
	// Dropped are the bare names of the latest objects that it has dropped.
	Dropped []string `json:",omitempty"`
	// Held is what columns have put into its settings and into sequences.
	Held pgtree.Held `json:",omitempty"`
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

func (s *session) lookup() lookup { return lookup{r: s.r, id: s.id, s: s} }

// apply deals with what a record shows to be over before it enters the record's
// transaction, since that may already be the next one.
func (s *session) apply(record *serverlog.Record, kind serverlog.Kind) {
	if record.Line > s.Line+1 {
		first, last := s.Line+1, record.Line-1
		s.r.options.Missed(fmt.Sprintf("lines %d to %d of session %s are not in the log", first, last, s.id))
		s.loseTrack()
	}
	s.Line, s.Seen = record.Line, s.r.Clock
	s.User, s.Application = record.User, record.Application
	if t := s.Transaction; t != nil && t.Virtual == record.Transaction && record.XID != 0 {
		t.XID = record.XID
	}

	switch kind {
	case serverlog.Tree:
		if record.Context == "" {
			s.topLevelTree(record)
		} else {
			s.nestedTree(record)
		}
	case serverlog.Note:
		s.nestedNote(record)
	case serverlog.Planned:
		s.planned(record)
	case serverlog.Parsed, serverlog.Bound:
		s.parsedOrBound(record, kind)
	case serverlog.Executed:
		s.executed(record)
	case serverlog.Finished:
		s.finished(record)
	case serverlog.Failed:
		s.failed(record)
	}
	// Within a procedure, only a sighting shows what came before its COMMIT and what after.
	if s.Running == nil || kind != serverlog.Tree && kind != serverlog.Planned && kind != serverlog.Other {
		s.enter(record)
	}
	if kind == serverlog.Failed && s.Transaction != nil {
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

// unlogged stands for the virtual ID of a transaction that no record has shown.
const unlogged = "unknown"

// open returns the current transaction. Where the log has shown none, the one
// that it makes ends at the session's next record.
func (s *session) open() *transaction {
	if s.Transaction == nil {
		s.Transaction = &transaction{Virtual: unlogged, Uncertain: true}
	}
	return s.Transaction
}

// loseTrack forgets whatever unread records could have changed.
func (s *session) loseTrack() {
	s.endRuns(nil)
	s.Running, s.Prepared, s.Routines, s.naming = nil, nil, nil, naming{}
	s.forgetTemporary()
	if s.Transaction != nil {
		s.Transaction.Uncertain = true
	}
}

// prepared returns the prepared statement of a name, or nil. PREPARE and the
// extended protocol share their names.
func (s *session) prepared(name string) *statement {
	for i, st := range slices.Backward(s.Prepared) {
		if st.Name == name {
			s.Prepared = append(slices.Delete(s.Prepared, i, i+1), st)
			return st
		}
	}
	return nil
}

// prepare gives a name to st, or takes it away if st is nil.
func (s *session) prepare(name string, st *statement) {
	s.Prepared = slices.DeleteFunc(s.Prepared, func(old *statement) bool { return old.Name == name })
	if st == nil {
		return
	}
	named := *st
	named.Name = name
	s.Prepared = lists.WithLatest(s.Prepared, &named, maxPrepared)
}
