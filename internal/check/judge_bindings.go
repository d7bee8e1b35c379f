package check

// A statement may work after a change, and yet read or write something else than it did.

import (
	"fmt"
	"slices"
	"strconv"

	"headwater/internal/check/inventory"
	"headwater/internal/check/trial"
	"headwater/internal/pg/pgtree"
	"headwater/lineage"
)

// judgeBindings compares what a statement is bound to, and reports whether it goes wrong unnoticed.
func (j *judge) judgeBindings(d dependent, r reach, before, after *trial.Outcome) (breaks bool) {
	// A routine's statement is spelled otherwise once a name in it is no longer a variable, which moves every place.
	samePlaces := before.SQL == after.SQL
	lost, gained := j.unmatched(before.Bindings.Names, after.Bindings.Names, samePlaces)
	for _, now := range gained {
		i := slices.IndexFunc(lost, func(was pgtree.Binding) bool { return samePlaces && was.Place == now.Place })
		switch {
		case i >= 0:
			j.findShift(d, r, lost[i].To, now.To, "it would read %[2]s in place of %[1]s, with no error")
		case j.isNew(now.To):
			j.findShift(d, r, pgtree.Referent{}, now.To, "it would now read %[2]s, with no error")
		default:
			continue
		}
		return true
	}
	for _, was := range lost {
		if j.isGone(was.To) {
			j.findShift(d, r, was.To, pgtree.Referent{}, "it would do without %[1]s, with no error")
			return true
		}
	}
	if samePlaces {
		j.judgeCalls(d, before.Bindings.Calls, after.Bindings.Calls)
	}
	return j.judgePairs(d, r, before.Bindings.Pairs, after.Bindings.Pairs) || j.judgeMoved(d, after.Bindings.Pairs)
}

// judgeMoved covers a dbt model's column that changes its place, which no ALTER can rehearse.
func (j *judge) judgeMoved(d dependent, pairs []pgtree.Binding) (breaks bool) {
	for _, pair := range pairs {
		for _, end := range []pgtree.Referent{pair.From, pair.To} {
			model, column := resolve(j.after.Inventory, end)
			if column == nil || !slices.Contains(j.moved[model.Name].names, column.Name) {
				continue
			}
			c := cause{object: j.object(model.Name), file: j.moved[model.Name].file}
			c.sentence = model.String() + " gives its columns in another order"
			j.find(Breaks, c, d, "it takes them by their position, with no error")
			return true
		}
	}
	return false
}

// judgePairs covers columns that meet by their position, which a column that comes or goes may shift.
func (j *judge) judgePairs(d dependent, r reach, before, after []pgtree.Binding) (breaks bool) {
	lost, gained := j.unmatched(before, after, true)
	for _, was := range lost {
		for _, now := range gained {
			switch {
			case was.Place != now.Place:
			case j.same(was.From, now.From):
				j.findShift(d, r, was.To, now.To, "a value for %s would go to %s by its position, with no error")
				return true
			case j.same(was.To, now.To):
				j.findShift(d, r, was.From, now.From, "%[2]s would take the position of %[1]s, with no error")
				return true
			}
		}
	}
	for _, was := range lost {
		if !j.isGone(was.To) {
			j.find(Changes, j.blame(r, trial.Fault{})[0], d, "it no longer fills "+spell(j.before.Inventory, was.To))
		}
	}
	return false
}

func (j *judge) judgeCalls(d dependent, before, after map[int]pgtree.OID) {
	for place, oid := range after {
		for _, difference := range j.ofRoutine[routineName(j.after.Inventory, oid)] {
			if difference.What == inventory.Added && difference.NewPart.OID == oid && before[place] != 0 {
				j.find(Changes, j.causeOf(difference), d, "it now calls that routine")
			}
		}
	}
}

func routineName(inv *inventory.Inventory, oid pgtree.OID) string {
	if routine := inv.Routine(oid); routine != nil {
		return routine.Home.Name
	}
	return ""
}

// findShift puts a shift down to the column that came or went. effect is a format for the two referents.
func (j *judge) findShift(d dependent, r reach, was, now pgtree.Referent, effect string) {
	fault := trial.Fault{}
	if _, column := resolve(j.before.Inventory, was); column != nil && j.isGone(was) {
		fault.Message = column.Name
	} else if _, column := resolve(j.after.Inventory, now); column != nil && j.isNew(now) {
		fault.Message = column.Name
	}
	j.find(Breaks, j.blame(r, fault)[0], d,
		fmt.Sprintf(effect, spell(j.before.Inventory, was), spell(j.after.Inventory, now)))
}

// unmatched returns the bindings of each side that the other lacks.
func (j *judge) unmatched(before, after []pgtree.Binding, byPlace bool) (lost, gained []pgtree.Binding) {
	key := func(inv *inventory.Inventory, b pgtree.Binding) [3]string {
		if !byPlace {
			b.Place = ""
		}
		return [3]string{b.Place, spell(inv, b.From), spell(inv, b.To)}
	}
	const inBefore, inAfter = 1, 2
	sides := map[[3]string]int{}
	for _, b := range before {
		sides[key(j.before.Inventory, b)] |= inBefore
	}
	for _, b := range after {
		if k := key(j.after.Inventory, b); sides[k]&inBefore == 0 {
			gained = append(gained, b)
		} else {
			sides[k] |= inAfter
		}
	}
	// What differs in name may still be the same thing, renamed.
	isRenamed := func(was, now pgtree.Binding) bool {
		return (!byPlace || was.Place == now.Place) && j.same(was.From, now.From) && j.same(was.To, now.To)
	}
	var renamed []pgtree.Binding
	for _, was := range before {
		switch {
		case sides[key(j.before.Inventory, was)]&inAfter != 0:
		case slices.ContainsFunc(gained, func(now pgtree.Binding) bool { return isRenamed(was, now) }):
			renamed = append(renamed, was)
		default:
			lost = append(lost, was)
		}
	}
	return lost, slices.DeleteFunc(gained, func(now pgtree.Binding) bool {
		return slices.ContainsFunc(renamed, func(was pgtree.Binding) bool { return isRenamed(was, now) })
	})
}

// resolve returns nil for what is no user's relation, or no column of one.
func resolve(inv *inventory.Inventory, r pgtree.Referent) (*inventory.Relation, *inventory.Column) {
	if r.RowType != 0 {
		r.Relation = inv.Type(r.RowType).Relation
	}
	relation := inv.Relation(r.Relation)
	return relation, relation.ColumnAt(r.Attnum)
}

func spell(inv *inventory.Inventory, r pgtree.Referent) string {
	switch relation, column := resolve(inv, r); {
	case column != nil:
		return relation.String() + "." + lineage.QuoteName(column.Name)
	case relation != nil && r.Attnum == 0:
		return relation.String()
	case r.Relation != 0:
		return "a system column, number " + strconv.Itoa(r.Attnum)
	}
	return r.Label
}

// same reports whether a referent after the change has the name of one before it, or is that very thing.
func (j *judge) same(was, now pgtree.Referent) bool {
	oldRelation, oldColumn := resolve(j.before.Inventory, was)
	newRelation, newColumn := resolve(j.after.Inventory, now)
	switch {
	case oldRelation == nil || newRelation == nil:
		return was == now
	case newRelation != j.diff.Successor(oldRelation) && newRelation != j.diff.Itself(oldRelation):
		return false
	case oldColumn == nil || newColumn == nil:
		return was.Attnum == now.Attnum
	}
	return oldColumn.Name == newColumn.Name || newColumn == j.diff.ColumnItself(oldRelation, oldColumn)
}

// isNew reports whether a column after the change has a name that its table did not have.
func (j *judge) isNew(now pgtree.Referent) bool {
	relation, column := resolve(j.after.Inventory, now)
	return column != nil && slices.ContainsFunc(j.ofNewRelation[relation.OID], func(d inventory.Difference) bool {
		return d.NewColumn == column && (d.What == inventory.Added || d.What == inventory.Renamed)
	})
}

// isGone reports whether a column's name is one that its table no longer has.
func (j *judge) isGone(was pgtree.Referent) bool {
	relation, column := resolve(j.before.Inventory, was)
	return column != nil && j.diff.Successor(relation).Column(column.Name) == nil
}
