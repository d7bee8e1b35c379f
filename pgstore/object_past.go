package pgstore

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"slices"

	"headwater/lineage"
)

// An objectPast is what an object remembers beside its present state. Each list is a
// sorted set that keeps its newest items, so the order of arrival cannot matter.
type objectPast struct {
	// seenAt is the newest stamp of anything that was said of it.
	seenAt stamp
	// rebuiltBefore is the mark of the newest rebuild that retires every scope. It is
	// retiredBefore, but for a mark from before origins were stored.
	rebuiltBefore stamp
	// scopeMarks are the marks of the other rebuilds, the newest for each scope.
	scopeMarks []keyedStamp
	// rebuilds are the marks of those that retire every scope and follow values.
	rebuilds []stamp
	// names has the address of each name that it has had, and when it was first seen so.
	names []keyedStamp
	// formerColumns were seen before the newest put, which lacks them under that ID and name.
	formerColumns []lineage.Column
	// copies says which columns have been computed from one other of the same table.
	copies []columnCopy
}

type keyedStamp struct {
	key string
	at  stamp
}

type columnCopy struct {
	from, to lineage.ID
	// fromName is the name that from had then.
	fromName string
}

// The bounds of an object's past. Beyond them, fewer edges are retired and more bridged.
const (
	maxScopeMarks = 256
	maxRebuilds   = 2 * maxPeriods
	maxNames      = 16
	// This many columns is more than PostgreSQL lets a table ever have.
	maxFormerColumns = 4096
)

func newest[T any](sorted []T, n int) []T { return sorted[max(0, len(sorted)-n):] }

// withStamp returns list, in the order of its stamps, where choose has picked key's.
func withStamp(list []keyedStamp, key string, at stamp, choose func(known, at stamp) stamp) []keyedStamp {
	if i := slices.IndexFunc(list, func(k keyedStamp) bool { return k.key == key }); i >= 0 {
		list[i].at = choose(list[i].at, at)
	} else {
		list = append(list, keyedStamp{key, at})
	}
	slices.SortFunc(list, func(a, b keyedStamp) int {
		return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.key, b.key))
	})
	return list
}

func stampFor(list []keyedStamp, key string) (at stamp, found bool) {
	for _, k := range list {
		if k.key == key {
			return k.at, true
		}
	}
	return "", false
}

func (o *object) observeRebuild(seen *observation) {
	mark := seen.at.before()
	if !seen.by.retiresAll {
		latest := func(a, b stamp) stamp { return max(a, b) }
		o.scopeMarks = newest(withStamp(o.scopeMarks, seen.by.scope, mark, latest), maxScopeMarks)
		return
	}
	o.retiredBefore, o.rebuiltBefore = max(o.retiredBefore, mark), max(o.rebuiltBefore, mark)
	if seen.by.followsValues {
		o.rebuilds = append(o.rebuilds, mark)
		slices.Sort(o.rebuilds)
		o.rebuilds = newest(slices.Compact(o.rebuilds), maxRebuilds)
	}
}

// markFor returns the mark below which o's own address has no job of a scope.
func (o *object) markFor(scope string) stamp {
	mark, _ := stampFor(o.scopeMarks, scope)
	return max(mark, o.retiredBefore, o.purgedBefore)
}

// emptiedAfter returns the first known mark that retires what a scope wrote at some
// moment, or endOfTime.
func (o *object) emptiedAfter(at stamp, scope string) stamp {
	first := endOfTime
	own, _ := stampFor(o.scopeMarks, scope)
	for _, mark := range append([]stamp{own, o.retiredBefore, o.purgedBefore}, o.rebuilds...) {
		if mark > at {
			first = min(first, mark)
		}
	}
	return first
}

// scopeMarksJSON returns _object.scope_marks.
func (o *object) scopeMarksJSON() []byte {
	if len(o.scopeMarks) == 0 {
		return nil
	}
	marks := make(map[string]string, len(o.scopeMarks))
	for _, mark := range o.scopeMarks {
		marks[mark.key] = hex.EncodeToString([]byte(mark.at))
	}
	encoded, _ := json.Marshal(marks) // strings always marshal
	return encoded
}

func (o *object) rememberName(name key, at stamp) {
	earliest := func(a, b stamp) stamp { return min(a, b) }
	o.names = newest(withStamp(o.names, string(name[:]), at, earliest), maxNames)
}

// rebuiltBeforeWith returns _object.rebuilt_before. A rebuild of the name that o holds
// counts if o had that name by then: one that took it later was not the table rebuilt.
func (o *object) rebuiltBeforeWith(alias *object) stamp {
	if alias == nil || !o.holdsName {
		return o.rebuiltBefore
	}
	if since, known := stampFor(o.names, string(alias.key[:])); !known || since > alias.rebuiltBefore {
		return o.rebuiltBefore
	}
	return max(o.rebuiltBefore, alias.rebuiltBefore)
}

// rememberColumns notes those of some older columns that the newest put lacks.
func (o *object) rememberColumns(older []lineage.Column) {
	if len(older) == 0 || slices.Equal(older, o.stated) {
		return
	}
	present := make(map[lineage.Column]bool, len(o.stated))
	for _, column := range o.stated {
		present[lineage.Column{Name: column.Name, ID: column.ID}] = true
	}
	for _, column := range older {
		if column.Masked = false; !present[column] {
			o.formerColumns = append(o.formerColumns, column)
		}
	}
	slices.SortFunc(o.formerColumns, func(a, b lineage.Column) int {
		return cmp.Or(compareIDs(a.ID, b.ID), cmp.Compare(a.Name, b.Name))
	})
	o.formerColumns = newest(slices.Compact(o.formerColumns), maxFormerColumns)
}

func (o *object) rememberCopies(copies []columnCopy) {
	if len(copies) == 0 {
		return
	}
	o.copies = append(o.copies, copies...)
	slices.SortFunc(o.copies, func(a, b columnCopy) int {
		return cmp.Or(compareIDs(a.from, b.from), compareIDs(a.to, b.to), cmp.Compare(a.fromName, b.fromName))
	})
	o.copies = newest(slices.Compact(o.copies), maxFormerColumns)
}

// handovers returns the copies whose original has been dropped, and that have since
// had its name. Of a copy and the copy of that, the first comes first.
func (o *object) handovers(current []lineage.Column) []columnCopy {
	var handovers []columnCopy
	for _, c := range o.copies {
		isOriginal := func(column lineage.Column) bool { return column.ID == c.from }
		tookName := func(column lineage.Column) bool { return column.ID == c.to && column.Name == c.fromName }
		if !slices.ContainsFunc(current, isOriginal) &&
			(slices.ContainsFunc(current, tookName) || slices.ContainsFunc(o.formerColumns, tookName)) {
			handovers = append(handovers, c)
		}
	}
	return handovers
}
