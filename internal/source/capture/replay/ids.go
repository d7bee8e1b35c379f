package replay

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"headwater/history"
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/internal/source/capture/serverlog"
	"headwater/lineage"
)

// ids gives relations and columns their IDs. These are the server's own numbers
// until the source is restored, upgraded or failed over. From then on, a number
// that may have meant something else before also gets the generation.
type ids struct {
	Generation int `json:",omitempty"`
	// Highest is the greatest OID seen, and Reused what it was when this generation began.
	Highest, Reused pgtree.OID
	// Kept are the earlier IDs of the relations that were carried over.
	Kept map[pgtree.OID]lineage.ID `json:",omitempty"`
	// KeptColumns are those of their columns.
	KeptColumns map[lineage.ID]*keptColumns `json:",omitempty"`
}

type keptColumns struct {
	ByNumber map[lineage.ID]lineage.ID
	// Reused is the greatest column number of any earlier generation.
	Reused int
}

func (d *ids) relation(identity catalog.Identity, oid pgtree.OID) lineage.ID {
	if id, kept := d.Kept[oid]; kept {
		return id
	}
	if oid <= d.Reused {
		return d.marked(identity.ID(oid))
	}
	return identity.ID(oid)
}

func (d *ids) marked(id lineage.ID) lineage.ID {
	return lineage.ID(fmt.Sprintf("%s/%d", id, d.Generation))
}

func (d *ids) column(relation, number lineage.ID) lineage.ID {
	kept := d.KeptColumns[relation]
	if kept == nil {
		return number
	}
	if id, ok := kept.ByNumber[number]; ok {
		return id
	}
	if n, err := strconv.Atoi(string(number)); err == nil && n <= kept.Reused {
		return d.marked(number)
	}
	return number
}

// translate returns event with the IDs that its columns have in the store.
// Lowering needs the column numbers, so this is the last step.
func (d *ids) translate(event *history.Event) *history.Event {
	if len(d.KeptColumns) == 0 {
		return event
	}
	translate := func(relation *lineage.Relation) {
		relation.Columns = slices.Clone(relation.Columns)
		for i, column := range relation.Columns {
			relation.Columns[i].ID = d.column(relation.ID, column.ID)
		}
	}
	translated := *event
	translated.Catalog = slices.Clone(event.Catalog)
	for i := range translated.Catalog {
		translate(&translated.Catalog[i].Relation)
	}
	if event.Plan != nil {
		translated.Plan = new(*event.Plan)
		translated.Plan.Relations = slices.Clone(event.Plan.Relations)
		for i := range translated.Plan.Relations {
			translate(&translated.Plan.Relations[i])
		}
	}
	return &translated
}

// CarryOver moves to a source whose OIDs may mean other things than before.
// Each of its tables takes over the ID, and so the lineage, of the one that had
// its name; likewise their columns. Objects that it lacks are dropped.
func (r *Replayer) CarryOver(ctx context.Context, identity catalog.Identity, now time.Time, tables []*Table, functions []*Function) error {
	// The new server knows nothing of what the old one left open.
	r.ctx, r.outcomes = ctx, nil
	r.endSessions(true)
	for _, t := range r.Prepared {
		t.Uncertain = true
		r.publishEffects(t)
	}
	r.Clock = max(r.Clock+1, now.UnixMicro())
	o := &origin{Time: r.Clock, QueryID: "carry-over"}

	next := NewState(identity)
	next.Clock, next.IDs = r.Clock, ids{
		Generation: r.IDs.Generation + 1, Kept: map[pgtree.OID]lineage.ID{}, KeptColumns: map[lineage.ID]*keptColumns{},
	}
	if identity.ID(0) == r.Identity.ID(0) {
		next.IDs.Highest, next.IDs.Reused = r.IDs.Highest, r.IDs.Highest
	}
	present, gone, before := newChanges(), newChanges(), scope{r: r}
	for oid := range maps.Keys(r.Tables) {
		gone.Tables[oid] = nil
	}
	for _, t := range tables {
		present.Tables[t.OID] = t
		if old := before.named(serverlog.Name{Schema: t.Schema, Name: t.Name}); len(old) == 1 && old[0].isView() == t.isView() {
			delete(gone.Tables, old[0].OID)
			r.handOver(old[0], t, next)
		}
	}
	for _, f := range functions {
		present.Functions[f.OID] = f
	}
	for _, event := range r.announce(before, gone, o, lineage.Details{}, func() {}) {
		r.publish(event)
	}
	*r.State = *next
	r.buildIndex()
	for _, event := range r.announce(scope{r: r}, present, o, lineage.Details{}, func() { r.commit(present) }) {
		r.publish(event)
	}
	return r.err
}

func (r *Replayer) handOver(old, t *Table, next *State) {
	id := r.lowerable(old).Relation.ID
	kept := &keptColumns{ByNumber: map[lineage.ID]lineage.ID{}, Reused: old.Attributes}
	if earlier := r.IDs.KeptColumns[id]; earlier != nil {
		kept.Reused = max(kept.Reused, earlier.Reused)
	}
	numbers := map[string]int{}
	for _, column := range old.Columns {
		numbers[column.Name] = column.Attnum
	}
	for _, column := range t.Columns {
		if number, ok := numbers[column.Name]; ok {
			kept.ByNumber[lineage.ID(strconv.Itoa(column.Attnum))] = r.IDs.column(id, lineage.ID(strconv.Itoa(number)))
		}
	}
	next.IDs.Kept[t.OID], next.IDs.KeptColumns[id] = id, kept
	if u := r.Usage[old.OID]; u != nil {
		next.Usage[t.OID] = &usage{Fed: u.Fed, Unseen: u.Unseen, feeds: u.feeds}
	}
}

// RenameDatabase restates every object under the database's new name.
func (r *Replayer) RenameDatabase(name string) {
	r.Identity.Database = name
	o := &origin{Time: r.Clock, QueryID: "rename-database", next: 2 * afterRecord}
	for _, oid := range slices.Sorted(maps.Keys(r.Tables)) {
		t := r.Tables[oid]
		if t.lowerable = nil; t.Announced {
			event := r.newEvent(o, lineage.Details{})
			event.Catalog = []lineage.CatalogChange{{Op: lineage.Put, Relation: r.lowerable(t).Relation}}
			r.publish(event)
		}
	}
	r.epoch++
}
