package routine

import (
	"strings"

	"headwater/internal/pg/sqltext"
)

// bindFragment binds one piece of SQL, and adds it to the routine's statements.
func (b *binding) bindFragment(f *Fragment) *Statement {
	statement := &Statement{Line: f.Line, Text: strings.TrimSpace(f.Text), Dynamic: f.Dynamic}
	b.Statements, b.byFragment[f] = append(b.Statements, statement), statement
	switch c := sqltext.NewCursor(f.Text); {
	case !f.Expression:
		b.bindStatement(statement, c, f.names)
	case !b.bindWithoutServer(statement, f):
		b.probe(statement, "SELECT "+f.Text, f.names)
	}
	switch {
	case f.Dynamic:
		b.explainDynamic(statement)
	case statement.Err != nil && statement.Tree == nil && statement.Gap == "":
		b.explainFailure(statement)
	}
	if statement.typeUnknown {
		statement.Err = nil
	}
	b.noteSearchPath(statement)
	return statement
}

func (b *binding) bindStatement(statement *Statement, c *sqltext.Cursor, visible *names) {
	if c.Take("explain") {
		_, listed := c.Group()
		for !listed && c.TakeAny("analyze", "analyse", "verbose") {
		}
	}
	switch {
	case c.Peek().IsAny("select", "with", "values", "table", "(", "insert", "update", "delete", "merge"):
		if !b.bindWriteToStandIn(statement, *c, visible) {
			b.probe(statement, c.Text(), visible)
		}
	case c.At("call"):
		b.bindCall(statement, c, visible)
	default:
		b.bindUtility(statement, c, visible)
	}
}

// noteSearchPath follows a statement that changes how the later ones resolve their names.
func (b *binding) noteSearchPath(statement *Statement) {
	c := sqltext.NewCursor(statement.Text)
	if c.Take("set") {
		c.TakeAny("local", "session")
		if c.Take("schema") || c.Take("search_path") && c.TakeAny("to", "=") {
			var schemas []string
			for _, schema := range c.List() {
				schemas = append(schemas, quote(schema.Name()))
			}
			if b.searchPath = strings.Join(schemas, ", "); c.PeekAt(-1).Is("default") {
				b.searchPath = ""
			}
		}
		return
	}
	if !c.Find("set_config", "(") || c.Next().Value() != "search_path" || !c.Take(",") {
		return
	}
	if value := c.Next(); value.Kind == sqltext.String && c.At(",") {
		b.searchPath = value.Value() + " " // An empty one must not mean the session's.
	} else {
		b.addGap(statement, "it computes its search path", b.tablesNamedIn(b.definition.Source))
	}
}
