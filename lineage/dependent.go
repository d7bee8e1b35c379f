package lineage

// A DependentKind says what sort of thing names a column.
type DependentKind string

// QueryDependent is any statement that ran, a plain SELECT too. It ages, where
// the other kinds last until they are ended or stated anew.
const QueryDependent DependentKind = "query"

// The kinds of dependent that a database's catalog holds.
const (
	ViewDependent         DependentKind = "view"
	RoutineDependent      DependentKind = "routine"
	TriggerDependent      DependentKind = "trigger"
	RuleDependent         DependentKind = "rule"
	PolicyDependent       DependentKind = "policy"
	GeneratedDependent    DependentKind = "generated"
	PartitionKeyDependent DependentKind = "partition_key"
	PublicationDependent  DependentKind = "publication"
	IndexDependent        DependentKind = "index"
	ConstraintDependent   DependentKind = "constraint"
	StatisticsDependent   DependentKind = "statistics"
)

// The kinds of dependent that a dbt project holds.
const (
	ModelDependent    DependentKind = "model"
	TestDependent     DependentKind = "test"
	ExposureDependent DependentKind = "exposure"
)

// CatalogDependents and ProjectDependents list the two groups of kinds above.
var (
	CatalogDependents = []DependentKind{
		ViewDependent, RoutineDependent, TriggerDependent, RuleDependent, PolicyDependent, GeneratedDependent,
		PartitionKeyDependent, PublicationDependent, IndexDependent, ConstraintDependent, StatisticsDependent,
	}
	ProjectDependents = []DependentKind{ModelDependent, TestDependent, ExposureDependent}
)

// A Dependent is anything that names columns, whether or not values flow.
//
// It is known by its namespace, Database, Kind and Name; a query also by its User,
// its Application and its event's origin. A query keeps every use that it has ever
// been stated with. For any other kind, the newest statement of it replaces the rest.
type Dependent struct {
	// Namespace is that of its event.
	Namespace string
	// Database is the PostgreSQL database, which a Relation calls its Catalog.
	Database string
	Kind     DependentKind
	// Name is what answers show as used_by. A query's is a hash that queries share if
	// they differ only in literals. A routine's is its qualified name with its argument
	// types, as in shop.public.total(integer). What belongs to a table is named under
	// it, as in shop.public.orders.orders_audit.
	Name string
	// Schema is where it stands. A query has none.
	Schema string
	// Server is as in Snapshot, which ends only the dependents of its own server.
	Server string
	// Ended says that it was dropped. No other field below then counts.
	Ended bool

	User, Application string
	// Text is a query's text or an object's definition, as far as it may be disclosed.
	Text string
	// Version changes when the definition does, so that an accepted objection returns.
	Version string
	// Digests are hashes of how a dbt model computes each column, by which a check tells what an edit changes.
	Digests []string

	// Uses are its own. Those of the routines that it calls are added when they are read.
	Uses []Use
	// Routines are the Names of the routines that it calls itself.
	Routines []string
	// Gaps give the reasons why Uses may be incomplete.
	Gaps []string
	// Named is as in Details: with Uses, it says for which tables the Gaps hold.
	Named []string

	// Count says how often a query has run. A query without one ran once, at its event's time.
	Count *CallCount
	// Rebuilds is the table that a query fills anew from other tables. The query ends once
	// another has taken that over. It is nil for a work table, which many may fill in turn.
	Rebuilds *Relation
}

// A CallCount is a reading of a counter, taken at its event's time. The store
// takes a query to have run where a reading differs from the one before, so a
// reading may be sent any number of times, and in any order.
type CallCount struct {
	// Counter changes when the count starts again from zero.
	Counter string
	// Calls is the total since the counter started.
	Calls int64
}

// A Use is all that one dependent names of one relation.
type Use struct {
	// Relation needs only the Columns that are named. Unlike the relations of a
	// plan, it creates no object: the use shows once the store knows the object.
	Relation Relation
	// Columns is empty for a relation that is read for its rows alone, as by count(*).
	Columns []ColumnUse
	// Own says that the dependent is a part of this relation, as its index is.
	Own bool
}

// A ColumnUse names a column of its Use's relation, where its ID, if any, is found.
// Column is empty where the relation is read or written with no column named.
type ColumnUse struct {
	Column string
	How    How
}

// How says in what way a column is named.
type How string

// The ways of naming a column.
const (
	Read  How = "READ"
	Write How = "WRITE"
	// Star is for a column that only a * or a whole row takes out to the client.
	Star How = "STAR"
)
