package replay

import (
	"strings"

	"headwater/internal/pg/pgtree"
	"headwater/internal/source/capture/serverlog"
)

// running is the client's statement that the session is at.
//
// In a simple query, each statement logs its tree and then runs: the next tree,
// or the query's duration, shows that it is complete. In the extended protocol
// a tree is followed by a parse or a bind record, and the statement runs
// between a bind and an execute record.
type running struct {
	Command command
	Text    string
	// Transaction is the one in which it started.
	Transaction string
	// Bound says that a bind record began it, for the prepared statement Name.
	Bound bool   `json:",omitempty"`
	Name  string `json:",omitempty"`
	// Own is the tree that was logged for it, if that is worth keeping.
	Own *statement `json:",omitempty"`
	// Planned says that a plan has shown it to have run.
	Planned bool `json:",omitempty"`
	undoing

	reading *reading
}

func newRunning(text string, c command, transaction string) *running {
	run := &running{Command: c, Text: text, Transaction: transaction}
	if c.Verb == verbCall {
		run.undoing = undoingIn(text)
	}
	return run
}

// wraps reports whether a tree belongs to the running statement, and not to the next.
func (s *session) wraps(tree *parsedTree) bool {
	run := s.Running
	if run == nil || run.Planned || tree.utility {
		return false
	}
	verb := run.Command.Verb
	return (verb == verbPrepare || verb == verbCopyQuery) && run.Own == nil || s.rebinds(run.Command, tree)
}

// rebinds reports whether a tree that follows an EXECUTE is the prepared
// statement's. It is bound anew after DDL, or under another search_path.
func (s *session) rebinds(c command, tree *parsedTree) bool {
	if c.Verb != verbExecute || tree.tree == nil {
		return false
	}
	prepared := s.prepared(c.Label)
	return prepared != nil && prepared.Location == tree.Location && prepared.Length == tree.Length
}

func (s *session) beforeTopLevelTree(record *serverlog.Record, tree *parsedTree) {
	if s.Running != nil && !s.Running.Bound && !s.wraps(tree) {
		s.complete(record)
	}
}

func (s *session) topLevelTree(record *serverlog.Record, tree *parsedTree) {
	if s.wraps(tree) {
		run := s.Running
		if run.Command.Verb == verbExecute {
			s.prepared(run.Command.Label).rebind(tree)
		} else {
			run.Own = newStatement(tree, keyOf(s.r.text(record.Statement)), run.Text)
		}
		return
	}
	text := s.r.text(tree.slice(record.Statement))
	s.Running = newRunning(text, readCommand(text), record.Transaction)
	if text == "" && strings.Contains(record.Statement, "set_config") {
		s.Running.Command.Verb = verbResetPath
	}
	if tree.writes() {
		s.Running.Own = newStatement(tree, keyOf(s.r.text(record.Statement)), text)
	}
}

// describedName is a name that no client can give a statement.
const describedName = "\x00"

// step handles a parse or a bind record. Any tree just before it was of that step.
func (s *session) step(record *serverlog.Record, kind serverlog.Kind) {
	name, text, _ := record.Step()
	var logged *statement
	if run := s.Running; run != nil && !run.Bound {
		logged = run.Own
	}
	if logged != nil && logged.Key != keyOf(text) {
		// A Describe bound it, which has no record to name it.
		s.forget(func(old *statement) bool { return old.Key == logged.Key })
		s.prepare(describedName, logged)
		logged = nil
	}
	if logged != nil || kind == serverlog.Parsed {
		s.prepare(name, logged)
	}
	s.Running = nil
	if kind == serverlog.Bound {
		s.Running = newRunning(text, readCommand(text), record.Transaction)
		s.Running.Bound, s.Running.Name = true, name
	}
}

func (s *session) executed(record *serverlog.Record) {
	// A client may bind several statements before it executes any.
	if name, text, ok := record.Step(); ok && (s.Running == nil || s.Running.Text != text) {
		s.Running = newRunning(text, readCommand(text), record.Transaction)
		s.Running.Bound, s.Running.Name, s.Running.Planned = true, name, s.r.Nested[record.User]
	}
	s.complete(record)
}

// interrupt handles an error. A later statement of the same query may have
// failed before it logged a tree, in which case the running one is complete.
func (s *session) interrupt(record *serverlog.Record) {
	s.endRepeats(record, false)
	s.abandonNested()
	if run := s.Running; run != nil && !run.Bound && run.Command.Verb != verbCall &&
		(run.Transaction != record.Transaction || run.Command.Verb == verbSavepoint) {
		s.complete(record)
	}
	s.Running = nil
}

// own returns the tree of the running statement, or nil.
func (s *session) own() *statement {
	switch run := s.Running; {
	case run == nil:
		return nil
	case run.Own != nil:
		return run.Own
	case run.Command.Verb == verbExecute:
		return s.prepared(run.Command.Label)
	case run.Bound:
		return s.prepared(run.Name)
	}
	return nil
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
	if run.Command.Verb == verbCall {
		s.repeatNamed(record, run.Text)
	}
	s.completeNested(record)
	how := execution{record: record}
	switch c := run.Command; c.Verb {
	case verbPrepare:
		s.prepare(c.Label, run.Own)
	case verbCopyQuery:
		s.copyQuery(c, run.Own, how)
	default:
		if st := s.own(); st != nil && !run.Planned && !c.Dry {
			s.write(st, how)
		}
		s.utility(c, run.Text, how)
		s.control(c)
	}
	s.Running = nil
}

// planned handles a plan, which shows that a statement ran.
func (s *session) planned(record *serverlog.Record) {
	site, _ := serverlog.SiteOf(record.Context)
	s.beforeNestedPlan(record, site)
	s.learnPath(record, site)
	s.repeatPlanned(record)
	if !record.Modifies() {
		return
	}
	ran, err := record.ReadPlan()
	if err != nil {
		s.r.options.Missed("a plan in session " + s.id + " could not be read")
		return
	}
	var st *statement
	key, reason := keyOf(ran.Text), ""
	if record.Context == "" && s.Running != nil {
		s.Running.Planned = true
		if st = s.own(); st != nil && st != s.Running.Own && st.Key != key {
			st = nil
		}
	}
	if st == nil {
		st, reason = s.recall(site, key, ran)
	}
	if !ran.Ran {
		return
	}
	how := execution{record: record, plan: ran, undoing: s.undoingAround(record.Context)}
	var written []pgtree.OID
	if st != nil {
		if st.Text == "" {
			st.Text = slice(ran.Text, st.Location, st.Length)
		}
		written, reason = s.write(st, how)
	}
	s.accountFor(ran.Targets, written, reason, how)
}
