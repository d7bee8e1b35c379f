package command

import "headwater/internal/pg/sqltext"

// A Reference is a table whose columns a utility statement relies on, though it moves none of their values.
type Reference struct {
	Table Table
	// Columns may hold other words too, such as those of a condition.
	Columns []string
	// Copied says that a new table takes all of its columns, in their order.
	Copied bool
}

// References returns those of one statement:
//
//	ANALYZE orders (total)
//	COPY orders (id) FROM STDIN WHERE total > 0
//	CREATE TEMP TABLE staged (LIKE orders)
func References(sql string) []Reference {
	switch c := sqltext.NewCursor(sql); {
	case c.TakeAny("analyze", "analyse", "vacuum"):
		return analyzedColumns(c)
	case c.Take("copy"):
		return filteredColumns(c)
	case c.Take("create"):
		return copiedDefinitions(c)
	}
	return nil
}

func analyzedColumns(c *sqltext.Cursor) (references []Reference) {
	c.Group()
	for _, option := range []string{"full", "freeze", "verbose", "analyze", "analyse"} {
		c.Take(option)
	}
	for _, item := range c.List() {
		table := TakeTable(item)
		if columns := parseColumns(item); len(columns) > 0 {
			references = append(references, Reference{Table: table, Columns: columns})
		}
	}
	return references
}

func filteredColumns(c *sqltext.Cursor) []Reference {
	if c.Take("binary"); c.At("(") {
		return nil
	}
	reference := Reference{Table: TakeTable(c)}
	if c.Until("where"); !c.Take("where") {
		return nil
	}
	reference.Columns = namesIn(c)
	return []Reference{reference}
}

func namesIn(c *sqltext.Cursor) (names []string) {
	for _, token := range c.Rest() {
		if token.IsName() {
			names = append(names, token.Name())
		}
	}
	return names
}

func copiedDefinitions(c *sqltext.Cursor) (references []Reference) {
	if takePersistence(c); !c.Take("table") {
		return nil
	}
	c.Take("if", "not", "exists")
	TakeTable(c)
	list, _ := c.Group()
	for _, item := range list.List() {
		if item.Take("like") {
			references = append(references, Reference{Table: TakeTable(item), Copied: true})
		}
	}
	if c.Take("inherits") {
		parents, _ := c.Group()
		for _, parent := range parents.List() {
			references = append(references, Reference{Table: TakeTable(parent), Copied: true})
		}
	}
	return references
}
