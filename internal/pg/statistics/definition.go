package statistics

import (
	"slices"

	"headwater/internal/pg/command"
	"headwater/internal/pg/sqltext"
)

// A Definition is DDL that relies on tables: it makes a view, an index, a constraint or the
// like, or alters a column. It is a use only where a job repeats it, as Resolver.IsOneOff tells.
type Definition struct {
	// makes is the bare name of what it makes or sets, and empty for an index or a constraint that gets none.
	makes string
	// rerunnable says that it is written to run again, as with IF NOT EXISTS.
	rerunnable bool
	// keys are the columns that an index lists by their names alone.
	keys []string
}

// readDefinition sets the Definition of a statement that has one, and its References. It reports whether it did.
func (s *Statement) readDefinition(c sqltext.Cursor) bool {
	d := &Definition{rerunnable: c.At("create", "or", "replace") || c.Has("if", "not", "exists")}
	var references []command.Reference
	switch {
	case s.Creates != nil && s.Creates.View && s.Query != "":
		d.makes = s.Creates.Table.Name
	case s.Creates != nil:
		d.makes, references = s.Creates.Table.Name, foreignKeys(c)
	case c.Take("create"):
		references = d.readCreation(c)
	case c.Take("alter", "table"):
		references = d.readAlteration(c)
	case c.Take("grant") && c.Has("("):
		d.rerunnable, references = true, tablesAfter(c, "on")
	}
	if len(references) == 0 && (d.makes == "" || s.Creates != nil && !s.Creates.View) {
		return false
	}
	s.Definition, s.References = d, references
	return true
}

func (d *Definition) readCreation(c sqltext.Cursor) []command.Reference {
	c.Take("or", "replace")
	c.TakeAny("unique", "constraint")
	kind := c.Next()
	if !kind.IsAny("index", "statistics", "trigger", "policy", "rule", "publication", "function", "procedure") {
		return nil
	}
	c.Take("concurrently")
	c.Take("if", "not", "exists")
	if !c.Peek().IsAny("on", "(") {
		d.makes = takeTable(&c).Name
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
				d.keys = append(d.keys, item.Name())
			}
		}
	}
	return tablesAfter(c, "on", "from", "join")
}

// readAlteration passes over the actions that rely on no more than the table, as ADD COLUMN does.
func (d *Definition) readAlteration(c sqltext.Cursor) (references []command.Reference) {
	c.Take("if", "exists")
	table := takeTable(&c)
	for _, action := range c.List() {
		switch {
		case action.Take("add"):
			if action.Take("constraint") {
				d.makes = action.Name()
			}
			if action.Peek().IsAny("primary", "unique", "check", "foreign", "exclude") {
				own := *action
				references = append(references, command.Reference{Table: table, Columns: columnsIn(*own.Until("references"))})
			}
			references = append(references, foreignKeys(*action)...)
		case action.Take("alter"):
			action.Take("column")
			column := action.Name()
			if !action.At("drop") {
				d.makes = column
			}
			references = append(references, command.Reference{Table: table, Columns: append(columnsIn(*action), column)})
		case action.TakeAny("enable", "disable") && action.Find("trigger") && !action.Peek().IsAny("all", "user"):
			d.rerunnable, references = true, append(references, command.Reference{Table: table})
		}
	}
	return references
}

func foreignKeys(c sqltext.Cursor) (references []command.Reference) {
	for c.Find("references") {
		table := takeTable(&c)
		list, _ := c.Group()
		references = append(references, command.Reference{Table: table, Columns: list.Names(",")})
	}
	return references
}

// tablesAfter returns what may be a table's name after any of the keywords. Each gets all that may be a column's.
func tablesAfter(c sqltext.Cursor, keywords ...string) (references []command.Reference) {
	columns := columnsIn(c)
	for !c.Done() {
		if c.Next().IsAny(keywords...) && c.Peek().IsName() {
			ahead := c
			ahead.Take("table")
			references = append(references, command.Reference{Table: takeTable(&ahead), Columns: columns})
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

// removedBy returns the bare names that a statement drops or gives up. A column's stands for its default or NOT NULL too.
func removedBy(s Statement) (names []string) {
	c := sqltext.NewCursor(s.Text)
	switch {
	case s.Creates != nil && s.Creates.Temporary: // It goes with its session.
		return []string{s.Creates.Table.Name}
	case c.Take("drop"):
		c.TakeAny("materialized", "foreign")
		c.Next()
		c.Take("concurrently")
		c.Take("if", "exists")
		for _, item := range c.List() {
			names = append(names, takeTable(item).Name)
		}
	case c.Take("alter") && (takeRelationKind(c) || c.Take("index")):
		c.Take("if", "exists")
		relation := takeTable(c)
		for _, action := range c.List() {
			switch {
			case action.At("rename", "to"):
				names = append(names, relation.Name)
			case action.Take("drop", "constraint"):
				action.Take("if", "exists")
				names = append(names, action.Name())
			case action.Take("alter") && action.Has("drop"):
				action.Take("column")
				names = append(names, action.Name())
			}
		}
	}
	return names
}
