package replay

import (
	"cmp"
	"maps"
	"slices"
)

// Past any of these bounds, what is lost shows as a gap.
const (
	maxCachedStatements = 2000     // in one session
	maxCachedBytes      = 64 << 20 // of trees and text, in all sessions
	maxTransactionBytes = 32 << 20 // of distinct events, in one transaction
	maxSessions         = 20_000
)

// enforceBounds frees the sessions that have been quiet longest. Sessions end
// without a word, so a long backlog has many that are gone.
func (r *Replayer) enforceBounds() {
	cached := 0
	for _, s := range r.Sessions {
		for _, st := range s.Cached {
			cached += st.size()
		}
	}
	if cached <= maxCachedBytes && len(r.Sessions) <= maxSessions {
		return
	}
	quietFirst := slices.SortedFunc(maps.Values(r.Sessions), func(a, b *session) int { return cmp.Compare(a.Seen, b.Seen) })
	for _, s := range quietFirst {
		evicted := 0
		for ; evicted < len(s.Cached) && cached > maxCachedBytes*3/4; evicted++ {
			cached -= s.Cached[evicted].size()
		}
		s.Cached = slices.Delete(s.Cached, 0, evicted)
		if t := s.Transaction; len(r.Sessions) > maxSessions*3/4 {
			if t != nil && t.XID != 0 && r.outcomes[t.XID] != InProgress && !t.Block {
				s.conclude(vanished)
			}
			if s.Transaction == nil || !s.Transaction.hasEffects() {
				delete(r.Sessions, s.id)
			}
		}
	}
}
