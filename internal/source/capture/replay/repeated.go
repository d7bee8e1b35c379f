package replay

import (
	"slices"

	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
	"headwater/lineage"
)

// A migration's DDL runs once, so it is no use of the columns that it names. A job's runs
// again, and fails without them. DDL is taken for a job's once it has run twice on the same
// tables, or one session has both made and dropped its object, in either order:
//
//	DROP INDEX by_day; COPY sales FROM STDIN; CREATE INDEX by_day ON sales (day);
//
// A view is a dependent itself, so the statement that makes it counts only while it is gone.

// These bound the statements that are remembered, and the names that one session has dropped.
const (
	maxDDL     = 10_000
	maxDropped = 1000
)

// A ddl is the latest run of one statement.
type ddl struct {
	Query   *query
	Session string
	// Makes is the name of its object. Only a view's has a schema.
	Makes command.Table
	// Repeats says that it is taken for a job's.
	Repeats bool `json:",omitempty"`
	// Ending ends the query that stands for a view while that is gone.
	Ending *lineage.Dependent `json:",omitempty"`
}

// noteDDL takes a statement that has succeeded, and is no query.
func (s *session) noteDDL(c command.Command, text string, how execution) {
	if c.Verb != "" || s.isNoUse(text) || how.stack != nil && s.isRoutinesOwn(innermost(how.stack)) || s.doomed() {
		return
	}
	defined := command.Defines(text)
	for _, name := range defined.Drops {
		s.noteDrop(command.Table{Name: name})
	}
	run, set := &ddl{Session: s.id, Makes: command.Table{Name: defined.Makes}}, s.referenced(defined.References, how)
	isTemporary, isView := c.Creates != nil && c.Creates.Temporary, c.Creates != nil && c.Creates.View
	if isView {
		run.Makes = s.takeView(s.resolve(c.Creates.Table, how), set)
	} else if isTemporary || len(set.Tables()) == 0 { // A temporary table has been counted.
		return
	}
	run.Query = s.newQuery(sqltext.Fingerprint(text), text, set)
	run.Repeats = slices.Contains(s.Dropped, run.Makes.Name) && !isView
	s.r.DDL = withLatest(slices.DeleteFunc(s.r.DDL, func(earlier *ddl) bool {
		same := earlier.Query.Binding == run.Query.Binding
		run.Repeats = run.Repeats || same
		return same || isView && earlier.Makes == run.Makes
	}), run, maxDDL)
	if run.Repeats && !isView || isTemporary {
		s.count(run.Query)
	}
}

// takeView adds the uses of a view that has just been made, ends the query that stood for it, and returns its name.
func (s *session) takeView(meant []*Table, set *pgtree.UseSet) (name command.Table) {
	if len(meant) == 0 {
		return name
	}
	view := meant[len(meant)-1] // Of several, it is the newest.
	if definition, err := pgtree.Parse(view.Definition); err == nil {
		set.AddTree(definition, pgtree.UseOptions{Stored: true})
	}
	name = view.name()
	for _, earlier := range s.r.DDL {
		if earlier.Makes == name && earlier.Ending != nil {
			s.restate(*earlier.Ending)
		}
	}
	return name
}

// name is that by which a relation's DDL is found.
func (t *Table) name() command.Table {
	if t.IsView() {
		return command.Table{Schema: t.Schema, Name: t.Name}
	}
	return command.Table{Name: t.Name}
}

// noteDrop takes the name of an object that the session has dropped, with its schema for a view.
func (s *session) noteDrop(name command.Table) {
	s.Dropped = withLatest(s.Dropped, name.Name, maxDropped)
	isView := name.Schema != ""
	for _, run := range s.r.DDL {
		// Other DDL that repeats was counted when it ran.
		if run.Makes != name || !run.Repeats && run.Session != s.id || run.Repeats && !isView {
			continue
		}
		run.Repeats = true
		if q := s.count(run.Query); q != nil && isView {
			run.Ending = &lineage.Dependent{
				Database: q.Database, Kind: q.Kind, Name: q.Name, User: q.User, Application: q.Application, Ended: true,
			}
		}
	}
}
