package refills

import (
	"maps"
	"slices"

	"headwater/internal/pg/pgtree"
	"headwater/lineage"
)

// Tables has an entry for each table that has been written. That of 0 stands for all files.
type Tables map[pgtree.OID]*Table

// Of returns a table's entry, which it makes if need be.
func (all Tables) Of(oid pgtree.OID) *Table {
	if all[oid] == nil {
		all[oid] = &Table{}
	}
	return all[oid]
}

// FilledFrom returns the tables that have edges from a view, in OID order.
func (all Tables) FilledFrom(view lineage.ID) (tables []pgtree.OID) {
	for oid, t := range all {
		if slices.Contains(t.Views, view) {
			tables = append(tables, oid)
		}
	}
	slices.Sort(tables)
	return tables
}

// Keep forgets all relations but the live ones.
func (all Tables) Keep(live map[lineage.ID]pgtree.OID) {
	kept := map[pgtree.OID]bool{0: true}
	for _, oid := range live {
		kept[oid] = true
	}
	maps.DeleteFunc(all, func(oid pgtree.OID, _ *Table) bool { return !kept[oid] })
	for _, t := range all {
		t.Views = slices.DeleteFunc(t.Views, func(view lineage.ID) bool { return live[view] == 0 })
	}
}
