package replay

import (
	"context"
	"maps"
	"slices"
	"time"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/command"
	"headwater/internal/source/capture/refills"
	"headwater/lineage"
)

// CarryOver moves to a source whose OIDs may mean other things than before.
// Each of its tables takes over the ID, and so the lineage, of the one that had
// its name; likewise their columns. Objects that it lacks are dropped.
func (r *Replayer) CarryOver(
	ctx context.Context, identity catalog.Identity, now time.Time, tables []*Table, functions []*Function,
) error {
	// The new server knows nothing of what the old one left open.
	r.ctx, r.outcomes = ctx, nil
	r.endSessions(true)
	for _, t := range r.Prepared {
		t.Uncertain = true
		r.publishEffects(t)
	}
	r.Clock = max(r.Clock+1, now.UnixMicro())
	r.now = &stamp{Time: r.Clock, QueryID: "carry-over"}
	r.sendCounts()

	next := NewState(identity)
	next.Clock, next.IDs = r.Clock, r.IDs.Next(identity.ID(0) == r.Identity.ID(0))
	next.Counts = r.Counts
	present, gone, before := newChanges(), r.dropOfAll(), lookup{r: r}
	for _, t := range tables {
		present.Tables[t.OID] = t
		old := before.named(command.Table{Schema: t.Schema, Name: t.Name})
		if len(old) == 1 && old[0].IsView() == t.IsView() {
			delete(gone.Tables, old[0].OID)
			r.handOver(old[0], t, next)
		}
	}
	for _, f := range functions {
		present.Functions[f.OID] = f
	}
	r.publish(r.announce(before, gone, lineage.Details{}, func() {})...)
	*r.State = *next
	r.buildIndex()
	r.publish(r.announce(lookup{r: r}, present, lineage.Details{}, func() { r.commit(present) })...)
	return r.err
}

func (r *Replayer) handOver(old, t *Table, next *State) {
	next.IDs.CarryOver(&r.IDs, r.lowerable(old).Relation.ID, &old.Snapshot, old.Attributes, &t.Snapshot)
	if u := r.Histories[old.OID]; u != nil {
		next.Histories[t.OID] = &refills.Table{Fed: u.Fed, Feeds: u.Feeds}
	}
}

// RenameDatabase restates every object under the database's new name.
func (r *Replayer) RenameDatabase(name string) {
	r.Identity.Database = name
	r.now = &stamp{Time: r.Clock, QueryID: "rename-database", Sequence: 2 * afterRecord}
	for _, oid := range slices.Sorted(maps.Keys(r.Tables)) {
		t := r.Tables[oid]
		if t.lowerable = nil; t.Announced {
			r.publish(r.catalogEvent(lineage.Put, t, lineage.Details{}))
		}
	}
	r.epoch++
}
