package extractor

import (
	"headwater/history/plan"
	"headwater/lineage"
)

// A scope gathers what decides the rows of one part of a plan: its input, a
// CTE, or the writes to one target. It is the first of a run of vertices, one
// for each role.
type scope vertex

// A role is one way of deciding rows.
type role vertex

const (
	filtering role = iota
	joining
	grouping
	sorting
	// scanning reaches the objects that are scanned, and not their columns.
	scanning
	roleCount
)

var indirectFlows = [...]lineage.Flow{
	filtering: lineage.Filter, joining: lineage.Join, grouping: lineage.GroupBy, sorting: lineage.Sort,
}

func roleOfKeys(op plan.Op) role {
	switch op {
	case plan.Join:
		return joining
	case plan.Aggregate:
		return grouping
	case plan.Sort:
		return sorting
	default:
		return filtering
	}
}

func (s scope) of(r role) vertex { return vertex(s) + vertex(r) }

func (x *extraction) newScope() scope {
	s := scope(x.graph.add())
	for range roleCount - 1 {
		x.graph.add()
	}
	return s
}

// include makes whatever decides the rows of inner decide those of outer too.
func (x *extraction) include(outer, inner scope) {
	if outer == inner || inner == 0 || x.graph.lastLinked(outer.of(scanning)) == inner.of(scanning) {
		return
	}
	for r := range roleCount {
		x.graph.link(outer.of(r), inner.of(r), copied)
	}
}

// A symbol is the vertex of a plan's symbol, and the scope that defines it.
// Each is zero until it is known.
type symbol struct {
	vertex vertex
	scope  scope
}

type symbolUse struct {
	symbol plan.Symbol
	scope  scope
}

// A symbolTable keeps the usual small symbols in a slice, and others in a map.
type symbolTable struct {
	small []symbol
	other map[plan.Symbol]*symbol
}

// at returns the entry of s, which lasts until the next call.
func (t *symbolTable) at(s plan.Symbol) *symbol {
	const smallSymbols = 1 << 16
	if s >= 0 && s < smallSymbols {
		if missing := int(s) + 1 - len(t.small); missing > 0 {
			t.small = append(t.small, make([]symbol, missing+64)...)
		}
		return &t.small[s]
	}
	if t.other == nil {
		t.other = map[plan.Symbol]*symbol{}
	}
	if t.other[s] == nil {
		t.other[s] = new(symbol)
	}
	return t.other[s]
}

func (t *symbolTable) reset() { t.small, t.other = t.small[:0], nil }

func (x *extraction) symbol(s plan.Symbol) *symbol {
	entry := x.symbols.at(s)
	if entry.vertex == 0 {
		entry.vertex = x.graph.add()
	}
	return entry
}

func (x *extraction) define(s plan.Symbol, in scope) vertex {
	entry := x.symbol(s)
	entry.scope = in
	return entry.vertex
}

// defineAsCopy defines s as a copy of v. Unless s was used already, it needs no vertex of its own.
func (x *extraction) defineAsCopy(s plan.Symbol, v vertex, in scope) {
	entry := x.symbols.at(s)
	entry.scope = in
	if entry.vertex == 0 {
		entry.vertex = v
	} else {
		x.graph.link(entry.vertex, v, copied)
	}
}

// use returns the vertex of s. A value brings along what decided its rows.
func (x *extraction) use(s plan.Symbol, in scope) vertex {
	entry := x.symbol(s)
	if entry.scope == 0 {
		x.earlyUses = append(x.earlyUses, symbolUse{s, in})
	}
	x.include(in, entry.scope)
	return entry.vertex
}
