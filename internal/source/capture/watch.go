package capture

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// A watch finds the times at which the source did not log what it should have, by
// comparing each setup with the one before. It need not have been looking:
//
//	10:00  setup: role etl has its settings, at version 700
//	10:05  someone resets them, etl runs a job, and they are set again
//	10:10  setup: role etl has its settings, at version 712
//
// The version has moved and nothing else explains that, so 10:00 to 10:10 is a blind
// spot. A session of etl that began in between logs nothing for as long as it lasts,
// so whatever it runs later is one too.
//
// Capture's own changes also move versions. The source keeps a journal of those, with the
// setup before and after each, and versions are compared only from one entry to the next.
type watch struct {
	// Setup is the latest, and Entry the number of the last entry of the journal before it.
	Setup setup
	Entry int
	// RenamedBy is the latest time at which the database may have had another name.
	RenamedBy time.Time
	// Unlogged are the open sessions that log nothing, each with the time until which it
	// is accounted for. UnloggedSince is when the first of them stopped logging.
	Unlogged      map[string]time.Time `json:",omitempty"`
	UnloggedSince time.Time            `json:",omitzero"`
	Logins        loginTally           `json:",omitzero"`
}

// The causes of blind spots. Stretches of one cause that touch are one blind spot.
const (
	causeLog      = "log"
	causeBudget   = "budget"
	causeSessions = "sessions"
	causeTriggers = "triggers"
	causeRole     = "role"
)

const (
	reasonBudget   = "the server's log was past its budget, so capture's logging stopped"
	reasonSessions = "sessions that began before capture was installed, or while it was off, " +
		"log nothing until they reconnect"
	reasonTriggers = "an event trigger of capture was off for a time"
)

// update takes in what has happened until now. Without an earlier setup, it starts at the time given.
func (w *watch) update(now *status, start time.Time, spots *blindSpots) {
	if w.Setup.At.IsZero() {
		w.Setup.At = start
	}
	for _, entry := range now.Journal {
		if entry.Number <= w.Entry {
			continue
		}
		if entry.Number > w.Entry+1 {
			spots.add(causeBudget, w.Setup.At, entry.Before.At,
				"capture was paused, installed or released more often than the source remembers")
		}
		w.moveTo(entry.Before, entry.Number > w.Entry+1, spots)
		w.moveTo(entry.After, true, spots)
		w.Entry = entry.Number
	}
	w.moveTo(now.Setup, false, spots)
}

// moveTo goes on to the next setup. ownChange says that capture itself made whatever differs.
func (w *watch) moveTo(next setup, ownChange bool, spots *blindSpots) {
	last := w.Setup
	next.At = latest(next.At, last.At)
	w.Setup = next
	if last.DatabaseVersion != next.DatabaseVersion {
		w.RenamedBy = next.At
	}
	altered := !ownChange && last.TriggersVersion != "" && last.TriggersVersion != next.TriggersVersion
	if altered || len(last.TriggersOff)+len(next.TriggersOff) > 0 {
		spots.add(causeTriggers, last.At, next.At, reasonTriggers)
	}
	w.accountForUnlogged(spots)

	for _, oid := range slices.Sorted(maps.Keys(next.Roles)) {
		role := next.Roles[oid]
		cause, since, reason := lapseOf(last.Roles[oid], role, last.At, ownChange)
		if reason != "" {
			spots.add(cmp.Or(cause, fmt.Sprint(causeRole, "-", oid)), since, next.At, reason)
		}
		for id, session := range next.Sessions {
			switch {
			case session.Role != oid:
			case session.Started.Before(role.Since):
				w.addUnlogged(id, role.Since)
			case reason != "" && session.Started.After(since):
				w.addUnlogged(id, next.At)
			}
		}
	}
	w.accountForUnlogged(spots)
}

// lapseOf says why a role's statements may have gone unlogged since it was last seen, if they may.
func lapseOf(last, role roleSetup, seen time.Time, ownChange bool) (cause string, since time.Time, reason string) {
	switch {
	case !last.Released.IsZero() && role.Released.IsZero():
		return "", last.Released, fmt.Sprintf("role %q was released for a time", role.Name)
	case !last.Released.IsZero():
		return "", seen, ""
	case last.Mode == pausedMode || role.Mode == pausedMode:
		return causeBudget, seen, reasonBudget
	case len(last.Missing) > 0 || len(role.Missing) > 0 && role.Released.IsZero():
		missing := role.Missing
		if len(last.Missing) > 0 {
			missing = last.Missing
		}
		return "", seen, fmt.Sprintf("role %q lacked capture's settings (%s)", role.Name, summarize(missing))
	case ownChange || last.Name == "":
		return "", seen, ""
	case last.Version != role.Version && (last.Others == role.Others || last.Order != role.Order):
		return "", seen, fmt.Sprintf("capture's settings of role %q were changed, and changed back", role.Name)
	case last.Name != role.Name && !slices.Contains(role.Names, last.Name):
		return "", seen, fmt.Sprintf("role %q was renamed twice, and its log as %q is not read", role.Name, last.Name)
	}
	return "", seen, ""
}

func summarize(names []string) string {
	const shown = 3
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

// addUnlogged notes that a session has logged nothing since a time.
func (w *watch) addUnlogged(session string, since time.Time) {
	if len(w.Unlogged) == 0 {
		w.Unlogged, w.UnloggedSince = map[string]time.Time{}, since
	}
	if _, known := w.Unlogged[session]; !known {
		w.Unlogged[session], w.UnloggedSince = since, earliest(w.UnloggedSince, since)
	}
}

// accountForUnlogged reports the sessions that may have run something. One that is
// still there and has been idle all along, as in a pool, has not.
func (w *watch) accountForUnlogged(spots *blindSpots) {
	for id, accounted := range w.Unlogged {
		session, open := w.Setup.Sessions[id]
		if !open && accounted.After(w.Setup.At) {
			continue // it is newer than the setup
		}
		if !open || session.Active.After(accounted) {
			spots.add(causeSessions, w.UnloggedSince, w.Setup.At, reasonSessions)
		}
		if w.Unlogged[id] = latest(accounted, w.Setup.At); !open {
			delete(w.Unlogged, id)
		}
	}
}

// switchedOff lists what should be in place now and is not, other than for the budget.
func (s *setup) switchedOff() (off []string) {
	for _, role := range s.Roles {
		if role.Released.IsZero() && role.Mode != pausedMode {
			for _, setting := range role.Missing {
				off = append(off, fmt.Sprintf("%s for role %q", setting, role.Name))
			}
		}
	}
	for _, trigger := range s.TriggersOff {
		off = append(off, "event trigger "+trigger)
	}
	slices.Sort(off)
	return off
}
