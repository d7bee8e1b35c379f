package binder

import (
	"slices"
	"strings"

	"headwater/internal/pg/sqltext"
)

// The server binds the query of CREATE VIEW and of COPY only when it runs them,
// and before 16 does not print that of CREATE TABLE AS. So the query is cut out
// of such a statement, and probed alone. Nothing else is taken from the text
// but the names that the statement gives.

// A creation is a statement that makes a relation.
type creation struct {
	// name is [[database,] schema,] relation.
	name            []string
	columns         []string
	view, temporary bool
	ifNotExists     bool
	// query is empty for a table that is created empty.
	query string
}

// A transfer is a COPY.
type transfer struct {
	// table is as it was written, or empty where there is a query.
	table, query, file string
	columns            []string
	from, program      bool
}

func outlineCreation(sql string) (creation, bool) {
	c := newCursor(sql)
	if !c.take("create") {
		return outlineSelectInto(c)
	}
	c.take("or", "replace")
	made := creation{temporary: c.persistence()}
	recursive := c.take("recursive")
	c.take("materialized")
	if made.view = c.take("view"); !made.view && !c.take("table") {
		return creation{}, false
	}
	made.ifNotExists = c.take("if", "not", "exists")
	made.name = c.names(".")
	relation, listStart := c.tokens[c.at-1], c.peek().Offset
	defined := (&cursor{sql: sql, tokens: c.tokens, at: c.at}).definedColumns()
	made.columns = c.columnList()
	list := sql[listStart:c.peek().Offset]
	for c.at < len(c.tokens) && !c.take("as") {
		c.skip()
	}
	start, end := c.at, len(c.tokens)
	for _, tail := range []string{"with data", "with no data", "with check option", "with local check option", "with cascaded check option"} {
		keywords := strings.Fields(tail)
		if c.at = len(c.tokens) - len(keywords); c.at > start && c.take(keywords...) {
			end -= len(keywords)
		}
	}
	if made.query = c.keep(start, end); made.query == "" {
		made.columns = defined
	}
	if recursive {
		made.query = "WITH RECURSIVE " + relation.Text + list + " AS (" + made.query + ") TABLE " + relation.Text
	}
	return made, len(made.name) > 0
}

func outlineSelectInto(c *cursor) (creation, bool) {
	if !c.takeAny("select", "with", "(") {
		return creation{}, false
	}
	for ; c.at < len(c.tokens); c.at++ {
		into := c.peek()
		if !into.Is("into") || slices.ContainsFunc([]string{"insert", "merge", "as", "."}, c.tokens[c.at-1].Is) {
			continue
		}
		c.at++
		var made creation
		// TEMP is no reserved word, so it may be the table's name or its schema.
		start := c.at
		if made.temporary = c.persistence(); c.at == len(c.tokens) || c.peek().Is(".") || c.peek().Is("from") {
			c.at, made.temporary = start, false
		}
		c.take("table")
		made.name = c.names(".")
		rest := c.peek().Offset
		made.query = c.sql[:into.Offset] + blank(c.sql[into.Offset:rest]) + c.sql[rest:]
		return made, len(made.name) > 0
	}
	return creation{}, false
}

func outlineTransfer(sql string) (transfer, bool) {
	c := newCursor(sql)
	if !c.take("copy") {
		return transfer{}, false
	}
	c.take("binary")
	var t transfer
	if start := c.at; c.peek().Is("(") {
		c.skip()
		t.query = c.keep(start+1, c.at-1)
	} else {
		c.names(".")
		for _, token := range c.tokens[start:c.at] {
			t.table += token.Text
		}
		t.columns = c.columnList()
	}
	t.from = c.take("from")
	c.take("to")
	if t.program = c.take("program"); !t.program && c.peek().Kind == sqltext.String {
		t.file = c.peek().Value()
	}
	return t, true
}
