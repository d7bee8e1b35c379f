package check

// Some of what a change does fails no statement, and shows only in the catalog.

import (
	"slices"
	"strings"

	"headwater/internal/check/inventory"
	"headwater/internal/check/trial"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
	"headwater/lineage"
)

func (j *judge) judgeDifference(d inventory.Difference) {
	switch {
	case d.What == inventory.LabelsLost:
		j.judgeLabels(d)
	case d.Part != nil && d.Part.Attached, d.NewPart != nil && d.NewPart.Attached:
	case d.Part != nil && d.What == inventory.Dropped:
		j.judgeDroppedPart(d)
	case d.NewPart != nil:
		j.judgeNewPart(d)
	case d.What == inventory.Retyped:
		j.judgeRetyping(d)
	case d.What == inventory.ChildrenLost:
		j.judgeLostChildren(d)
	case d.Relation == nil || d.Relation.Partition && d.Column != nil: // Its parent has the same to say.
	case d.What == inventory.Required:
		j.findOwn(Changes, d, "it may refuse rows, those that are there included")
	case d.What == inventory.Altered && d.Column != nil:
		j.findOwn(Changes, d, "its values sort and compare by another collation")
	case d.What == inventory.Replaced && (d.Column != nil || d.NewRelation.Kind != inventory.View):
		j.findOwn(Changes, d, "the name now stands for other values")
	case d.What == inventory.Altered && d.Relation.Settings != d.NewRelation.Settings:
		j.findOwn(Changes, d, "its options were ("+d.Relation.Settings+"), and are ("+d.NewRelation.Settings+")")
	case len(d.LostGrants()) > 0:
		j.findOwn(Removes, d, "these grants go: "+strings.Join(d.LostGrants(), ", "))
	}
}

// findOwn adds a finding that concerns the changed thing itself, and no dependent of it.
func (j *judge) findOwn(verdict Verdict, d inventory.Difference, effect string) {
	c := j.causeOf(d)
	own := dependent{kind: ChangeKind, name: c.name(), version: c.sentence}
	if part := d.AnyPart(); part != nil {
		own = j.dependentOfPart(part)
	}
	own.own = true
	j.find(verdict, c, own, effect)
}

func (j *judge) dependentOfPart(part *inventory.Part) dependent {
	d := dependent{kind: part.Kind, name: j.inDatabase(part.Label()), schema: part.Home.Schema}
	d.version = sqltext.Fingerprint(part.Definition)
	return d
}

func (j *judge) converts(d inventory.Difference) bool {
	return d.What == inventory.Retyped && j.diff.Retyping(d.Column, d.NewColumn) == inventory.Converted
}

// judgeRetyping cannot know whether the values that statements pass and expect fit a new type.
func (j *judge) judgeRetyping(d inventory.Difference) {
	const effect = "nothing fails outright, but its literals and values are not known to fit"
	column := trial.Column{Relation: d.Relation.OID, Name: d.Column.Name}
	uses := func(s survivor) bool {
		return s.uses[column] || d.Relation.Kind == inventory.CompositeType && j.handles(s, d.Relation.RowType)
	}
	switch {
	case j.converts(d) && j.findUnknownUses(d, uses, effect), d.Relation.Partition:
	case j.converts(d):
		j.findOwn(Changes, d, "its values are converted, and some may not fit")
	default:
		j.findOwn(Changes, d, "the type widens")
	}
}

// judgeLostChildren covers the rows that now find no partition. The oldest ranges of a time that
// has passed are retired as a matter of course, and no new row is taken to need them.
func (j *judge) judgeLostChildren(d inventory.Difference) {
	var hole inventory.Hole
	if d.Relation.Kind == inventory.PartitionedTable {
		hole = j.diff.HoleOf(d)
	}
	key := sqltext.PossibleNames(d.Relation.Settings)
	routes := func(write pgtree.RowWrite) bool {
		setsKey := slices.ContainsFunc(write.Given, func(attnum int) bool {
			column := j.before.Inventory.Relation(write.Relation).ColumnAt(attnum)
			return column != nil && slices.Contains(key, column.Name)
		})
		return (write.Command == pgtree.Insert || setsKey) && slices.Contains(j.before.Inventory.Family(write.Relation), d.Relation)
	}
	// To accept the loss of the lowest ranges once accepts it each time, and accepts no other loss.
	version := "lowest ranges"
	if !hole.Lowest || !hole.End.IsZero() {
		version = strings.Join(hole.Bounds, ", ")
	}
	isRetired := !hole.End.IsZero() && hole.End.Before(j.now())
	routed := false
	for _, s := range j.survivors {
		if len(hole.Bounds) > 0 && !isRetired && slices.ContainsFunc(s.writes, routes) {
			s.version += version
			j.find(Unknown, j.causeOf(d), s.dependent, "its rows may find no partition, since its values are not recorded")
			routed = true
		}
	}
	switch {
	case routed:
	case len(hole.Bounds) == 0:
		j.findOwn(Changes, d, "those rows leave the table")
	case !isRetired && !j.knowsStatements():
		j.findOwn(Unknown, d, "no statements are known, so any may need that partition")
	default:
		j.findOwn(Changes, d, "those rows leave the table, and new ones for that partition may be refused")
	}
}

func (j *judge) judgeLabels(d inventory.Difference) {
	uses := func(s survivor) bool { return j.handles(s, d.Type.OID) }
	if !j.findUnknownUses(d, uses, "it may pass or expect that label, since literals are not recorded") {
		j.findOwn(Changes, d, "no known statement handles the type")
	}
}

// findUnknownUses adds a finding for each survivor that uses what changed, and reports whether there was one.
func (j *judge) findUnknownUses(d inventory.Difference, uses func(survivor) bool, effect string) (found bool) {
	for _, s := range j.survivors {
		if uses(s) {
			j.find(Unknown, j.causeOf(d), s.dependent, effect)
			found = true
		}
	}
	if !found && !j.knowsStatements() && (d.Relation == nil || !d.Relation.Partition) {
		j.findOwn(Unknown, d, "no statements are known, so any may use it")
		return true
	}
	return found
}

func (j *judge) judgeNewPart(d inventory.Difference) {
	part := d.NewPart
	isOnNewTable := part.Of != 0 && d.Relation == nil
	switch {
	case isOnNewTable, d.What == inventory.Renamed:
	case part.Refuses:
		if j.restsOnOldColumns(d) {
			j.findOwn(Changes, d, "it may refuse rows, those that are there included")
		}
	case part.Kind == lineage.IndexDependent, part.Kind == lineage.StatisticsDependent:
	case d.What == inventory.Added && (part.Kind == lineage.RoutineDependent || part.Kind == lineage.ViewDependent):
	case d.ColumnName() != "" && d.Relation.Column(d.ColumnName()) == nil: // The column is new.
	case part.Kind == lineage.PolicyDependent:
		j.findOwn(Changes, d, "roles may see or write other rows")
	default:
		j.findOwn(Changes, d, "values may differ")
	}
}

// restsOnOldColumns reports whether a new constraint concerns anything that was there before.
func (j *judge) restsOnOldColumns(d inventory.Difference) bool {
	if d.Relation == nil { // It is a domain's.
		return len(j.before.Inventory.Known([]string{d.Home.Name})) > 0
	}
	c := sqltext.NewCursor(d.NewPart.Definition)
	c.Until("(")
	return slices.ContainsFunc(c.Until("references").Rest(), func(token sqltext.Token) bool {
		return token.IsName() && d.Relation.Column(token.Name()) != nil
	})
}

func (j *judge) judgeDroppedPart(d inventory.Difference) {
	part := d.Part
	columnStays := d.NewRelation.Column(d.ColumnName()) != nil
	switch {
	case part.Kind == lineage.ViewDependent && d.NewRelation != nil: // A table stands in its place.
	case part.Kind != lineage.ViewDependent && d.Relation != nil && d.NewRelation == nil: // It goes with its table.
	case part.Kind == inventory.Default && !columnStays:
	case columnStays:
		j.findOwn(Changes, d, "new rows get no value there unless they give one")
	case part.Refuses, part.Kind == lineage.IndexDependent, part.Kind == lineage.StatisticsDependent:
		j.findOwn(Removes, d, "")
	default:
		j.judgeDroppedBehaviour(d)
	}
}

// judgeDroppedBehaviour covers a view, a policy, a trigger, a rule, a routine or a generated column that is gone.
func (j *judge) judgeDroppedBehaviour(d inventory.Difference) {
	part, c := d.Part, j.causeOf(d)
	lost, restedOnLost := j.foundationOf(part)
	if restedOnLost {
		c = j.causeOf(lost)
	}
	c.advice = "If it is meant to go, drop it by name. Otherwise make it again in the same change."
	withTable := part.Kind != lineage.ViewDependent && d.Relation != nil && j.diff.Itself(d.Relation) == nil
	switch {
	case j.changed != nil && restedOnLost:
		c.advice = "Two databases do not show whether it was dropped by name. If it was, accept this."
		j.find(Unknown, c, j.dependentOfPart(part), "it is gone too, perhaps by CASCADE")
	case j.changed != nil, j.script.dropsByName(part), !withTable && !j.script.cascades:
		j.findOwn(Removes, d, "")
	case withTable:
		j.find(Breaks, c, j.dependentOfPart(part), "it is lost, with no error, as "+d.Home.String()+" is made anew")
	default:
		j.find(Breaks, c, j.dependentOfPart(part), "CASCADE takes it, with no error")
	}
}

// foundationOf returns something that is gone and that a part's definition names. A column is the likeliest.
func (j *judge) foundationOf(part *inventory.Part) (lost inventory.Difference, found bool) {
	words := union(sqltext.PossibleNames(part.Definition), []string{part.Home.Name})
	for _, d := range j.diff.Differences {
		isItself := d.Home == part.Home && (d.ColumnName() == "" || d.ColumnName() == part.Name)
		takesAway := d.What == inventory.Dropped && d.Removes() || d.What == inventory.Replaced
		if !takesAway || isItself || !containsAll(words, union([]string{d.Home.Name, d.ColumnName()})) {
			continue
		}
		if !found || d.Column != nil && lost.Column == nil {
			lost, found = d, true
		}
	}
	return lost, found
}

// handles reports whether a statement has to do with values of a type, in a column or anywhere else.
func (j *judge) handles(s survivor, oid pgtree.OID) bool {
	inv := j.before.Inventory
	for used := range s.uses {
		if column := inv.Relation(used.Relation).Column(used.Name); column != nil && inv.Holds(column.Type, oid) {
			return true
		}
	}
	return slices.ContainsFunc(s.types, func(own pgtree.OID) bool { return inv.Holds(own, oid) })
}
