// Package plan holds the engine-neutral form of a bound plan.
// docs/reference/events.md describes its JSON.
package plan

import "headwater/lineage"

// A Statement is the sort of SQL statement that a plan came from.
type Statement string

// The sorts of statement.
const (
	CTAS        Statement = "ctas"
	CreateView  Statement = "create_view"
	Insert      Statement = "insert"
	Replace     Statement = "replace"
	MultiInsert Statement = "multi_insert"
	Copy        Statement = "copy"
	Update      Statement = "update"
	Merge       Statement = "merge"
	Other       Statement = "other"
)

// A Plan says what one statement reads and writes. With no Input or no Writes
// it has no edges.
type Plan struct {
	Statement Statement
	Relations []lineage.Relation
	Input     *Node
	CTEs      map[string]*Node
	Writes    []Write
	// ViewsBindIDs and FollowRebuilds are explained on lineage.QueryLineage.
	ViewsBindIDs   bool
	FollowRebuilds bool
}

// A Write stores values in one relation. A MERGE or a multi-table insert has
// one for each branch.
type Write struct {
	// Relation is an index into Plan.Relations.
	Relation int
	Values   []Value
	// When chooses the rows of this branch. It may be nil.
	When      *Expr
	Overwrite bool
}

// A Value is the expression written to one column.
type Value struct {
	Column string
	Expr   Expr
	// Text is Expr as people read it, in terms of source columns and with no literal:
	// sum(orders.cents) / ?. It may be empty, and decides no edge.
	Text string
}
