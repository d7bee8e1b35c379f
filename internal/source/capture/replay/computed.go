package replay

import (
	"slices"
	"strings"

	"headwater/history/plan"
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
)

// A computation is the columns of one table that an ALTER TABLE filled from its
// other columns, or from a function that may read tables. No tree shows how.
type computation struct {
	table   pgtree.OID
	columns []string
}

// computations must be called before the note is applied.
func (c lookup) computations(n *note, text string) []computation {
	if n.Tag != "ALTER TABLE" {
		return nil
	}
	var found []computation
	conversions := command.Conversions(text)
	for _, t := range n.Tables {
		old := c.known(t.OID)
		if old == nil || t.Root != 0 {
			continue
		}
		var columns []string
		// Other columns matter only if they have sources to pass on.
		fed := t.Temporary || c.r.isFed(t.OID)
		for _, column := range t.Columns {
			names := conversions[column.Name]
			isOther := func(other catalog.SnapshotColumn) bool {
				return other.Attnum != column.Attnum && slices.Contains(names, other.Name)
			}
			mixes := slices.ContainsFunc(old.Columns, isOther) || slices.Contains(names, t.Name) || isNewlyGenerated(old, column)
			if fed && mixes || c.namesReadingFunction(names) || column.Attnum > old.Attributes && c.defaultReads(t, column.Attnum) {
				columns = append(columns, column.Name)
			}
		}
		if len(columns) > 0 {
			found = append(found, computation{t.OID, columns})
		}
	}
	return found
}

// gaps returns a write with a gap on just the computed columns.
func (computed computation) gaps(c lookup) []pgtree.Write {
	writes := c.unknown(computed.table, plan.Other, reasonComputed)
	for _, w := range writes {
		write := &w.Plan.Writes[0]
		write.Values = slices.DeleteFunc(write.Values, func(v plan.Value) bool { return !slices.Contains(computed.columns, v.Column) })
	}
	return writes
}

func isNewlyGenerated(old *Table, column catalog.SnapshotColumn) bool {
	return strings.Contains(column.Generated, "{VAR ") && !slices.ContainsFunc(old.Columns, func(was catalog.SnapshotColumn) bool {
		return was.Attnum == column.Attnum && was.Generated == column.Generated
	})
}

func (c lookup) defaultReads(t *Table, attnum int) bool {
	return slices.ContainsFunc(t.Defaults, func(d pgtree.Default) bool {
		return d.Attnum == attnum && c.readsTables(d.Calls)
	})
}

func (c lookup) namesReadingFunction(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return slices.ContainsFunc(c.functionsNamed(name), func(f *Function) bool { return c.readsTables(f.OID) })
	})
}
