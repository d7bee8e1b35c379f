package lineage

// A Flow says how a source column reaches its target.
type Flow string

// Direct flows, weakest first. Where paths differ, the strongest is kept.
const (
	Identity       Flow = "IDENTITY"
	Transformation Flow = "TRANSFORMATION"
	Aggregation    Flow = "AGGREGATION"
)

// Indirect flows: the source decides which rows reach the target.
const (
	Filter    Flow = "FILTER"
	Join      Flow = "JOIN"
	GroupBy   Flow = "GROUP_BY"
	Sort      Flow = "SORT"
	Reference Flow = "REFERENCE"
)

// Direct reports whether f carries values, and not only a choice of rows.
func (f Flow) Direct() bool { return f == Identity || f == Transformation || f == Aggregation }

// Stronger returns whichever of the direct flows f and g outranks the other.
func (f Flow) Stronger(g Flow) Flow {
	if f == Aggregation || g == "" || f == Transformation && g == Identity {
		return f
	}
	return g
}

// An EdgeKind is the sort of statement that made an edge.
type EdgeKind string

// The kinds of edge.
const (
	CTAS       EdgeKind = "CTAS"
	CreateView EdgeKind = "CREATE_VIEW"
	DML        EdgeKind = "DML"
)

// QueryLineage is all that one statement says about flow. Nothing changes it
// once it is built, so statements with equal plans may share one.
type QueryLineage struct {
	Kind    EdgeKind
	Targets []Target
	// Mentions are the statement's relations that are neither a target nor a
	// source. Like those, they create objects and teach names and columns.
	Mentions []Relation
	// ViewsBindIDs keeps the sources of a CREATE VIEW addressed by ID.
	ViewsBindIDs bool
	// FollowRebuilds hands an edge whose source is dropped to the object that
	// then holds the source's name.
	FollowRebuilds bool
}

// A Target is one written relation, with everything that flows into it.
type Target struct {
	Relation Relation
	// Retires says that the statement replaced the target's whole content, so
	// its strictly older edges and gaps no longer hold.
	Retires bool
	Sources []Source
	Gaps    []Gap
	// GapsHandle is to the Gaps what a Source's Handle is to its edge.
	GapsHandle string
	// Expressions says how the statement computes the target's columns, by their names.
	// A column may have none.
	Expressions map[string]string
}

// A Source is one relation that a target reads. It may be the target itself;
// such an edge is never stored.
type Source struct {
	Relation Relation
	// Columns and Indirect are sorted and free of duplicates. They name columns
	// of Relation and of the target; a column's ID, if any, is found there.
	Columns  []ColumnEdge
	Indirect []IndirectEdge
	// ObjectEdge links the two objects directly without column pairs: one is a
	// stage, or the producer reports objects alone.
	ObjectEdge bool
	// Handle is the producer's own identity for this edge, where it may later
	// withdraw it through Statement.Withdrawn.
	Handle string
}

// A ColumnEdge says that values of the column Source flow into Target.
type ColumnEdge struct {
	Source, Target string
	Flow           Flow
}

// An IndirectEdge says that the column Source decides which rows reach the
// target. Source is empty for a relation that is scanned but gives no column.
type IndirectEdge struct {
	Source string
	Flow   Flow
}

// A Gap says that some sources of a target are unknown. Column is empty where
// the gap concerns the whole target.
type Gap struct {
	Column, Reason string
}
