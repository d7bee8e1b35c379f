package replay

import (
	"cmp"
	"maps"
	"slices"

	"headwater/history"
	"headwater/history/plan"
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
	"headwater/internal/platform/lists"
	"headwater/internal/source"
	"headwater/lineage"
)

// announce returns the events that tell the store of changes. It calls apply
// to make them visible in c, once it has seen the old states.
func (r *Replayer) announce(c lookup, changed changes, details lineage.Details, apply func()) []*history.Event {
	var events []*history.Event
	var differences []catalog.Change
	var redefined, stranded []pgtree.OID
	for _, oid := range slices.Sorted(maps.Keys(changed.Tables)) {
		old, t := c.known(oid), changed.Tables[oid]
		change := catalog.Change{Old: old.snapshot(), New: t.snapshot(), Stored: old != nil && old.Announced}
		differences = append(differences, change)
		if op, needed := change.Op(); needed {
			events = append(events, r.catalogEvent(op, cmp.Or(t, old), details))
		}
		if t == nil {
			continue
		}
		t.Announced = change.IsObject()
		if change.Redefines() {
			redefined = append(redefined, oid)
		}
		if t.IsView() && change.RenamesColumn() {
			stranded = append(stranded, r.Histories.FilledFrom(r.lowerable(t).Relation.ID)...)
		}
	}
	var replaced []pgtree.OID
	for oid, f := range changed.Functions {
		switch old := c.knownFunction(oid); {
		case old == nil || f == nil:
		case old.Digest == f.Digest:
			f.Ran = old.Ran
		default:
			replaced = append(replaced, oid)
		}
	}
	apply()

	addPlan := func(p *plan.Plan) {
		if p != nil {
			events = append(events, r.eventsOf([]pgtree.Write{{Plan: p}}, details)...)
		}
	}
	for _, oid := range lists.Union(redefined, catalog.StaleViews(differences, lists.Closure(replaced, c.callersOf), c.views)) {
		var definition *plan.Plan
		c.following(func(followed *routine.Catalog) {
			definition = catalog.Definition(c.known(oid).snapshot(), followed, r.options.Namespace)
		})
		addPlan(definition)
	}
	for _, change := range differences {
		if from, to, moves := change.Moves(); moves && r.Histories.Of(from).Fed {
			r.Histories.Of(to).Fed = true
			addPlan(catalog.Move(from, to, c))
		}
	}
	for _, oid := range stranded {
		for _, w := range c.unknown(oid, plan.Other, reasonViewColumn) {
			details.Named = r.Histories.Of(oid).Sources
			addPlan(source.GapFor(w.Plan, reasonViewColumn))
		}
	}
	return events
}

// views yields the views that the session sees.
func (c lookup) views(yield func(*catalog.Snapshot) bool) {
	for _, view := range c.search((*Table).IsView) {
		if !yield(&view.Snapshot) {
			return
		}
	}
}
