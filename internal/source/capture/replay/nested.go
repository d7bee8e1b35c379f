package replay

import (
	"slices"
	"strings"

	"headwater/history/plan"
	"headwater/internal/pg/pgtree"
	"headwater/internal/source/capture/serverlog"
)

// nesting is what a session remembers of statements inside functions, until the
// client's statement ends.
type nesting struct {
	// Awaiting is a PREPARE, an EXECUTE or a COPY whose query may be the next tree.
	Awaiting *deferred `json:",omitempty"`
	// Deferred are utility statements that are bound and have not had their turn.
	Deferred []*deferred `json:",omitempty"`
	// Starting is the call stack of a function of LANGUAGE sql that is binding
	// all its statements, and Started counts them.
	Starting string `json:",omitempty"`
	Started  int    `json:",omitempty"`
}

type deferred struct {
	Command command
	Text    string `json:",omitempty"`
	place
}

// nestedTree handles a tree inside a function. A statement there is bound when
// it first runs, and then logs only a plan each time. A utility statement has no
// plan, so only its first run in a session shows.
func (s *session) nestedTree(record *serverlog.Record, tree *parsedTree) {
	site, ok := serverlog.SiteOf(record.Context)
	if !ok {
		return
	}
	how := execution{record: record, undoing: s.undoingAround(record.Context), nested: true, place: place{record.Context, site}}
	text := tree.slice(site.Text)
	if s.unwrap(tree, how) {
		return
	}
	startingUp := site.InSQLFunction && site.Index == 0
	if startingUp {
		if s.Starting != record.Context {
			s.Starting, s.Started = record.Context, 0
		}
		s.Started++
		site.Index = s.Started
	}

	var c command
	switch {
	case !tree.utility:
	case !site.InSQLFunction:
		c = readCommand(text)
	case tree.Command == pgtree.Hidden:
		c = s.commandOfSource(site, how)
	default:
		c = commandOfTree(tree.Statement)
	}
	d := &deferred{Command: c, Text: text, place: place{Context: record.Context, Site: site}}
	switch {
	case c.Verb == verbExecute && tree.writes() && !c.Dry:
		s.rememberNested(tree, d, how)
		s.Awaiting = d
	case c.Verb == verbPrepare || c.Verb == verbExecute || c.Verb == verbCopyQuery && !startingUp:
		s.Awaiting = d
	case c.Verb != "" && startingUp && s.r.Nested[record.User]:
		s.Deferred = append(s.Deferred, d)
	case c.Verb != "":
		s.utility(c, text, how)
		if c.Verb == verbCopy && !site.Dynamic() && !startingUp {
			s.rememberCopy(d)
		}
	case tree.writes() && !c.Dry && !s.scope().isMaterialized(tree.Result):
		s.rememberNested(tree, d, how)
	}
}

// commandOfSource serves where the log has neither text nor tree: in a function
// of LANGUAGE sql, on version 15. Where the function has namesakes, it gives gaps.
func (s *session) commandOfSource(site serverlog.Site, how execution) command {
	texts := s.r.utilitiesAt(site)
	for _, text := range texts {
		c := readCommand(text)
		switch {
		case c.Verb != verbTruncate && c.Verb != verbCopy && c.Verb != verbCopyQuery:
		case len(texts) == 1:
			return c
		case c.Verb == verbTruncate || c.From:
			for _, name := range c.Tables {
				for _, t := range s.scope().named(name.Name) {
					s.record(s.r.keyWrites(s.scope().unknown(t.OID, plan.Other, reasonNamesake)), "", how)
				}
			}
		case c.File != "":
			s.record(s.r.keyWrites(unknownFile(c.File, reasonNamesake)), "", how)
		}
	}
	return command{}
}

// unwrap handles a tree that belongs to the statement before it, if it does.
func (s *session) unwrap(tree *parsedTree, how execution) bool {
	wrapper := s.Awaiting
	defer s.executeUnplanned(wrapper, how.record)
	if s.Awaiting = nil; wrapper == nil || tree.utility || wrapper.Context != how.record.Context {
		return false
	}
	switch c := wrapper.Command; {
	case c.Verb == verbPrepare:
		s.prepare(c.Label, newStatement(tree, keyOf(wrapper.Site.Text), wrapper.Text))
	case c.Verb == verbCopyQuery:
		s.copyQuery(c, newStatement(tree, "", wrapper.Text), how)
	case s.rebinds(c, tree):
		s.prepared(c.Label).rebind(tree)
	default:
		return false
	}
	return true
}

// executeUnplanned applies a nested EXECUTE in a session that logs no plans. Call
// it at the next record, which may have bound the prepared statement anew.
func (s *session) executeUnplanned(d *deferred, record *serverlog.Record) {
	if plans, known := s.r.Nested[record.User]; d == nil || !known || plans || d.Command.Verb != verbExecute || d.Command.Dry {
		return
	}
	if st := s.prepared(d.Command.Label); st != nil {
		s.write(st, execution{record: record, nested: true, unplanned: true})
	}
}

func (s *session) rememberNested(tree *parsedTree, d *deferred, how execution) {
	st := newStatement(tree, "", d.Text)
	st.Nested, st.Once = true, d.Site.Dynamic()
	st.Frame, st.Index, st.Context = d.Site.Frame, d.Site.Index, d.Context
	if !d.Site.InSQLFunction {
		st.Key = keyOf(d.Site.Text)
	}
	s.forget(func(old *statement) bool { return st.replaces(old) || old.Once && !old.fresh() })
	s.remember(st)
	if plans, known := s.r.Nested[how.record.User]; known && !plans && tree.Modifies {
		st.Context = ""
		how.unplanned = true
		s.write(st, how)
	}
}

// beforeNestedPlan applies the deferred statements that came before a plan.
func (s *session) beforeNestedPlan(record *serverlog.Record, site serverlog.Site) {
	s.Starting = ""
	s.applyDeferred(record, func(d *deferred) bool {
		if d.Site.Frame == site.Frame {
			return d.Site.Index < site.Index
		}
		return !strings.Contains(record.Context, d.Site.Frame)
	})
}

func (s *session) applyDeferred(record *serverlog.Record, due func(*deferred) bool) {
	s.Deferred = slices.DeleteFunc(s.Deferred, func(d *deferred) bool {
		if !due(d) {
			return false
		}
		how := execution{record: record, undoing: s.undoingAround(d.Context), nested: true, place: d.place}
		if d.Command.Verb == verbCopyQuery {
			s.copyQuery(d.Command, nil, how)
		} else {
			s.utility(d.Command, d.Text, how)
		}
		return true
	})
}

// completeNested ends the client's statement, which succeeded. A nested one that
// was bound and logged no plan has still run, unless its error could be caught:
// someone has switched plans off.
func (s *session) completeNested(record *serverlog.Record) {
	s.executeUnplanned(s.Awaiting, record)
	s.applyDeferred(record, func(*deferred) bool { return true })
	for _, st := range slices.Clone(s.Cached) {
		if !st.fresh() {
			continue
		}
		if u := s.undoingAround(st.Context); !u.Catches {
			s.write(st, execution{record: record, undoing: u, nested: true, unplanned: true})
		}
	}
	s.endRepeats(record, true)
	s.abandonNested()
}

func (s *session) abandonNested() {
	s.nesting = nesting{}
	s.forget(func(st *statement) bool { return st.Once })
	for _, st := range s.Cached {
		st.Context = ""
	}
}
