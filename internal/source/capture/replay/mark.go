package replay

import (
	"maps"
	"slices"
	"strings"
)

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
		r.endSession(id)
	}
	if n.Token != "" {
		r.tokens = append(r.tokens, n.Token)
	}
}

func (r *Replayer) endSession(id string) {
	if s := r.Sessions[id]; s != nil {
		s.endUnlogged(vanished)
		delete(r.Sessions, id)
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
