package replay

import (
	"slices"

	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
	"headwater/internal/platform/lists"
	"headwater/internal/source/capture/querycount"
)

// maxDropped bounds the names that are remembered of what one session has dropped.
const maxDropped = 1000

// noteDDL takes a statement that has succeeded, and counts it if it is a job's DDL.
func (s *session) noteDDL(e execution) {
	if e.bound.isQuery() || e.Verb != "" || !s.isUse(e) || s.doomed() {
		return
	}
	parts, _ := command.Removes(e.text) // The notes tell of tables and views.
	for _, name := range parts {
		s.noteDrop(command.Table{Name: name})
	}
	defined := command.Defines(e.text)
	makes, set := command.Table{Name: defined.Makes}, s.referenced(defined.References, e.stack)
	isTemporary := e.Creates != nil && e.Creates.Temporary
	if e.Creates != nil && e.Creates.View {
		meant := s.resolve(e.Creates.Table, e.stack)
		if len(meant) == 0 {
			return
		}
		view := meant[len(meant)-1] // Of several, it is the newest.
		if definition, err := pgtree.Parse(view.Definition); err == nil {
			set.AddTree(definition, pgtree.UseOptions{Stored: true})
		}
		makes = view.name()
	} else if isTemporary || len(set.Tables()) == 0 { // A temporary table has been counted.
		return
	}
	run := &querycount.Run{Query: s.newQuery(sqltext.Fingerprint(e.text), e.text, set).Query, Session: s.id, Makes: makes}
	run.Repeats = slices.Contains(s.Dropped, makes.Name)
	counts, ended := s.r.DDL.Add(run)
	for _, query := range ended {
		s.restate(query)
	}
	if counts || isTemporary {
		s.count(&run.Query)
	}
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
	s.Dropped = lists.WithLatest(s.Dropped, name.Name, maxDropped)
	s.r.DDL.Drop(s.id, name, s.count)
}
