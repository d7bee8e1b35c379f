package routine

import (
	"slices"
	"strings"

	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
	"headwater/lineage"
)

// bindUtility finds what a utility statement names. The server binds none before it
// runs, and PL/pgSQL puts no variables into any but CREATE TABLE AS.
func (b *binding) bindUtility(statement *Statement, c *sqltext.Cursor, visible *names) {
	statement.Utility = true
	switch {
	case c.Take("create"):
		b.bindCreation(statement, c, visible)
	case c.At("truncate"):
		b.bindTruncation(statement, command.Parse(c.Text()))
	case c.At("copy"):
		b.bindCopy(statement, command.Parse(c.Text()))
	case c.Take("alter", "table"):
		b.bindAlteration(statement, c)
	case c.Take("refresh", "materialized", "view"):
		c.Take("concurrently")
		statement.effect.refreshed = b.useTable(statement, c, lineage.Write)
	case c.Take("lock") || c.TakeAny("analyze", "analyse") || c.Take("cluster") || c.Take("reindex", "table"):
		c.Group()
		c.TakeAny("table", "verbose")
		for _, item := range c.List() {
			b.useTable(statement, item, lineage.Read)
		}
	case c.Peek().IsAny("do", "execute", "prepare", "declare"):
		b.spoilStandIns(statement, wordsOf(statement.Text))
		b.addGap(statement, "it holds a statement within a statement", b.tablesSpelledIn(statement.Text))
	}
}

// resolveTable returns zero for a system table.
func (b *binding) resolveTable(name []string) (pgtree.OID, error) {
	tree, _, err := b.describe("SELECT FROM " + quote(name...))
	if err != nil || len(tree.Relations()) == 0 {
		return 0, err
	}
	return tree.Relations()[0], nil
}

// useTable takes the name that c is at for a use of that table, and of each of its
// columns that the rest names. It returns zero for a stand-in.
func (b *binding) useTable(statement *Statement, c *sqltext.Cursor, how lineage.How) pgtree.OID {
	c.Take("only")
	name := c.Names(".")
	if len(name) == 0 || b.standInNamed(name) != nil {
		return 0
	}
	oid, err := b.resolveTable(name)
	if err != nil {
		statement.Err = err
		return 0
	}
	b.use(oid, 0, how)
	if named := namesIn(c.Text()); len(named) > 0 {
		row, _ := b.rowType(quote(name...))
		for _, field := range row.fields {
			if slices.Contains(named, field.Name) {
				b.useField(field, how)
			}
		}
	}
	return oid
}

func (b *binding) bindTruncation(statement *Statement, truncation command.Command) {
	statement.effect.truncation = &pgtree.Truncation{Cascade: truncation.Cascade}
	for _, named := range truncation.Tables {
		if table := b.standInNamed(named.Parts()); table != nil {
			statement.effect.standIn, statement.effect.empties = table.variable, true
		} else if oid := b.useTable(statement, sqltext.NewCursor(quote(named.Parts()...)), lineage.Write); oid != 0 {
			statement.effect.truncation.Add(oid, named.Only)
		}
	}
}

func (b *binding) bindCopy(statement *Statement, transfer command.Command) {
	moved := new(transfer.Transfer())
	var name []string
	if transfer.Verb == command.Copy {
		name = transfer.Tables[0].Parts()
	}
	table := b.standInNamed(name)
	switch {
	case table != nil && moved.From: // Rows from a file come from no column.
	case transfer.Verb == command.CopyQuery || table != nil:
		sql := strings.TrimSpace(transfer.Query)
		if table != nil {
			sql = "TABLE " + quote(name...)
		}
		b.probe(statement, sql, nil)
		statement.Utility, statement.Positional, statement.effect.copy = false, true, moved
	default:
		row, err := b.rowType(quote(name...))
		if statement.Err = err; len(row.fields) == 0 {
			return
		}
		statement.effect.copy, statement.effect.target = moved, row.fields[0].Table
		how := lineage.Read
		if moved.From {
			how = lineage.Write
		}
		for _, column := range moved.Columns {
			if field, ok := row.field(column); ok {
				b.useField(field, how)
			} else {
				statement.Err = failure(undefinedColumn,
					"column %s of relation %s does not exist", quote(column), quote(name...))
			}
		}
		if len(moved.Columns) == 0 {
			b.useFields(row.fields, how)
		}
	}
}

func (b *binding) bindAlteration(statement *Statement, c *sqltext.Cursor) {
	optional := c.Take("if", "exists")
	c.Take("only")
	ahead := *c
	table := b.standInNamed(ahead.Names("."))
	if table == nil {
		if b.useTable(statement, c, lineage.Read); optional {
			statement.Err = nil
		}
		return
	}
	for _, action := range ahead.List() {
		if action.Take("add") {
			action.Take("column")
			action.Take("if", "not", "exists")
			table.fields = append(slices.Clip(table.fields), b.definedColumns(statement, action)...)
		}
	}
}
