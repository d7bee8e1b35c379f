package plan

// An ExprKind is the form of an expression.
type ExprKind uint8

// The forms of expression. The zero Expr is a literal.
const (
	LiteralExpr ExprKind = iota
	SymbolExpr
	CallExpr
	AggregateExpr
	WindowExpr
	// SubqueryExpr yields the output Symbol of Subquery.
	SubqueryExpr
	// ExistsExpr is a Subquery with no output.
	ExistsExpr
	// OpaqueExpr is a value whose sources the producer cannot fully see.
	OpaqueExpr
)

// An Expr computes a value. It never holds a literal's value.
type Expr struct {
	Kind   ExprKind
	Symbol Symbol
	// Name is the function's name, or the reason why the value is opaque.
	Name        string
	Args        []Expr
	PartitionBy []Expr
	OrderBy     []Expr
	Subquery    *Node
}

// Ref returns the expression that copies s.
func Ref(s Symbol) Expr { return Expr{Kind: SymbolExpr, Symbol: s} }

// Call returns the expression that applies a scalar function.
func Call(name string, args ...Expr) Expr { return Expr{Kind: CallExpr, Name: name, Args: args} }

// Opaque returns a value that comes from args and from sources unknown for the given reason.
func Opaque(reason string, args ...Expr) Expr {
	return Expr{Kind: OpaqueExpr, Name: reason, Args: args}
}
