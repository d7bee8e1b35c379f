// Package querycount merges the runs of queries, so that a million of them cost a few events,
// and decides which DDL counts as a query.
//
// A query's first run is published at once. Its repeats only move a counter, whose latest
// reading waits for the next Flush. The store takes a reading any number of times.
package querycount

import (
	"cmp"
	"maps"
	"slices"

	"headwater/history"
	"headwater/internal/source"
	"headwater/lineage"
)

// maxCounters bounds the queries whose runs are counted. One that makes room starts
// a new counter when it runs again, which the store adds to the old.
const maxCounters = 50_000

// Counts has a counter for each query, role and application. The zero value is
// ready to use. Its JSON is part of capture's state.
type Counts struct {
	Counters map[string]*counter `json:",omitempty"`
	// Calls counts all runs, and BoundCalls those whose uses are known.
	Calls, BoundCalls int64

	// sent has the bindings that each counter has been published with.
	sent map[string]bool
}

type counter struct {
	// ID is that of the event at which it started, and Last the time of the latest run.
	ID          string
	Calls, Last int64
	// Unsent is the latest reading of each binding, until it is published.
	Unsent map[string]source.SavedEvent `json:",omitempty"`
}

// Count takes an event that states one run of one query, gives that its reading, and returns the
// events to publish now. binding is that of its Query.
func (c *Counts) Count(event *history.Event, binding string) []*history.Event {
	query := &event.Dependents[0]
	c.Calls++
	if len(query.Uses) > 0 || len(query.Gaps) == 0 {
		c.BoundCalls++
	}
	if c.Counters == nil {
		c.Counters = map[string]*counter{}
	}
	if c.sent == nil || len(c.sent) > maxCounters {
		c.sent = map[string]bool{}
	}
	key := keyOf([]byte(query.Name + "\x00" + query.User + "\x00" + query.Application))
	runs := c.Counters[key]
	if runs == nil {
		runs = &counter{ID: event.QueryID}
		c.Counters[key] = runs
	}
	runs.Calls, runs.Last = runs.Calls+1, event.Time.UnixMicro()
	query.Count = &lineage.CallCount{Counter: runs.ID, Calls: runs.Calls}

	if c.sent[key+binding] {
		if runs.Unsent == nil {
			runs.Unsent = map[string]source.SavedEvent{}
		}
		runs.Unsent[binding] = source.SavedEvent{Event: event}
		return nil
	}
	if c.sent[key+binding] = true; len(c.Counters) > maxCounters {
		return append(c.Flush(), event)
	}
	return []*history.Event{event}
}

// Flush returns the readings that wait. Near the bound, it forgets the counters that have been idle longest.
func (c *Counts) Flush() (publish []*history.Event) {
	var idleFirst []string
	for key, runs := range c.Counters {
		if len(runs.Unsent) > 0 || len(c.Counters) > maxCounters*3/4 {
			idleFirst = append(idleFirst, key)
		}
	}
	slices.SortFunc(idleFirst, func(a, b string) int {
		return cmp.Or(cmp.Compare(c.Counters[a].Last, c.Counters[b].Last), cmp.Compare(a, b))
	})
	for _, key := range idleFirst {
		runs := c.Counters[key]
		for _, binding := range slices.Sorted(maps.Keys(runs.Unsent)) {
			publish = append(publish, runs.Unsent[binding].Event)
		}
		if runs.Unsent = nil; len(c.Counters) > maxCounters*3/4 {
			delete(c.Counters, key)
		}
	}
	return publish
}
