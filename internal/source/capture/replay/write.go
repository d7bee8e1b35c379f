package replay

import (
	"fmt"
	"slices"

	"headwater/history"
	"headwater/history/plan"
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
	"headwater/internal/source"
	"headwater/internal/source/capture/controlflow"
	"headwater/internal/source/capture/refills"
	"headwater/lineage"
)

// undoing says how code may undo a write without a trace in the log.
type undoing struct {
	// Catches says that an exception handler may.
	Catches bool `json:",omitempty"`
	// RollsBack says that a procedure may end the transaction with ROLLBACK.
	RollsBack bool `json:",omitempty"`
}

// An execution is what is known of one run of a statement.
type execution struct {
	// stack is nil at top level.
	stack controlflow.Stack
	undoing
	// possible says that it may not have run at all, unless it has logged a plan. Even
	// then it is unknown whether a table lost its rows before or after.
	possible, planned bool
	// doubtfulInput says that it read a temporary table whose contents are in doubt.
	doubtfulInput bool
	// query is what it was counted as, or nil.
	query      *lineage.Dependent
	rows       *int64
	durationMS *float64
}

func (how execution) unverified() bool {
	return how.Catches || how.possible && !how.planned || how.doubtfulInput
}

// details describe a statement to the store. Where it has a gap, they say for which tables that holds.
func (s *session) details(text string, how execution, hasGap bool) lineage.Details {
	details := lineage.Details{
		User: s.User, Application: s.Application, QueryText: s.r.shown(text),
		DurationMS: how.durationMS, WrittenRows: how.rows,
	}
	if how.Catches || how.doubtfulInput {
		details.Evidence = lineage.Unverified
	}
	if how.stack != nil {
		if f := s.functionAt(innermost(how.stack)); f != nil {
			details.Routine = f.Label()
		}
	}
	if hasGap {
		details.Named = s.lookup().tablesNamedIn(text)
	}
	return details
}

// tablesNamedIn returns the names in a text or its strings that are those of lasting tables.
func (c lookup) tablesNamedIn(text string) []string {
	return slices.DeleteFunc(sqltext.PossibleNames(text), func(name string) bool {
		tables := c.named(command.Table{Name: name})
		return len(tables) == 0 || tables[0].Temporary
	})
}

// A write is what a statement writes to one relation, ready to be recorded.
type write struct {
	pgtree.Write
	encoding *history.EncodedPlan
	// key is a hash of the plan.
	key string
	// found is nil for a plan that the consumer will refuse, and say why.
	found   *lineage.QueryLineage
	summary refills.Summary
	hasGap  bool
	// named are tables for which its gaps hold, besides those in its text.
	named []string
}

// ready also adds the writes that tables of postgres_fdw pass on.
func (c lookup) ready(lowered []pgtree.Write) (writes []write) {
	for _, w := range lowered {
		if w.Temporary {
			writes = append(writes, write{Write: w})
			continue
		}
		writes = append(writes, c.r.encoded(w))
		if far := catalog.ForeignWrite(c.known(w.Target).snapshot(), w.Plan, c.r.options.Namespace); far != nil {
			writes = append(writes, c.r.encoded(pgtree.Write{Plan: far}))
		}
	}
	return writes
}

// encoded replaces a plan that no consumer would accept with a gap.
func (r *Replayer) encoded(w pgtree.Write) write {
	encoding, err := history.EncodePlan(w.Plan, r.options.Namespace)
	// The margin leaves room for the rest of the event.
	if err != nil || len(encoding.JSON) > lineage.MaxRecordBytes-8*lineage.MaxQueryTextBytes {
		w.Plan = source.GapFor(w.Plan, source.ReasonTooLarge)
		if encoding, err = history.EncodePlan(w.Plan, r.options.Namespace); err != nil {
			encoding = &history.EncodedPlan{} // Publishing will say why.
		}
	}
	ready := write{Write: w, encoding: encoding, key: keyOf(encoding.JSON)}
	if found, err := r.options.Extract(w.Plan); err == nil {
		ready.found = found
		ready.summary = refills.Summarize(found, w.Plan.Statement != plan.Update)
		ready.hasGap = slices.ContainsFunc(found.Targets, func(t lineage.Target) bool { return len(t.Gaps) > 0 })
	}
	return ready
}

// perform applies a statement that has succeeded, at any depth. For an EXECUTE, st is the prepared one.
func (s *session) perform(c command.Command, st *statement, text string, how execution) {
	switch {
	case c.Verb == command.Prepare && st.isQuery():
		s.prepare(c.Label, st)
	case c.Verb == command.Prepare:
		s.prepare(c.Label, nil)
	case c.Dry:
	case c.Verb == command.CopyQuery:
		s.copyQuery(c, st, text, how)
	case st.tree() == nil || st.about().Command == pgtree.Hidden:
		s.writeUnseen(c, text, how)
	case st.writes() && !s.doomed() && !s.lookup().isMaterialized(st.Result):
		how.doubtfulInput = s.readsDoubtful(st)
		s.record(s.lowered(st, how), st.Text, how)
	}
	s.utility(c, text, how)
	if !st.isQuery() {
		s.noteDDL(c, text, how)
	}
	if !how.possible {
		for _, t := range s.emptiedBy(c, st, how) {
			s.empty(t, s.r.now, how.undoing)
		}
	}
}

// writeUnseen gives a gap to the tables that a statement without a tree names as its targets.
func (s *session) writeUnseen(c command.Command, text string, how execution) {
	if st := s.prepared(c.Label); c.Verb == command.Execute && st != nil {
		text = st.Text
	}
	for _, name := range command.Written(text) {
		for _, t := range s.resolve(name, how) {
			s.record(s.lookup().ready(s.lookup().unknown(t.OID, plan.Other, reasonNoTree)), text, how)
		}
	}
}

// doomed reports whether the transaction is already known to end in a rollback.
func (s *session) doomed() bool { return s.r.outcomes[s.open().XID] == Aborted }

// record adds writes to the transaction.
func (s *session) record(writes []write, text string, how execution) {
	t := s.open()
	for _, w := range writes {
		if w.Temporary {
			s.fillTemporary(w.Write, how.unverified())
			continue
		}
		if target := s.lookup().known(w.Target); target != nil {
			s.suspectUnresolved(target)
			if len(w.summary.Sources) > 0 && s.r.WorkTables.IsEmpty(s.r.RelationID(w.Target)) {
				s.noteRebuild(target, how)
			}
			s.r.historyOf(w.Target).Fed = s.r.isFed(w.Target) || w.summary.Fed
		}
		event := s.r.newEvent(s.r.now, s.details(text, how, w.hasGap))
		event.Plan, event.Encoded, event.Named = w.Plan, w.encoding, union(event.Named, w.named)
		s.r.WorkTables.Observe(s.id, event, w.found)
		// The same plan is another write if its work tables held something else.
		key := w.key
		if len(event.WorkTables) > 0 {
			key = keyOf(fmt.Sprint(key, event.WorkTables))
		}
		if t.Bytes > maxTransactionBytes && t.level().Effects[key] == nil {
			w = s.r.encoded(pgtree.Write{Target: w.Target, Plan: source.GapFor(w.Plan, reasonManyWrites)})
			key, event.Plan, event.WorkTables = w.key, w.Plan, nil
		}
		e := &effect{
			Event: source.SavedEvent{Event: event}, Target: w.Target,
			Write:    refills.Write{Summary: w.summary, Key: key, Possible: how.possible, Planned: how.planned},
			Doubtful: how.RollsBack, Size: len(w.encoding.JSON) + len(event.QueryText),
		}
		switch sure := t.level().Effects[key]; {
		case !how.possible:
			t.add(key, e)
		case sure == nil || sure.Event.Time.UnixMicro() <= t.Emptied: // Otherwise it adds nothing.
			t.add("possibly "+key, e)
		}
	}
}

// fill returns the events of a CREATE TABLE AS, whose note names the new table.
func (s *session) fill(table pgtree.OID) (events []*history.Event) {
	c := s.lookup()
	st, text, how := s.causeOfNote(table)
	create := command.Parse(text)
	if create.Creates != nil && create.Creates.NoData && c.isTemporary(table) {
		return nil
	}
	if create.Verb == command.Execute {
		st = s.prepared(create.Label)
	}
	var writes []pgtree.Write
	reason := reasonNoTree
	switch {
	case st.about().Command == pgtree.Hidden:
		reason = reasonHiddenCTAS
	case st.tree() != nil:
		how.doubtfulInput, reason = s.readsDoubtful(st), reasonNotLowered
		// The writes of its CTEs are recorded when it ends.
		writes, _ = s.lower(st, how, pgtree.Options{Into: table})
		writes = slices.DeleteFunc(writes, func(w pgtree.Write) bool { return w.Target != table })
	}
	if len(writes) == 0 {
		writes = c.unknown(table, plan.CTAS, reason)
	}
	how.undoing = undoing{} // The note's own transaction ID says whether it holds.
	for _, w := range c.ready(writes) {
		if w.Temporary {
			s.fillTemporary(w.Write, how.doubtfulInput)
			continue
		}
		*s.r.historyOf(table) = refills.Table{Fed: true, Feeds: w.summary.Feeds}
		event := s.r.newEvent(s.r.now, s.details(text, how, w.hasGap))
		event.Plan, event.Encoded = w.Plan, w.encoding
		s.r.WorkTables.Observe(s.id, event, w.found)
		events = append(events, event)
	}
	return events
}

func (s *session) isFillingNewTable() bool {
	_, text, _ := s.causeOfNote(0)
	return fillsNewTable(command.Parse(text))
}

// causeOfNote returns the statement that has just logged a note, and remembers any table that it filled.
func (s *session) causeOfNote(filled pgtree.OID) (st *statement, text string, how execution) {
	client := s.Running
	if client == nil {
		return nil, "", how
	}
	if len(client.Runs) == 0 {
		client.Filled = max(client.Filled, filled)
		return s.own(), client.Text, how
	}
	last := client.Runs[len(client.Runs)-1]
	last.Filled = max(last.Filled, filled)
	return last.Statement, last.Statement.Text, s.executionAt(last.Stack)
}
