package pgbind

import (
	"slices"
	"strings"

	"headwater/internal/sqltext"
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

// A cursor reads the tokens of one statement.
type cursor struct {
	sql    string
	tokens []sqltext.Token
	at     int
}

func newCursor(sql string) *cursor {
	tokens := sqltext.Tokens(sql)
	for len(tokens) > 0 && tokens[len(tokens)-1].Is(";") {
		tokens = tokens[:len(tokens)-1]
	}
	return &cursor{sql: sql, tokens: tokens}
}

func (c *cursor) peek() sqltext.Token {
	if c.at < len(c.tokens) {
		return c.tokens[c.at]
	}
	return sqltext.Token{Offset: len(c.sql)}
}

// take consumes a run of keywords, or nothing.
func (c *cursor) take(keywords ...string) bool {
	for i, keyword := range keywords {
		if c.at+i >= len(c.tokens) || !c.tokens[c.at+i].Is(keyword) {
			return false
		}
	}
	c.at += len(keywords)
	return true
}

func (c *cursor) takeAny(keywords ...string) bool {
	return slices.ContainsFunc(keywords, func(keyword string) bool { return c.take(keyword) })
}

// names consumes names that a separator joins.
func (c *cursor) names(separator string) []string {
	var names []string
	for more := true; more && c.at < len(c.tokens); more = c.take(separator) {
		names = append(names, c.peek().Value())
		c.at++
	}
	return names
}

// skip consumes one token, or all of a parenthesis.
func (c *cursor) skip() {
	for depth := 0; c.at < len(c.tokens); {
		if c.peek().Is("(") {
			depth++
		} else if c.peek().Is(")") {
			depth--
		}
		if c.at++; depth <= 0 {
			return
		}
	}
}

func (c *cursor) columnList() []string {
	start := c.at
	if !c.take("(") {
		return nil
	}
	columns := c.names(",")
	c.at = start
	c.skip()
	return columns
}

// blank keeps a text's length in characters, so an error's position still holds.
func blank(text string) string { return strings.Map(func(rune) rune { return ' ' }, text) }

// keep returns the statement with only the tokens from start up to end.
func (c *cursor) keep(start, end int) string {
	if start >= end {
		return ""
	}
	from := c.tokens[start].Offset
	return blank(c.sql[:from]) + c.sql[from:c.tokens[end-1].End()]
}

func (c *cursor) persistence() (temporary bool) {
	c.takeAny("global", "local", "unlogged")
	return c.takeAny("temporary", "temp")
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
	c.take("if", "not", "exists")
	made.name = c.names(".")
	relation, listStart := c.tokens[c.at-1], c.peek().Offset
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
	made.query = c.keep(start, end)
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
