package statistics

import (
	"headwater/internal/pg/command"
	"headwater/internal/pg/sqltext"
)

// A Kind says how a statement's names are found.
type Kind int

// The kinds of statement.
const (
	// Other names nothing that a later run relies on, as COMMIT, FETCH and DROP TABLE do not.
	Other Kind = iota
	// Query has a Query for the server to bind.
	Query
	// Copy copies one table.
	Copy
	// Tables names whole tables: it is a TRUNCATE, a REFRESH or a LOCK.
	Tables
	// Block is a DO or a CALL.
	Block
	// Referring moves no values, but has References, as CREATE INDEX and ANALYZE of some columns do.
	Referring
	// Opaque runs or defines SQL that neither the statistics nor the catalog hold in a form that can be bound.
	Opaque
)

// A Statement is what a text says by itself.
type Statement struct {
	Kind Kind
	// Text is the statement without a PREPARE or a DECLARE around it, whose names clients make up as they go.
	Text string
	// Name is Text's fingerprint, which answers show as used_by.
	Name string
	// Command is set for utility statements. Its Query is also set for a plain one,
	// and its Dry for any that changes no rows, though it looks like a write.
	command.Command
	References []command.Reference
	// Definition is set for DDL, which counts only where a job repeats it.
	Definition *command.Definition
}

// Unwrap reads a text of the statistics, or one that was stored from them.
func Unwrap(text string) Statement {
	c := sqltext.NewCursor(text)
	switch {
	case c.At("prepare") && !c.PeekAt(1).Is("transaction") || c.At("prepare", "transaction", "as"):
		c.Next()
		c.Next()
		c.Group()
		c.Take("as")
	case c.Take("declare"):
		c.Next()
		c.Find("for")
	}
	s := Statement{Text: c.Text()}
	s.Name = sqltext.Fingerprint(s.Text)
	dry := c.At("explain") && command.Parse(s.Text).Dry
	if c.Take("explain") {
		if c.At("(") && !c.PeekAt(1).IsAny("select", "with", "values", "table", "(") {
			c.Group()
		}
		c.TakeAny("analyze", "analyse")
		c.Take("verbose")
	}
	s.Command = command.Parse(c.Text())
	s.Dry, s.References = dry, command.References(c.Text())
	s.classify(c)
	return s
}

func (s *Statement) classify(c *sqltext.Cursor) {
	switch {
	case s.Query != "":
		if s.Kind = Query; s.Creates != nil && s.Creates.View && !s.Creates.Temporary {
			s.readDefinition(c.Text())
		}
	case c.Peek().IsAny("select", "with", "values", "table", "insert", "update", "delete", "merge", "("):
		s.Kind, s.Query = Query, c.Text()
	case s.Verb == command.Copy:
		s.Kind = Copy
	case s.Verb == command.Call:
		s.Kind = Block
	case s.Verb == command.Truncate:
		s.Kind = Tables
	case len(s.References) > 0:
		s.Kind = Referring
	case s.Verb == command.Execute && s.Creates != nil, makesTemporaryRoutine(*c):
		s.Kind = Opaque
	case s.readDefinition(c.Text()):
		if s.Kind = Referring; len(s.References) == 0 { // It makes a routine.
			s.Kind = Opaque
		}
	case c.Take("refresh", "materialized", "view"):
		c.Take("concurrently")
		s.Kind, s.Tables = Tables, []command.Table{command.TakeTable(c)}
	case c.Take("lock"):
		c.Take("table")
		s.Kind, s.Dry = Tables, true
		for more := true; more; more = c.Take(",") {
			s.Tables = append(s.Tables, command.TakeTable(c))
		}
	}
}

func makesTemporaryRoutine(c sqltext.Cursor) bool {
	if !c.Take("create") {
		return false
	}
	c.Take("or", "replace")
	return c.TakeAny("function", "procedure") && command.TakeTable(&c).Schema == "pg_temp"
}

// readDefinition sets the Definition of a statement that has one, and its References. It reports whether it did.
// A column's renames are the Workload's to follow.
func (s *Statement) readDefinition(sql string) bool {
	d := command.Defines(sql)
	isTable := s.Creates != nil && (!s.Creates.View || s.Query == "")
	if d.Labels || len(d.References) == 0 && (d.Makes == "" || isTable) {
		return false
	}
	s.Definition, s.References = &d, d.References
	return true
}
