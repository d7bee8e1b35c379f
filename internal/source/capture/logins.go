package capture

import (
	"context"
	"fmt"
	"time"
)

// loginNote is what headwater_capture.count_login() logs.
const loginNote = `{"Login": true}`

// A loginTally finds sessions that are missing from the log altogether, as when a file came and
// went while capture was stopped. From PostgreSQL 17 on, each login of a captured role logs a note,
// and is then counted in the server's statistics. The count may lag or be reset, so it is only ever
// too low, and a login that it has beyond the notes is a sure loss.
type loginTally struct {
	// Counted is the server's count as of the last comparison, which was At.
	Counted int64
	At      time.Time `json:",omitzero"`
	// Unmatched is how many notes have been read that Counted does not include.
	Unmatched int64
}

// compare takes a count whose notes must all have been read, and returns how many were not.
func (l *loginTally) compare(counted int64, now time.Time) (lost int64) {
	more := max(counted-l.Counted, 0)
	lost = max(more-l.Unmatched, 0)
	*l = loginTally{Counted: counted, At: now, Unmatched: l.Unmatched + lost - more}
	return lost
}

func (s *database) countLogins(ctx context.Context) (int64, error) {
	return value[int64](ctx, s, "SELECT headwater_capture.logins()")
}

// checkLogins takes a count from before the log was last read to its end.
func (f *follower) checkLogins(counted int64) {
	since, now := f.state.Watch.Logins.At, f.serverTime()
	if since.IsZero() {
		since = f.state.ReadersSince
	}
	if lost := f.state.Watch.Logins.compare(counted, now); lost > 0 {
		f.reportHole(since, now, fmt.Sprintf("%d of the captured roles' sessions are not in the log", lost))
	}
}
