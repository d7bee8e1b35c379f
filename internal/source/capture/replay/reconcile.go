package replay

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"headwater/history/plan"
	"headwater/internal/pg/pgtree"
	"headwater/lineage"
)

// A Reconciliation compares the catalog that the log gave with the server's.
//
// The server's must be read between two marks. DDL logged before the first has
// been applied or is pending, and DDL logged after the second commits after the
// reading. The objects of pending DDL, and of DDL in between, are left alone.
type Reconciliation struct {
	r        *Replayer
	excluded map[pgtree.OID]bool
	// found starts as the drop of everything, which each object that the server has takes back.
	found changes
}

// Reconcile starts a Reconciliation. Call it once the first mark is passed.
func (r *Replayer) Reconcile() *Reconciliation {
	r.reconciliation = &Reconciliation{r: r, excluded: map[pgtree.OID]bool{}, found: r.dropOfAll()}
	for _, d := range r.Pending {
		r.reconciliation.exclude(d.changes)
	}
	return r.reconciliation
}

func (c *Reconciliation) exclude(changed changes) {
	if c == nil {
		return
	}
	for oid := range changed.Tables {
		c.excluded[oid] = true
	}
	for oid := range changed.Functions {
		c.excluded[oid] = true
	}
}

// Compare takes a part of the server's catalog.
func (c *Reconciliation) Compare(tables []*Table, functions []*Function) {
	for _, t := range tables {
		delete(c.found.Tables, t.OID)
		if old := c.r.Tables[t.OID]; old == nil || !old.Announced && t.Root == 0 || !sameDescription(old, t) {
			c.found.Tables[t.OID] = t
		}
	}
	for _, f := range functions {
		delete(c.found.Functions, f.OID)
		if old := c.r.Functions[f.OID]; old == nil || !reflect.DeepEqual(old.Definition, f.Definition) {
			c.found.Functions[f.OID] = f
		}
	}
}

func sameDescription(a, b *Table) bool {
	return reflect.DeepEqual(a.Snapshot, b.Snapshot) && a.Attributes == b.Attributes &&
		slices.Equal(a.Parents, b.Parents) && slices.Equal(a.References, b.References)
}

// Finish applies the differences, and returns how many events they gave. Call
// it once the second mark is passed.
func (c *Reconciliation) Finish(ctx context.Context, queryID string) (int, error) {
	r := c.r
	r.ctx, r.reconciliation = ctx, nil
	clear(r.absent)
	clear(r.links)
	for oid := range c.excluded {
		delete(c.found.Tables, oid)
		delete(c.found.Functions, oid)
	}
	r.now = &stamp{Time: r.Clock, QueryID: queryID, Sequence: afterRecord}
	catalog := lookup{r: r}
	events := r.announce(catalog, c.found, lineage.Details{}, func() { r.commit(c.found) })
	for _, oid := range slices.Sorted(maps.Keys(c.found.Tables)) {
		if t := c.found.Tables[oid]; t != nil && slices.Contains(r.Unannounced, t.Name) {
			// Not as a CTAS, which would retire the edges of the writes since.
			gaps := catalog.unknown(oid, plan.Other, reasonUnannounced)
			events = append(events, r.eventsOf(gaps, lineage.Details{Named: r.FilledFrom[t.Name]})...)
			r.Unannounced = slices.DeleteFunc(r.Unannounced, func(name string) bool { return name == t.Name })
			delete(r.FilledFrom, t.Name)
		}
	}
	r.publish(events...)
	live := map[lineage.ID]pgtree.OID{} // What DDL is still changing is among them.
	for _, oid := range slices.AppendSeq(slices.Collect(maps.Keys(r.Tables)), maps.Keys(c.excluded)) {
		live[r.RelationID(oid)] = oid
	}
	r.Histories.Keep(live)
	r.WorkTables.Keep(func(id lineage.ID) bool { return live[id] != 0 })
	return len(events), r.err
}

// afterRecord is a sequence number above those of the last record's own events.
const afterRecord = 1 << 30

func (r *Replayer) dropOfAll() changes {
	dropped := newChanges()
	for oid := range r.Tables {
		dropped.Tables[oid] = nil
	}
	for oid := range r.Functions {
		dropped.Functions[oid] = nil
	}
	return dropped
}
