package dependents

import (
	"context"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
)

func (c *Catalog) readLinks(ctx context.Context, q catalog.Querier) error {
	links, err := catalog.LoadLinks(ctx, q, nil)
	c.sequences = map[pgtree.OID]catalog.Link{}
	for _, l := range links {
		switch {
		case c.Tables[l.Table] == nil:
		case l.Domain != 0:
			c.rowTypes[l.Domain] = l.Table
		default:
			c.sequences[l.Sequence] = l
		}
	}
	return err
}

// OwnerOf implements pgtree.Classes.
func (c *Catalog) OwnerOf(class pgtree.OID) (table pgtree.OID, attnum int) {
	if c.Tables[class] != nil {
		return class, 0
	}
	return c.sequences[class].Table, c.sequences[class].Attnum
}

// defaultCatalog is the catalog as one column's default sees it. The column's own sequence goes with it, and is no use.
type defaultCatalog struct {
	*Catalog
	table  pgtree.OID
	attnum int
}

func (c defaultCatalog) OwnerOf(class pgtree.OID) (table pgtree.OID, attnum int) {
	if table, attnum = c.Catalog.OwnerOf(class); table == c.table && attnum == c.attnum {
		return 0, 0
	}
	return table, attnum
}
