package lineage

import (
	"cmp"
	"time"
)

// An Order places a statement among all others. Arrival never does.
type Order struct {
	// Time counts to the microsecond.
	Time     time.Time
	Sequence int64
	QueryID  string
}

// Compare orders by time, then sequence, then query ID bytewise. Events that
// compare equal are one statement.
func (o Order) Compare(p Order) int {
	return cmp.Or(
		cmp.Compare(o.Time.UnixMicro(), p.Time.UnixMicro()),
		cmp.Compare(o.Sequence, p.Sequence),
		cmp.Compare(o.QueryID, p.QueryID))
}

// Evidence says how sure the producer is that a statement took effect.
// The empty Evidence means Committed.
type Evidence string

// The levels of evidence.
const (
	Committed  Evidence = "committed"
	Unverified Evidence = "unverified"
	Unexecuted Evidence = "unexecuted"
)

// Details describe how a statement ran. An edge shows them as its process.
// An empty string or a nil number was not reported.
type Details struct {
	Evidence    Evidence
	User        string
	Application string
	QueryText   string
	QueryHash   string
	DurationMS  *float64
	WrittenRows *int64
	ScanRows    *int64

	Origin Origin
	// Job names the producer's job, where a rebuild may retire only that job's edges.
	Job string
	// Routine names the routine whose statement wrote.
	Routine string
	// Named are the tables that a statement with a gap names in its text or its
	// arguments, by the last part of their names. The gap holds for them too.
	Named []string
	// FollowValues asks that values be followed through work tables and within one table.
	FollowValues bool
	// WorkTables counts only with FollowValues.
	WorkTables []WorkTable
}

// A CatalogOp is one way in which an object can change.
type CatalogOp string

// The catalog operations.
const (
	// Put states an object's whole current state.
	Put CatalogOp = "put"
	// Drop hides an object. A later Put brings it back with its edges.
	Drop CatalogOp = "drop"
	// Purge drops an object and deletes the older edges that use its address.
	Purge CatalogOp = "purge"
)

// A CatalogChange applies Op to Relation. A Drop or Purge of a relation that
// has an ID needs no name.
type CatalogChange struct {
	Op       CatalogOp
	Relation Relation
}

// A Statement is one successful event, in the form that the store takes.
// Its tenant and the namespaces of its relations are filled in.
type Statement struct {
	Tenant string
	Order
	Details
	// Lineage is nil for an event that has no plan.
	Lineage *QueryLineage
	// Catalog is applied in order.
	Catalog []CatalogChange
	// Withdrawn lists the handles of edges that no longer hold, unless a
	// strictly newer statement gives them again.
	Withdrawn []string
	// Dependents and BlindSpots are stored whether or not the statement has lineage.
	Dependents  []Dependent
	BlindSpots  []BlindSpot
	Snapshot    *Snapshot
	Annotations []Annotation
	Synonyms    []Synonym
}

// A Synonym says that two names mean one table, from the start and for good. Both
// relations go by name, and have no columns.
type Synonym struct {
	Name, Other Relation
}
