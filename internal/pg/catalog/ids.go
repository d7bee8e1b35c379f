package catalog

import (
	"fmt"
	"slices"
	"strconv"

	"headwater/history"
	"headwater/internal/pg/pgtree"
	"headwater/lineage"
)

// IDs gives relations and columns their IDs. These are the server's own numbers
// until the source is restored, upgraded or failed over. From then on, a number
// that may have meant something else before also gets the generation.
// Its JSON is part of capture's state.
type IDs struct {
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

// Relation returns the ID of a relation.
func (d *IDs) Relation(identity Identity, oid pgtree.OID) lineage.ID {
	if id, kept := d.Kept[oid]; kept {
		return id
	}
	if oid <= d.Reused {
		return d.marked(identity.ID(oid))
	}
	return identity.ID(oid)
}

func (d *IDs) marked(id lineage.ID) lineage.ID {
	return lineage.ID(fmt.Sprintf("%s/%d", id, d.Generation))
}

func (d *IDs) column(relation, number lineage.ID) lineage.ID {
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

// Translate returns event with the IDs that its columns have in the store.
// Lowering needs the column numbers, so this is the last step.
func (d *IDs) Translate(event *history.Event) *history.Event {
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
	translated.Dependents = slices.Clone(event.Dependents)
	for i := range translated.Dependents {
		dependent := &translated.Dependents[i]
		dependent.Uses = slices.Clone(dependent.Uses)
		for j := range dependent.Uses {
			translate(&dependent.Uses[j].Relation)
		}
	}
	translated.Annotations = slices.Clone(event.Annotations)
	for i := range translated.Annotations {
		translate(&translated.Annotations[i].Relation)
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

// Next returns the IDs of the next generation, in which no relation is carried over
// yet. sameDatabase says that the server's identity is the same, so that its numbers repeat.
func (d *IDs) Next(sameDatabase bool) IDs {
	next := IDs{Generation: d.Generation + 1}
	next.Kept, next.KeptColumns = map[pgtree.OID]lineage.ID{}, map[lineage.ID]*keptColumns{}
	if sameDatabase {
		next.Highest, next.Reused = d.Highest, d.Highest
	}
	return next
}

// CarryOver gives a relation the ID that another had in the earlier generation, and
// likewise its columns, by name. attributes counts the old one's columns, dropped ones included.
func (d *IDs) CarryOver(earlier *IDs, id lineage.ID, old *Snapshot, attributes int, now *Snapshot) {
	kept := &keptColumns{ByNumber: map[lineage.ID]lineage.ID{}, Reused: attributes}
	if before := earlier.KeptColumns[id]; before != nil {
		kept.Reused = max(kept.Reused, before.Reused)
	}
	numbers := map[string]lineage.ID{}
	for _, column := range old.Columns {
		numbers[column.Name] = column.id()
	}
	for _, column := range now.Columns {
		if number, ok := numbers[column.Name]; ok {
			kept.ByNumber[column.id()] = earlier.column(id, number)
		}
	}
	d.Kept[now.OID], d.KeptColumns[id] = id, kept
}
