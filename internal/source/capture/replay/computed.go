package replay

import (
	"slices"
	"strings"

	"headwater/history/plan"
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
)

// A computation is the columns of one table that an ALTER TABLE filled from its
// other columns, or from a function that may read tables. No tree shows how.
type computation struct {
	table   pgtree.OID
	columns []string
}

// computations must be called before the note is applied. Any of the texts may be its statement.
func (c scope) computations(n *note, texts []string) []computation {
	if n.Tag != "ALTER TABLE" {
		return nil
	}
	var found []computation
	conversions := map[string][]string{}
	for _, text := range texts {
		readConversions(text, conversions)
	}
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
func (computed computation) gaps(c scope) []pgtree.Write {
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

func (c scope) defaultReads(t *Table, attnum int) bool {
	return slices.ContainsFunc(t.Defaults, func(d pgtree.Default) bool {
		if d.Attnum != attnum {
			return false
		}
		f := c.Function(d.Calls)
		return f == nil || f.ReadsTables
	})
}

func (c scope) namesReadingFunction(names []string) bool {
	if len(names) == 0 {
		return false
	}
	for _, functions := range []map[pgtree.OID]*Function{c.r.Functions, c.r.uncommitted[c.id].Functions} {
		for _, f := range functions {
			if f != nil && f.ReadsTables && slices.Contains(names, f.BareName) {
				return true
			}
		}
	}
	return false
}

// readConversions adds the names in each ALTER COLUMN ... TYPE ... USING of
// an ALTER TABLE, but for those of types, by column.
func readConversions(text string, conversions map[string][]string) {
	w := words(sqltext.Tokens(text))
	for w.take("alter"); len(w) > 0; {
		clause := w.clause()
		if !clause.find("alter") {
			continue
		}
		clause.take("column")
		column := clause.name()
		for using := clause.find("using"); using && len(clause) > 0; {
			isType := clause.take(":", ":") || clause.take("as")
			if isString := len(clause) > 0 && clause[0].Kind == sqltext.String; isType || isString {
				clause.name()
			} else {
				conversions[column] = append(conversions[column], clause.name())
			}
		}
	}
}
