package routine

import (
	"slices"

	"headwater/internal/pg/sqltext"
	"headwater/lineage"
)

// bindCreation binds what follows CREATE. A table or a view that is temporary, or
// that the catalog lacks as yet, gets a stand-in for the statements that follow.
func (b *binding) bindCreation(statement *Statement, c *sqltext.Cursor, visible *names) {
	c.Take("or", "replace")
	c.TakeAny("global", "local", "unlogged")
	temporary := c.TakeAny("temporary", "temp")
	c.Take("materialized")
	isTable := c.Take("table")
	if !isTable && !c.Take("view") {
		if c.Take("unique"); c.Take("index") && c.Find("on") {
			b.useTable(statement, c, lineage.Read)
		}
		return
	}
	optional := c.Take("if", "not", "exists")
	name := c.Names(".")
	if len(name) == 0 {
		return
	}
	table := &standIn{variable: &Variable{Name: name[len(name)-1]}}
	if len(name) > 1 {
		table.schema = name[len(name)-2]
	}
	if temporary = temporary || table.schema == "pg_temp"; temporary {
		table.schema = "pg_temp"
	}
	list, _ := c.Group()
	if c.Until("as"); c.Take("as") {
		if !isTable {
			visible = nil
		}
		if !b.bindCreationQuery(statement, c, list, table, visible) {
			return
		}
	} else {
		for _, item := range list.List() {
			table.fields = append(table.fields, b.definedColumns(statement, item)...)
		}
	}
	if !temporary {
		exists := b.noteLasting(statement, name, table, isTable)
		if exists {
			statement.effect.standIn = nil
			return
		}
	}
	if earlier := b.standInNamed(name); earlier != nil && earlier.variable != nil {
		table.variable = earlier.variable // Another branch may have made it.
	}
	b.standIns[table.variable.Name] = table
	statement.effect.standIn, statement.effect.empties = table.variable, !optional
}

// bindCreationQuery binds what follows AS, and reports whether the table's columns are now known.
func (b *binding) bindCreationQuery(statement *Statement, c, list *sqltext.Cursor, table *standIn, visible *names) bool {
	if c.At("execute") {
		b.addGap(statement, "it runs a prepared statement", nil)
		return false
	}
	sql, noData := c.Text(), false
	for start := c.Peek().Offset; !c.Done(); c.Skip() {
		if c.At("with", "data") || c.At("with", "no", "data") || c.At("with", "check") || c.At("with", "local", "check") ||
			c.At("with", "cascaded", "check") {
			sql, noData = c.Source()[start:c.Peek().Offset], c.At("with", "no")
		}
	}
	b.probe(statement, sql, visible)
	if statement.Utility, statement.Positional = false, true; statement.Tree == nil {
		return false
	}
	titles := list.Names(",")
	for i, result := range statement.Results {
		field := Field{Name: result.Name, Type: result.Type}
		if i < len(titles) {
			field.Name = titles[i]
		}
		table.fields = append(table.fields, field)
		if !noData {
			statement.effect.columns = append(statement.effect.columns, field.Name)
		}
	}
	return true
}

const newRelationSQL = `
SELECT pg_catalog.jsonb_build_object('Catalog', pg_catalog.current_database(), 'Database', COALESCE(
  NULLIF($1::text, ''),
  (SELECT nspname::text FROM pg_catalog.unnest($2::text[]) WITH ORDINALITY path(name, n)
   JOIN pg_catalog.pg_namespace ON nspname = path.name ORDER BY n LIMIT 1),
  pg_catalog.current_schema()))`

// noteLasting records what a CREATE TABLE AS fills, and reports whether the catalog has that name now.
func (b *binding) noteLasting(statement *Statement, name []string, table *standIn, isTable bool) (exists bool) {
	oid, _ := b.resolveTable(name)
	if oid != 0 {
		if isTable && statement.Tree != nil {
			statement.effect.target = oid
		}
		return true
	}
	path := sqltext.NewCursor(b.searchPath).Names(",")
	for _, made := range query[lineage.Relation](b, newRelationSQL, table.schema, path) {
		if made.Name, made.Kind = table.variable.Name, lineage.Table; !isTable {
			made.Kind = lineage.View
		}
		for _, field := range table.fields {
			made.Columns = append(made.Columns, lineage.Column{Name: field.Name})
		}
		if table.schema, table.lasting = made.Database, &made; statement.Tree != nil {
			statement.effect.creates = &made
		}
	}
	return false
}

// definedColumns reads one item of a CREATE TABLE's list: a column, a LIKE or a constraint.
func (b *binding) definedColumns(statement *Statement, c *sqltext.Cursor) []Field {
	if c.Peek().IsAny("constraint", "primary", "unique", "check", "foreign", "not") || c.At("exclude", "using") {
		return nil
	}
	if c.Take("like") {
		row, err := b.rowType(quote(c.Names(".")...))
		if err != nil {
			statement.Err = err
		}
		b.useFields(row.fields, lineage.Read) // The statements that follow may take them by name or by position.
		return slices.Clone(row.fields)
	}
	name := c.Name()
	typeText := c.Until("not", "null", "default", "primary", "unique", "check", "references", "generated",
		"constraint", "collate", "storage", "compression")
	if typeText.Peek().IsAny("serial", "serial4", "smallserial", "serial2", "bigserial", "serial8") {
		return []Field{{Name: name, Type: integerType}}
	}
	column, err := b.namedType(typeText.Text())
	if err != nil {
		statement.Err = err
	}
	return []Field{{Name: name, Type: column.typeOID}}
}
