package replay

import (
	"cmp"
	"slices"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
	"headwater/internal/source/capture/controlflow"
)

// maxUnresolved bounds the truncations that one session has waiting.
const maxUnresolved = 1000

// naming is what a session knows of how its bare names resolve. Only COPY and
// TRUNCATE need it, and only for a name that several schemas have.
type naming struct {
	// Path is search_path, or empty while that is unknown. A client can set it
	// unseen when it connects, so the role's default proves nothing.
	Path string `json:",omitempty"`
	// Role is the argument of the last SET ROLE.
	Role string `json:",omitempty"`
	// Meant are the tables that the server has taken bare names for, since the path last changed.
	Meant      map[string]pgtree.OID `json:",omitempty"`
	Unresolved []truncation          `json:",omitempty"`
}

// A truncation is one table of a TRUNCATE, whose name the session has yet to show the meaning of.
type truncation struct {
	Table   command.Table
	Cascade bool   `json:",omitempty"`
	At      *stamp `json:"Origin"`
	// Lost says that the path has changed since, so that it never will.
	Lost bool `json:",omitempty"`
	undoing
}

func (s *session) changeNames(e execution) {
	path := e.Label
	if e.Verb == command.SetRole {
		s.Role, path = e.Label, s.Path
	}
	if e.Computed || e.possible {
		path = ""
	}
	s.setPath(path)
	t := s.open()
	t.SetsPath, t.SetsLocalPath = true, t.SetsLocalPath || e.Local
	if e.stack != nil && s.Running != nil {
		s.Running.SetsPath = true
	}
}

func (s *session) setPath(path string) {
	s.Path, s.Meant = path, nil
	for i := range s.Unresolved {
		s.Unresolved[i].Lost = true
	}
}

// resolve returns the tables that a name may mean within a stack of routines.
func (s *session) resolve(name command.Table, stack controlflow.Stack) []*Table {
	tables := s.lookup().named(name)
	if len(tables) < 2 {
		return tables
	}
	path := s.ownSearchPath(stack)
	if path == "" || s.Running != nil && s.Running.SetsPath {
		if i := slices.IndexFunc(tables, func(t *Table) bool { return t.OID == s.Meant[name.Name] }); i >= 0 {
			return tables[i : i+1]
		}
		path = s.Path
	}
	reach := catalog.Reach{Role: cmp.Or(s.Role, s.User), Path: path}
	for _, schema := range reach.Schemas() {
		if i := slices.IndexFunc(tables, func(t *Table) bool { return t.Schema == schema }); i >= 0 {
			return tables[i : i+1]
		}
	}
	return tables
}

// learnNames takes from a tree what the bare names in its text mean.
func (s *session) learnNames(st *statement) {
	c := s.lookup()
	named := c.follow(st.Relations, nil)
	for _, t := range named {
		if t.Temporary || s.Meant[t.Name] == t.OID || len(c.named(command.Table{Name: t.Name})) < 2 {
			continue
		}
		isNamesake := func(other *Table) bool { return other != t && other.Name == t.Name }
		if slices.ContainsFunc(named, isNamesake) || !sqltext.NamesBareTable(st.Text, t.Name) {
			continue
		}
		if s.Meant == nil {
			s.Meant = map[string]pgtree.OID{}
		}
		s.Meant[t.Name] = t.OID
		s.Unresolved = slices.DeleteFunc(s.Unresolved, func(waiting truncation) bool {
			if waiting.Lost || waiting.Table.Name != t.Name {
				return false
			}
			for _, emptied := range c.truncatedWith(t, waiting.Table.Only, waiting.Cascade) {
				s.empty(emptied, waiting.At, waiting.undoing)
			}
			return true
		})
	}
}

// suspectUnresolved is called before a write to a table, which a waiting truncation may have meant.
func (s *session) suspectUnresolved(t *Table) {
	written := s.r.Histories.Of(t.OID).Written
	if slices.ContainsFunc(s.Unresolved, func(waiting truncation) bool {
		return waiting.Table.Name == t.Name && waiting.At.Time > written
	}) {
		s.suspectEmptying(t, nil)
	}
}
