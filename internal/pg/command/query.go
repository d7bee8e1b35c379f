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
		c.Take("only")
		tables = append(tables, parseTable(c))
	}
	return tables
}
