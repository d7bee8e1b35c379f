package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"headwater/internal/pg/command"
	"headwater/internal/pg/dependents"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
	"headwater/internal/pg/statistics"
	"headwater/internal/source/capture/controlflow"
	"headwater/lineage"
)

// A query's first run is published at once. Its repeats only move a counter, whose
// reading is published this often, and whenever capture has caught up with the log.
const sendCountsEvery = 30 * time.Second

// A query is what a statement names, as it was bound.
type query struct {
	// Name is its fingerprint, and Binding also tells what its names meant.
	Name, Binding string
	Text          string        `json:",omitempty"`
	Uses          []lineage.Use `json:",omitempty"`
	Routines      []string      `json:",omitempty"`
	Gaps, Named   []string      `json:",omitempty"`
}

// A counter counts the runs of one query by one role and application.
type counter struct {
	// ID is that of the record at which it started, and Last the time of the latest run.
	ID          string
	Calls, Last int64
	// Unsent is the latest reading of each binding, until it is published.
	Unsent map[string]savedEvent `json:",omitempty"`
}

func (r *Replayer) routineName(f *Function) string {
	return dependents.RoutineName(r.Identity.Database, &f.Definition)
}

// countNested counts a statement that no stored routine spells out. Those that one does
// are that routine's uses, and end with it.
func (s *session) countNested(place controlflow.Place, st *statement) *lineage.Dependent {
	if place.Routine == compiled || s.functionAt(place) != nil && s.step(place).Kind != controlflow.Dynamic {
		return nil
	}
	c := st.command()
	if c.Verb == command.Execute {
		st = cmp.Or(s.prepared(c.Label), st)
	}
	return s.count(s.queryOf(c, st, st.Text, s.executionAt(controlflow.Stack{clientPlace, place})))
}

// countUse counts the client's statement, and returns what it is published as, or nil.
func (s *session) countUse(c command.Command, st *statement, text string) *lineage.Dependent {
	if s.Application == "pg_dump" || s.Application == "pg_dumpall" || statistics.IsOwn(text) {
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
	case st.tree() == nil || st.about().Command == pgtree.Hidden:
		return s.unboundQuery(c, text)
	}
	functions := st.tree().Functions()
	if len(st.Relations)+len(functions) == 0 {
		return nil
	}
	options := pgtree.UseOptions{Kept: how.stack != nil || c.File != "" || c.Program}
	name := sqltext.Fingerprint(st.Text)
	binding := keyOf(fmt.Sprint(name, st.Relations, functions, options.Kept))
	if s.r.queriesEpoch != s.r.epoch || len(s.r.queries) > maxCounters {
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

// usesOf looks through temporary views, which the store does not know.
func (c lookup) usesOf(st *statement, options pgtree.UseOptions) *pgtree.UseSet {
	set := pgtree.NewUseSet(c)
	set.AddTree(st.tree(), options)
	for oid := range c.reach(st.Relations) {
		if t := c.known(oid); t != nil && t.Temporary && t.view() != nil {
			set.AddTree(t.view(), pgtree.UseOptions{Stored: true})
		}
	}
	return set
}

// namedQuery serves for COPY and TRUNCATE, which the server does not bind.
func (s *session) namedQuery(c command.Command, text string, how execution) *query {
	set := pgtree.NewUseSet(s.lookup())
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
	q := &query{Name: name, Text: s.r.options.QueryText(text), Uses: set.Uses(), Gaps: set.Gaps()}
	for _, oid := range set.Functions() {
		s.addRoutine(q, oid)
	}
	if len(q.Gaps) > 0 {
		q.Named = s.lookup().tablesNamedIn(text)
	}
	q.Binding = keyOf(fmt.Sprint(name, q.Uses, q.Routines, q.Gaps))
	return q
}

func (s *session) addRoutine(q *query, oid pgtree.OID) {
	if f := s.lookup().findFunction(oid); f != nil && !f.Extension {
		q.Routines = append(q.Routines, s.r.routineName(f))
	}
}

func (s *session) count(q *query) *lineage.Dependent {
	if q == nil || len(q.Uses)+len(q.Routines)+len(q.Gaps) == 0 {
		return nil
	}
	r := s.r
	r.Calls++
	if len(q.Uses) > 0 || len(q.Gaps) == 0 {
		r.BoundCalls++
	}
	key := keyOf(q.Name + "\x00" + s.User + "\x00" + s.Application)
	runs := r.Counters[key]
	if runs == nil {
		runs = &counter{ID: r.now.QueryID}
		r.Counters[key] = runs
	}
	runs.Calls, runs.Last = runs.Calls+1, r.Clock
	event := r.newEvent(r.now, lineage.Details{})
	event.Dependents = []lineage.Dependent{{
		Database: r.Identity.Database, Kind: lineage.QueryDependent, Name: q.Name, User: s.User, Application: s.Application,
		Text: q.Text, Uses: q.Uses, Routines: q.Routines, Gaps: q.Gaps, Named: q.Named,
		Count: &lineage.CallCount{Counter: runs.ID, Calls: runs.Calls},
	}}
	if !r.sent[key+q.Binding] {
		r.sent[key+q.Binding] = true
		r.publish(event)
	} else if runs.Unsent == nil {
		runs.Unsent = map[string]savedEvent{q.Binding: {event}}
	} else {
		runs.Unsent[q.Binding] = savedEvent{event}
	}
	return &event.Dependents[0]
}

// noteRebuild says, if the transaction commits, that a query has filled a table anew.
// The store then ends the query that did so before. Many may fill a work table in turn.
func (s *session) noteRebuild(t *Table, how execution) {
	relation := s.r.lowerable(t).Relation
	if how.query == nil || how.Catches || s.r.WorkTables.HasServed(&relation) {
		return
	}
	relation.Columns = nil
	event := s.r.newEvent(s.r.now, lineage.Details{})
	event.Dependents = []lineage.Dependent{*how.query}
	event.Dependents[0].Rebuilds = &relation
	s.open().add("rebuild by "+how.query.Name, &effect{Event: savedEvent{event}})
}

// sendCounts publishes the readings that wait, and forgets the counters that have been idle longest.
func (r *Replayer) sendCounts() {
	r.countsSent = time.Now()
	idleFirst := slices.SortedFunc(maps.Keys(r.Counters), func(a, b string) int {
		return cmp.Or(cmp.Compare(r.Counters[a].Last, r.Counters[b].Last), cmp.Compare(a, b))
	})
	for _, key := range idleFirst {
		runs := r.Counters[key]
		for _, binding := range slices.Sorted(maps.Keys(runs.Unsent)) {
			r.publish(runs.Unsent[binding].Event)
		}
		if runs.Unsent = nil; len(r.Counters) > maxCounters*3/4 {
			delete(r.Counters, key)
		}
	}
	if len(r.sent) > maxCounters {
		clear(r.sent)
	}
}
