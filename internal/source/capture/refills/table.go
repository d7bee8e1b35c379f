// Package refills decides what to publish when a table is emptied and filled again.
//
//	INSERT INTO t SELECT a FROM s;
//	TRUNCATE t;                     -- retires s.a, once the next write has followed
//	INSERT INTO t SELECT b FROM s;
//	-- perhaps TRUNCATE t;             retires nothing
//	INSERT INTO t SELECT c FROM s;  -- a gap, since s.b may be gone. With b for c there is none
package refills

import (
	"slices"
	"time"

	"headwater/history"
	"headwater/internal/source"
	"headwater/lineage"
)

// A Table is what is remembered of the committed writes to one table. Its methods are
// called in the order of the events, and return those to publish. Its JSON is part of capture's state.
type Table struct {
	// Written is the time of the newest write, in microseconds.
	Written int64 `json:",omitempty"`
	// Emptied is a TRUNCATE that no write has followed yet.
	Emptied *source.SavedEvent `json:",omitempty"`
	// Fed says that a statement has written to it from another relation, or may have.
	Fed bool `json:",omitempty"`
	// Feeds are those since it was last emptied, and Proven the hashes of the writes since then that surely ran.
	Feeds
	Proven []uint32 `json:",omitempty"`
	// Suspected is the gap for a TRUNCATE that may have happened. Stale are the
	// Pairs from before it that no write has surely repeated.
	Suspected *source.SavedEvent `json:",omitempty"`
	Stale     []uint32           `json:",omitempty"`
}

// Empty takes in the overwrite that stands for a TRUNCATE. It is held until a write has
// followed, but stays dated at the TRUNCATE: dated at the write, it would retire the edges
// of other writes that began earlier and commit later.
func (t *Table) Empty(overwrite *history.Event) []*history.Event {
	if t.Emptied != nil && t.Emptied.Compare(overwrite.Order) >= 0 {
		return nil
	}
	*t = Table{Written: t.Written, Fed: t.Fed}
	if overwrite.Time.UnixMicro() < t.Written {
		return []*history.Event{overwrite}
	}
	t.Emptied = &source.SavedEvent{Event: overwrite}
	return nil
}

// Suspect takes in the gap for a TRUNCATE that may have happened, and the writes that followed if it did.
func (t *Table) Suspect(gap *history.Event, refills Summary) {
	t.Suspected, t.Stale = &source.SavedEvent{Event: gap}, union(t.Stale, refills.notRepeated(t.Pairs))
}

// A Write is one run of a statement.
type Write struct {
	Summary
	// Key is the same for each run of the same write.
	Key string `json:",omitempty"`
	// Possible says that it may not have run, unless Planned says that it logged a plan.
	// Even then it is unknown whether that was before or after a suspected TRUNCATE.
	Possible, Planned bool `json:",omitempty"`
}

// Write takes in a write. One that may not have run is marked unverified, unless
// its edges hold anyway because it has surely run before.
func (t *Table) Write(event *history.Event, w Write) (publish []*history.Event) {
	switch key := hash(w.Key); {
	case slices.Contains(t.Proven, key):
	case w.Possible && (!w.Planned || t.Suspected != nil):
		event.Evidence = lineage.Unverified
	case event.Evidence != lineage.Unverified && len(t.Proven) < maxRemembered:
		t.Proven = append(t.Proven, key)
	}
	if !w.Possible {
		t.Stale = w.notRepeated(t.Stale)
	}
	t.Written, t.Feeds = max(t.Written, event.Time.UnixMicro()), t.and(w.Feeds)
	if t.Emptied != nil && t.Emptied.Compare(event.Order) < 0 {
		publish, t.Emptied = append(publish, t.Emptied.Event), nil
	}
	return append(publish, event)
}

// Settle ends a transaction that wrote at the given time. If that is the first to write after a
// suspected TRUNCATE and has given all the earlier pairs again, the answer is the same either way.
func (t *Table) Settle(written time.Time) (publish []*history.Event) {
	if t.Suspected == nil || written.Before(t.Suspected.Time) {
		return nil
	}
	if len(t.Stale) > 0 {
		t.Suspected.Named = t.Sources
		publish = append(publish, t.Suspected.Event)
	}
	t.Suspected, t.Stale = nil, nil
	return publish
}
