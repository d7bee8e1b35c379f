package replay

import (
	"slices"

	"headwater/history"
	"headwater/history/plan"
	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
	"headwater/internal/source/capture/refills"
)

// fill returns the events of a CREATE TABLE AS, whose note names the new table.
func (s *session) fill(table pgtree.OID) (events []*history.Event) {
	c, e := s.lookup(), s.causeOfNote(table)
	if e.Creates != nil && e.Creates.NoData && c.isTemporary(table) {
		return nil
	}
	var writes []pgtree.Write
	reason := reasonNoTree
	switch {
	case e.bound.isReadable():
		reason = reasonNotLowered
		// The writes of its CTEs are recorded when it ends.
		writes, _ = s.lower(e, pgtree.Options{Into: table})
		writes = slices.DeleteFunc(writes, func(w pgtree.Write) bool { return w.Target != table })
	case e.bound.tree() != nil:
		reason = reasonHiddenCTAS
	}
	if len(writes) == 0 {
		writes = c.unknown(table, plan.CTAS, reason)
	}
	e.undoing = undoing{} // The note's own transaction ID says whether it holds.
	for _, w := range c.ready(writes) {
		if w.Temporary {
			s.fillTemporary(w.Write, e.doubtfulInput)
			continue
		}
		*s.r.Histories.Of(table) = refills.Table{Fed: true, Feeds: w.summary.Feeds}
		events = append(events, s.eventOf(w, e))
	}
	return events
}

// maxUnannounced bounds the names that wait for a reconciliation.
const maxUnannounced = 1000

// endCreation ends a statement that may have made a table from a query. No note
// has named that under EXPLAIN ANALYZE, or where the event trigger failed.
func (s *session) endCreation(e execution) {
	if t := s.lookup().known(e.filled); t != nil && !t.Temporary {
		s.noteRebuild(t, e)
	}
	name := e.Label
	if e.fillsNewTable() && !e.Creates.Temporary && !e.Creates.IfNotExists {
		name = e.Creates.Table.Name
	} else if e.Verb != command.ExplainInto {
		return
	}
	if e.filled != 0 || e.Catches || s.doomed() {
		return
	}
	// The table gets its gap when it is found. Until then, and should it be renamed first, the query has one.
	r, named := s.r, s.lookup().tablesNamedIn(e.text)
	if len(r.Unannounced) < maxUnannounced && !slices.Contains(r.Unannounced, name) {
		r.Unannounced, r.FilledFrom[name] = append(r.Unannounced, name), named
	}
	if e.query != nil {
		query := *e.query
		query.Gaps, query.Named = []string{reasonUnannounced}, named
		s.restate(query)
	}
}

func (e execution) fillsNewTable() bool {
	return e.Creates != nil && !e.Creates.View && (e.Query != "" || e.Verb == command.Execute)
}
