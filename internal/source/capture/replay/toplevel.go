package replay

import (
	"strings"

	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
	"headwater/internal/source/capture/serverlog"
)

// running is the client's statement that the session is at.
//
// In a simple query, each statement logs its tree and then runs: the next tree,
// or the query's duration, shows that it is complete. In the extended protocol
// a tree is followed by a parse or a bind record, and the statement runs
// between a bind and an execute record.
type running struct {
	Command command.Command
	Text    string
	// Transaction is the one in which it started.
	Transaction string
	// Bound says that a bind record began it, for the prepared statement Name.
	Bound bool   `json:",omitempty"`
	Name  string `json:",omitempty"`
	// Own is the tree that was logged for it: for a PREPARE or a COPY, that of the query inside.
	Own *statement `json:",omitempty"`
	// Filled is the table that it has made from a query, as a note says.
	Filled pgtree.OID `json:",omitempty"`
	// Rows and DurationMS are set where the log gives them.
	Rows       *int64   `json:",omitempty"`
	DurationMS *float64 `json:",omitempty"`
	nesting
}

func (s *session) start(text string, record *serverlog.Record) *running {
	s.endNested()
	s.Running = &running{Command: command.Parse(text), Text: text, Transaction: record.Transaction}
	return s.Running
}

func (s *session) topLevelTree(record *serverlog.Record) {
	st := s.readStatement(record, record.Statement)
	if decode := s.r.options.Decode; decode != nil {
		st.Text, st.Key = decode(st.Text), keyOf(decode(record.Statement))
	}
	if run := s.Running; run != nil {
		if s.takeInner(run.Command, run.Own, st) {
			return
		}
		if !run.Bound {
			s.complete(record)
		}
	}
	s.enter(record)
	s.learnNames(st)
	s.start(st.Text, record).Own = st
	if st.Text == "" && strings.Contains(record.Statement, "set_config") {
		s.Running.Command.Verb = command.ResetPath
	}
}

// takeInner handles a tree that belongs to the statement before it, and reports whether
// it does. PREPARE and COPY bind their queries as they run, and EXECUTE may bind one anew.
func (s *session) takeInner(c command.Command, outer, inner *statement) bool {
	if !inner.isQuery() {
		return false
	}
	switch c.Verb {
	case command.Prepare, command.CopyQuery:
		if outer != nil && !outer.isQuery() {
			outer.rebind(inner)
			return true
		}
	case command.Execute:
		if st := s.prepared(c.Label); st != nil && st.Location == inner.Location && st.Length == inner.Length {
			st.rebind(inner)
			return true
		}
	}
	return false
}

// parsedOrBound handles a step of the extended protocol. Any tree just before it was of that step.
func (s *session) parsedOrBound(record *serverlog.Record, kind serverlog.Kind) {
	name, text, _ := record.Step()
	var logged *statement
	if run := s.Running; run != nil && !run.Bound {
		logged = run.Own
	}
	if logged != nil && logged.Key != keyOf(text) {
		// A Describe bound it anew, and has no record to name it.
		for _, st := range s.Prepared {
			if st.Key == logged.Key {
				st.rebind(new(*logged))
			}
		}
		logged = nil
	}
	if logged != nil || kind == serverlog.Parsed {
		s.prepare(name, logged)
	}
	s.endNested()
	s.Running = nil
	if kind == serverlog.Bound {
		s.startBound(name, text, record)
	}
}

func (s *session) startBound(name, text string, record *serverlog.Record) {
	run := s.start(text, record)
	run.Bound, run.Name = true, name
	st, verb := s.prepared(name), run.Command.Verb
	if st != nil && (verb == command.CopyQuery || verb == command.Prepare) {
		run.Own = new(*st) // Its inner query is bound at each run.
	}
}

func (s *session) executed(record *serverlog.Record) {
	name, text, named := record.Step()
	if strings.HasPrefix(name, "fetch from ") {
		return // more rows of a statement that is counted
	}
	// A client may bind several statements before it executes any.
	if named && (s.Running == nil || s.Running.Text != text) {
		s.startBound(name, text, record)
	}
	if s.Running != nil {
		s.Running.DurationMS = new(record.DurationMS())
	}
	s.complete(record)
}

// finished ends a simple query. Its statements that logged no tree ran with debug_print_parse off.
func (s *session) finished(record *serverlog.Record) {
	unseen := record.Query()
	if run := s.Running; run != nil && run.Own != nil {
		end := run.Own.Location + run.Own.Length
		if run.Own.Length == 0 || end > len(unseen) || !strings.HasSuffix(strings.TrimSpace(unseen[:end]), run.Text) {
			end = len(unseen)
		}
		if !strings.Contains(strings.TrimRight(unseen, "; \n"), ";") || len(sqltext.Split(unseen)) == 1 {
			run.DurationMS = new(record.DurationMS())
		}
		unseen = unseen[end:]
	}
	s.complete(record)
	for _, st := range sqltext.Split(unseen) {
		s.start(st.Text, record)
		s.complete(record)
	}
}

// failed handles an error. A later statement of the same query may have
// failed before it logged a tree, in which case the running one is complete.
func (s *session) failed(record *serverlog.Record) {
	run := s.Running
	if run == nil {
		return
	}
	movedOn := run.Transaction != record.Transaction
	if !run.Bound && run.Command.Verb != command.Call && (movedOn || run.Command.Verb == command.Savepoint) {
		s.complete(record)
		return
	}
	if movedOn { // A procedure has committed a part of its work.
		s.advance(s.locate(serverlog.Stack(record.Context), false), record)
	}
	if s.own() != nil {
		s.countUse(s.clientExecution())
	}
	s.endNested()
	s.Running = nil
}

// own returns the tree of the running statement, or nil.
func (s *session) own() *statement {
	switch run := s.Running; {
	case run == nil:
		return nil
	case run.Command.Verb == command.Execute:
		return s.prepared(run.Command.Label)
	case run.Own == nil && run.Bound:
		return s.prepared(run.Name)
	default:
		return run.Own
	}
}

// complete applies the running statement, which has succeeded.
func (s *session) complete(record *serverlog.Record) {
	run := s.Running
	if run == nil {
		return
	}
	if s.Transaction == nil && run.Transaction != "" {
		s.Transaction = &transaction{Virtual: run.Transaction}
	}
	s.advanceToEnd(record)
	e := s.clientExecution()
	e.query = s.countUse(e)
	s.perform(e)
	s.hold()
	s.endNested()
	s.control(run.Command)
	s.Running = nil
}
