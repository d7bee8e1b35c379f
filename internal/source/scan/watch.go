package scan

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"headwater/history"
	"headwater/internal/pg/statistics"
	"headwater/lineage"
)

// A watch works out since when every query is known, and what has been missed since.
type watch struct {
	// name is that of the source, in heartbeats.
	name, database string
	since          time.Time
	// last is the last reading that showed any statistics, and calls its count for each entry of any database.
	last  *statistics.Reading
	calls map[statistics.Key]int64
	// lastReset is when the statistics were last found emptied, which took the calls since the pass before.
	lastReset time.Time
	// hadEntries says that the last reading had any of this database.
	hadEntries bool
	// newEvictions counts those between the last two readings.
	newEvictions int64
	// sawAll says that the store has been told that nothing is out of sight.
	sawAll bool
}

// observe takes in a reading, and returns the blind spots that it shows.
func (w *watch) observe(reading *statistics.Reading) (events []*history.Event) {
	if w.newEvictions = 0; reading.Missing != "" {
		return nil
	}
	calls := make(map[statistics.Key]int64, len(reading.Entries)+len(reading.Elsewhere))
	for _, e := range reading.Entries {
		calls[e.Key] = e.Calls
	}
	for _, key := range reading.Elsewhere {
		calls[key] = 0
	}
	miss := func(key string, until time.Time, reason string) {
		event := newEvent(reading.Time)
		event.BlindSpots = []lineage.BlindSpot{{
			Database: w.database, Key: fmt.Sprintf("%s %s %d", w.name, key, w.last.ResetAt.UnixMicro()),
			Since: w.last.Time, Until: until, Reason: reason,
		}}
		events = append(events, event)
	}
	emptied := func(at time.Time) {
		// Every reset takes the calls since the last pass with it. That counts once passes have been missed.
		if w.lastReset = at; at.Sub(w.last.Time) > 3*DefaultEvery {
			miss("reset", at, "pg_stat_statements was reset minutes after scan had last read it")
		}
	}
	switch {
	case w.last == nil: // The statistics may have watched for us.
		w.since = reading.WatchedSince()
	case !reading.ResetAt.Equal(w.last.ResetAt):
		emptied(reading.ResetAt)
		w.newEvictions = reading.Evictions
	case reading.Evictions == w.last.Evictions && w.hadEntries && reading.CountedSince().After(w.last.Time):
		emptied(reading.CountedSince())
	default:
		w.newEvictions = reading.Evictions - w.last.Evictions
	}
	w.hadEntries = len(reading.Entries) > 0
	if w.newEvictions > 0 && w.evictedUnread(calls, reading.EvictionSize) {
		miss("evicted", reading.Time, "pg_stat_statements evicted statements before scan had read them: "+
			"raise pg_stat_statements.max, or scan more often")
	}
	w.last, w.calls = &statistics.Reading{Time: reading.Time, ResetAt: reading.ResetAt, Evictions: reading.Evictions}, calls
	return events
}

// evictedUnread reports whether entries may have come and gone between two readings.
//
// The server evicts those with the least use, and older use counts for less. So none has
// if the entries that we knew make up all that went, or if many remain that ran only once
// before the last reading: any newer one would have outlasted them.
func (w *watch) evictedUnread(calls map[statistics.Key]int64, evictionSize int) bool {
	var gone, leastUsed int64
	for key, before := range w.calls {
		switch now, remains := calls[key]; {
		case !remains:
			gone++
		case before == 1 && now == 1:
			leastUsed++
		}
	}
	return gone < w.newEvictions*int64(evictionSize) && leastUsed < int64(evictionSize)
}

func (w *watch) heartbeat(reading *statistics.Reading, summary Summary, version int) lineage.Heartbeat {
	beat := lineage.Heartbeat{Source: w.name, ReadUpTo: reading.Time, Calls: summary.Calls, BoundCalls: summary.BoundCalls}
	if reading.Missing != "" {
		return beat
	}
	beat.ReadersSince = w.since
	beat.Epoch = fmt.Sprintf("%d/%d", reading.CountedSince().UnixMicro(), reading.Evictions)
	beat.Caveats = reading.Caveats(version)
	if !w.lastReset.IsZero() {
		beat.Caveats = append(beat.Caveats,
			"a reset at "+w.lastReset.UTC().Format("2006-01-02 15:04 UTC")+" took the calls since the pass before")
	}
	if reading.HiddenCalls > 0 {
		roles := map[string]bool{reading.Role: true}
		for _, e := range reading.Entries {
			roles[e.Role] = true
		}
		beat.Roles = slices.Sorted(maps.Keys(roles))
	}
	return beat
}

// unseenIn returns, sorted, the reasons why statements that ran are not among a reading's.
func unseenIn(reading *statistics.Reading, lostTexts int) []string {
	reasons := slices.Sorted(maps.Values(reading.Unseen))
	if lostTexts > 0 {
		reasons = append(reasons, "pg_stat_statements has lost the texts of some statements")
	}
	return reasons
}

// stateUnseen gives the statements that are out of sight one gap, which holds for the whole
// database. It is no blind spot, since a grant brings all of their history into sight.
func (w *watch) stateUnseen(now time.Time, reasons []string) []*history.Event {
	if len(reasons) == 0 && w.sawAll {
		return nil
	}
	w.sawAll = len(reasons) == 0
	event := newEvent(now)
	event.Dependents = []lineage.Dependent{{
		Database: w.database, Kind: lineage.QueryDependent, Name: "unseen by " + w.name, Gaps: reasons, Ended: w.sawAll,
	}}
	return []*history.Event{event}
}
