package dependents

import (
	"context"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
)

// A link leads to a table from something that a statement can name in its place.
type link struct {
	// Sequence is dropped with the table's column Attnum. Domain is a type that is based on the table's row.
	Sequence, Domain pgtree.OID
	Table            pgtree.OID
	Attnum           int
}

const linksSQL = `
WITH RECURSIVE based(domain, relation) AS (
  SELECT d.oid, base.typrelid FROM pg_type d JOIN pg_type base ON base.oid = d.typbasetype
  WHERE d.oid >= 16384 AND base.typrelid <> 0
  UNION
  SELECT d.oid, relation FROM pg_type d JOIN based ON d.typbasetype = domain)
SELECT jsonb_build_object('Domain', domain::int8, 'Table', relation::int8) FROM based
UNION ALL
SELECT jsonb_build_object('Sequence', seqrelid::int8, 'Table', refobjid::int8, 'Attnum', refobjsubid)
FROM pg_sequence JOIN pg_depend ON classid = 'pg_class'::regclass AND objid = seqrelid
WHERE refclassid = 'pg_class'::regclass AND deptype IN ('a', 'i')`

func (c *Catalog) readLinks(ctx context.Context, q catalog.Querier) error {
	links, err := load[link](ctx, q, linksSQL)
	c.sequences = map[pgtree.OID]link{}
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
