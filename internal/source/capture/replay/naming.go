package replay

import (
	"cmp"
	"slices"

	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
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

func (s *session) changeNames(c command.Command, how execution) {
	path := c.Label
	if c.Verb == command.SetRole {
		s.Role, path = c.Label, s.Path
	}
	if c.Computed || how.possible {
		path = ""
	}
	s.setPath(path)
	t := s.open()
	t.SetsPath, t.SetsLocalPath = true, t.SetsLocalPath || c.Local
	if how.stack != nil && s.Running != nil {
		s.Running.SetsPath = true
	}
}

func (s *session) setPath(path string) {
	s.Path, s.Meant = path, nil
	for i := range s.Unresolved {
		s.Unresolved[i].Lost = true
	}
}

// resolve returns the tables that a name may mean.
func (s *session) resolve(name command.Table, how execution) []*Table {
	tables := s.lookup().named(name)
	if len(tables) < 2 {
		return tables
	}
	path := s.ownSearchPath(how.stack)
	if path == "" || s.Running != nil && s.Running.SetsPath {
		if i := slices.IndexFunc(tables, func(t *Table) bool { return t.OID == s.Meant[name.Name] }); i >= 0 {
			return tables[i : i+1]
		}
		path = s.Path
	}
	for _, schema := range sqltext.NewCursor(path).Names(",") {
		if schema == "$user" {
			schema = cmp.Or(s.Role, s.User)
		}
		if i := slices.IndexFunc(tables, func(t *Table) bool { return t.Schema == schema }); i >= 0 {
			return tables[i : i+1]
		}
	}
	return tables
}

func (s *session) resolveLater(t truncation) {
	s.Unresolved = append(s.Unresolved[max(0, len(s.Unresolved)+1-maxUnresolved):], t)
}

// learnNames takes from a tree what the bare names in its text mean.
func (s *session) learnNames(st *statement) {
	c := s.lookup()
	for _, oid := range st.Relations {
		t := c.known(oid)
		if t == nil || t.Temporary || s.Meant[t.Name] == oid || len(c.named(command.Table{Name: t.Name})) < 2 {
			continue
		}
		isNamesake := func(other pgtree.OID) bool {
			return other != oid && c.known(other) != nil && c.known(other).Name == t.Name
		}
		if slices.ContainsFunc(st.Relations, isNamesake) || !sqltext.NamesBareTable(st.Text, t.Name) {
			continue
		}
		if s.Meant == nil {
			s.Meant = map[string]pgtree.OID{}
		}
		s.Meant[t.Name] = oid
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
	written := s.r.historyOf(t.OID).Written
	if slices.ContainsFunc(s.Unresolved, func(waiting truncation) bool {
		return waiting.Table.Name == t.Name && waiting.At.Time > written
	}) {
		s.suspectEmptying(t, nil)
	}
}
