package replay

import (
	"maps"
	"slices"

	"headwater/internal/pg/command"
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
	case t.Failed || t.End == command.Rollback || outcome == Aborted:
		return Aborted
	case outcome == InProgress && how != crashed:
		return InProgress
	case unended && (how == crashed || how == vanished && outcome != Committed):
		return Aborted
	case how == crashed || outcome != Committed && (unended || t.End == command.PrepareTransaction):
		t.Uncertain = true
	}
	return Committed
}

// conclude ends the session's transaction.
func (s *session) conclude(how ending) {
	s.endRuns(nil)
	t := s.Transaction
	if t == nil {
		return
	}
	s.Transaction = nil
	outcome := s.r.judge(t, how)
	if outcome != Committed {
		s.undo(t, t.Levels)
		if outcome == InProgress && t.hasEffects() {
			s.r.Prepared = append(s.r.Prepared, t)
		}
		return
	}
	s.keepTemporary(t)
	s.r.publishEffects(t)
	if t.SetsLocalPath {
		s.setPath("")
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
	slices.SortFunc(effects, func(a, b *effect) int { return a.Event.Compare(b.Event.Order) })
	for _, e := range effects {
		uncertain := t.Uncertain || e.Doubtful && t.End == "" && r.outcomes[t.XID] != Committed
		if uncertain {
			e.Event.Evidence = lineage.Unverified
		}
		switch table := r.Histories.Of(e.Target); {
		case !e.Empties:
			r.publish(table.Write(e.Event.Event, e.Write)...)
		case uncertain:
		case e.Suspected:
			table.Suspect(e.Event.Event, e.Summary)
		default:
			r.publish(table.Empty(e.Event.Event)...)
		}
	}
	for _, e := range effects {
		if !e.Empties {
			r.publish(r.Histories.Of(e.Target).Settle(e.Event.Time)...)
		}
	}
}
