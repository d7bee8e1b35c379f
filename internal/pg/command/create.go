package command

import (
	"strings"

	"headwater/internal/pg/sqltext"
)

// A Creation is a table or a view that a statement makes.
type Creation struct {
	Table Table
	// Columns are the names that the statement gives. They are nil for a table that
	// is created empty and takes some of its columns from another.
	Columns []string
	// View is set for a materialized one too.
	View, Temporary bool
	IfNotExists     bool
	// NoData is set for WITH NO DATA.
	NoData   bool
	OnCommit OnCommit
}

// OnCommit is what becomes of a temporary table when its transaction ends.
// Its text is stored in capture's state.
type OnCommit string

// The two actions. With neither, the table keeps its rows.
const (
	DropOnCommit  OnCommit = "drop"
	EmptyOnCommit OnCommit = "delete"
)

// queryEndings may follow the query of a CREATE.
var queryEndings = [][]string{
	{"with", "data"}, {"with", "no", "data"},
	{"with", "check", "option"}, {"with", "local", "check", "option"}, {"with", "cascaded", "check", "option"},
}

func parseCreate(c *sqltext.Cursor) Command {
	c.Take("or", "replace")
	made := &Creation{Temporary: takePersistence(c)}
	recursive := c.Take("recursive")
	c.Take("materialized")
	made.View = c.Take("view")
	if !made.View && !c.Take("table") {
		return Command{}
	}
	made.IfNotExists = c.Take("if", "not", "exists")
	made.name(c)
	spelledName := c.PeekAt(-1).Text
	list, _ := c.Group()
	options := c.Until("as")
	switch {
	case options.Has("on", "commit", "drop"):
		made.OnCommit = DropOnCommit
	case options.Has("on", "commit", "delete"):
		made.OnCommit = EmptyOnCommit
	}
	if !c.Take("as") {
		if !options.Has("inherits") {
			made.Columns = definedColumns(list)
		}
		return Command{Creates: made}
	}

	spelledList := list.Text()
	made.Columns = list.Names(",")
	query, ending := cutEnding(c)
	made.NoData = ending == "with no data"
	create := Command{Query: inPlace(c, query)}
	if recursive {
		create.Query = "WITH RECURSIVE " + spelledName + "(" + spelledList + ") AS (" + query + ") TABLE " + spelledName
	}
	if c.Take("execute") {
		create = parseExecute(c)
	}
	create.Creates = made
	return create
}

func takePersistence(c *sqltext.Cursor) (temporary bool) {
	c.TakeAny("global", "local", "unlogged")
	return c.TakeAny("temporary", "temp")
}

func (made *Creation) name(c *sqltext.Cursor) {
	made.Table = TakeTable(c)
	made.Temporary = made.Temporary || made.Table.Schema == "pg_temp"
}

// cutEnding returns the rest of c's text without the one of queryEndings that it has.
func cutEnding(c *sqltext.Cursor) (query, ending string) {
	tokens := c.Rest()
	for _, keywords := range queryEndings {
		kept := len(tokens) - len(keywords)
		matches := kept > 0
		for i, keyword := range keywords {
			matches = matches && tokens[kept+i].Is(keyword)
		}
		if matches {
			return c.Source()[tokens[0].Offset:tokens[kept-1].End()], strings.Join(keywords, " ")
		}
	}
	return c.Text(), ""
}

func definedColumns(list *sqltext.Cursor) (columns []string) {
	for _, item := range list.List() {
		switch {
		case item.At("like"):
			return nil
		case item.Peek().IsAny("constraint", "primary", "unique", "check", "foreign", "not"):
		case item.At("exclude", "using"), item.At("exclude", "("):
		default:
			columns = append(columns, item.Name())
		}
	}
	return columns
}

func parseSelectInto(c sqltext.Cursor) (Command, bool) {
	// INTO also follows INSERT and MERGE, and may be the name of a result or a field.
	for !c.At("into") || c.PeekAt(-1).IsAny("insert", "merge", "as", ".") {
		if c.Done() {
			return Command{}, false
		}
		c.Next()
	}
	into := c.Next()
	made := &Creation{}
	// TEMP is no reserved word, so it may be the table's name or its schema.
	ahead := c
	temporary := takePersistence(&ahead)
	if !ahead.Done() && !ahead.Peek().IsAny(".", "from") {
		c, made.Temporary = ahead, temporary
	}
	c.Take("table")
	made.name(&c)
	sql, rest := c.Source(), c.Peek().Offset
	return Command{Creates: made, Query: sql[:into.Offset] + blank(sql[into.Offset:rest]) + sql[rest:]}, true
}
