package replay

import (
	"errors"
	"log/slog"
	"slices"

	"headwater/history"
	"headwater/history/plan"
	"headwater/internal/pg/pgtree"
	"headwater/internal/source/capture/serverlog"
	"headwater/lineage"
)

// An execution is the evidence that a statement ran.
type execution struct {
	record *serverlog.Record
	// plan is nil where the statement logged none.
	plan *serverlog.Plan
	undoing
	nested bool
	// place is that of a nested utility statement.
	place place
	// unplanned says that only its tree was seen, so it may not have run at all.
	unplanned bool
	// doubtfulInput says that it read a temporary table whose contents are in doubt.
	doubtfulInput bool
}

func (how execution) unverified() bool { return how.Catches || how.unplanned || how.doubtfulInput }

func (how execution) site() serverlog.Site {
	if how.place.Context != "" {
		return how.place.Site
	}
	site, _ := serverlog.SiteOf(how.record.Context)
	return site
}

func (how execution) details(text string) lineage.Details {
	details := lineage.Details{User: how.record.User, Application: how.record.Application, QueryText: text}
	if how.unverified() {
		details.Evidence = lineage.Unverified
	}
	if how.plan != nil {
		details.DurationMS, details.WrittenRows = new(how.plan.DurationMS), how.plan.Rows
	}
	return details
}

// lowered keeps a statement's writes while nothing that they depend on changes,
// since a row trigger may run it a million times.
type lowered struct {
	epoch             [2]int64
	unknownParameters bool
	writes            []keyedWrite
	text              string
	// reason is for any target of a plan that is not among the writes.
	reason string
}

type keyedWrite struct {
	pgtree.Write
	key     string
	size    int
	summary summary
}

func (r *Replayer) keyWrites(writes []pgtree.Write) []keyedWrite {
	keyed := make([]keyedWrite, len(writes))
	for i, w := range writes {
		if keyed[i].Write = w; !w.Temporary {
			var encoded []byte
			keyed[i].Plan, encoded = encodePlan(w.Plan)
			keyed[i].key, keyed[i].size, keyed[i].summary = keyOf(encoded), len(encoded), r.summarize(keyed[i].Plan)
		}
	}
	return keyed
}

// hasUnknownParameters reports whether a prepared statement may be running with
// values that came from a table. The log has no bound form of an EXECUTE's arguments.
func (s *session) hasUnknownParameters(st *statement, nested bool) bool {
	if st.Name == "" {
		return false
	}
	return nested || s.Running != nil && s.Running.Command.Calls
}

func (s *session) lower(st *statement, options pgtree.Options) ([]pgtree.Write, error) {
	tree, err := st.tree()
	if err != nil {
		return nil, err
	}
	options.Nested = options.Nested || st.Nested
	writes, err := pgtree.Lower(tree, s.scope(), options)
	if err != nil && !errors.As(err, new(*pgtree.UnknownTargetError)) {
		slog.Warn("cannot lower a statement; it becomes a gap", "session", s.id, "line", s.Line, "error", err)
		if st.insertsInto() != 0 {
			writes = append(writes, s.scope().unknown(st.Result, plan.Other, reasonNotLowered)...)
		}
	}
	return writes, err
}

// write records a run of st. It returns the relations that st writes, and the
// reason to give for any other that its plan shows.
func (s *session) write(st *statement, how execution) (targets []pgtree.OID, reason string) {
	if s.doomed() {
		return nil, ""
	}
	how.doubtfulInput = s.readTemporary(st)
	unknown := s.hasUnknownParameters(st, how.nested || how.record.Context != "")
	if epoch := [2]int64{s.r.epoch, s.epoch}; st.lowered.epoch != epoch || st.lowered.unknownParameters != unknown {
		writes, err := s.lower(st, pgtree.Options{Nested: unknown})
		if st.Once && len(st.Relations) == 1 && len(writes) == 1 {
			// A function that builds such a statement can paste any value into it.
			writes = append(writes, s.scope().unknown(writes[0].Target, plan.Other, reasonPasted)...)
		}
		st.lowered = lowered{
			epoch: epoch, unknownParameters: unknown,
			writes: s.r.keyWrites(writes), text: s.r.options.QueryText(st.Text), reason: reasonRedirected,
		}
		if err != nil {
			st.lowered.reason = reasonNotLowered
		}
	}
	s.record(st.lowered.writes, st.lowered.text, how)
	s.noteDeletions(st, how)
	s.fireTruncations(st.Result)
	for _, w := range st.lowered.writes {
		targets = append(targets, w.Target)
	}
	return targets, st.lowered.reason
}

// doomed reports whether the transaction is already known to end in a rollback.
func (s *session) doomed() bool { return s.r.outcomes[s.open().XID] == Aborted }

// accountFor gives a gap to each target of a plan that has no write.
func (s *session) accountFor(targets []serverlog.Name, written []pgtree.OID, reason string, how execution) {
	if s.doomed() {
		return
	}
	c := s.scope()
	for _, name := range targets {
		if oid := c.rootOf(name); oid != 0 && !slices.Contains(written, oid) && !c.isMaterialized(oid) {
			s.record(s.r.keyWrites(c.unknown(oid, plan.Other, reason)), "", how)
		}
	}
}

// record adds writes to the transaction.
func (s *session) record(writes []keyedWrite, text string, how execution) {
	t, o := s.open(), s.r.originOf(how.record)
	for _, w := range writes {
		if w.Temporary {
			s.fillTemporary(w.Write, how.unverified())
			continue
		}
		s.beforeRows(w.Write, how)
		event := s.r.newEvent(o, how.details(text))
		if event.Plan = w.Plan; t.Bytes > maxTransactionBytes && t.level().Effects[w.key] == nil {
			var encoded []byte
			event.Plan, encoded = encodePlan(GapFor(w.Plan, reasonManyWrites))
			w.key, w.size, w.summary = keyOf(encoded), len(encoded), summary{Fed: true}
		}
		t.add(w.key, &effect{Event: savedEvent{event}, Target: w.Target, summary: w.summary, Doubtful: how.RollsBack, Size: w.size + len(text)})
		if w.Target != 0 {
			u := s.r.usageOf(w.Target)
			u.Fed = u.Fed || w.summary.Fed
			u.Unseen = u.Unseen || how.nested && how.plan == nil && len(w.Plan.Relations) > 1
		}
	}
}

// fill returns the events of a CREATE TABLE AS, whose note names the new table.
func (s *session) fill(record *serverlog.Record, table pgtree.OID, o *origin, details lineage.Details) []*history.Event {
	st, reason := s.own(), reasonNoTree
	if context := record.Caller(); context != "" {
		site, _ := serverlog.SiteOf(context)
		key := ""
		if !site.InSQLFunction {
			key = keyOf(site.Text)
		}
		st, reason = s.recall(site, key, nil)
	}
	if st != nil {
		if tree, err := st.tree(); err == nil {
			switch creation := tree.Statement(); {
			case creation.NoData && s.scope().isTemporary(table):
				return nil
			case creation.Label != "":
				st, reason = s.prepared(creation.Label), reasonNoTree
			}
		}
	}
	var writes []pgtree.Write
	if st != nil {
		if s.readTemporary(st) {
			details.Evidence = lineage.Unverified
		}
		// The writes of its CTEs have a plan of their own.
		writes, _ = s.lower(st, pgtree.Options{Into: table, Nested: s.hasUnknownParameters(st, record.Caller() != "")})
		writes = slices.DeleteFunc(writes, func(w pgtree.Write) bool { return w.Target != table })
		reason = reasonNotLowered
	} else if s.r.Identity.Version < 16 {
		reason = reasonHiddenCTAS
	}
	if len(writes) == 0 {
		writes = s.scope().unknown(table, plan.CTAS, reason)
	}
	for _, w := range writes {
		if w.Temporary {
			s.fillTemporary(w, details.Evidence == lineage.Unverified)
		} else {
			u := s.r.usageOf(table)
			u.Fed, u.feeds = true, s.r.summarize(w.Plan).feeds
		}
	}
	return s.r.eventsOf(writes, o, details)
}
