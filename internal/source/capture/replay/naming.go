package replay

import (
	"cmp"
	"slices"

	"headwater/internal/pg/sqltext"
	"headwater/internal/source/capture/serverlog"
)

// maxUnresolved bounds the truncations that one session has waiting.
const maxUnresolved = 1000

// naming is what a session knows of how its bare names resolve. Only COPY and
// TRUNCATE need it, and only for a name that several schemas have.
type naming struct {
	// Path is search_path at top level, or empty while that is unknown. A client
	// can set it unseen when it connects, so the role's default proves nothing.
	Path string `json:",omitempty"`
	// Role is the argument of the last SET ROLE.
	Role string `json:",omitempty"`
	// Unresolved wait for the next plan, which will show the path.
	Unresolved []truncation `json:",omitempty"`
}

func (s *session) setPath(path string) { s.Path, s.Unresolved = path, nil }

// resolve returns the tables that a name may mean.
func (s *session) resolve(name serverlog.Name, how execution) []*Table {
	tables := s.scope().named(name)
	if len(tables) > 1 && !how.nested {
		if t := s.firstOnPath(tables, s.Path, how.record.User); t != nil {
			return []*Table{t}
		}
	}
	return tables
}

func (s *session) firstOnPath(tables []*Table, path, user string) *Table {
	for _, token := range sqltext.Tokens(path) {
		schema := token.Value()
		if schema == "$user" {
			if schema = cmp.Or(s.Role, user); schema == "none" || schema == "default" {
				schema = user
			}
		}
		if i := slices.IndexFunc(tables, func(t *Table) bool { return t.Schema == schema }); i >= 0 {
			return tables[i]
		}
	}
	return nil
}

func (s *session) resolveLater(t truncation, how execution) {
	if how.nested {
		site, _ := serverlog.SiteOf(how.record.Context)
		t.Function = site.Function()
	}
	if len(s.Unresolved) < maxUnresolved && (t.Function != "" || !how.nested) {
		s.Unresolved = append(s.Unresolved, t)
	}
}

// learnPath takes search_path from a plan.
func (s *session) learnPath(record *serverlog.Record, site serverlog.Site) {
	if record.Context != "" && (len(s.Unresolved) == 0 || site.Frame == "") {
		return
	}
	path, ok := record.SearchPath()
	if !ok {
		return
	}
	if record.Context == "" {
		s.Path = path
	}
	s.Unresolved = slices.DeleteFunc(s.Unresolved, func(t truncation) bool {
		if t.Function != site.Function() {
			return record.Context == ""
		}
		if table := s.firstOnPath(s.scope().named(t.Table.Name), path, record.User); table != nil {
			s.empty(table, t)
		}
		return true
	})
}
