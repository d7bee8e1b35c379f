package scan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"headwater/history"
	"headwater/internal/pg/dependents"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/statistics"
	"headwater/internal/source"
	"headwater/lineage"
)

// newEvent gives all the events of a pass one place in the order. The statistics do not say
// which statement ran first, and so a TRUNCATE does not retire the INSERT that followed it.
func newEvent(now time.Time) *history.Event {
	return &history.Event{Order: lineage.Order{Time: now, QueryID: fmt.Sprintf("scan-%d", now.UnixMicro())}}
}

// events returns the dependents and the writes of some queries, which are bound.
func (qs *queries) events(ctx context.Context, some []*query, now time.Time) (events []*history.Event, err error) {
	var stated []lineage.Dependent
	for _, q := range some {
		dependent, err := qs.dependentOf(ctx, q)
		if err != nil {
			return nil, err
		}
		if q.binding.namesNothing() && len(dependent.Uses) == 0 && !q.stated {
			continue
		}
		stated = append(stated, dependent)
		if q.binding.lostArguments { // With no uses of its own, this gap holds for the whole database.
			dependent.Name, dependent.Gaps = "arguments of "+q.name, []string{reasonLostArguments}
			dependent.Uses, dependent.Routines, dependent.Named, dependent.Rebuilds = nil, nil, nil, nil
			stated = append(stated, dependent)
		}
		events = append(events, qs.writesOf(q, dependent.Text, now)...)
	}
	for stated := range slices.Chunk(stated, dependents.PerEvent) {
		event := newEvent(now)
		event.Dependents = stated
		events = append(events, event)
	}
	return events, nil
}

const reasonManyNamesakes = "it may stand for the same query of many tables of one name"

func (qs *queries) dependentOf(ctx context.Context, q *query) (lineage.Dependent, error) {
	c, d := qs.catalog, q.binding.dependent
	d.Database, d.Kind, d.Name, d.User = c.Identity.Database, lineage.QueryDependent, q.name, q.role
	d.Server, d.Count = c.Server(), &lineage.CallCount{Counter: q.counter, Calls: q.calls}
	d.Text = lineage.CleanText(qs.queryText.Apply(q.Text), lineage.MaxQueryTextBytes)

	possible := pgtree.NewUseSet(c)
	entry := statistics.Bound{Role: q.role, Text: q.Text, Since: q.since, Tables: q.binding.tables, Uses: d.Uses}
	unlisted, err := qs.currentResolver().AddPossibleUses(ctx, possible, entry, c.Identity.Version)
	if err != nil {
		return d, err
	}
	sequences, err := qs.resolver.PossibleSequences(ctx, entry)
	for _, sequence := range sequences {
		if c.Tables[sequence.Table] != nil {
			possible.AddAttnum(sequence.Table, sequence.Attnum, lineage.Read)
		}
	}
	d.Uses = slices.Concat(d.Uses, possible.Uses())
	if len(unlisted) > 0 {
		d.Gaps, d.Named = append(slices.Clone(d.Gaps), reasonManyNamesakes), slices.Concat(d.Named, unlisted)
	}
	return d, err
}

func (qs *queries) writesOf(q *query, text string, now time.Time) (events []*history.Event) {
	add := func() *history.Event {
		event := newEvent(now)
		event.Evidence, event.User, event.QueryText, event.QueryHash = lineage.Unverified, q.role, text, q.name
		events = append(events, event)
		return event
	}
	for _, p := range q.binding.plans {
		// A write that reads no other table has nothing to keep fresh.
		if !q.binding.unsent && len(p.Relations) == 1 {
			continue
		}
		event := add()
		if event.Routine = p.routine; p.text != "" {
			event.QueryText = lineage.CleanText(qs.queryText.Apply(p.text), lineage.MaxQueryTextBytes)
		}
		if event.Plan = p.Plan; source.HasGap(p.Plan) {
			event.Named = qs.currentResolver().TablesIn(cmp.Or(p.text, q.Text))
		}
	}
	// At first sight it may have run long ago, before writes whose entries have gone.
	if q.ran {
		for _, table := range q.binding.emptied {
			add().Plan = pgtree.Overwrite(table)
		}
	}
	return events
}

// published notes that the store has a query's events.
func (q *query) published() {
	q.stated = q.stated || !q.binding.namesNothing()
	q.rose, q.ran, q.restate, q.binding.unsent = false, false, false, false
}
