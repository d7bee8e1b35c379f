// Package lineage is Headwater's model: relations, edges, catalog changes and
// the batch that the store takes.
package lineage

import "strings"

// Default is the tenant, the namespace and the catalog type of whatever names none.
const Default = "default"

// An ID is an engine's own identifier of a relation or a column. An integer is
// held in decimal, so 7 equals "7". The empty ID means none.
type ID string

// A Kind says what sort of object a relation is. The empty Kind means Table.
type Kind string

// The kinds of relation.
const (
	Table  Kind = "table"
	View   Kind = "view"
	Stage  Kind = "stage"
	Stream Kind = "stream"
)

// A Column is one column of a relation.
type Column struct {
	Name   string
	ID     ID
	Masked bool
}

// A Relation is a table, view, stage or stream, as one event saw it.
type Relation struct {
	Namespace string
	Catalog   string
	Database  string
	Name      string
	ID        ID
	Kind      Kind
	// CatalogType is empty or Default for the engine's own catalog.
	CatalogType string
	Engine      string
	Temporary   bool
	Transient   bool
	// Columns is nil where the event does not state them, which differs from
	// stating that there are none.
	Columns []Column
	// Base is a stream's backing table.
	Base *Relation
}

// HasIDAddress reports whether r is known by its ID and not by its name.
// The IDs of stages and of external catalogs are ignored.
func (r *Relation) HasIDAddress() bool {
	return r.ID != "" && r.Kind != Stage && (r.CatalogType == "" || r.CatalogType == Default)
}

// sameName reports whether r and o have the same name in the same namespace.
func (r *Relation) sameName(o *Relation) bool {
	return r.Name == o.Name && r.Database == o.Database && r.Catalog == o.Catalog &&
		r.Namespace == o.Namespace && (r.Kind == Stage) == (o.Kind == Stage)
}

// SameObject reports whether r and o are one object: by ID where both have
// one, and otherwise by name.
func (r *Relation) SameObject(o *Relation) bool {
	if r.HasIDAddress() && o.HasIDAddress() {
		return r.ID == o.ID && r.Namespace == o.Namespace
	}
	return r.sameName(o)
}

// Skipped reports whether r is never an endpoint of an edge: it is temporary,
// lives in memory, or belongs to the engine's own catalog.
func (r *Relation) Skipped() bool {
	return r.Temporary ||
		strings.EqualFold(r.Engine, "MEMORY") || strings.EqualFold(r.Engine, "DELTA") ||
		strings.EqualFold(r.Database, "information_schema") || r.Database == "pg_catalog"
}
