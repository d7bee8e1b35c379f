package binder

import (
	"cmp"
	"context"

	"headwater/internal/pg/pgtree"
)

// A liveCatalog loads what one statement needs, as lowering asks for it.
type liveCatalog struct {
	ctx    context.Context
	binder *Binder
	known  pgtree.MapCatalog
	// err is the first failure to load. It voids the statement's plans.
	err error
}

func (b *Binder) newCatalog(ctx context.Context) *liveCatalog {
	return &liveCatalog{ctx: ctx, binder: b, known: pgtree.MapCatalog{
		Tables: map[pgtree.OID]*pgtree.Table{}, Functions: map[pgtree.OID]*pgtree.Function{},
	}}
}

func (c *liveCatalog) loadTables(oids []pgtree.OID) {
	if len(oids) == 0 {
		return
	}
	for _, oid := range oids {
		c.known.Tables[oid] = nil
	}
	snapshots, err := LoadSnapshots(c.ctx, c.binder.conn, oids)
	for i := range snapshots {
		c.known.Tables[snapshots[i].OID] = c.binder.Identity.Table(&snapshots[i])
	}
	c.err = cmp.Or(c.err, err)
}

func (c *liveCatalog) Table(oid pgtree.OID) *pgtree.Table {
	if _, asked := c.known.Tables[oid]; !asked {
		c.loadTables([]pgtree.OID{oid})
	}
	return c.known.Tables[oid]
}

func (c *liveCatalog) Function(oid pgtree.OID) *pgtree.Function {
	if _, asked := c.known.Functions[oid]; !asked {
		functions, err := LoadFunctions(c.ctx, c.binder.conn, []pgtree.OID{oid})
		c.known.Functions[oid], c.err = functions[oid], cmp.Or(c.err, err)
	}
	return c.known.Functions[oid]
}

// hidesStatements reports whether a function may run statements of its own.
func (c *liveCatalog) hidesStatements(oid pgtree.OID) bool {
	function := c.Function(oid)
	return function == nil || function.ReadsTables
}
