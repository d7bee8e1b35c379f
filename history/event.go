// Package history reads and writes query-history events, and recognises the
// outside formats that may share their topic.
package history

import (
	"headwater/history/plan"
	"headwater/lineage"
)

// A Format is the wire format of a record.
type Format string

// The formats that Decode recognises.
const (
	Native      Format = "native"
	Substrait   Format = "substrait"
	Databend    Format = "databend"
	OpenLineage Format = "openlineage"
	Trino       Format = "trino"
)

// An Event is a native event: one statement, as its engine bound it.
type Event struct {
	lineage.Order
	lineage.Details
	Tenant    string
	Namespace string
	// Failed is set for a statement that changed nothing.
	Failed bool
	Plan   *plan.Plan
	// Encoded spares Encode the writing of Plan. One that was made from another plan is ignored.
	Encoded *EncodedPlan
	Catalog []lineage.CatalogChange
	// The fields below take their namespace from the event, and the heartbeat
	// also its tenant, origin and time.
	Heartbeat   *lineage.Heartbeat
	Dependents  []lineage.Dependent
	BlindSpots  []lineage.BlindSpot
	Snapshot    *lineage.Snapshot
	Annotations []lineage.Annotation
}

// A Record is one decoded record of any format. A record that holds nothing of
// interest, such as an unrelated log line, has only its Format.
type Record struct {
	Format Format
	// Event is set for Native and Substrait. Its plan is still to be extracted.
	Event *Event
	// Statements come from the formats that carry finished lineage.
	Statements []lineage.Statement
	// RunPiece is set for an OpenLineage run event.
	RunPiece *lineage.RunPiece
}

// Options give a record what it lacks. The zero Options are valid.
type Options struct {
	// Tenant pins every record to one tenant: a record that names another is rejected.
	Tenant string
	// Namespace is that of records that name none.
	Namespace string
	// NamespaceAliases maps other spellings of a namespace to the one that is stored.
	NamespaceAliases map[string]string
	// TableSymlinks names an OpenLineage dataset that is a location by the table
	// that its symlinks facet gives.
	TableSymlinks bool
	// TrinoCatalogs maps a Trino catalog to the PostgreSQL database that it reads,
	// given as its namespace, a slash and its name.
	TrinoCatalogs map[string]string
}
