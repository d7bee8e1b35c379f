package replay

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
	"headwater/internal/platform/lists"
)

// A lookup is the catalog as one session sees it. It is a pgtree.Catalog.
type lookup struct {
	r  *Replayer
	id string
	// s is nil unless the session is a captured one.
	s *session
}

// private yields what only this session sees, newest first.
func (c lookup) private() iter.Seq[map[pgtree.OID]*Table] {
	return func(yield func(map[pgtree.OID]*Table) bool) {
		if c.s != nil && c.s.Transaction != nil {
			for _, l := range slices.Backward(c.s.Transaction.Levels) {
				if len(l.Temporary) > 0 && !yield(l.Temporary) {
					return
				}
			}
		}
		if c.s == nil || yield(c.s.Temporary) {
			yield(c.r.uncommitted[c.id].Tables)
		}
	}
}

// known looks a relation up in what the log has told.
func (c lookup) known(oid pgtree.OID) *Table {
	for tables := range c.private() {
		if t, changed := tables[oid]; changed {
			return t
		}
	}
	return c.r.Tables[oid]
}

// find falls back on the server's present catalog, for a relation whose
// creation the log lacks. Column numbers never change, so that is safe.
func (c lookup) find(oid pgtree.OID) *Table {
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

func (c lookup) Table(oid pgtree.OID) *pgtree.Table {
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
		return !slices.Contains(c.follow([]pgtree.OID{child}, func(t *Table) []pgtree.OID { return t.Parents }), t)
	})
	return &current
}

// TableOfType implements pgtree.RowTypes.
func (c lookup) TableOfType(rowType pgtree.OID) pgtree.OID {
	if oid := c.r.byRowType[rowType]; c.known(oid) != nil {
		return oid
	}
	return c.link(rowType).Table
}

// OwnerOf implements pgtree.Classes.
func (c lookup) OwnerOf(class pgtree.OID) (table pgtree.OID, attnum int) {
	if c.known(class) != nil {
		return class, 0
	}
	link := c.link(class)
	return link.Table, link.Attnum
}

// link asks the server's present catalog, once between two reconciliations. What
// is gone from there has taken with it all that a statement relied on.
func (c lookup) link(oid pgtree.OID) catalog.Link {
	if _, asked := c.r.links[oid]; !asked && oid >= pgtree.FirstUserOID && c.r.err == nil {
		var found []catalog.Link
		found, c.r.err = c.r.options.Server.Links(c.r.ctx, []pgtree.OID{oid})
		c.r.links[oid] = cmp.Or(found...)
	}
	if link := c.r.links[oid]; c.known(link.Table) != nil {
		return link
	}
	return catalog.Link{}
}

// filter returns the visible relations that pass a test, among the session's
// own and those with the given OIDs, in OID order.
func (c lookup) filter(shared []pgtree.OID, test func(*Table) bool) []*Table {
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
func (c lookup) search(test func(*Table) bool) []*Table {
	var oids []pgtree.OID
	for oid, t := range c.r.Tables {
		if test(t) {
			oids = append(oids, oid)
		}
	}
	return c.filter(oids, test)
}

// named returns the relations that a name could mean under some search_path.
func (c lookup) named(name command.Table) []*Table {
	tables := c.filter(c.r.byName[name.Name], func(t *Table) bool {
		return t.Name == name.Name &&
			(name.Schema == "" || name.Schema == t.Schema || t.Temporary && strings.HasPrefix(name.Schema, "pg_temp"))
	})
	for _, t := range slices.Backward(tables) {
		if t.Temporary {
			return []*Table{t} // it hides all others
		}
	}
	// One that was found on the server may be a later one of the same name.
	isAnnounced := func(t *Table) bool { return t.Announced || t.Root != 0 }
	if slices.ContainsFunc(tables, isAnnounced) {
		tables = slices.DeleteFunc(tables, func(t *Table) bool { return !isAnnounced(t) })
	}
	return tables
}

// isMaterialized reports whether oid is a materialized view. Only the innards of
// REFRESH ... CONCURRENTLY write to one, and its definition says all there is.
func (c lookup) isMaterialized(oid pgtree.OID) bool {
	t := c.known(oid)
	return t != nil && t.Kind == "m"
}

func (c lookup) isTemporary(oid pgtree.OID) bool {
	t := c.known(oid)
	return t != nil && t.Temporary
}

// follow returns those of the given relations that are known, and all to which any links lead from them.
func (c lookup) follow(oids []pgtree.OID, links func(*Table) []pgtree.OID) (tables []*Table) {
	lists.Closure(oids, func(oid pgtree.OID) []pgtree.OID {
		t := c.known(oid)
		if t == nil {
			return nil
		}
		if tables = append(tables, t); links == nil {
			return nil
		}
		return links(t)
	})
	return tables
}

// reach returns the given relations, with their children, their roots and all that their views read.
func (c lookup) reach(oids []pgtree.OID) []*Table {
	return c.follow(oids, func(t *Table) []pgtree.OID {
		links := append([]pgtree.OID{t.Root}, t.Children...)
		if t.view() != nil {
			links = append(links, t.view().Relations()...)
		}
		return links
	})
}

func oidsOf(tables []*Table) (oids []pgtree.OID) {
	for _, t := range tables {
		oids = append(oids, t.OID)
	}
	return oids
}
