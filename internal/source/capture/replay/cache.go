package replay

import (
	"slices"

	"headwater/internal/pg/pgtree"
	"headwater/internal/source/capture/serverlog"
)

// prepared returns the prepared statement of a name, or nil. PREPARE and the
// extended protocol share their names.
func (s *session) prepared(name string) *statement {
	i := slices.IndexFunc(s.Cached, func(st *statement) bool { return st.Name == name && !st.Nested })
	if i < 0 {
		return nil
	}
	return s.touch(s.Cached[i])
}

// prepare gives a name to st, or takes it away if st is nil.
func (s *session) prepare(name string, st *statement) {
	s.forget(func(old *statement) bool { return old.Name == name && !old.Nested })
	if st != nil {
		st.Name = name
		s.remember(st)
	}
}

func (s *session) remember(st *statement) {
	s.Cached = append(s.Cached, st)
	if len(s.Cached) > maxCachedStatements {
		s.Cached = slices.Delete(s.Cached, 0, 1)
	}
}

func (s *session) forget(test func(*statement) bool) { s.Cached = slices.DeleteFunc(s.Cached, test) }

func (s *session) touch(st *statement) *statement {
	if i := slices.Index(s.Cached, st); i >= 0 && i < len(s.Cached)-1 {
		s.Cached = append(slices.Delete(s.Cached, i, i+1), st)
	}
	return st
}

// replaces reports whether st is old, bound anew. One that reads other relations
// may be a namesake's, in another schema, and both can still run.
func (st *statement) replaces(old *statement) bool {
	return old != st && old.Nested && old.Key == st.Key && old.Frame == st.Frame && old.Index == st.Index &&
		old.Location == st.Location && slices.Equal(old.Relations, st.Relations)
}

// recall finds the tree of a statement that ran at a site, or says why it cannot.
// The key is empty, and ran is nil, where there is no plan to go by.
func (s *session) recall(site serverlog.Site, key string, ran *serverlog.Plan) (*statement, string) {
	var candidates []*statement
	for _, st := range s.Cached {
		if site.InSQLFunction && st.Frame == site.Frame && st.Index == site.Index && (st.Key == "" || key == "" || st.Key == key) ||
			!site.InSQLFunction && st.Key == key {
			candidates = append(candidates, st)
		}
	}
	c := s.scope()
	candidates = best(candidates, func(st *statement) int { return count(st.Frame == site.Frame) })
	candidates = best(candidates, func(st *statement) int { return count(st.fresh() && st.Once) })
	candidates = best(candidates, func(st *statement) int {
		return count(!slices.ContainsFunc(st.Relations, func(oid pgtree.OID) bool { return c.known(oid) == nil }))
	})
	if ran != nil {
		candidates = best(candidates, func(st *statement) int { return c.explains(st, ran.Relations) })
	}
	candidates = best(candidates, func(st *statement) int { return count(st.fresh()) })
	candidates = best(candidates, func(st *statement) int { return count(st.Key != "") })
	if len(candidates) == 0 {
		return nil, reasonNoTree
	}
	// Of two that are bound and have not run, the older failed and was caught.
	st := candidates[len(candidates)-1]
	if len(candidates) > 1 && !st.fresh() {
		return nil, reasonAmbiguous
	}
	if st.Context = ""; st.Key == "" && key != "" {
		st.Key = key
		s.forget(st.replaces)
	}
	return s.touch(st), ""
}

// explains counts the relations of a plan that a statement accounts for.
func (c scope) explains(st *statement, names []serverlog.Name) int {
	reached, n := c.reach(st.Relations), 0
	for _, name := range names {
		n += count(reached[c.rootOf(name)])
	}
	return n
}

// best keeps the candidates with the highest score.
func best(candidates []*statement, score func(*statement) int) []*statement {
	if len(candidates) < 2 {
		return candidates
	}
	var kept []*statement
	highest := -1
	for _, st := range candidates {
		if n := score(st); n > highest {
			kept, highest = []*statement{st}, n
		} else if n == highest {
			kept = append(kept, st)
		}
	}
	return kept
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
