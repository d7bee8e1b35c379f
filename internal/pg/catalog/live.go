package catalog

import (
	"cmp"
	"context"

	"headwater/internal/pg/pgtree"
)

// Live is a pgtree.Catalog that loads each object when lowering first asks for
// it, and remembers the answer. Use one for as long as no DDL matters.
type Live struct {
	ctx      context.Context
	querier  Querier
	identity Identity
	known    pgtree.MapCatalog
	rowTypes map[pgtree.OID]pgtree.OID
	foreign  []*Snapshot
	err      error
}

// NewLive returns a catalog that reads through q, until ctx ends.
func NewLive(ctx context.Context, q Querier, identity Identity) *Live {
	return &Live{
		ctx: ctx, querier: q, identity: identity, rowTypes: map[pgtree.OID]pgtree.OID{},
		known: pgtree.MapCatalog{Tables: map[pgtree.OID]*pgtree.Table{}},
	}
}

// Err returns the first failure to load. It voids whatever was lowered with c.
func (c *Live) Err() error { return c.err }

// LoadTables loads several relations in one round trip.
func (c *Live) LoadTables(oids []pgtree.OID) {
	if len(oids) == 0 {
		return
	}
	for _, oid := range oids {
		c.known.Tables[oid] = nil
	}
	snapshots, err := LoadSnapshots(c.ctx, c.querier, oids)
	for i := range snapshots {
		c.known.Tables[snapshots[i].OID] = c.identity.Table(&snapshots[i])
		if snapshots[i].Foreign != nil {
			c.foreign = append(c.foreign, &snapshots[i])
		}
	}
	c.err = cmp.Or(c.err, err)
}

// ForeignLinks returns what links the loaded tables of postgres_fdw, and the writes to them, to
// the tables that they stand for.
func (c *Live) ForeignLinks(writes []pgtree.Write, ownNamespace string) (links []pgtree.Write) {
	for _, table := range c.foreign {
		if read := Definition(table, c, ownNamespace); read != nil {
			links = append(links, pgtree.Write{Target: table.OID, Plan: read})
		}
		for _, write := range writes {
			if far := ForeignWrite(table, write.Plan, ownNamespace); write.Target == table.OID && far != nil {
				links = append(links, pgtree.Write{Plan: far, Routine: write.Routine, Text: write.Text})
			}
		}
	}
	return links
}

// Assume adds a relation that the server does not have.
func (c *Live) Assume(oid pgtree.OID, table *pgtree.Table) { c.known.Tables[oid] = table }

// Table returns a relation, or nil if there is none.
func (c *Live) Table(oid pgtree.OID) *pgtree.Table {
	if _, asked := c.known.Tables[oid]; !asked {
		c.LoadTables([]pgtree.OID{oid})
	}
	return c.known.Tables[oid]
}

const tableOfTypeSQL = `SELECT typrelid::int8 FROM pg_catalog.pg_type WHERE oid = ANY ($1::oid[])`

// TableOfType implements pgtree.RowTypes.
func (c *Live) TableOfType(rowType pgtree.OID) pgtree.OID {
	table, asked := c.rowTypes[rowType]
	if !asked {
		found, err := load[int64](c.ctx, c.querier, tableOfTypeSQL, []pgtree.OID{rowType})
		c.err = cmp.Or(c.err, err)
		// A composite type has a relation too, which is no table.
		if len(found) > 0 && found[0] != 0 && c.Table(pgtree.OID(found[0])) != nil {
			table = pgtree.OID(found[0])
		}
		c.rowTypes[rowType] = table
	}
	return table
}
