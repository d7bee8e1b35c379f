package plan

// A Symbol names one value. A plan defines each symbol once.
type Symbol int64

// An Op is the operator of a node.
type Op string

// The operators.
const (
	Scan           Op = "scan"
	Eval           Op = "eval"
	Aggregate      Op = "aggregate"
	Window         Op = "window"
	ProjectSet     Op = "project_set"
	UDF            Op = "udf"
	AsyncFunction  Op = "async_function"
	UnionAll       Op = "union_all"
	ExpressionScan Op = "expression_scan"
	CTERef         Op = "cte_ref"
	Filter         Op = "filter"
	Join           Op = "join"
	Sort           Op = "sort"
	Limit          Op = "limit"
)

// A Node is one operator of a plan. Op says which other fields it uses.
type Node struct {
	Op     Op
	Inputs []*Node
	// Relation is a Scan's index into Plan.Relations.
	Relation int
	// Columns are the symbols that a Scan or a CTERef defines.
	Columns []Binding
	// Items are the symbols that Eval, Aggregate, Window, ProjectSet, UDF and
	// AsyncFunction define.
	Items []Item
	// Keys decide the rows of Aggregate, Filter, Join, Sort and Limit.
	Keys []Expr
	// Outputs are the symbols that UnionAll and ExpressionScan define. Each of
	// Rows has one expression for each of them.
	Outputs []Symbol
	Rows    [][]Expr
	// CTE is a CTERef's key into Plan.CTEs.
	CTE string
}

// A Binding defines Symbol as a scanned Column, or as the symbol From of a CTE.
type Binding struct {
	Symbol Symbol
	Column string
	From   Symbol
}

// An Item defines Symbol as an expression.
type Item struct {
	Symbol Symbol
	Expr   Expr
}
