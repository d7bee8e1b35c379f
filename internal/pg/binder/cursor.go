package binder

import (
	"slices"
	"strings"

	"headwater/internal/pg/sqltext"
)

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

// skip consumes one token, or all of a parenthesis or a bracket.
func (c *cursor) skip() {
	for depth := 0; c.at < len(c.tokens); {
		if c.peek().Is("(") || c.peek().Is("[") {
			depth++
		} else if c.peek().Is(")") || c.peek().Is("]") {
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

// index returns where a keyword next stands, or -1.
func (c *cursor) index(keyword string) int {
	return slices.IndexFunc(c.tokens[c.at:], func(t sqltext.Token) bool { return t.Is(keyword) })
}

// hasBareName reports whether a name stands anywhere without a dot on either side.
func (c *cursor) hasBareName(name string) bool {
	isDot := func(i int) bool { return i >= 0 && i < len(c.tokens) && c.tokens[i].Is(".") }
	for i, token := range c.tokens {
		// The server cuts long names.
		if value := token.Value(); (value == name || len(value) > maxNameBytes && strings.HasPrefix(value, name)) && !isDot(i-1) && !isDot(i+1) {
			return true
		}
	}
	return false
}

const maxNameBytes = 63

// definedColumns reads the list of a CREATE TABLE. It returns nil where some
// columns come from another relation.
func (c *cursor) definedColumns() (columns []string) {
	if c.index("inherits") >= 0 {
		return nil
	}
	for more := c.take("("); more && !c.peek().Is(")"); more = c.take(",") {
		if c.take("like") {
			return nil
		}
		if !c.takeAny("constraint", "primary", "unique", "check", "foreign", "not") && !c.take("exclude", "using") {
			columns = append(columns, c.peek().Value())
		}
		for c.at < len(c.tokens) && !c.peek().Is(",") && !c.peek().Is(")") {
			c.skip()
		}
	}
	return columns
}
