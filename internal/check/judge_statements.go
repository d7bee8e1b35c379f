package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"headwater/internal/check/inventory"
	"headwater/internal/check/trial"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
	"headwater/internal/pg/statistics"
	"headwater/lineage"
)

func (q *query) dependent() dependent {
	return dependent{kind: lineage.QueryDependent, name: q.name, text: q.text, Usage: q.Usage}
}

func (j *judge) judgeQuery(q *query) {
	d := q.dependent()
	// The statistics take what a deferred trigger runs for a client's own, though it names variables.
	if j.writesIgnoredSchema(q) || !q.isRehearsed() && j.withinRoutines[q.name] {
		return
	}
	// One that a store has, and that the copy cannot bind, is judged by its stored uses and gaps.
	if gap := q.gap(); gap != "" && (q.isRehearsed() || q.storedIDs == nil) {
		known := j.before.Inventory.Known(sqltext.PossibleNames(q.text))
		j.doubt(d, gap, union(q.subject.Named, known), q.subject.NamesAny())
	}
	if (q.isRehearsed() || q.storedIDs == nil) && !q.subject.WasRun(q.before) {
		j.judgeUntried(d, q.subject.Referenced, nil, "it relies on that in a way that cannot be rehearsed")
	}
	if q.before == nil || !q.before.Bound {
		return
	}
	r := reachOf(q.text, q.before, q.after)
	j.judgeUntried(d, q.subject.Possible, q.before.Reached,
		"the statistics may count, under this text, a statement that names it")
	j.judgePossibleInserts(d, q)
	if j.judgeStatement(d, r, q.before, q.after) {
		return
	}
	j.judgeLoad(d, r, q.before, q.after)
	j.judgeLiterals(d, r, q.before, q.after)
	for _, row := range q.subject.Rows {
		j.judgeRowLiteral(d, row)
	}
	for _, sequence := range q.subject.Sequences {
		j.judgeOwnedSequence(d, sequence)
	}
	j.judgeResults(d, r, q.before, q.after)
	if strings.Contains(q.text, "->") || strings.Contains(q.text, "#>") {
		j.judgeKeys(d, wholeRows(q.before), nil)
	}
	if q.before.Has(trial.Privileges) || !q.before.AsOwnRole {
		j.judgeGrants(d, q.before)
	}
}

func (j *judge) writesIgnoredSchema(q *query) bool {
	return slices.ContainsFunc(q.subject.Writes, func(oid pgtree.OID) bool {
		table := j.before.Inventory.Relation(oid)
		return table != nil && j.Filter.IgnoresSchema(table.Schema)
	})
}

// gap says why a query's trial may not show what the change does to it, or is empty.
func (q *query) gap() string {
	if q.subject.Gap != "" || q.before == nil || q.subject.IsDefinition() {
		return q.subject.Gap
	}
	for _, fault := range q.before.Faults {
		// An extension's functions are disarmed on the copy, so a foreign table cannot be planned there.
		if (fault.Stage == trial.Binding || fault.Stage == trial.Planning) && fault.Code != trial.NotPermitted {
			return fmt.Sprintf("it fails on the copy even before the change, at %s, with SQLSTATE %s", fault.Stage, fault.Code)
		}
	}
	return ""
}

// judgeStatement compares the two trials of a statement of any dependent, and reports whether it breaks.
// before is nil for a statement that the change wrote.
func (j *judge) judgeStatement(d dependent, r reach, before, after *trial.Outcome) (breaks bool) {
	for _, fault := range after.Faults {
		if before != nil && before.Shares(fault) || fault.Doubtful && fault.Stage == trial.Planning {
			continue
		}
		verdict := Breaks
		if fault.Doubtful {
			verdict = Unknown
		}
		for _, c := range j.blame(r, fault) {
			j.find(verdict, c, d, withoutValues(fault))
		}
		breaks = true
	}
	if breaks || before == nil || !before.Bound || !after.Bound {
		return breaks
	}
	if !after.Remade && j.judgeBindings(d, r, before, after) {
		return true
	}
	j.survivors = append(j.survivors, survivor{d, r.before, before.Demands.Types, before.Demands.Writes})
	if before.Demands.UnnamedSequence {
		j.judgeSequences(d)
	}
	return false
}

// withoutValues cuts the literal off a message such as: invalid input value for enum stage: "draft".
func withoutValues(fault trial.Fault) string {
	const badValue = "22"
	if start, _, quotes := strings.Cut(fault.Message, `"`); quotes && strings.HasPrefix(fault.Code, badValue) {
		return strings.TrimRight(start, ": ")
	}
	return fault.Message
}

// judgeLoad covers a COPY that lists no columns, whose data must have just the table's.
func (j *judge) judgeLoad(d dependent, r reach, before, after *trial.Outcome) {
	if !slices.EqualFunc(before.Loads, after.Loads, j.same) {
		j.find(Breaks, j.blame(r, trial.Fault{})[0], d, "COPY lists no columns, so its data no longer fits the table")
	}
}

// judgeLiterals covers a literal that is now taken for another type, as where a function's argument has one.
// The null that stands for it on the copy fits any.
func (j *judge) judgeLiterals(d dependent, r reach, before, after *trial.Outcome) {
	for _, difference := range j.differencesWithin(r) {
		if difference.What == inventory.Retyped &&
			r.before[trial.Column{Relation: difference.Relation.OID, Name: difference.Column.Name}] {
			return // judgeRetyping says so, and names the column.
		}
	}
	for _, place := range slices.Sorted(maps.Keys(before.Bindings.Constants)) {
		was, now := before.Bindings.Constants[place], after.Bindings.Constants[place]
		if now == 0 || before.SQL != after.SQL || j.retyping(was, now) != inventory.Converted {
			continue
		}
		j.find(Unknown, j.blame(r, trial.Fault{})[0], d,
			fmt.Sprintf("a value that was %s must now be %s, and is not recorded",
				j.before.Inventory.Type(was).Name, j.after.Inventory.Type(now).Name))
		return
	}
}

// judgeRowLiteral covers a literal such as '(high street,12)', which must have just its type's fields.
func (j *judge) judgeRowLiteral(d dependent, literal pgtree.OID) {
	for _, difference := range j.diff.Differences {
		row := difference.Relation
		reshaped := difference.ColumnName() != "" && difference.AnyPart() == nil &&
			(difference.What == inventory.Added || difference.What == inventory.Dropped || j.converts(difference))
		if reshaped && row != nil && j.before.Inventory.Holds(literal, row.RowType) {
			j.find(Unknown, j.causeOf(difference), d, "it passes a value of that type, which is not recorded")
		}
	}
}

// judgeKeys covers a column that is reached as a key of its row, as in to_jsonb(t) ->> 'total'.
// That gives null once the column is gone. spelled is nil where the keys are not recorded.
func (j *judge) judgeKeys(d dependent, named trial.Uses, spelled []string) (breaks bool) {
	for _, difference := range j.differencesWithin(reach{before: named}) {
		name := difference.ColumnName()
		if !difference.Removes() || name == "" || !named[trial.Column{Relation: difference.Relation.OID, Name: name}] {
			continue
		}
		if spelled == nil {
			j.find(Unknown, j.causeOf(difference), d, "it takes a key of the whole row, and which is not recorded")
		} else if slices.Contains(spelled, name) {
			j.find(Breaks, j.causeOf(difference), d, "it still names the column in a string")
			breaks = true
		}
	}
	return breaks
}

// wholeRows returns the uses of the relations whose rows a statement takes as one value.
func wholeRows(o *trial.Outcome) trial.Uses {
	uses := trial.Uses{}
	for used, named := range o.Named {
		if slices.Contains(o.Bindings.WholeRows, used.Relation) {
			uses[used] = named
		}
	}
	return uses
}

func (j *judge) retyping(was, now pgtree.OID) inventory.Retyping {
	return j.diff.Retyping(&inventory.Column{Type: was, Modifier: -1}, &inventory.Column{Type: now, Modifier: -1})
}

func (j *judge) judgeResults(d dependent, r reach, before, after *trial.Outcome) {
	if slices.EqualFunc(before.Results, after.Results, func(was, now trial.Result) bool {
		return was.Name == now.Name && was.Modifier == now.Modifier && j.retyping(was.Type, now.Type) == inventory.SameType
	}) {
		return
	}
	c := j.blame(r, trial.Fault{})[0]
	c.advice = `A driver that prepares statements gets "cached plan must not change result type", ` +
		"once for each connection."
	j.find(Changes, c, d, "the columns of its result differ")
}

// judgeGrants is for a query whose role the copy cannot stand for, as when the schema comes from files.
func (j *judge) judgeGrants(d dependent, before *trial.Outcome) {
	for used := range before.Reached {
		for _, difference := range j.ofRelation[used.Relation] {
			if lost := difference.LostGrants(); used.Name == "" && len(lost) > 0 {
				j.find(Unknown, j.causeOf(difference), d,
					"its role may rely on a grant that is gone: "+strings.Join(lost, ", "))
			}
		}
	}
}

// judgeSequences is for a statement that names a sequence in a literal, which may be any.
func (j *judge) judgeSequences(d dependent) {
	for _, difference := range j.diff.Differences {
		sequence := difference.Relation
		if sequence == nil || sequence.Kind != inventory.Sequence || difference.Part != nil {
			continue
		}
		if difference.What == inventory.Renamed || difference.What == inventory.Dropped && !sequence.Attached {
			j.find(Unknown, j.causeOf(difference), d, "it names a sequence in a literal, which is not recorded")
		}
	}
}

// judgeOwnedSequence covers a sequence that goes with its column or its table, and that a literal may name.
func (j *judge) judgeOwnedSequence(d dependent, sequence statistics.Sequence) {
	was := j.before.Inventory.Relation(sequence.OID)
	if was == nil || j.diff.Successor(was) != nil {
		return
	}
	for _, difference := range j.ofRelation[sequence.Table] {
		isOwner := difference.Column == nil || difference.Column.Attnum == sequence.Attnum
		if isOwner && difference.Part == nil && difference.What == inventory.Dropped {
			j.find(Unknown, j.causeOf(difference), d,
				was.String()+" goes with it, and the sequence that this names is not recorded")
			return
		}
	}
	if was.Attached {
		j.find(Unknown, j.causeOf(j.ofRelation[was.OID][0]), d, "it names a sequence in a literal, which is not recorded")
	}
}

// judgePossibleInserts covers a column that is now required, in another table that an insert may stand for.
func (j *judge) judgePossibleInserts(d dependent, q *query) {
	for _, write := range q.before.Demands.Writes {
		for used := range q.subject.Possible {
			own, other := j.before.Inventory.Relation(write.Relation), j.before.Inventory.Relation(used.Relation)
			if write.Command != pgtree.Insert || used.Name != "" || own == nil || own == other || own.Name.Name != other.Name.Name {
				continue
			}
			for _, difference := range j.ofRelation[used.Relation] {
				if j.makesRequired(difference) && !q.subject.Possible[trial.Column{Relation: other.OID, Name: difference.ColumnName()}] {
					j.find(Unknown, j.causeOf(difference), d, "it may insert into that namesake, and gives the column no value")
				}
			}
		}
	}
}

// makesRequired reports whether a difference leaves a column that an insert must now give a value.
func (j *judge) makesRequired(d inventory.Difference) bool {
	column := d.NewRelation.Column(d.ColumnName())
	isNowNeeded := d.What == inventory.Required || d.What == inventory.Added && d.AnyPart() == nil ||
		d.What == inventory.Dropped && d.Kind() == inventory.Default
	return d.Relation != nil && column != nil && isNowNeeded && j.after.Inventory.Requires(column) && !column.Filled
}

// judgeUntried covers the uses of a query that are not among those which the rehearsal has tried.
func (j *judge) judgeUntried(d dependent, uses, tried trial.Uses, reason string) {
	// A statement on a table needs none of its partitions, whose columns change only with the table's own.
	throughParent := map[pgtree.OID]bool{}
	for used := range uses {
		if table := j.before.Inventory.Relation(used.Relation); used.Name == "" && table != nil &&
			table.Kind == inventory.PartitionedTable {
			for _, child := range table.Children {
				throughParent[child] = true
			}
		}
	}
	for used, named := range uses {
		if _, sure := tried[used]; sure || !named || throughParent[used.Relation] {
			continue
		}
		for _, difference := range j.ofRelation[used.Relation] {
			if difference.Part == nil && difference.ColumnName() == used.Name &&
				(difference.Removes() || j.converts(difference)) {
				j.find(Unknown, j.causeOf(difference), d, reason)
			}
		}
	}
}
