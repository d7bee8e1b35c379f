package dependents

import (
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"fmt"
	"slices"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/lineage"
)

//go:embed parts.sql
var partsSQL string

// A part is a dependent that the catalog holds already bound.
type part struct {
	Kind lineage.DependentKind
	Name string
	// Table is what it belongs to. One that has none may stand in a Schema, Within a type.
	Table          pgtree.OID
	Schema, Within string
	// Columns are those of Table that it lists. Zero stands for an expression.
	Columns []int
	// Trees are its expressions and statements. Some may be empty.
	Trees []string
	// Star says that it takes all the columns that there are.
	Star bool
	// DefaultOf is the column whose default or generation it is.
	DefaultOf int
	// ReliedColumns and ReliedTrees name the columns of the table Relied whose loss harms more than its own parts.
	Relied        pgtree.OID
	ReliedColumns []int
	ReliedTrees   []string
	// Inherited are the columns that Table has from its parents.
	Inherited []int
	Calls     pgtree.OID
	// WritesOnDelete is set for a rule that answers a DELETE with an INSERT or an UPDATE.
	WritesOnDelete bool
}

// WritesOnDelete reports whether a rule makes a DELETE from a table write values, which its tree does not show.
func (c *Catalog) WritesOnDelete(table pgtree.OID) bool {
	return c.Snapshots[table] != nil && c.Snapshots[table].MayKeepRows &&
		slices.ContainsFunc(c.parts, func(p part) bool { return p.Table == table && p.WritesOnDelete })
}

func (c *Catalog) newDependent(kind lineage.DependentKind, schema, name string) lineage.Dependent {
	return lineage.Dependent{Database: c.Identity.Database, Server: c.Server(), Kind: kind, Schema: schema, Name: name}
}

// under returns a dependent that is named under its table.
func (c *Catalog) under(table *catalog.Snapshot, kind lineage.DependentKind, name string) lineage.Dependent {
	return c.newDependent(kind, table.Schema, qualify(c.Identity.Database, table.Schema, table.Name, name))
}

// isUsersTable is false for a table that is temporary, an extension's, or our own.
func (c *Catalog) isUsersTable(oid pgtree.OID) bool {
	return c.Snapshots[oid] != nil && !c.Snapshots[oid].Extension
}

func addStored(set *pgtree.UseSet, text string, of pgtree.OID) {
	if text == "" || text == "<>" {
		return
	}
	if tree, err := pgtree.Parse(text); err != nil {
		set.AddGap(catalog.ReasonNotLowered)
	} else {
		set.AddTree(tree, pgtree.UseOptions{Stored: true, Of: of})
	}
}

// usesOf marks as Own the uses of a table, and of those that it inherits from.
func (c *Catalog) usesOf(set *pgtree.UseSet, own pgtree.OID) []lineage.Use {
	uses := set.Uses()
	for i, oid := range set.Tables() {
		uses[i].Own = oid == own || own != 0 && slices.Contains(c.Tables[own].Ancestors, oid)
	}
	return uses
}

func (c *Catalog) view(s *catalog.Snapshot) lineage.Dependent {
	dependent := c.under(s, lineage.ViewDependent, "")
	set := pgtree.NewUseSet(c)
	addStored(set, s.Definition, 0)
	dependent.Uses, dependent.Gaps, dependent.Version = set.Uses(), set.Gaps(), pgtree.Hash(s.Definition)
	c.AddCalls(&dependent, set.Functions())
	return dependent
}

// part returns false for one that is not the users', or that names nothing.
func (c *Catalog) part(p *part) (lineage.Dependent, bool) {
	dependent := c.newDependent(p.Kind, p.Schema, qualify(c.Identity.Database, p.Schema, p.Within, p.Name))
	if p.Table != 0 {
		if !c.isUsersTable(p.Table) {
			return dependent, false
		}
		dependent = c.under(c.Snapshots[p.Table], p.Kind, p.Name)
	}
	if len(p.Inherited) > 0 {
		return c.inheritance(dependent, p), true
	}
	set, relied := pgtree.NewUseSet(c), pgtree.NewUseSet(c)
	if p.DefaultOf != 0 {
		set = pgtree.NewUseSet(defaultCatalog{c, p.Table, p.DefaultOf})
	}
	for _, attnum := range p.Columns {
		set.AddAttnum(p.Table, attnum, lineage.Read)
	}
	for _, attnum := range p.ReliedColumns {
		relied.AddAttnum(p.Relied, attnum, lineage.Read)
	}
	for _, tree := range p.Trees {
		addStored(set, tree, p.Table)
	}
	for _, tree := range p.ReliedTrees {
		addStored(relied, tree, p.Relied)
	}
	if p.Star {
		set.AddAll(p.Table, lineage.Star)
	}
	own := p.Table
	if p.Kind == lineage.PublicationDependent { // Its subscribers rely on the table.
		own = 0
		set.Add(p.Table, "", lineage.Read)
	}
	dependent.Uses, dependent.Gaps = append(c.usesOf(set, own), relied.Uses()...), set.Gaps()
	dependent.Version = versionOf(p.Columns, p.Trees, p.ReliedColumns, p.Star)
	c.AddCalls(&dependent, append(set.Functions(), p.Calls))
	return dependent, len(dependent.Uses)+len(dependent.Routines)+len(dependent.Gaps) > 0
}

// inheritance uses the child's columns alone. The parent's may be dropped, and take the child's with them.
func (c *Catalog) inheritance(dependent lineage.Dependent, p *part) lineage.Dependent {
	set := pgtree.NewUseSet(c)
	for _, attnum := range p.Inherited {
		set.AddAttnum(p.Table, attnum, lineage.Read)
	}
	if i := slices.Index(set.Tables(), p.Table); i >= 0 {
		dependent.Uses = set.Uses()[i : i+1]
	}
	dependent.Version = versionOf(p.Inherited)
	return dependent
}

func versionOf(fields ...any) string {
	hash := sha256.Sum256(fmt.Appendf(nil, "%#v", fields))
	return hex.EncodeToString(hash[:16])
}
