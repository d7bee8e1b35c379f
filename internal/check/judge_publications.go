package check

// A subscriber finds its tables and columns by name, and nothing on the publisher fails when it cannot.

import (
	"slices"

	"headwater/internal/check/inventory"
	"headwater/internal/check/trial"
	"headwater/internal/pg/pgtree"
	"headwater/lineage"
)

type publishedKey struct {
	publication string
	table       pgtree.OID
}

func (j *judge) judgePublications() {
	after := map[publishedKey]inventory.Published{}
	for _, p := range j.after.Inventory.Published {
		after[publishedKey{p.Publication, p.Table}] = p
	}
	for _, was := range j.before.Inventory.Published {
		table := j.before.Inventory.Relation(was.Table)
		d := dependent{kind: lineage.PublicationDependent, name: j.inDatabase(lineage.QuoteName(was.Publication))}
		var now inventory.Published
		successor := j.diff.Successor(table)
		if successor != nil {
			now = after[publishedKey{was.Publication, successor.OID}]
		}
		if now.Table == 0 {
			j.judgeUnpublished(d, was, table, successor)
		} else {
			j.judgePublished(d, was, now)
		}
	}
}

func (j *judge) judgeUnpublished(d dependent, was inventory.Published, table, successor *inventory.Relation) {
	c := cause{
		object: j.object(table.Name), words: []string{table.Name.Name},
		sentence: table.String() + " leaves the publication " + lineage.QuoteName(was.Publication),
	}
	for _, difference := range j.ofRelation[table.OID] {
		if difference.Removes() && slices.Contains(was.Columns, difference.ColumnName()) {
			c = j.causeOf(difference)
		}
	}
	isRetired := !was.Listed && (successor == nil || table.Partition && !successor.Partition)
	if isRetired {
		j.find(Removes, c, d, "subscribers keep their copy of it")
	} else {
		j.find(Breaks, c, d, "the table falls out of the publication, and its rows stop arriving, with no error")
	}
}

func (j *judge) judgePublished(d dependent, was, now inventory.Published) {
	uses := trial.Uses{}
	for _, column := range was.Columns {
		uses[trial.Column{Relation: was.Table, Name: column}] = true
	}
	j.survivors = append(j.survivors, survivor{dependent: d, uses: uses})
	for _, difference := range j.ofRelation[was.Table] {
		name := difference.ColumnName()
		wasSent, isSent := slices.Contains(was.Columns, name), slices.Contains(now.Columns, name)
		switch {
		case difference.AnyPart() != nil:
		case difference.What == inventory.Renamed && (name == "" || wasSent):
			j.find(Breaks, j.causeOf(difference), d, "a subscriber stops until it has the new name too")
		case difference.What == inventory.Dropped && wasSent:
			j.find(Changes, j.causeOf(difference), d, "subscribers no longer get its values")
		case difference.What == inventory.Added && isSent:
			j.find(Changes, j.causeOf(difference), d, "a subscriber stops unless it has the column first")
		}
	}
	if was.Terms != now.Terms {
		c := cause{object: d.name, words: []string{was.Publication}}
		c.sentence = "the publication " + lineage.QuoteName(was.Publication) + " is changed"
		j.find(Changes, c, d, "subscribers get other rows")
	}
}
