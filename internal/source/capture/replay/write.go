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
	"headwater/internal/platform/lists"
	"headwater/internal/source"
	"headwater/internal/source/capture/refills"
	"headwater/lineage"
)

// details describe a statement to the store.
func (s *session) details(e execution) lineage.Details {
	details := lineage.Details{
		User: s.User, Application: s.Application, QueryText: s.r.shown(e.text),
		DurationMS: e.durationMS, WrittenRows: e.rows,
	}
	if e.Catches || e.doubtfulInput {
		details.Evidence = lineage.Unverified
	}
	if f := s.functionAt(e.stack.Innermost()); f != nil {
		details.Routine = f.Label()
	}
	return details
}

// eventOf returns the event of a statement's write. Where that has a gap, it says for which tables that holds.
func (s *session) eventOf(w write, e execution) *history.Event {
	event := s.r.eventOf(w, s.r.now, s.id, s.details(e))
	if w.hasGap {
		event.Named = lists.Union(s.lookup().tablesNamedIn(e.text), w.named)
	}
	return event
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

// writesOf returns what a statement writes, other than a table that it makes.
func (s *session) writesOf(e execution) []write {
	c, st := s.lookup(), e.bound
	var writes []pgtree.Write
	switch {
	case e.Dry:
	case e.Verb == command.Copy:
		writes = s.copyTable(e)
	case e.Verb == command.CopyQuery:
		writes = s.copyQuery(e)
	case !st.isReadable():
		for _, name := range command.Written(e.text) {
			for _, t := range s.resolve(name, e.stack) {
				writes = append(writes, c.unknown(t.OID, plan.Other, reasonNoTree)...)
			}
		}
	case st.writes() && !s.doomed() && !c.isMaterialized(st.Result):
		return s.lowered(e)
	}
	return c.ready(writes)
}

// doomed reports whether the transaction is already known to end in a rollback.
func (s *session) doomed() bool { return s.r.outcomes[s.open().XID] == Aborted }

// record adds a statement's writes to the transaction.
func (s *session) record(e execution) {
	e.text = e.queryText()
	for _, w := range s.writesOf(e) {
		t := s.open()
		if w.Temporary {
			s.fillTemporary(w.Write, e.unverified())
			continue
		}
		if target := s.lookup().known(w.Target); target != nil {
			s.suspectUnresolved(target)
			if len(w.summary.Sources) > 0 && s.r.WorkTables.IsEmpty(s.r.RelationID(w.Target)) {
				s.noteRebuild(target, e)
			}
			if w.summary.Fed {
				s.r.Histories.Of(w.Target).Fed = true
			}
		}
		event := s.eventOf(w, e)
		// The same plan is another write if its work tables held something else.
		key := w.key
		if len(event.WorkTables) > 0 {
			key = keyOf(fmt.Sprint(key, event.WorkTables))
		}
		if t.Bytes > maxTransactionBytes && t.level().Effects[key] == nil {
			w = s.r.encoded(pgtree.Write{Target: w.Target, Plan: source.GapFor(w.Plan, reasonManyWrites)})
			key, event.Plan, event.WorkTables = w.key, w.Plan, nil
		}
		added := &effect{
			Event: source.SavedEvent{Event: event}, Target: w.Target,
			Write:    refills.Write{Summary: w.summary, Key: key, Possible: e.possible, Planned: e.planned},
			Doubtful: e.RollsBack, Size: len(w.encoding.JSON) + len(event.QueryText),
		}
		switch sure := t.level().Effects[key]; {
		case !e.possible:
			t.add(key, added)
		case sure == nil || sure.Event.Time.UnixMicro() <= t.Emptied: // Otherwise it adds nothing.
			t.add("possibly "+key, added)
		}
	}
}
