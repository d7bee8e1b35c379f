package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"headwater/internal/check/inventory"
	"headwater/internal/check/trial"
	"headwater/internal/pg/sqltext"
	"headwater/lineage"
)

// A cause is the part of a change to which a finding is put down. It decides no verdict.
type cause struct {
	object, column string
	// sentence says what the change does to them.
	sentence string
	advice   string
	// words are the names by which the statement that does it is found, the most telling first.
	words []string
	// file takes their place where it is known already.
	file string
}

// name is that by which `query impact` would be asked about it, so that both gates give one ID.
func (c cause) name() string {
	if c.column == "" {
		return c.object
	}
	return c.object + "." + lineage.QuoteName(c.column)
}

func (j *judge) causeOf(d inventory.Difference) cause {
	c := cause{object: j.object(d.Home), column: d.ColumnName(), words: []string{d.Home.Name}}
	subject := d.Home.String()
	part := d.AnyPart()
	switch {
	case part != nil && part.Kind == lineage.RoutineDependent:
		c.object, subject = j.inDatabase(part.Label()), "routine "+part.Label()
	case part != nil && part.Kind == inventory.Default:
		subject = "the default of " + part.Label()
	case part != nil && part.Kind == lineage.GeneratedDependent:
		subject = "the expression of " + part.Label()
	case part != nil:
		subject = string(part.Kind) + " " + part.Label()
	case c.column != "":
		subject += "." + lineage.QuoteName(c.column)
	}
	if c.column != "" {
		c.words = []string{c.column, d.Home.Name}
	} else if part != nil && part.Kind != lineage.RoutineDependent && part.Name != "" {
		c.words = []string{part.Name, d.Home.Name}
	}
	if d.Children != nil {
		c.words = []string{d.Children[0].Name.Name}
	}
	c.sentence = subject + " " + whatHappens(d)
	return c
}

func whatHappens(d inventory.Difference) string {
	switch d.What {
	case inventory.Dropped:
		return "is dropped"
	case inventory.Renamed:
		return "is renamed to " + newNameOf(d)
	case inventory.Replaced:
		if d.Column == nil && d.NewRelation.Kind == inventory.View && d.Relation.Kind != inventory.View {
			return "becomes a view"
		}
		return "is replaced"
	case inventory.Retyped:
		return fmt.Sprintf("changes from %s to %s", d.Column.TypeName, d.NewColumn.TypeName)
	case inventory.Required:
		return "becomes NOT NULL"
	case inventory.LabelsLost:
		return "loses the label '" + strings.Join(d.Labels, "', '") + "'"
	case inventory.ChildrenLost:
		if len(d.Children) > 1 {
			return fmt.Sprintf("loses %s and %s", d.Children[0], count(len(d.Children)-1, "other"))
		}
		return "loses " + d.Children[0].String()
	case inventory.Added:
		return "is added"
	}
	if d.Part != nil && d.Part.Disabled != d.NewPart.Disabled && d.NewPart.Disabled {
		return "is disabled"
	}
	return "is changed"
}

func newNameOf(d inventory.Difference) string {
	switch {
	case d.NewPart != nil:
		return d.NewPart.Label()
	case d.NewColumn != nil:
		return lineage.QuoteName(d.NewColumn.Name)
	}
	return d.NewRelation.String()
}

// A reach is what one statement has to do with, before and after the change.
type reach struct {
	text string
	// named is what it named itself before.
	named, before, after trial.Uses
}

func reachOf(text string, before, after *trial.Outcome) reach {
	r := reach{text: text, named: trial.Uses{}, before: trial.Uses{}, after: maps.Clone(after.Reached)}
	if before != nil {
		r.named, r.before = maps.Clone(before.Named), maps.Clone(before.Reached)
	}
	return r
}

// blame returns the causes of a fault. The server stops at the first name that it does not
// know, so where a statement names several things that are gone, each of them is a cause.
func (j *judge) blame(r reach, fault trial.Fault) []cause {
	if own := j.ofRoutine[fault.Routine]; len(own) > 0 {
		return []cause{j.causeOf(own[0])}
	}
	r.text += " " + strings.Join(strings.FieldsFunc(fault.Message, isPunctuation),
		" ") // It may name what a routine reads.
	candidates := j.differencesWithin(r)
	var causes []cause
	for _, d := range candidates {
		isGone := d.Removes() && d.Part == nil && r.named[trial.Column{Relation: d.Relation.OID, Name: d.ColumnName()}]
		if isGone && fault.Stage == trial.Binding {
			causes = append(causes, j.causeOfLoss(d, r))
		}
	}
	switch {
	case len(causes) > 0:
		return causes
	case fault.Code == trial.NullNotAllowed && fault.Stage == trial.Running:
		return []cause{j.causeOfRequirement(fault.About)}
	case len(candidates) == 0:
		return []cause{j.unknownCause(r, fault)}
	}
	// Of equals, MaxFunc takes the first, and differences come with the likelier sorts first.
	return []cause{j.causeOf(slices.MaxFunc(candidates, func(a, b inventory.Difference) int {
		return suspicion(a, r, fault) - suspicion(b, r, fault)
	}))}
}

func (j *judge) differencesWithin(r reach) (found []inventory.Difference) {
	for used := range r.before {
		if used.Name == "" {
			found = append(found, j.ofRelation[used.Relation]...)
		}
	}
	for used := range r.after {
		if used.Name == "" {
			found = append(found, j.ofNewRelation[used.Relation]...)
		}
	}
	words := sqltext.PossibleNames(r.text)
	for _, word := range words {
		found = append(found, j.ofRoutine[word]...)
	}
	// A statement that the change itself wrote has no trial from before, and one that fails has none after.
	reachesNone := len(found) == 0
	for _, d := range j.diff.Differences {
		if reachesNone && d.Part == nil && containsAll(words, []string{cmp.Or(d.ColumnName(), d.Home.Name)}) ||
			d.What == inventory.LabelsLost {
			found = append(found, d)
		}
	}
	slices.SortStableFunc(found, func(a, b inventory.Difference) int {
		return cmp.Or(cmp.Compare(a.What, b.What), cmp.Compare(a.Home.String(), b.Home.String()))
	})
	return found
}

// suspicion says how likely a difference is to be what made a statement fail.
func suspicion(d inventory.Difference, r reach, fault trial.Fault) (score int) {
	part, name := d.AnyPart(), d.ColumnName()
	if name != "" && part == nil {
		_, usedBefore := r.before[trial.Column{Relation: d.Relation.OID, Name: name}]
		_, usedAfter := r.after[trial.Column{Relation: d.NewRelation.OID, Name: name}]
		if usedBefore || usedAfter {
			score += 2
		}
	}
	switch {
	case d.What == inventory.LabelsLost:
		score, name = -1, d.Home.Name
	case d.Kind() == lineage.RoutineDependent:
		name = d.Home.Name
	case part != nil:
		name = part.Name
	}
	if name != "" && slices.Contains(strings.FieldsFunc(fault.Message, isPunctuation), name) {
		score += 4
	}
	const groupingError, noArbiter, noReplicaIdentity = "42803", "42P10", "55000"
	switch {
	case fault.Code == groupingError || fault.Code == noArbiter || fault.Code == noReplicaIdentity:
		if d.Part != nil && d.Part.Refuses {
			score += 8
		}
	case fault.Stage == trial.Privileges || fault.Stage == trial.Planning:
		if name == "" {
			score += 3
		}
	}
	return score
}

func isPunctuation(r rune) bool { return strings.ContainsRune(` ".,:()`, r) }

// causeOfLoss tells a statement that only fetches a column along with all the others, as an ORM's does.
func (j *judge) causeOfLoss(d inventory.Difference, r reach) cause {
	c := j.causeOf(d)
	namesAll := !slices.ContainsFunc(d.Relation.Columns, func(column *inventory.Column) bool {
		return !r.named[trial.Column{Relation: d.Relation.OID, Name: column.Name}]
	})
	if d.Column != nil && namesAll && len(d.Relation.Columns) > 2 {
		c.advice = "Code that lists every column of the table, as an ORM does, must stop fetching this one first."
	}
	return c
}

func (j *judge) causeOfRequirement(column trial.Column) cause {
	name := j.after.Inventory.Relation(column.Relation).Name
	return cause{
		object: j.object(name), column: column.Name, words: []string{column.Name, name.Name},
		sentence: name.String() + "." + lineage.QuoteName(column.Name) + " is now required, and has no default",
		advice:   "Keep a default until all running code gives the column a value.",
	}
}

// unknownCause is for a change to something that is not listed, such as a role or a schema's grants.
func (j *judge) unknownCause(r reach, fault trial.Fault) cause {
	c := cause{sentence: "the change makes a statement fail"}
	if fault.Stage == trial.Privileges || fault.Code == trial.NotPermitted {
		c.sentence = "a role loses a privilege"
	}
	for used := range r.before {
		if relation := j.before.Inventory.Relation(used.Relation); relation != nil {
			if object := j.object(relation.Name); c.object == "" || object < c.object {
				c.object = object
			}
		}
	}
	c.words = strings.FieldsFunc(fault.Message, isPunctuation)
	slices.Reverse(c.words) // The server's messages end with the name.
	c.words = c.words[:min(len(c.words), 1)]
	return c
}
