package replay

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"headwater/internal/pg/command"
	"headwater/internal/pg/dependents"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
	"headwater/internal/pg/statistics"
	"headwater/internal/source"
	"headwater/internal/source/capture/controlflow"
	"headwater/internal/source/capture/serverlog"
	"headwater/lineage"
)

// sendCountsEvery is how often the repeats of queries are published, besides whenever capture has caught up.
const sendCountsEvery = 30 * time.Second

// maxQueries bounds the bindings whose uses are remembered.
const maxQueries = 10_000

// A query is what a statement names, as it was bound.
type query struct {
	// Name is its fingerprint, and Binding also tells what its names meant.
	Name, Binding string
	Text          string        `json:",omitempty"`
	Uses          []lineage.Use `json:",omitempty"`
	Routines      []string      `json:",omitempty"`
	Gaps, Named   []string      `json:",omitempty"`

	// holdsNothingAt is one past the epoch in which it was found to fill no setting and no sequence.
	holdsNothingAt int64
}

// isRoutinesOwn reports whether a lasting routine spells a statement out. Its uses are then that routine's, and end with it.
func (s *session) isRoutinesOwn(place controlflow.Place) bool {
	f := s.functionAt(place)
	return place.Routine == compiled || f != nil && !f.isTemporary() && s.step(place).Kind != controlflow.Dynamic
}

func (s *session) countNested(place controlflow.Place, st *statement) *lineage.Dependent {
	if s.isRoutinesOwn(place) {
		return nil
	}
	c := st.command()
	if c.Verb == command.Execute {
		st = cmp.Or(s.prepared(c.Label), st)
	}
	return s.count(s.queryOf(c, st, st.Text, s.executionAt(controlflow.Stack{clientPlace, place})))
}

// countInlined counts the body of a temporary function that is never called as such.
func (s *session) countInlined(record *serverlog.Record) {
	for _, f := range s.lookup().functionsNamed(serverlog.Inlined(record.Context)) {
		if f.isTemporary() {
			st := s.readStatement(record, f.Source)
			s.count(s.queryOf(command.Command{}, st, st.Text, execution{stack: controlflow.Stack{clientPlace}}))
			return
		}
	}
}

func (s *session) isNoUse(text string) bool {
	return s.Application == "pg_dump" || s.Application == "pg_dumpall" || statistics.IsOwn(text)
}

// countUse counts the client's statement, and returns what it is published as, or nil.
func (s *session) countUse(c command.Command, st *statement, text string) *lineage.Dependent {
	if s.isNoUse(text) {
		return nil
	}
	return s.count(s.queryOf(c, st, text, execution{}))
}

// queryOf returns nil for a statement that names nothing.
func (s *session) queryOf(c command.Command, st *statement, text string, how execution) *query {
	switch {
	case c.Verb == command.Prepare || c.Creates != nil && c.Creates.View:
		return nil // A prepared statement counts when it runs, and a view is a dependent itself.
	case c.Verb == command.Truncate || c.Verb == command.Copy:
		return s.namedQuery(c, text, how)
	case st != nil && st.Query != nil:
		return st.Query
	case !st.isQuery() && len(referencesOf(c, text)) > 0:
		return s.namedQuery(c, text, how)
	case st.tree() == nil || st.about().Command == pgtree.Hidden:
		return s.unboundQuery(c, text)
	}
	options := pgtree.UseOptions{Kept: how.stack != nil || c.File != "" || c.Program}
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
	for oid := range c.reach(st.Relations) {
		if t := c.known(oid); t != nil && t.Temporary && t.view() != nil {
			set.AddTree(t.view(), pgtree.UseOptions{Stored: true})
		}
	}
	closure(set.Functions(), func(oid pgtree.OID) []pgtree.OID {
		if f := c.findFunction(oid); f != nil && f.isTemporary() && f.Atomic != "" {
			if body, err := pgtree.Parse(f.Atomic); err == nil {
				set.AddTree(body, pgtree.UseOptions{Stored: true})
			}
		}
		return set.Functions()
	})
	return set
}

// referencesOf passes over a table that is made to last, since that statement may never run again. See repeated.go.
func referencesOf(c command.Command, text string) []command.Reference {
	if c.Creates != nil && !c.Creates.Temporary {
		return nil
	}
	return command.References(text)
}

// namedQuery serves for COPY, TRUNCATE and the like, which the server does not bind.
func (s *session) namedQuery(c command.Command, text string, how execution) *query {
	set := s.referenced(referencesOf(c, text), how)
	for _, name := range c.Tables {
		for _, t := range s.resolve(name, how) {
			if c.Verb == command.Copy {
				set.AddCopy(t.OID, copyStatement(c))
			} else {
				set.Add(t.OID, "", lineage.Write)
			}
		}
	}
	return s.newQuery(sqltext.Fingerprint(text), text, set)
}

func (s *session) referenced(references []command.Reference, how execution) *pgtree.UseSet {
	set := pgtree.NewUseSet(s.lookup())
	for _, reference := range references {
		for _, t := range s.resolve(reference.Table, how) {
			set.AddReferenced(t.OID, reference.Columns, reference.Copied)
		}
	}
	return set
}

// unboundQuery gives a gap, which holds for the tables that the text names, to a query that has no tree.
func (s *session) unboundQuery(c command.Command, text string) *query {
	if !command.HoldsQuery(text) {
		return nil
	}
	q := s.newQuery(sqltext.Fingerprint(text), text, pgtree.NewUseSet(s.lookup()))
	for _, oid := range s.lookup().functionsCalledIn(text) {
		s.addRoutine(q, oid)
	}
	if q.Named = s.lookup().tablesNamedIn(text); len(q.Named) > 0 && c.Verb != command.Call {
		q.Gaps = []string{reasonNoTree}
		if s.own().about().Command == pgtree.Hidden {
			q.Gaps = []string{reasonHiddenQuery}
		}
	}
	q.Binding = keyOf(fmt.Sprint(q.Name, q.Routines, q.Named))
	return q
}

func (s *session) newQuery(name, text string, set *pgtree.UseSet) *query {
	q := &query{Name: name, Text: s.r.shown(text), Uses: set.Uses(), Gaps: set.Gaps()}
	for _, oid := range set.Functions() {
		s.addRoutine(q, oid)
	}
	if len(q.Gaps) > 0 {
		q.Named = s.lookup().tablesNamedIn(text)
	}
	binding := fmt.Append(nil, name, q.Routines, q.Gaps)
	for _, use := range q.Uses {
		binding = append(append(append(binding, 0), use.Relation.ID...), use.Relation.Name...)
		for _, column := range use.Columns {
			binding = append(append(append(binding, 0), column.Column...), column.How...)
		}
		for _, column := range use.Relation.Columns {
			binding = append(append(binding, 0), column.ID...)
		}
	}
	q.Binding = keyOf(binding)
	return q
}

func (s *session) addRoutine(q *query, oid pgtree.OID) {
	if f := s.lookup().findFunction(oid); f != nil && !f.Extension && !f.isTemporary() {
		q.Routines = append(q.Routines, dependents.RoutineName(s.r.Identity.Database, &f.Definition))
	}
}

func (s *session) count(q *query) *lineage.Dependent {
	if q == nil || len(q.Uses)+len(q.Routines)+len(q.Gaps) == 0 {
		return nil
	}
	event := s.r.newEvent(s.r.now, lineage.Details{})
	event.Dependents = []lineage.Dependent{{
		Database: s.r.Identity.Database, Kind: lineage.QueryDependent, Name: q.Name,
		User: s.User, Application: s.Application,
		Text: q.Text, Uses: q.Uses, Routines: q.Routines, Gaps: q.Gaps, Named: q.Named,
	}}
	s.r.publish(s.r.Count(event, q.Binding)...)
	return &event.Dependents[0]
}

// noteRebuild says that a query has filled a table anew.
// The store then ends the query that did so before. Many may fill a work table in turn.
func (s *session) noteRebuild(t *Table, how execution) {
	relation := s.r.lowerable(t).Relation
	if how.query == nil || how.Catches || s.r.WorkTables.HasServed(&relation) {
		return
	}
	query := *how.query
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
