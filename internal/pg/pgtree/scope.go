package pgtree

import (
	"headwater/history/plan"
)

// A scope is one level of query. Its plan is a fixed stack: its sources, one
// Eval that defines whatever it computes, and a node for each sort of key.
type scope struct {
	*lowering
	query   node
	command Command
	parent  *scope
	level   int

	// sources run parallel to the range table, and open when first needed.
	sources []source
	with    []cte
	// windows are read when first needed.
	windows []window
	// target is the range table index of the relation being written, or 0.
	target int
	// writes is set where that write is the plan's own.
	writes bool
	// oldRow and newRow stand in for the target where RETURNING names OLD or NEW,
	// and that row has other sources than the target's columns.
	oldRow, newRow *source
	// assigned holds the subqueries of SET (a, b) = (SELECT ...), by their IDs.
	assigned map[int]*scope

	// places say what its parameters are, where it stands in a routine.
	places []place
	// calls hold the frames of the routines that it calls.
	calls map[node]*frame
	// sublinks hold the scopes of the subqueries in its expressions.
	sublinks map[node]*scope

	results []result
	// outputs are the results' values. Those that a user sees come first.
	outputs source
	visible int

	cteFinder                  finder[string]
	windowFinder, resultFinder finder[int]

	inputs                                []*plan.Node
	joins, filters, groups, sorts, limits []plan.Expr
	eval                                  *plan.Node
	// top is the finished plan.
	top *plan.Node
}

// A result is one entry of a select list.
type result struct {
	expr node
	// reference is the number by which GROUP BY, ORDER BY and windows name it.
	reference int
}

// newScope prepares a query, and lowers none of it.
func (l *lowering) newScope(query node, parent *scope) *scope {
	s := &l.scratch.scopes.take(1)[0]
	s.lowering, s.query, s.command, s.parent, s.eval = l, query, commandOf(query), parent, l.newNode(plan.Eval)
	if parent != nil {
		s.level, s.places = parent.level+1, parent.places
	}
	if s.level > maxQueryDepth {
		l.fail(errTooLarge)
	}
	table := query.get("rtable")
	s.sources = l.scratch.sources.take(table.count())
	i := 0
	for entry := range table.children() {
		s.sources[i].entry, s.sources[i].owner = entry, s
		i++
	}
	if list := query.get("cteList"); !list.null() {
		s.with = make([]cte, 0, list.count())
		for entry := range list.children() {
			s.with = append(s.with, cte{entry: entry, name: entry.borrowName("ctename"), owner: s})
			l.ctes = append(l.ctes, &s.with[len(s.with)-1])
		}
	}
	s.outputs.owner = s
	l.spend(len(s.sources) + len(s.with))
	return s
}

// subquery lowers a query within s.
func (s *scope) subquery(query node) *scope {
	inner := s.newScope(query, s)
	inner.lower()
	return inner
}

// lower lowers a query that is read: a SELECT, or a statement with RETURNING.
func (s *scope) lower() {
	defer s.finish()
	if !s.enter() {
		return
	}
	defer s.leave()
	switch operations := s.query.get("setOperations"); {
	case s.command == Utility:
		s.define(s.value(s.procedureCall(), nil))
		return
	case s.command != Select:
		s.lowerReturning()
	case !operations.null():
		s.listResults("targetList")
		s.lowerSetOperation(operations)
	default:
		s.listResults("targetList")
		s.lowerFrom()
	}
	for i := range s.results {
		s.outputs.column(i+1, nil)
	}
	s.filters = s.appendKey(s.filters, s.query.get("havingQual"))
	s.groups = s.appendSorted(s.groups, s.query.get("groupClause"))
	s.groups = s.appendSorted(s.groups, s.query.get("distinctClause"))
	s.sorts = s.appendSorted(s.sorts, s.query.get("sortClause"))
	s.limits = s.appendKey(s.limits, s.query.get("limitOffset"))
	s.limits = s.appendKey(s.limits, s.query.get("limitCount"))
}

func (s *scope) listResults(field string) {
	list := s.query.get(field)
	s.results = s.scratch.results.take(list.count())[:0]
	for entry := range list.children() {
		s.results = append(s.results, result{entry.get("expr"), entry.int("ressortgroupref")})
		if !entry.junk() {
			s.visible++
		}
	}
	s.outputs.symbols = s.scratch.symbols.take(len(s.results) + 1)
	s.outputs.define = s.resultValue
}

// resultMembers returns the results that a user sees.
func (s *scope) resultMembers() []member {
	if s.outputs.members != nil {
		return s.outputs.members
	}
	list := s.query.get("targetList")
	if s.command != Select {
		list = s.query.get("returningList")
	}
	var names []string
	for entry := range list.children() {
		if !entry.junk() {
			names = append(names, entry.borrowName("resname"))
		}
	}
	s.outputs.members = numbered(names)
	return s.outputs.members
}

func (s *scope) resultValue(n int, fields path) plan.Expr {
	if n > len(s.results) {
		s.fail(errMalformed)
		return plan.Expr{}
	}
	expr := s.results[n-1].expr
	if expr.kind() == "VAR" {
		return plan.Ref(s.variable(expr, fields))
	}
	return s.value(expr, fields)
}

// lowerFrom opens every source in FROM, and takes the keys of ON and WHERE.
func (s *scope) lowerFrom() {
	from := s.query.get("jointree")
	for item := range from.get("fromlist").children() {
		s.lowerJoin(item)
	}
	if s.command == Merge { // before 17, this is where ON is kept
		s.joins = s.appendKey(s.joins, from.get("quals"))
	} else {
		s.filters = s.appendKey(s.filters, from.get("quals"))
	}
}

func (s *scope) lowerJoin(item node) {
	switch item.kind() {
	case "RANGETBLREF":
		s.source(item.int("rtindex"))
	case "JOINEXPR":
		s.lowerJoin(item.get("larg"))
		s.lowerJoin(item.get("rarg"))
		s.joins = s.appendKey(s.joins, item.get("quals"))
	default:
		s.doubt("a FROM item is of an unknown kind")
	}
}

// doubt makes a gap of the rows that s gives.
func (s *scope) doubt(reason string) { s.filters = append(s.filters, plan.Opaque(reason)) }

func (s *scope) appendKey(keys []plan.Expr, expr node) []plan.Expr {
	if expr.null() {
		return keys
	}
	if key := s.unspelled(expr, nil); !isLiteral(key) {
		return append(s.scratch.keys.grow(keys), key)
	}
	return keys
}

// appendSorted appends the results that a list of sort or group clauses names.
func (s *scope) appendSorted(keys []plan.Expr, clauses node) []plan.Expr {
	for clause := range clauses.children() {
		if i := s.sortedBy(clause); i >= 0 {
			keys = append(s.scratch.keys.grow(keys), plan.Ref(s.outputs.column(i+1, nil)))
		}
	}
	return keys
}

// sortedBy returns the index of the result that a sort or group clause names, or -1.
func (s *scope) sortedBy(clause node) int {
	return s.resultFinder.find(clause.int("tleSortGroupRef"), len(s.results), func(i int) int { return s.results[i].reference })
}

// define gives a value a symbol. A plan defines each symbol once, so a value
// that is used twice must be used through one.
func (s *scope) define(value plan.Expr) plan.Symbol {
	if value.Kind == plan.SymbolExpr {
		return value.Symbol
	}
	symbol := s.newSymbol()
	s.eval.Items = append(s.scratch.items.grow(s.eval.Items), plan.Item{Symbol: symbol, Expr: value})
	return symbol
}

// finish stacks the nodes. Symbols may still be defined later, but no more
// inputs or keys be added.
func (s *scope) finish() {
	s.eval.Inputs = s.inputs
	if len(s.inputs) > 1 || len(s.joins) > 0 {
		join := s.newNode(plan.Join)
		join.Inputs, join.Keys = s.inputs, s.joins
		s.eval.Inputs = s.only(join)
	}
	s.top = s.eval
	s.stack(plan.Filter, s.filters)
	s.stack(plan.Aggregate, s.groups)
	s.stack(plan.Sort, s.sorts)
	s.stack(plan.Limit, s.limits)
}

func (s *scope) stack(op plan.Op, keys []plan.Expr) {
	if len(keys) > 0 {
		above := s.newNode(op)
		above.Inputs, above.Keys = s.only(s.top), keys
		s.top = above
	}
}

func (s *scope) only(input *plan.Node) []*plan.Node {
	return append(s.scratch.nodes.take(1)[:0], input)
}

func (s *scope) addInput(input *plan.Node) { s.inputs = append(s.scratch.nodes.grow(s.inputs), input) }

// up returns the scope some levels out, or nil after an error.
func (s *scope) up(levels int) *scope {
	outer := s
	for ; outer != nil && levels > 0; levels-- {
		outer = outer.parent
	}
	if outer == nil {
		s.fail(errMalformed)
	}
	return outer
}
