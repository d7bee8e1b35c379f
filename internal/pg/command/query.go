package command

import "headwater/internal/pg/sqltext"

// The server binds queries, so the text of one is read only where its tree is missing.

// HoldsQuery reports whether a statement is a query, or runs one that it spells out.
func HoldsQuery(sql string) bool {
	c := sqltext.NewCursor(sql)
	if c.Peek().IsAny("select", "with", "values", "table", "insert", "update", "delete", "merge", "(") {
		return true
	}
	return c.Peek().IsAny("explain", "declare", "prepare", "call") || parse(c).Query != ""
}

// Written returns the tables into which a statement, or a CTE of it, writes values.
func Written(sql string) (tables []Table) {
	if !HoldsQuery(sql) {
		return nil
	}
	for c := sqltext.NewCursor(sql); !c.Done(); {
		// UPDATE is also a lock's strength, and an action of MERGE and ON CONFLICT.
		updates := c.At("update") && !c.PeekAt(-1).IsAny("for", "key", "then", "do", ".", "as")
		if !c.Take("insert", "into") && !c.Take("merge", "into") && (!updates || !c.Take("update")) {
			c.Next()
			continue
		}
		tables = append(tables, TakeTable(c))
	}
	return tables
}

// CalledNames returns the names that stand before a parenthesis, among which are those of all the functions that a text calls.
func CalledNames(sql string) (names []string) {
	for c := sqltext.NewCursor(sql); !c.Done(); {
		if token := c.Next(); token.IsName() && c.At("(") {
			names = append(names, token.Name())
		}
	}
	return names
}

// SoleCall returns the bare name of a routine if a call of it is all that a text does, as
// in CALL p(1), SELECT * FROM f(1), or the f(1) of an assignment. Otherwise it returns "".
func SoleCall(sql string) string {
	c := sqltext.NewCursor(sql)
	if c.TakeAny("call", "select") && !c.Take("*", "from") {
		c.Take("from")
	}
	names := c.Names(".")
	_, isCall := c.Group()
	if c.Take("as"); !c.Peek().IsAny(",", "from") {
		c.Next() // its alias
	}
	if !isCall || !c.Done() {
		return ""
	}
	return names[len(names)-1]
}
