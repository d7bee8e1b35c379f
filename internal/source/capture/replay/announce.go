package replay

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"headwater/history"
	"headwater/history/plan"
	"headwater/internal/pg/pgtree"
	"headwater/lineage"
)

// announce returns the events that tell the store of changes. It calls apply
// to make them visible in c, once it has seen the old states.
func (r *Replayer) announce(c scope, changed changes, o *origin, details lineage.Details, apply func()) []*history.Event {
	var events []*history.Event
	add := func(op lineage.CatalogOp, relation lineage.Relation) {
		event := r.newEvent(o, lineage.Details{User: details.User, Application: details.Application})
		event.Catalog = []lineage.CatalogChange{{Op: op, Relation: relation}}
		events = append(events, event)
	}
	var views, reshaped, stranded []pgtree.OID
	var moves []move
	for _, oid := range slices.Sorted(maps.Keys(changed.Tables)) {
		old, t := c.known(oid), changed.Tables[oid]
		if old != nil && (t == nil || !slices.Equal(old.Parents, t.Parents)) {
			reshaped = append(reshaped, c.ancestors(oid)...)
		}
		if t == nil {
			if old != nil && (old.Announced || old.Root == 0) {
				relation := r.lowerable(old).Relation
				relation.Columns = nil
				add(lineage.Drop, relation)
			}
			continue
		}
		isNew := old == nil || !old.Announced
		// A partition is no object, unless it was one before it was attached.
		t.Announced = !isNew || t.Root == 0
		if t.Announced && (isNew || !sameNames(old, t)) {
			add(lineage.Put, r.lowerable(t).Relation)
		}
		if t.isView() && (isNew || old.Definition != t.Definition || !slices.Equal(old.Columns, t.Columns)) {
			views = append(views, oid)
		}
		if old != nil && (old.Root != t.Root || !slices.Equal(old.Children, t.Children) || t.isView() && renamesColumn(old, t)) {
			reshaped = append(reshaped, oid)
		}
		switch {
		case old == nil:
		case old.Root == 0 && t.Root != 0 && r.isFed(oid):
			moves = append(moves, move{from: oid, to: t.Root})
		case old.Root != 0 && t.Root == 0 && r.isFed(old.Root):
			moves = append(moves, move{from: old.Root, to: oid})
		case t.isView() && renamesColumn(old, t):
			stranded = append(stranded, r.filledFrom(r.lowerable(t).Relation.ID)...)
		}
	}
	var functions []pgtree.OID
	for oid, f := range changed.Functions {
		if old := c.knownFunction(oid); old != nil && f != nil && old.ReadsTables != f.ReadsTables {
			functions = append(functions, oid)
		}
	}
	apply()

	views = slices.Concat(views, c.viewsOn("relid", reshaped), c.viewsOn("funcid", functions))
	slices.Sort(views)
	for _, oid := range slices.Compact(views) {
		writes, err := pgtree.LowerView(oid, c)
		if err != nil {
			writes = c.unknown(oid, plan.CreateView, reasonNotLowered)
		}
		events = append(events, r.eventsOf(writes, o, details)...)
	}
	for _, m := range moves {
		if p := m.plan(c); p != nil {
			r.usageOf(m.to).Fed = true
			events = append(events, r.eventsOf([]pgtree.Write{{Plan: p}}, o, details)...)
		}
	}
	for _, oid := range stranded {
		for _, w := range c.unknown(oid, plan.Other, reasonViewColumn) {
			events = append(events, r.eventsOf([]pgtree.Write{{Plan: GapFor(w.Plan, reasonViewColumn)}}, o, details)...)
		}
	}
	return events
}

func sameNames(a, b *Table) bool {
	return a.Schema == b.Schema && a.Name == b.Name && len(a.Columns) == len(b.Columns) && !renamesColumn(a, b)
}

func renamesColumn(old, t *Table) bool {
	for i := range min(len(old.Columns), len(t.Columns)) {
		if old.Columns[i].Name != t.Columns[i].Name || old.Columns[i].Attnum != t.Columns[i].Attnum {
			return true
		}
	}
	return false
}

// viewsOn returns the views whose trees have any of the OIDs in a field. A view's
// lineage depends on more than its own definition: on the column names of other
// views, on roots and heirs, and on what its functions read.
func (c scope) viewsOn(field string, oids []pgtree.OID) []pgtree.OID {
	var views []pgtree.OID
	for _, oid := range oids {
		mention := ":" + field + " " + strconv.FormatUint(uint64(oid), 10) + " "
		for _, view := range c.search(func(t *Table) bool { return strings.Contains(t.Definition, mention) }) {
			views = append(views, view.OID)
		}
	}
	return views
}

// A move is the rows of a table that is attached as a partition becoming its
// root's, or the reverse. Without it, the rows' sources would lead nowhere.
type move struct{ from, to pgtree.OID }

func (m move) plan(c scope) *plan.Plan {
	from, to := c.Table(m.from), c.Table(m.to)
	if from == nil || to == nil {
		return nil
	}
	scan, write := &plan.Node{Op: plan.Scan}, plan.Write{Relation: 1}
	for i, column := range from.Relation.Columns {
		// A reconciliation may see one of them altered since.
		if !slices.ContainsFunc(to.Relation.Columns, func(other lineage.Column) bool { return other.Name == column.Name }) {
			continue
		}
		symbol := plan.Symbol(i + 1)
		scan.Columns = append(scan.Columns, plan.Binding{Symbol: symbol, Column: column.Name})
		write.Values = append(write.Values, plan.Value{Column: column.Name, Expr: plan.Ref(symbol)})
	}
	return &plan.Plan{
		Statement: plan.Insert, Relations: []lineage.Relation{from.Relation, to.Relation},
		Input: scan, Writes: []plan.Write{write}, ViewsBindIDs: true, FollowRebuilds: true,
	}
}
