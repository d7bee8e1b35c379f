package replay

import (
	"cmp"
	"slices"

	"headwater/internal/pg/pgtree"
	"headwater/internal/source/capture/refills"
	"headwater/lineage"
)

func union[T cmp.Ordered](a, b []T) []T {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

// withLatest appends an item, and drops the oldest past a bound.
func withLatest[T any](items []T, item T, bound int) []T {
	return append(items[max(0, len(items)+1-bound):], item)
}

// closure returns the given items and all that next leads to from them, each once, nearest first.
func closure[T comparable](items []T, next func(T) []T) (all []T) {
	seen := map[T]bool{}
	for queue := slices.Clip(items); len(queue) > 0; queue = queue[1:] {
		if item := queue[0]; !seen[item] {
			seen[item], all, queue = true, append(all, item), append(queue, next(item)...)
		}
	}
	return all
}

func (r *Replayer) historyOf(oid pgtree.OID) *refills.Table {
	if r.Histories[oid] == nil {
		r.Histories[oid] = &refills.Table{}
	}
	return r.Histories[oid]
}

func (r *Replayer) isFed(oid pgtree.OID) bool { return r.Histories[oid] != nil && r.Histories[oid].Fed }

// filledFrom returns the tables that have edges from a view, in OID order.
func (r *Replayer) filledFrom(view lineage.ID) (tables []pgtree.OID) {
	for oid, h := range r.Histories {
		if slices.Contains(h.Views, view) {
			tables = append(tables, oid)
		}
	}
	slices.Sort(tables)
	return tables
}

// pruneHistories forgets the relations that are gone, but for those that DDL is still changing.
func (r *Replayer) pruneHistories(changing map[pgtree.OID]bool) {
	live := map[lineage.ID]bool{}
	for oid := range r.Tables {
		live[r.RelationID(oid)] = true
	}
	for oid := range changing {
		live[r.RelationID(oid)] = true
	}
	for oid, h := range r.Histories {
		h.Views = slices.DeleteFunc(h.Views, func(view lineage.ID) bool { return !live[view] })
		if oid != 0 && !live[r.RelationID(oid)] {
			delete(r.Histories, oid)
		}
	}
	for id := range r.WorkTables.Tables {
		if !live[id] {
			delete(r.WorkTables.Tables, id)
		}
	}
}
