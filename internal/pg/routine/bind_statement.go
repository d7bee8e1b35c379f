package routine

import (
	"strings"

	"headwater/internal/pg/command"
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
	statement.searchPath = b.searchPath
	b.noteSearchPath(f)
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
func (b *binding) noteSearchPath(f *Fragment) {
	text := f.Text
	if f.Expression {
		text = "SELECT " + text
	}
	switch set := command.Parse(text); {
	case set.Verb == command.SetPath:
		b.searchPath = set.Label + " " // An empty one must not mean the session's.
	case set.Verb == command.ResetPath && !set.Computed:
		b.searchPath = ""
	// A routine that is told which setting to set is taken to set those of its application.
	case set.Verb == command.ResetPath && strings.Contains(strings.ToLower(text), "search_path"):
		b.addGap(b.byFragment[f], "it computes its search path", b.tablesNamedIn(b.definition.Source))
	}
}
