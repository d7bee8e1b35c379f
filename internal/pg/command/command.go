// Package command reads PostgreSQL's utility statements from their text.
//
// Queries are never read here: the server binds them, and pgtree reads the result.
// But the server binds none of a utility statement's names, version 15 prints no
// tree for one, and a prepared one runs without any.
//
// The text is taken to be valid, since the server has seen it too. Other text gives
// some Command, and never a panic.
package command

import (
	"strings"

	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
)

// A Verb is a sort of statement. Its text is stored in capture's state.
type Verb string

// The verbs. Any other statement has none.
const (
	Begin              Verb = "begin"
	Commit             Verb = "commit"
	Rollback           Verb = "rollback"
	PrepareTransaction Verb = "prepare transaction"
	Savepoint          Verb = "savepoint"
	Release            Verb = "release"
	RollbackTo         Verb = "rollback to"

	Prepare Verb = "prepare"
	Execute Verb = "execute"
	// Call is a CALL or a DO.
	Call Verb = "call"

	Truncate Verb = "truncate"
	// Copy copies a table, and CopyQuery the result of a query.
	Copy      Verb = "copy"
	CopyQuery Verb = "copy query"
	// ExplainInto makes a table under EXPLAIN ANALYZE, which fires no event trigger.
	ExplainInto Verb = "explain into"

	// Discard drops the session's temporary tables.
	Discard Verb = "discard temporary"
	SetPath Verb = "set search_path"
	// ResetPath gives search_path its default, or a Computed value.
	ResetPath Verb = "reset search_path"
	SetRole   Verb = "set role"
)

// A Command is what the text of one statement says. Its JSON is part of capture's state.
type Command struct {
	Verb Verb `json:",omitempty"`
	// Label is a savepoint, a prepared statement, a search_path, or a role. It is
	// empty for the default role. For ExplainInto, it is the table's bare name.
	Label  string  `json:",omitempty"`
	Tables []Table `json:",omitempty"`
	// Chain says that a new transaction follows at once.
	Chain   bool `json:",omitempty"`
	Cascade bool `json:",omitempty"`
	// Dry is set for EXPLAIN without ANALYZE.
	Dry bool `json:",omitempty"`
	// Calls says that an argument of an EXECUTE calls a function.
	Calls bool `json:",omitempty"`

	// Columns, From, Program and File describe a COPY. File is empty unless it is a file.
	Columns []string `json:",omitempty"`
	From    bool     `json:",omitempty"`
	Program bool     `json:",omitempty"`
	File    string   `json:",omitempty"`

	// Local says that a setting ends with the transaction.
	Local bool `json:",omitempty"`
	// Computed says that only running the statement shows a setting's value.
	Computed bool `json:",omitempty"`
	// Session is set for SET SESSION AUTHORIZATION, and for DISCARD ALL, which resets it.
	Session bool `json:",omitempty"`

	// Query is the one inside a COPY or a CREATE, which the server can bind alone.
	// What stood before it is blanked out, so an error's position still holds.
	Query string `json:"-"`
	// Creates is the table or view that the statement makes, whatever its Verb.
	Creates *Creation `json:"-"`
}

// A Table is a relation as a statement spells it.
type Table struct {
	// Schema is empty where the search path decides.
	Schema string `json:",omitempty"`
	Name   string
	Only   bool `json:",omitempty"`
}

// Parts returns the name as it was spelled, with its schema if it had one.
func (t Table) Parts() []string {
	if t.Schema == "" {
		return []string{t.Name}
	}
	return []string{t.Schema, t.Name}
}

// Transfer describes a COPY as its tree would.
func (c Command) Transfer() pgtree.Statement {
	return pgtree.Statement{Command: pgtree.Copy, Columns: c.Columns, From: c.From, Program: c.Program, File: c.File}
}

// Parse reads one statement.
func Parse(sql string) Command { return sqltext.Read(sql, parse) }

func parse(c *sqltext.Cursor) Command {
	switch {
	case c.TakeAny("begin", "start"):
		return Command{Verb: Begin}
	case c.Take("commit", "prepared"), c.Take("rollback", "prepared"):
		return Command{}
	case c.TakeAny("commit", "end"):
		return Command{Verb: Commit, Chain: c.Has("and", "chain")}
	case c.TakeAny("rollback", "abort"):
		if c.Find("to") {
			return Command{Verb: RollbackTo, Label: lastName(c)}
		}
		return Command{Verb: Rollback, Chain: c.Has("and", "chain")}
	case c.Take("savepoint"):
		return Command{Verb: Savepoint, Label: lastName(c)}
	case c.Take("release"):
		return Command{Verb: Release, Label: lastName(c)}
	case c.Take("prepare"):
		if c.PeekAt(1).Kind == sqltext.String {
			return Command{Verb: PrepareTransaction}
		}
		return Command{Verb: Prepare, Label: c.Name()}
	case c.Take("execute"):
		return parseExecute(c)
	case c.TakeAny("call", "do"):
		return Command{Verb: Call}
	case c.Take("discard", "plans"), c.Take("discard", "sequences"):
		return Command{}
	case c.Take("discard"):
		return Command{Verb: Discard, Session: c.At("all")}
	case c.Take("truncate"):
		return parseTruncate(c)
	case c.Take("copy"):
		return parseCopy(c)
	case c.Take("explain"):
		return parseExplain(c)
	case c.Take("set"):
		return parseSet(c)
	case c.Take("reset"):
		return parseReset(c)
	case c.Take("create"):
		return parseCreate(c)
	case c.Peek().IsAny("select", "with", "values", "insert", "update", "delete", "merge", "("):
		if into, ok := parseSelectInto(*c); ok {
			return into
		}
		return parseSetConfig(c)
	}
	return Command{}
}

func lastName(c *sqltext.Cursor) (name string) {
	for !c.Done() {
		name = c.Name()
	}
	return name
}

// TakeTable consumes a table's name, with the ONLY or the * that may go with it.
func TakeTable(c *sqltext.Cursor) (table Table) {
	c.Take("only")
	for _, name := range c.Names(".") {
		table = Table{Schema: table.Name, Name: name}
	}
	c.Take("*")
	return table
}

// parseColumns consumes a list of names in parentheses, if one comes next.
func parseColumns(c *sqltext.Cursor) []string {
	list, _ := c.Group()
	return list.Names(",")
}

func parseExecute(c *sqltext.Cursor) Command {
	name := c.Name()
	arguments, _ := c.Group()
	return Command{Verb: Execute, Label: name, Calls: len(CalledNames(arguments.Text())) > 0}
}

func parseTruncate(c *sqltext.Cursor) Command {
	truncate := Command{Verb: Truncate}
	c.Take("table")
	for more := true; more; more = c.Take(",") {
		only := c.Take("only")
		c.Take("(")
		table := TakeTable(c)
		table.Only = only
		truncate.Tables = append(truncate.Tables, table)
		c.Take(")")
	}
	truncate.Cascade = c.Has("cascade")
	return truncate
}

func parseCopy(c *sqltext.Cursor) Command {
	var transfer Command
	c.Take("binary")
	if query, ok := c.Group(); ok {
		transfer = Command{Verb: CopyQuery, Query: inPlace(query, query.Text())}
	} else {
		transfer = Command{Verb: Copy, Tables: []Table{TakeTable(c)}}
		transfer.Columns = parseColumns(c)
	}
	transfer.From = c.Next().Is("from")
	transfer.Program = c.Take("program")
	if !transfer.Program && c.Peek().Kind == sqltext.String {
		transfer.File = c.Peek().Value()
	}
	return transfer
}

func parseExplain(c *sqltext.Cursor) Command {
	runs := c.TakeAny("analyze", "analyse")
	// A query may open with a parenthesis too, but not with one of these words after it.
	if c.At("(") && !c.PeekAt(1).IsAny("select", "with", "values", "table", "(") {
		options, _ := c.Group()
		for _, option := range options.List() {
			if name := option.Name(); name == "analyze" || name == "analyse" {
				value := strings.ToLower(option.Name())
				runs = value != "false" && value != "off" && value != "0"
			}
		}
	}
	c.Take("verbose")
	if c.At("explain") {
		return Command{}
	}
	switch inner := parse(c); {
	case runs && inner.Creates != nil:
		return Command{Verb: ExplainInto, Label: inner.Creates.Table.Name}
	case runs:
		return inner
	case inner.Verb == Execute:
		return Command{Verb: Execute, Label: inner.Label, Calls: inner.Calls, Dry: true}
	}
	return Command{Dry: true}
}

// inPlace returns text after as many spaces as there are characters before c's next token.
func inPlace(c *sqltext.Cursor, text string) string {
	if text == "" {
		return ""
	}
	return blank(c.Source()[:c.Peek().Offset]) + text
}

func blank(text string) string { return strings.Map(func(rune) rune { return ' ' }, text) }
