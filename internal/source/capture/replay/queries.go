package replay

import (
	"fmt"
	"strings"
	"time"

	"headwater/internal/pg/command"
	"headwater/internal/pg/dependents"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
	"headwater/internal/pg/statistics"
	"headwater/internal/platform/lists"
	"headwater/internal/source"
	"headwater/internal/source/capture/controlflow"
	"headwater/internal/source/capture/querycount"
	"headwater/internal/source/capture/serverlog"
	"headwater/lineage"
)

// sendCountsEvery is how often the repeats of queries are published, besides whenever capture has caught up.
const sendCountsEvery = 30 * time.Second

// maxQueries bounds the bindings whose uses are remembered.
const maxQueries = 10_000

type query struct {
	querycount.Query
	// holdsNothingAt is one past the epoch in which it was found to fill no setting and no sequence.
	holdsNothingAt int64
}

// isUse reports whether a statement counts as a query. One that a lasting
// routine spells out does not: its uses are that routine's, and end with it.
func (s *session) isUse(e execution) bool {
	place := e.stack.Innermost()
	f := s.functionAt(place)
	isRoutines := place.Routine == compiled || f != nil && !f.isTemporary() && s.step(place).Kind != controlflow.Dynamic
	return !isRoutines && s.Application != "pg_dump" && s.Application != "pg_dumpall" && !statistics.IsOwn(e.text)
}

// countInlined counts the body of a temporary function that is never called as such.
func (s *session) countInlined(record *serverlog.Record) {
	for _, f := range s.lookup().functionsNamed(serverlog.Inlined(record.Context)) {
		if f.isTemporary() {
			s.countUse(s.executionOf(s.readStatement(record, f.Source), controlflow.Stack{clientPlace}))
			return
		}
	}
}

// countUse counts a statement, and returns what it is published as, or nil.
func (s *session) countUse(e execution) *lineage.Dependent {
	if !s.isUse(e) {
		return nil
	}
	e.text = e.queryText()
	if q := s.queryOf(e); q != nil {
		return s.count(&q.Query)
	}
	return nil
}

// queryOf returns nil for a statement that names nothing.
func (s *session) queryOf(e execution) *query {
	st := e.bound
	switch {
	case e.Verb == command.Prepare || e.Creates != nil && e.Creates.View:
		return nil // A prepared statement counts when it runs, and a view is a dependent itself.
	case e.Verb == command.Truncate || e.Verb == command.Copy:
		return s.namedQuery(e)
	case st != nil && st.Query != nil:
		return st.Query
	// The statement that makes a lasting table may never run again. See noteDDL.
	case !st.isQuery() && (e.Creates == nil || e.Creates.Temporary) && len(command.References(e.text)) > 0:
		return s.namedQuery(e)
	case !st.isReadable():
		return s.unboundQuery(e)
	}
	options := pgtree.UseOptions{Kept: e.stack != nil || e.File != "" || e.Program}
	name := sqltext.Fingerprint(st.Text)
	binding := keyOf(fmt.Sprint(name, st.Relations, st.tree().Functions(), st.tree().NamedByLiterals(), options.Kept))
	if s.r.queriesEpoch != s.r.epoch || len(s.r.queries) > maxQueries {
		s.r.queries, s.r.queriesEpoch = map[string]*query{}, s.r.epoch
	}
	if s.r.queries[binding] == nil {
		if s.r.options.Decode == nil && strings.Contains(st.Text, "*") {
			options.Text = strings.Repeat(" ", st.Offset) + st.Text
		}
		s.r.queries[binding] = s.newQuery(name, st.Text, s.lookup().usesOf(st, options))
	}
	st.Query = s.r.queries[binding]
	return st.Query
}

// usesOf looks through temporary views and the stored trees of temporary routines, which the store does not know.
func (c lookup) usesOf(st *statement, options pgtree.UseOptions) *pgtree.UseSet {
	set := pgtree.NewUseSet(c)
	set.AddTree(st.tree(), options)
	for _, t := range c.reach(st.Relations) {
		if t.Temporary && t.view() != nil {
			set.AddTree(t.view(), pgtree.UseOptions{Stored: true})
		}
	}
	lists.Closure(set.Functions(), func(oid pgtree.OID) []pgtree.OID {
		if f := c.findFunction(oid); f != nil && f.isTemporary() && f.Atomic != "" {
			if body, err := pgtree.Parse(f.Atomic); err == nil {
				set.AddTree(body, pgtree.UseOptions{Stored: true})
			}
		}
		return set.Functions()
	})
	return set
}

// namedQuery serves for COPY, TRUNCATE and the like, which the server does not bind.
func (s *session) namedQuery(e execution) *query {
	set := s.referenced(command.References(e.text), e.stack)
	for _, name := range e.Tables {
		for _, t := range s.resolve(name, e.stack) {
			if e.Verb == command.Copy {
				set.AddCopy(t.OID, e.Transfer())
			} else {
				set.Add(t.OID, "", lineage.Write)
			}
		}
	}
	return s.newQuery(sqltext.Fingerprint(e.text), e.text, set)
}

func (s *session) referenced(references []command.Reference, stack controlflow.Stack) *pgtree.UseSet {
	set := pgtree.NewUseSet(s.lookup())
	for _, reference := range references {
		for _, t := range s.resolve(reference.Table, stack) {
			set.AddReferenced(t.OID, reference.Columns, reference.Copied)
		}
	}
	return set
}

// unboundQuery gives a gap, which holds for the tables that the text names, to a query that has no tree.
func (s *session) unboundQuery(e execution) *query {
	if !command.HoldsQuery(e.text) {
		return nil
	}
	c, set := s.lookup(), pgtree.NewUseSet(s.lookup())
	switch {
	case e.Verb == command.Call || len(c.tablesNamedIn(e.text)) == 0:
	case s.own().about().Command == pgtree.Hidden:
		set.AddGap(reasonHiddenQuery)
	default:
		set.AddGap(reasonNoTree)
	}
	return s.newQuery(sqltext.Fingerprint(e.text), e.text, set, c.functionsNamedAny(command.CalledNames(e.text))...)
}

// newQuery is given any functions that the text may call, beyond those in set.
func (s *session) newQuery(name, text string, set *pgtree.UseSet, calls ...pgtree.OID) *query {
	d := lineage.Dependent{Name: name, Text: s.r.shown(text), Uses: set.Uses(), Gaps: set.Gaps()}
	for _, oid := range lists.Union(calls, set.Functions()) {
		if f := s.lookup().findFunction(oid); f != nil {
			dependents.AddCall(&d, s.r.Identity.Database, &f.Definition)
		}
	}
	if len(d.Gaps) > 0 {
		d.Named = s.lookup().tablesNamedIn(text)
	}
	return &query{Query: querycount.NewQuery(d)}
}

// count returns what it has published a run as, or nil.
func (s *session) count(q *querycount.Query) *lineage.Dependent {
	if len(q.Uses)+len(q.Routines)+len(q.Gaps) == 0 {
		return nil
	}
	run := q.Dependent
	run.Database, run.Kind, run.User, run.Application = s.r.Identity.Database, lineage.QueryDependent, s.User, s.Application
	event := s.r.newEvent(s.r.now, lineage.Details{})
	event.Dependents = []lineage.Dependent{run}
	s.r.publish(s.r.Count(event, q.Binding)...)
	return &event.Dependents[0]
}

// noteRebuild says that a query has filled a table anew.
// The store then ends the query that did so before. Many may fill a work table in turn.
func (s *session) noteRebuild(t *Table, e execution) {
	relation := s.r.lowerable(t).Relation
	if e.query == nil || e.Catches || s.r.WorkTables.HasServed(&relation) {
		return
	}
	query := *e.query
	relation.Columns, query.Rebuilds = nil, &relation
	s.restate(query)
}

// restate says more of a query that has just been counted, if the transaction commits.
func (s *session) restate(query lineage.Dependent) {
	event := s.r.newEvent(s.r.now, lineage.Details{})
	event.Dependents = []lineage.Dependent{query}
	s.open().add("query "+query.Name, &effect{Event: source.SavedEvent{Event: event}})
}

func (r *Replayer) sendCounts() {
	r.countsSent = time.Now()
	r.publish(r.Flush()...)
}
