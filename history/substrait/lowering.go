package substrait

import (
	"slices"
	"strconv"

	"headwater/history/plan"
	"headwater/internal/pg/formula"
	"headwater/lineage"
)

// A lowering builds a flat plan: every expression gets a symbol, and nodes are
// gathered side by side in CTEs, one for each write and each shared subtree.
// Substrait's positions are resolved through rows.
type lowering struct {
	root    *message
	source  Source
	dialect dialect

	plan    *plan.Plan
	catalog []lineage.CatalogChange
	// block takes the nodes and the items of the CTE being built.
	block *plan.Node
	scans []*plan.Node
	// used says of each symbol whether anything refers to it.
	used []bool

	trees []*tree
	// tree is the one being lowered, which holds the detached subtrees.
	tree    *tree
	lambdas map[int64]*message
	aliases map[int64]*alias
	// functions has the declared names by anchor, once one has been needed.
	functions map[int64]string
	// outer holds the sites of the enclosing subqueries, innermost last.
	outer []site
	// outermostUsed is the least index into outer that a reference has used.
	outermostUsed int
	// parameters holds the arguments of the enclosing lambdas, innermost last.
	parameters []row

	depth, work int
	targets     int
	// Together these two suggest that the producer does not number grouping sets.
	hasGroupingSets, dropsLastExpression bool
	// repeatsKey is an aggregate of DataFusion's that lists one key twice.
	repeatsKey *message
}

// constant is the symbol of every value that has no source.
const constant plan.Symbol = 0

// maxWork bounds the columns and expressions handled. Shared subtrees let a
// small plan stand for an enormous one.
const maxWork = 4_000_000

// bytesOfOneWork prices work that goes by a message's size.
const bytesOfOneWork = 16

func newLowering(root *message, source Source, dialect dialect) *lowering {
	l := &lowering{
		root: root, source: source, dialect: dialect, used: []bool{constant: true},
		lambdas: map[int64]*message{}, aliases: map[int64]*alias{},
		plan: &plan.Plan{CTEs: map[string]*plan.Node{}, Input: &plan.Node{Op: plan.Eval, Items: []plan.Item{{Symbol: constant}}}},
	}
	if dialect.doubtful {
		l.block = l.plan.Input
		l.gap("the Substrait plan fits both of the ways in which DuckDB has written projections")
	}
	for _, m := range root.list("relations") {
		l.trees = append(l.trees, &tree{message: m, rels: m.list("detached_rels"), expressions: m.list("detached_expressions")})
	}
	for _, m := range root.list("named_lambdas") {
		l.lambdas[m.number("lambda_anchor")] = m
	}
	for _, m := range root.list("type_aliases") {
		l.aliases[m.number("type_alias_anchor")] = &alias{definition: m.get("type")}
	}
	return l
}

func (l *lowering) spend(at *message, work int) {
	if l.work += work; l.work > maxWork {
		at.overLimit("the plan expands too far: expected at most %d columns and expressions", maxWork)
	}
}

// enter counts one level. References can lead deeper than the message nests, and in circles.
func (l *lowering) enter(at *message) {
	const workOfALevel = 4
	if l.depth++; l.depth > lineage.MaxPlanDepth {
		at.fail(plan.TooDeep())
	}
	l.spend(at, workOfALevel+len(at.members))
}

func (l *lowering) leave() { l.depth-- }

func (l *lowering) newSymbol() plan.Symbol {
	l.used = append(l.used, false)
	return plan.Symbol(len(l.used) - 1)
}

func (l *lowering) ref(v value) plan.Expr {
	l.used[v.symbol] = true
	return plan.Ref(v.symbol)
}

func (l *lowering) refs(values []value) []plan.Expr {
	list := make([]plan.Expr, 0, len(values))
	for _, v := range values {
		if v.symbol != constant {
			list = append(list, l.ref(v))
		}
	}
	return list
}

// derive returns a value that is computed from args.
func (l *lowering) derive(kind plan.ExprKind, name string, args ...value) value {
	text := formula.Unknown
	if kind != plan.OpaqueExpr {
		text = formula.Call(name, textsOf(args)...)
	}
	return l.deriveAs(text, kind, name, args...)
}

// deriveAs is derive for a value that is not printed as a call of name.
func (l *lowering) deriveAs(text formula.Formula, kind plan.ExprKind, name string, args ...value) value {
	e := plan.Expr{Kind: kind, Name: name, Args: l.refs(args)}
	if len(e.Args) == 0 && kind != plan.OpaqueExpr {
		return value{text: text}
	}
	s := l.newSymbol()
	l.block.Items = append(l.block.Items, plan.Item{Symbol: s, Expr: e})
	return value{symbol: s, text: text}
}

func (l *lowering) add(n *plan.Node) { l.block.Inputs = append(l.block.Inputs, n) }

// decide notes that keys decide rows, in the way that op stands for.
func (l *lowering) decide(op plan.Op, keys ...value) {
	if list := l.refs(keys); len(list) > 0 {
		l.add(&plan.Node{Op: op, Keys: list})
	}
}

// gap says that the rows have unknown sources, and returns a value that has too.
func (l *lowering) gap(reason string) value {
	v := l.derive(plan.OpaqueExpr, reason)
	l.decide(plan.Filter, v)
	return v
}

// inCTE gathers the nodes that build adds in a new CTE, and returns its name.
func (l *lowering) inCTE(build func()) string {
	enclosing, name := l.block, strconv.Itoa(len(l.plan.CTEs))
	l.block = &plan.Node{Op: plan.Eval}
	l.plan.CTEs[name] = l.block
	build()
	l.block = enclosing
	return name
}

func reading(cte string) *plan.Node { return &plan.Node{Op: plan.CTERef, CTE: cte} }

// dropUnusedColumns narrows each scan, since a read lists its table's whole
// schema, and a view must not seem to depend on all of it.
func (l *lowering) dropUnusedColumns() {
	for _, scan := range l.scans {
		scan.Columns = slices.DeleteFunc(scan.Columns, func(b plan.Binding) bool { return !l.used[b.Symbol] })
	}
}
