package pgtree

import (
	"slices"
	"sync"

	"headwater/history/plan"
	"headwater/internal/pg/formula"
	"headwater/lineage"
)

// A slab hands out zeroed slices of one array, and moves on to a larger array
// when that is used up. What it handed out stays where it is.
type slab[T any] struct {
	array []T
	used  int
}

func (s *slab[T]) take(n int) []T {
	if n > len(s.array)-s.used {
		s.array, s.used = make([]T, max(n, 2*len(s.array))), 0
	}
	s.used += n
	return s.array[s.used-n : s.used : s.used]
}

// grow returns list with room for one more item.
func (s *slab[T]) grow(list []T) []T {
	if len(list) < cap(list) {
		return list
	}
	return append(s.take(max(2*len(list), 4))[:0], list...)
}

// adopt moves a list into s.
func (s *slab[T]) adopt(list *[]T) {
	if *list != nil {
		*list = append(s.take(len(*list))[:0], *list...)
	}
}

func (s *slab[T]) reset() {
	clear(s.array[:s.used])
	s.used = 0
}

// lists are the slabs for the lists that a plan's nodes hold.
type lists struct {
	nodes    slab[*plan.Node]
	keys     slab[plan.Expr]
	items    slab[plan.Item]
	bindings slab[plan.Binding]
}

// A scratch is the memory in which a statement is lowered. The next statement
// reuses it, so no plan may point into it: see detach.
type scratch struct {
	lists
	scopes    slab[scope]
	sources   slab[source]
	results   slab[result]
	symbols   slab[plan.Symbol]
	relations slab[lineage.Relation]
	exprs     slab[plan.Expr]
	treeNodes slab[node]
	spellings slab[symbolSpelling]
	meanings  slab[meaning]
	formulas  slab[formula.Formula]
	pieces    slab[string]
	// steps counts the work on the statement.
	steps int
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func (s *scratch) release() {
	const maxKeptSteps = 1 << 14
	if s.steps > maxKeptSteps {
		return
	}
	s.nodes.reset()
	s.keys.reset()
	s.items.reset()
	s.bindings.reset()
	s.scopes.reset()
	s.sources.reset()
	s.results.reset()
	s.symbols.reset()
	s.relations.reset()
	s.exprs.reset()
	s.treeNodes.reset()
	s.spellings.reset()
	s.meanings.reset()
	s.formulas.reset()
	s.pieces.reset()
	s.steps = 0
	scratches.Put(s)
}

// newNode returns a node whose lists may grow in the scratch.
func (l *lowering) newNode(op plan.Op) *plan.Node {
	if len(l.spareNodes) == 0 {
		l.spareNodes = make([]plan.Node, 4)
	}
	n := &l.spareNodes[0]
	n.Op, l.spareNodes = op, l.spareNodes[1:]
	l.nodes = append(l.scratch.nodes.grow(l.nodes), n)
	return n
}

// detach moves the finished plan's lists out of the scratch, into one array of
// just the right size for each type.
func (l *lowering) detach() {
	var nodes, keys, items, bindings int
	for _, n := range l.nodes {
		nodes, keys, items, bindings = nodes+len(n.Inputs), keys+len(n.Keys), items+len(n.Items), bindings+len(n.Columns)
	}
	var own lists
	own.nodes.array, own.keys.array = make([]*plan.Node, nodes), make([]plan.Expr, keys)
	own.items.array, own.bindings.array = make([]plan.Item, items), make([]plan.Binding, bindings)
	for _, n := range l.nodes {
		own.nodes.adopt(&n.Inputs)
		own.keys.adopt(&n.Keys)
		own.items.adopt(&n.Items)
		own.bindings.adopt(&n.Columns)
	}
	l.plan.Relations = slices.Clone(l.plan.Relations)
}
