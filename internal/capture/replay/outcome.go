package replay

import (
	"maps"
	"slices"
	"strings"

	"headwater/internal/pgtree"
	"headwater/lineage"
)

// An ending is how capture learnt that a transaction is over.
type ending int

const (
	// movedOn: its session logged a record outside it.
	movedOn ending = iota
	// vanished: the server no longer has it, and its session logged nothing more.
	vanished
	// crashed: the server failed, and may since have given its ID to another.
	crashed
)

// judge returns a transaction's outcome. Where the log shows an undo, that
// outranks the server's answer, which after a crash may be about another
// transaction. It marks the transaction Uncertain where neither is proof.
func (r *Replayer) judge(t *transaction, how ending) Outcome {
	outcome := r.outcomes[t.XID]
	abandoned := t.Block && t.End == "" && how != movedOn
	switch {
	case t.Failed || t.End == verbRollback || outcome == Aborted:
		return Aborted
	case outcome == InProgress && how != crashed:
		return InProgress
	case abandoned && (outcome != Committed || how == crashed):
		return Aborted
	case how == crashed || outcome != Committed && t.End == verbTwoPhase:
		t.Uncertain = true
	}
	return Committed
}

// conclude ends the session's transaction.
func (s *session) conclude(how ending) {
	t := s.Transaction
	if t == nil {
		return
	}
	s.Transaction = nil
	outcome := s.r.judge(t, how)
	switch {
	case outcome == Committed:
		s.keepTemporary(t)
		s.r.publishEffects(t)
	case outcome == InProgress && t.hasEffects():
		s.r.Prepared = append(s.r.Prepared, t)
	}
	if slices.ContainsFunc(t.Levels, func(l *level) bool { return len(l.Temporary) > 0 }) {
		s.epoch++
	}
	if outcome != Committed {
		s.setPath("")
	} else if t.Block {
		s.Path = "" // SET LOCAL ends here
	}
}

func (r *Replayer) settlePrepared(t *transaction) bool {
	outcome := r.judge(t, movedOn)
	if outcome == Committed {
		r.publishEffects(t)
	}
	return outcome != InProgress
}

// usage is what capture remembers of the writes to a table.
type usage struct {
	// Written is the time of the newest committed write.
	Written int64 `json:",omitempty"`
	// Emptied is a committed TRUNCATE that no write has followed yet.
	Emptied *savedEvent `json:",omitempty"`
	// Fed says that a statement has written to it from another relation.
	Fed bool `json:",omitempty"`
	// Unseen says that one such statement can run again without logging
	// anything. An overwrite would retire its edges for good.
	Unseen bool `json:",omitempty"`
}

func (r *Replayer) usageOf(oid pgtree.OID) *usage {
	if r.Usage[oid] == nil {
		r.Usage[oid] = &usage{}
	}
	return r.Usage[oid]
}

func (r *Replayer) publishEffects(t *transaction) {
	var effects []*effect
	for _, l := range t.Levels {
		effects = slices.AppendSeq(effects, maps.Values(l.Effects))
	}
	slices.SortFunc(effects, func(a, b *effect) int { return a.Event.Compare(b.Event.Order) })
	for _, e := range effects {
		uncertain := t.Uncertain || e.Doubtful && r.outcomes[t.XID] != Committed
		if uncertain {
			e.Event.Evidence = lineage.Unverified
		}
		if e.Target != 0 && !(e.Empties && uncertain) {
			r.noteUsage(e)
		}
		if !e.Empties {
			r.publish(e.Event.Event)
		}
	}
}

// noteUsage publishes an overwrite once a write has followed a TRUNCATE. It is
// dated at the TRUNCATE: dated at the write, it would retire the edges of other
// writes that began earlier and commit later.
func (r *Replayer) noteUsage(e *effect) {
	u := r.usageOf(e.Target)
	if !e.Empties {
		u.Written = max(u.Written, e.Event.Time.UnixMicro())
	} else if u.Emptied == nil || u.Emptied.Time.Before(e.Event.Time) {
		u.Emptied = &e.Event
	}
	if u.Emptied != nil && u.Emptied.Time.UnixMicro() <= u.Written {
		r.publish(u.Emptied.Event)
		u.Emptied = nil
	}
}

// Open returns the sessions, and the transactions that wait for their outcome,
// in the form that a mark takes. It is worth asking of sessions only now and then.
func (r *Replayer) Open() (sessions, transactions []string) {
	for id, s := range r.Sessions {
		sessions = append(sessions, id)
		if t := s.Transaction; t != nil && t.hasEffects() {
			transactions = append(transactions, id+" "+t.Virtual)
		}
	}
	return sessions, transactions
}

func (r *Replayer) applyMark(n *note) {
	slices.Sort(n.EndedTransactions)
	for _, ended := range n.EndedTransactions {
		id, virtual, _ := strings.Cut(ended, " ")
		if s := r.Sessions[id]; s != nil && s.Transaction != nil && s.Transaction.Virtual == virtual {
			s.endUnlogged(vanished)
		}
	}
	slices.Sort(n.EndedSessions)
	for _, id := range n.EndedSessions {
		if s := r.Sessions[id]; s != nil {
			s.endUnlogged(vanished)
			delete(r.Sessions, id)
		}
	}
	if n.Token != "" {
		r.tokens = append(r.tokens, n.Token)
	}
}

// endUnlogged concludes a transaction whose COMMIT may not have logged its
// duration yet: the server does that only afterwards.
func (s *session) endUnlogged(how ending) {
	if run, t := s.Running, s.Transaction; run != nil && t != nil && run.Transaction == t.Virtual {
		if verb := run.Command.Verb; verb == verbCommit || verb == verbRollback || verb == verbTwoPhase {
			s.control(run.Command)
		}
	}
	s.conclude(how)
}

// endSessions handles a start of the server.
func (r *Replayer) endSessions(crash bool) {
	how := vanished
	if crash {
		how = crashed
	}
	for _, id := range slices.Sorted(maps.Keys(r.Sessions)) {
		r.Sessions[id].endUnlogged(how)
	}
	clear(r.Sessions)
}

// Waiting counts the transactions whose writes wait for their outcome.
func (s *State) Waiting() int {
	n := len(s.Prepared)
	for _, session := range s.Sessions {
		n += count(session.Transaction != nil && session.Transaction.hasEffects())
	}
	return n
}
