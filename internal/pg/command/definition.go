package command

import (
	"slices"

	"headwater/internal/pg/sqltext"
)

// A Definition is what DDL relies on in order to run again. It makes a table, a view, a routine,
// an index, a constraint or the like, or alters a column. For what a view needs, see its query.
type Definition struct {
	// Makes is the bare name of what it makes or sets, and empty for an index or a constraint that gets none.
	Makes      string
	References []Reference
	// Rerunnable says that it is written to run again, as with IF NOT EXISTS.
	Rerunnable bool
	// Labels says that it only renames a column, or comments on one.
	Labels bool
	// Keys are the columns that an index lists by their names alone.
	Keys []string
}

// Defines reads one statement. Of any that is not DDL it knows nothing.
func Defines(sql string) (d Definition) {
	c := *sqltext.NewCursor(sql)
	d.Rerunnable = c.At("create", "or", "replace") || c.Has("if", "not", "exists")
	switch made := parse(new(c)).Creates; {
	case made != nil:
		d.Makes, d.References = made.Table.Name, append(References(sql), foreignKeys(c)...)
	case c.Take("create"):
		d.References = d.readCreation(c)
	case c.Take("alter", "table"):
		d.References = d.readAlteration(c)
	case c.Take("grant") && c.Has("("):
		d.Rerunnable, d.References = true, tablesAfter(c, "on")
	case c.Take("comment", "on", "column"):
		if names := append([]string{"", ""}, c.Names(".")...); len(names) > 2 {
			names = names[len(names)-3:]
			d.Labels, d.References = true, []Reference{{Table: Table{Schema: names[0], Name: names[1]}, Columns: names[2:]}}
		}
	}
	return d
}

func (d *Definition) readCreation(c sqltext.Cursor) []Reference {
	c.Take("or", "replace")
	c.TakeAny("unique", "constraint")
	kind := c.Next()
	if !kind.IsAny("index", "statistics", "trigger", "policy", "rule", "publication", "function", "procedure") {
		return nil
	}
	c.Take("concurrently")
	c.Take("if", "not", "exists")
	if !c.Peek().IsAny("on", "(") {
		d.Makes = TakeTable(&c).Name
	}
	switch {
	case kind.IsAny("function", "procedure"):
		return nil
	case kind.Is("statistics"):
		return tablesAfter(c, "from")
	case kind.Is("rule"):
		return tablesAfter(c, "to", "into", "update", "from", "join")
	case kind.Is("publication"):
		return tablesAfter(c, "table", ",")
	case kind.Is("index"):
		ahead := c
		ahead.Until("(")
		list, _ := ahead.Group()
		for _, item := range list.List() {
			if item.Peek().IsName() && !item.PeekAt(1).IsAny("(", ".") {
				d.Keys = append(d.Keys, item.Name())
			}
		}
	}
	return tablesAfter(c, "on", "from", "join")
}

// readAlteration passes over the actions that rely on no more than the table, as ADD COLUMN does.
func (d *Definition) readAlteration(c sqltext.Cursor) (references []Reference) {
	c.Take("if", "exists")
	table := TakeTable(&c)
	for _, action := range c.List() {
		switch {
		case action.Take("add"):
			if action.Take("constraint") {
				d.Makes = action.Name()
			}
			if action.Peek().IsAny("primary", "unique", "check", "foreign", "exclude") || action.Has("always", "as", "(") {
				own := *action
				references = append(references, Reference{Table: table, Columns: columnsIn(*own.Until("references"))})
			}
			references = append(references, foreignKeys(*action)...)
		case action.Take("alter"):
			action.Take("column")
			column := action.Name()
			if !action.At("drop") {
				d.Makes = column
			}
			references = append(references, Reference{Table: table, Columns: append(columnsIn(*action), column)})
		case action.Take("rename") && !action.Peek().IsAny("to", "constraint"):
			d.Labels, references = true, append(references, Reference{Table: table, Columns: namesIn(action)})
		case action.TakeAny("enable", "disable") && action.Find("trigger") && !action.Peek().IsAny("all", "user"):
			d.Rerunnable, references = true, append(references, Reference{Table: table})
		}
	}
	return references
}

func foreignKeys(c sqltext.Cursor) (references []Reference) {
	for c.Find("references") {
		references = append(references, Reference{Table: TakeTable(&c), Columns: parseColumns(&c)})
	}
	return references
}

// tablesAfter returns what may be a table's name after any of the keywords. Each gets all that may be a column's.
func tablesAfter(c sqltext.Cursor, keywords ...string) (references []Reference) {
	columns := columnsIn(c)
	for !c.Done() {
		if c.Next().IsAny(keywords...) && c.Peek().IsName() {
			ahead := c
			ahead.Take("table")
			references = append(references, Reference{Table: TakeTable(&ahead), Columns: columns})
		}
	}
	return references
}

// columnsIn returns the names that stand in a list or an expression, and so leaves out most keywords.
func columnsIn(c sqltext.Cursor) (names []string) {
	depth, inExpression := 0, false
	for !c.Done() {
		before, token := c.PeekAt(-1), c.Next()
		switch {
		case token.Is("("):
			depth++
		case token.Is(")"):
			depth--
		case token.IsAny("where", "using", "do"):
			inExpression = true
		case !token.IsName() || c.Peek().IsAny("(", ".") || before.Is(":") || slices.Contains(names, token.Name()):
		case depth > 0 || inExpression || before.IsAny("of", "on", ","):
			names = append(names, token.Name())
		}
	}
	return names
}

// Removes returns the bare names that a statement drops or gives up. parts are those of indexes, constraints
// and statistics. Among the others, a column's name stands for its default or its NOT NULL too.
func Removes(sql string) (parts, others []string) {
	switch c := sqltext.NewCursor(sql); {
	case c.Take("drop"):
		c.TakeAny("materialized", "foreign")
		names := &others
		if c.Next().IsAny("index", "statistics") {
			names = &parts
		}
		c.Take("concurrently")
		c.Take("if", "exists")
		for _, item := range c.List() {
			*names = append(*names, TakeTable(item).Name)
		}
	case c.Take("alter"):
		if c.TakeAny("materialized", "foreign"); !c.TakeAny("table", "view", "index") {
			break
		}
		c.Take("if", "exists")
		relation := TakeTable(c)
		for _, action := range c.List() {
			switch {
			case action.At("rename", "to"):
				others = append(others, relation.Name)
			case action.Take("drop", "constraint"):
				action.Take("if", "exists")
				parts = append(parts, action.Name())
			case action.Take("alter") && action.Has("drop"):
				action.Take("column")
				others = append(others, action.Name())
			}
		}
	}
	return parts, others
}
