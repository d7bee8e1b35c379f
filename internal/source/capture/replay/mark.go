package replay

import (
	"maps"
	"slices"
	"strings"

	"headwater/internal/pg/command"
)

// Open returns the sessions, and the transactions that wait for their outcome,
// in the form that a mark takes. It is worth asking of sessions only now and then.
func (r *Replayer) Open() (sessions, transactions []string) {
	for id, s := range r.Sessions {
		sessions = append(sessions, id)
		if s.isWaiting() {
			transactions = append(transactions, id+" "+s.Transaction.Virtual)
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
		r.endSession(id, vanished)
	}
	if n.Token != "" {
		r.tokens = append(r.tokens, n.Token)
		r.sendCounts()
	}
}

func (r *Replayer) endSession(id string, how ending) {
	if s := r.Sessions[id]; s != nil {
		s.endUnlogged(how)
		delete(r.Sessions, id)
	}
}

var transactionEnds = []command.Verb{command.Commit, command.Rollback, command.PrepareTransaction}

// endUnlogged concludes a transaction whose COMMIT may not have logged its
// duration yet: the server does that only afterwards.
func (s *session) endUnlogged(how ending) {
	if run, t := s.Running, s.Transaction; run != nil && t != nil && run.Transaction == t.Virtual {
		if verb := run.Command.Verb; slices.Contains(transactionEnds, verb) {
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
		r.endSession(id, how)
	}
}

func (s *session) isWaiting() bool {
	return s.Transaction != nil && (s.Transaction.hasEffects() || s.Running != nil && len(s.Running.Runs) > 0)
}

// Waiting counts the transactions whose writes wait for their outcome.
func (s *State) Waiting() int {
	n := len(s.Prepared)
	for _, session := range s.Sessions {
		if session.isWaiting() {
			n++
		}
	}
	return n
}
