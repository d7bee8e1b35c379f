package replay

import (
	"iter"
	"slices"
	"strings"

	"headwater/internal/pg/pgtree"
	"headwater/internal/source/capture/serverlog"
)

// A scope is the catalog as one session sees it. It is a pgtree.Catalog.
type scope struct {
	r  *Replayer
	id string
	// s is nil unless the session is a captured one.
	s *session
}

// private yields what only this session sees, newest first.
func (c scope) private() iter.Seq[map[pgtree.OID]*Table] {
	return func(yield func(map[pgtree.OID]*Table) bool) {
		if c.s != nil && c.s.Transaction != nil {
			for _, l := range slices.Backward(c.s.Transaction.Levels) {
				if len(l.Temporary) > 0 && !yield(l.Temporary) {
					return
				}
			}
		}
		_ = (c.s == nil || yield(c.s.Temporary)) && yield(c.r.uncommitted[c.id].Tables)
	}
}

// known looks a relation up in what the log has told.
func (c scope) known(oid pgtree.OID) *Table {
	for tables := range c.private() {
		if t, changed := tables[oid]; changed {
			return t
		}
	}
	return c.r.Tables[oid]
}

// find falls back on the server's present catalog, for a relation whose
// creation the log lacks. Column numbers never change, so that is safe.
func (c scope) find(oid pgtree.OID) *Table {
	if t := c.known(oid); t != nil || !c.r.mayAsk(oid) {
		return t
	}
	var found []*Table
	if found, c.r.err = c.r.options.Server.Tables(c.r.ctx, []pgtree.OID{oid}); len(found) == 0 {
		return nil
	}
	if t := found[0]; !t.Temporary {
		c.r.commit(changes{Tables: map[pgtree.OID]*Table{oid: t}})
	} else if c.s != nil {
		c.s.Temporary[oid] = t
	}
	return c.known(oid)
}

func (c scope) Table(oid pgtree.OID) *pgtree.Table {
	t := c.find(oid)
	if t == nil {
		return nil
	}
	table := c.r.lowerable(t)
	if len(table.Children) == 0 {
		return table
	}
	// A child that is dropped or disinherited logs nothing for its parent.
	current := *table
	current.Children = slices.DeleteFunc(slices.Clone(table.Children), func(child pgtree.OID) bool {
		return !slices.Contains(c.ancestors(child), oid)
	})
	return &current
}

// ancestors returns the tables that a table inherits from, at any depth.
func (c scope) ancestors(oid pgtree.OID) []pgtree.OID {
	line := []pgtree.OID{oid}
	for i := 0; i < len(line); i++ {
		if t := c.known(line[i]); t != nil {
			for _, parent := range t.Parents {
				if !slices.Contains(line, parent) {
					line = append(line, parent)
				}
			}
		}
	}
	return line[1:]
}

func (c scope) knownFunction(oid pgtree.OID) *Function {
	if f, changed := c.r.uncommitted[c.id].Functions[oid]; changed {
		return f
	}
	return c.r.Functions[oid]
}

func (c scope) Function(oid pgtree.OID) *pgtree.Function {
	f := c.knownFunction(oid)
	if f == nil && c.r.mayAsk(oid) {
		var found []*Function
		if found, c.r.err = c.r.options.Server.Functions(c.r.ctx, []pgtree.OID{oid}); len(found) > 0 {
			f = found[0]
			c.r.commit(changes{Functions: map[pgtree.OID]*Function{oid: f}})
		}
	}
	if f == nil {
		return nil
	}
	return &f.Function
}

// filter returns the visible relations that pass a test, among the session's
// own and those with the given OIDs, in OID order.
func (c scope) filter(shared []pgtree.OID, test func(*Table) bool) []*Table {
	oids := slices.Clone(shared)
	for tables := range c.private() {
		for oid, t := range tables {
			if t != nil && test(t) {
				oids = append(oids, oid)
			}
		}
	}
	slices.Sort(oids)
	var passed []*Table
	for _, oid := range slices.Compact(oids) {
		if t := c.known(oid); t != nil && test(t) {
			passed = append(passed, t)
		}
	}
	return passed
}

// search is filter over the whole catalog.
func (c scope) search(test func(*Table) bool) []*Table {
	var oids []pgtree.OID
	for oid, t := range c.r.Tables {
		if test(t) {
			oids = append(oids, oid)
		}
	}
	return c.filter(oids, test)
}

// named returns the relations that a name could mean under some search_path.
func (c scope) named(name serverlog.Name) []*Table {
	tables := c.filter(c.r.byName[name.Name], func(t *Table) bool {
		return t.Name == name.Name &&
			(name.Schema == "" || name.Schema == t.Schema || t.Temporary && strings.HasPrefix(name.Schema, "pg_temp"))
	})
	for _, t := range slices.Backward(tables) {
		if t.Temporary {
			return []*Table{t} // it hides all others
		}
	}
	return tables
}

// isMaterialized reports whether oid is a materialized view. Only the innards of
// REFRESH ... CONCURRENTLY write to one, and its definition says all there is.
func (c scope) isMaterialized(oid pgtree.OID) bool {
	t := c.known(oid)
	return t != nil && t.Kind == "m"
}

func (c scope) isTemporary(oid pgtree.OID) bool {
	t := c.known(oid)
	return t != nil && t.Temporary
}

// rootOf returns the relation that a plan's name stands for, or 0.
func (c scope) rootOf(name serverlog.Name) pgtree.OID {
	tables := c.named(name)
	if len(tables) != 1 {
		return 0
	}
	if tables[0].Root != 0 {
		return tables[0].Root
	}
	return tables[0].OID
}

// reach returns every relation that a plan of the given ones could show.
func (c scope) reach(oids []pgtree.OID) map[pgtree.OID]bool {
	reached := map[pgtree.OID]bool{}
	for queue := slices.Clone(oids); len(queue) > 0; queue = queue[1:] {
		if reached[queue[0]] {
			continue
		}
		reached[queue[0]] = true
		t := c.known(queue[0])
		if t == nil {
			continue
		}
		queue = append(queue, t.Children...)
		if t.Root != 0 {
			queue = append(queue, t.Root)
		}
		if t.Kind != "v" {
			continue
		}
		if tree, err := pgtree.Parse(t.Definition); err == nil {
			queue = append(queue, tree.Relations()...)
		}
	}
	return reached
}
