// Package inventory lists what a database holds, and says how two such lists differ.
//
// Where package schema reads a catalog in order to build it again, this one reads it
// in order to compare: the copy before a change, and the copy after it.
package inventory

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"text/template"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/lineage"
)

// An Inventory is one state of a database's schema.
type Inventory struct {
	// Relations are in the order of their names, and so are Parts.
	Relations []*Relation
	Parts     []*Part
	Published []Published

	relations map[pgtree.OID]*Relation
	byName    map[Name]*Relation
	types     map[pgtree.OID]*Type
	routines  map[pgtree.OID]*Part
	words     map[string]bool
}

// A Name is that of a relation or a routine, bare.
type Name struct{ Schema, Name string }

// String quotes as answers do.
func (n Name) String() string { return lineage.QuoteName(n.Schema) + "." + lineage.QuoteName(n.Name) }

// The kinds of relation, as pg_class spells them.
const (
	Table            = "r"
	PartitionedTable = "p"
	View             = "v"
	MaterializedView = "m"
	Sequence         = "S"
	CompositeType    = "c"
)

// A Relation is a table, a view, a sequence or a composite type.
type Relation struct {
	OID pgtree.OID
	Name
	Kind    string
	RowType pgtree.OID
	Owner   string
	// Populated is false for a materialized view that cannot be read before it is refreshed.
	Populated bool
	// Partition says that it is one, and Children are the tables that inherit from it or are its partitions.
	Partition bool
	Children  []pgtree.OID
	// Bound says which rows a partition takes: DEFAULT, or FOR VALUES and the rest.
	Bound string
	// Grants are as in "SELECT to reader". Those of its owner are left out.
	Grants []string
	// Settings spells whatever else decides how statements on it fare, such as its row security.
	Settings string
	// Attached says that it is a part of an extension, or a sequence that belongs to a column.
	Attached bool
	Columns  []*Column
}

// A Column is a live column of a Relation.
type Column struct {
	Attnum int
	Name   string
	Type   pgtree.OID
	// Modifier is the length or the precision as the server encodes it, or -1. TypeName shows it.
	Modifier            int
	TypeName, Collation string
	NotNull, Generated  bool
	// Filled says that it gets a value where an INSERT gives none.
	Filled bool
}

// Column returns the column of that name, or nil. r may be nil.
func (r *Relation) Column(name string) *Column {
	return r.findColumn(func(c *Column) bool { return c.Name == name })
}

// ColumnAt returns the column of that attnum, or nil. r may be nil.
func (r *Relation) ColumnAt(attnum int) *Column {
	return r.findColumn(func(c *Column) bool { return c.Attnum == attnum })
}

func (r *Relation) findColumn(matches func(*Column) bool) *Column {
	if r != nil {
		if i := slices.IndexFunc(r.Columns, matches); i >= 0 {
			return r.Columns[i]
		}
	}
	return nil
}

// Default is the kind of Part that a column's default or identity is. The others are kinds of dependent.
const Default lineage.DependentKind = "default"

// A Part is anything with a definition: a view's query, a routine, or what belongs to a table or a domain.
type Part struct {
	Kind lineage.DependentKind
	OID  pgtree.OID
	// Of is its relation, or 0.
	Of pgtree.OID
	// Home is the name of its relation, its domain or the routine itself.
	Home Name
	// Name tells it from the others of its Home: a trigger's name, a default's column, a routine's argument types.
	Name string
	// Stamp changes when the part is altered, but not when what it refers to is renamed, as Definition does.
	Stamp, Definition string
	// Refuses says that it is a constraint or a unique index, and Disabled that it is a trigger that does not fire.
	Refuses, Disabled bool
	// Attached says that it belongs to an extension.
	Attached bool
}

// Label names a part for a person: public.orders.audit, or public.total(integer).
func (p *Part) Label() string {
	switch p.Kind {
	case lineage.RoutineDependent:
		return p.Home.String() + "(" + p.Name + ")"
	case lineage.ViewDependent:
		return p.Home.String()
	}
	return p.Home.String() + "." + lineage.QuoteName(p.Name)
}

// Published says that a publication sends a table's rows.
type Published struct {
	Publication string
	Table       pgtree.OID
	Columns     []string
	// Listed says that the publication names the table, and does not just take all that there are.
	Listed bool
	// Terms spells which of its changes are sent.
	Terms string
}

//go:embed inventory.sql
var inventorySQL string

var queries = template.Must(template.New("").Parse(inventorySQL))

// Read lists q's database. original puts the true names of roles into a text from the server.
func Read(ctx context.Context, q catalog.Querier, original func(string) string) (*Inventory, error) {
	r := reader{ctx: ctx, q: q, original: original, Inventory: &Inventory{
		relations: map[pgtree.OID]*Relation{}, byName: map[Name]*Relation{}, types: map[pgtree.OID]*Type{},
		routines: map[pgtree.OID]*Part{}, words: map[string]bool{},
	}}
	for _, read := range []func() error{r.readRelations, r.readColumns, r.readTypes, r.readParts, r.readPublished} {
		if err := read(); err != nil {
			return nil, fmt.Errorf("list what the copy holds: %w", err)
		}
	}
	return r.Inventory, nil
}

// Relation returns nil for an OID that is none of the users' relations.
func (inv *Inventory) Relation(oid pgtree.OID) *Relation { return inv.relations[oid] }

// Named returns the relation of that name, or nil.
func (inv *Inventory) Named(name Name) *Relation { return inv.byName[name] }

// Routine returns nil for a built-in function.
func (inv *Inventory) Routine(oid pgtree.OID) *Part { return inv.routines[oid] }

// Known returns those of the words that are the bare name of a relation, a routine or a type.
func (inv *Inventory) Known(words []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !inv.words[word] })
}

// Family returns a relation and all that inherit from it or are its partitions, at any depth.
func (inv *Inventory) Family(oid pgtree.OID) []*Relation {
	var family []*Relation
	seen := map[pgtree.OID]bool{}
	for queue := []pgtree.OID{oid}; len(queue) > 0; queue = queue[1:] {
		if relation := inv.relations[queue[0]]; relation != nil && !seen[relation.OID] {
			seen[relation.OID] = true
			family, queue = append(family, relation), append(queue, relation.Children...)
		}
	}
	return family
}

// Catalog returns the tables and views in the form that trees are read with.
func (inv *Inventory) Catalog() *pgtree.MapCatalog {
	tables := make(map[pgtree.OID]*pgtree.Table, len(inv.Relations))
	for _, r := range inv.Relations {
		if r.Kind == Sequence {
			continue
		}
		relation := lineage.Relation{Database: r.Schema, Name: r.Name.Name, Kind: lineage.Table}
		if r.Kind == View || r.Kind == MaterializedView {
			relation.Kind = lineage.View
		}
		for _, c := range r.Columns {
			relation.Columns = append(relation.Columns, lineage.Column{Name: c.Name, ID: lineage.ID(strconv.Itoa(c.Attnum))})
		}
		tables[r.OID] = &pgtree.Table{Relation: relation, RowType: r.RowType}
	}
	return &pgtree.MapCatalog{Tables: tables}
}
