package replay

import (
	"cmp"
	"maps"
	"slices"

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
	unended := t.Block && t.End == ""
	switch {
	case t.Failed || t.End == verbRollback || outcome == Aborted:
		return Aborted
	case outcome == InProgress && how != crashed:
		return InProgress
	case unended && (how == crashed || how == vanished && outcome != Committed):
		return Aborted
	case how == crashed || outcome != Committed && (unended || t.End == verbTwoPhase):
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
		for _, c := range s.Copies {
			c.Table = 0 // its last run may have been in this transaction
		}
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

func (r *Replayer) publishEffects(t *transaction) {
	var effects []*effect
	for _, l := range t.Levels {
		effects = slices.AppendSeq(effects, maps.Values(l.Effects))
	}
	// A truncation may be suspected from the very record of a write, and then came first.
	slices.SortFunc(effects, func(a, b *effect) int {
		return cmp.Or(a.Event.Compare(b.Event.Order), count(b.Empties)-count(a.Empties))
	})
	for _, e := range effects {
		uncertain := t.Uncertain || e.Doubtful && r.outcomes[t.XID] != Committed
		if uncertain {
			e.Event.Evidence = lineage.Unverified
		}
		if e.Target != 0 && (!e.Empties || !uncertain) {
			r.noteUsage(e)
		}
		if !e.Empties {
			r.publish(e.Event.Event)
		}
	}
	for _, e := range effects {
		if e.Target != 0 && !e.Empties {
			r.settleSuspicion(r.usageOf(e.Target), e.Event.Time)
		}
	}
}
