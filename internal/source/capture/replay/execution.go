package replay

import (
	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
	"headwater/internal/source/capture/controlflow"
	"headwater/lineage"
)

// An execution is what is known of one run of a statement, at any depth.
type execution struct {
	command.Command
	text string
	// bound is what the server bound for it, or nil. For an EXECUTE, that is the prepared statement.
	bound *statement
	// stack is nil at top level.
	stack controlflow.Stack
	undoing
	// possible says that it may not have run at all, unless it has logged a plan. Even
	// then it is unknown whether a table lost its rows before or after.
	possible, planned bool
	// doubtfulInput says that it read a temporary table whose contents are in doubt.
	doubtfulInput bool
	// filled is the table that it has made from a query, as a note says.
	filled pgtree.OID
	// query is what it was counted as, or nil.
	query      *lineage.Dependent
	rows       *int64
	durationMS *float64
}

// undoing says how code may undo a write without a trace in the log.
type undoing struct {
	// Catches says that an exception handler may.
	Catches bool `json:",omitempty"`
	// RollsBack says that a procedure may end the transaction with ROLLBACK.
	RollsBack bool `json:",omitempty"`
}

func (s *session) clientExecution() execution {
	run, st := s.Running, s.own()
	return execution{
		Command: run.Command, text: run.Text, bound: st, doubtfulInput: s.readsDoubtful(st),
		filled: run.Filled, rows: run.Rows, durationMS: run.DurationMS,
	}
}

// executionOf returns a run of a statement that stands at the end of a stack of routines.
func (s *session) executionOf(st *statement, stack controlflow.Stack) execution {
	e := execution{Command: st.command(), text: st.Text, bound: s.boundFor(st), stack: stack}
	e.doubtfulInput = s.readsDoubtful(e.bound)
	for _, place := range stack[1:] {
		e.Catches = e.Catches || s.step(place).Caught || place.Routine == opaque
		e.RollsBack = e.RollsBack || s.Code(place.Routine).RollsBack || place.Routine == opaque
	}
	return e
}

// boundFor returns st, or the prepared statement that it executes.
func (s *session) boundFor(st *statement) *statement {
	if st != nil && st.command().Verb == command.Execute {
		return s.prepared(st.command().Label)
	}
	return st
}

// queryText is the text that was bound, if any was. For an EXECUTE, only that has the names.
func (e execution) queryText() string {
	if e.bound != nil && e.bound.Text != "" {
		return e.bound.Text
	}
	return e.text
}

func (e execution) unverified() bool { return e.Catches || e.possible && !e.planned || e.doubtfulInput }

// perform applies a statement that has succeeded.
func (s *session) perform(e execution) {
	switch e.Verb {
	case command.Prepare:
		if !e.bound.isQuery() {
			e.bound = nil
		}
		s.prepare(e.Label, e.bound)
		return
	case command.Discard:
		s.discard(e.Session)
	case command.SetRole, command.SetPath, command.ResetPath:
		s.changeNames(e)
	}
	s.record(e)
	s.noteDDL(e)
	if !e.possible {
		for _, t := range s.emptiedBy(e) {
			s.empty(t, s.r.now, e.undoing)
		}
		s.endCreation(e)
	}
}

// causeOfNote returns the statement that has just logged a note, and remembers any table that it filled.
func (s *session) causeOfNote(filled pgtree.OID) execution {
	client := s.Running
	if client == nil {
		return execution{}
	}
	if len(client.Runs) == 0 {
		client.Filled = max(client.Filled, filled)
		return s.clientExecution()
	}
	last := client.Runs[len(client.Runs)-1]
	last.Filled = max(last.Filled, filled)
	return s.executionOf(last.Statement, last.Stack)
}
