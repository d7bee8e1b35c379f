package pgtree

import (
	"errors"
	"slices"

	"headwater/history/plan"
	"headwater/lineage"
)

const (
	// maxSteps bounds the work on one statement. Views that are read inline can
	// multiply it, so the size of the tree does not.
	maxSteps = 5_000_000
	// maxQueryDepth keeps a plan within lineage.MaxPlanDepth.
	maxQueryDepth = 100
)

var (
	errTooLarge  = errors.New("node tree: the statement is too large or too deeply nested to lower")
	errMalformed = errors.New("node tree: a reference leads nowhere, or back to itself")
)

// A lowering builds the plan of one written relation. After its first error it
// does no more work, and its plan is discarded.
type lowering struct {
	catalog  Catalog
	routines Routines
	nested   bool
	// heir stands in for the statement's own target: a table that inherits from it.
	heir OID

	plan *plan.Plan
	// oids run parallel to plan.Relations. A file's is zero.
	oids      []OID
	oidFinder finder[OID]
	symbols   plan.Symbol
	// operands is a stack of the leaves of the expressions being lowered.
	operands []plan.Expr
	ctes     []*cte

	// homeScope, frames and pending are explained in frame.go.
	homeScope *scope
	frames    int
	pending   []func()
	// sought is set while a statement is lowered only for the arguments that it passes.
	sought *search
	// followsRecursion is set where the write stands in a routine, which then needs all of its callers.
	followsRecursion bool
	// inlinesViews is set to look behind views, and readsHeld once a column's value has come out of a holder.
	inlinesViews, readsHeld bool
	// recursive says of each routine whether it may call itself.
	recursive map[*Routine]bool

	// spellings, leaves and choices are what it takes to print the written values: see spelling.go.
	spellings []symbolSpelling
	leaves    map[spot]plan.Expr
	choices   []*plan.Node

	// nodes are those whose lists are still in the scratch.
	nodes []*plan.Node
	// spareNodes are allocated, and not yet used.
	spareNodes []plan.Node

	scratch *scratch
	depth   int
	err     error
}

func newLowering(catalog Catalog, statement plan.Statement, scratch *scratch) *lowering {
	routines, ok := catalog.(Routines)
	if !ok {
		routines = noRoutines{}
	}
	return &lowering{
		catalog: catalog, routines: routines,
		plan: &plan.Plan{
			Statement: statement, Relations: scratch.relations.take(8)[:0], ViewsBindIDs: true, FollowRebuilds: true,
		},
		operands: scratch.exprs.take(16)[:0],
		oids:     make([]OID, 0, 8),
		scratch:  scratch,
	}
}

func (l *lowering) fail(err error) {
	if l.err == nil {
		l.err = err
	}
}

// spend counts work, and reports whether lowering may go on.
func (l *lowering) spend(steps int) bool {
	if l.scratch.steps += steps; l.scratch.steps > maxSteps {
		l.fail(errTooLarge)
	}
	return l.err == nil
}

// enter guards a recursion. Where it returns true, call leave.
func (l *lowering) enter() bool {
	if l.depth == maxTreeDepth {
		l.fail(errTooLarge)
	}
	if !l.spend(1) {
		return false
	}
	l.depth++
	return true
}

func (l *lowering) leave() { l.depth-- }

// newSymbol never returns zero, which so means "not yet defined".
func (l *lowering) newSymbol() plan.Symbol {
	l.symbols++
	return l.symbols
}

// relation returns a relation's index in the plan, and adds it if need be.
func (l *lowering) relation(oid OID, relation *lineage.Relation) int {
	i := l.oidFinder.find(oid, len(l.oids), func(i int) OID { return l.oids[i] })
	for ; i >= 0 && i < len(l.oids); i++ { // Those without an OID go by name.
		if l.oids[i] == oid && (oid != 0 || l.plan.Relations[i].Name == relation.Name) {
			return i
		}
	}
	l.oids = append(l.oids, oid)
	l.plan.Relations = append(l.plan.Relations, *relation)
	return len(l.oids) - 1
}

// parse reads a tree that the catalog holds.
func (l *lowering) parse(text string) (node, bool) {
	if !l.spend(len(text) / 100) {
		return node{}, false
	}
	tree, err := Parse(text)
	if err != nil {
		return node{}, false
	}
	return tree.query(), true
}

// either returns a value that is a copy of any one of values.
func (l *lowering) either(values []plan.Expr) plan.Expr {
	values = slices.DeleteFunc(values, isLiteral)
	switch len(values) {
	case 0:
		return plan.Expr{}
	case 1:
		return values[0]
	}
	rows := make([][]plan.Expr, len(values))
	for i := range values {
		rows[i] = values[i : i+1 : i+1]
	}
	output := l.newSymbol()
	choice := &plan.Node{Op: plan.ExpressionScan, Outputs: []plan.Symbol{output}, Rows: rows}
	l.choices = append(l.choices, choice)
	return plan.Expr{Kind: plan.SubqueryExpr, Subquery: choice, Symbol: output}
}

func isLiteral(e plan.Expr) bool { return e.Kind == plan.LiteralExpr }

// computed returns a value that is computed from args.
func computed(args ...plan.Expr) plan.Expr {
	if len(args) == 0 {
		return plan.Expr{}
	}
	return plan.Call("expression", args...)
}

func file(path string) *lineage.Relation { return &lineage.Relation{Name: path, Kind: lineage.Stage} }
