package replay

import (
	"cmp"
	"iter"
	"maps"
	"slices"
)

// Past any of these bounds, what is lost shows as a gap.
const (
	maxPrepared         = 2000     // statements, in one session
	maxTreeBytes        = 64 << 20 // in all sessions
	maxTransactionBytes = 32 << 20 // of distinct events, in one transaction
	maxSessions         = 20_000
)

// statements yields all that may run again in a session without a new tree.
func (s *session) statements() iter.Seq[*statement] {
	all := slices.Clone(s.Prepared)
	for _, key := range slices.Sorted(maps.Keys(s.Routines)) {
		for _, kept := range s.Routines[key].Statements {
			all = append(all, kept.Statement)
		}
	}
	return slices.Values(all)
}

// enforceBounds frees the sessions that have been quiet longest. Sessions end
// without a word, so a long backlog has many that are gone.
func (r *Replayer) enforceBounds() {
	treeBytes := 0
	for _, s := range r.Sessions {
		for st := range s.statements() {
			treeBytes += len(st.Tree)
		}
	}
	if treeBytes <= maxTreeBytes && len(r.Sessions) <= maxSessions {
		return
	}
	bySeen := func(a, b *session) int { return cmp.Compare(a.Seen, b.Seen) }
	for _, s := range slices.SortedFunc(maps.Values(r.Sessions), bySeen) {
		if treeBytes > maxTreeBytes*3/4 {
			for st := range s.statements() {
				treeBytes -= len(st.Tree)
				st.Tree, st.parsed, st.lowered = "", nil, lowered{}
			}
		}
		if t := s.Transaction; len(r.Sessions) > maxSessions*3/4 {
			if t != nil && t.XID != 0 && r.outcomes[t.XID] != InProgress && !t.Block {
				s.conclude(vanished)
			}
			if !s.isWaiting() {
				delete(r.Sessions, s.id)
			}
		}
	}
}
