package pgtree

import (
	"math"

	"headwater/history/plan"
)

// A source is anything with numbered columns. Each is lowered on first use, so
// a scan lists just the columns that the statement names.
type source struct {
	owner *scope
	// entry is the range table entry, where there is one.
	entry  node
	opened bool
	// define lowers a column, counted from 1, or a field of it.
	define func(column int, fields path) plan.Expr
	// table is set for a relation, whose columns may have holes between them.
	table *Table
	// scan is set where the columns are just those of table, and stands in for define.
	scan *plan.Node
	// flat says that define knows nothing of fields.
	flat bool

	// symbols are indexed by column number. The whole row is 0.
	symbols []plan.Symbol
	fields  map[string]plan.Symbol
	// members are its columns, once a whole row has been asked for.
	members []member
	finder  *finder[string]
}

// beingLowered marks a column, to catch a damaged tree that defines it by itself.
const beingLowered plan.Symbol = -1

// column returns the symbol of a column, or of a field of it.
func (r *source) column(n int, fields path) plan.Symbol {
	if n >= 0 && n < len(r.symbols) && len(fields) == 0 && r.symbols[n] != 0 {
		if r.symbols[n] == beingLowered {
			r.owner.fail(errMalformed)
		}
		return r.symbols[n]
	}
	s := r.owner
	if r.define == nil && r.scan == nil || n > math.MaxInt16 {
		s.fail(errMalformed)
	}
	if !s.enter() {
		return 0
	}
	defer s.leave()
	switch {
	case n < 0: // a system column, such as ctid
		return s.define(plan.Expr{})
	case len(fields) > 0:
		return r.field(n, fields)
	}
	if missing := n + 1 - len(r.symbols); missing > 0 {
		s.spend(missing / 8)
		longer := s.scratch.symbols.take(max(n+1, 2*len(r.symbols), 16))
		copy(longer, r.symbols)
		r.symbols = longer
	}
	r.symbols[n] = beingLowered
	var symbol plan.Symbol
	switch {
	case n == 0:
		symbol = s.define(r.wholeRow(nil))
	case r.scan != nil:
		symbol = r.scanned(n)
	default:
		symbol = s.define(r.define(n, nil))
	}
	r.symbols[n] = symbol
	return symbol
}

func (r *source) field(n int, fields path) plan.Symbol {
	if n == 0 && fields[0].number > 0 {
		return r.column(fields[0].number, fields[1:])
	}
	key := fields.key(n)
	if symbol, known := r.fields[key]; known {
		return symbol
	}
	var value plan.Expr
	switch {
	case n == 0:
		value = r.wholeRow(fields)
	case r.flat && fields.asksCursor():
		value = plan.Opaque(unknownCursor)
	case r.flat:
		value = computed(plan.Ref(r.column(n, nil)))
	default:
		value = r.define(n, fields)
	}
	if r.fields == nil {
		r.fields = map[string]plan.Symbol{}
	}
	r.fields[key] = r.owner.define(value)
	return r.fields[key]
}

// wholeRow lowers all of r's columns, or those that a path selects by name.
func (r *source) wholeRow(fields path) plan.Expr {
	switch {
	case r.members != nil:
	case r.table != nil:
		r.finder = &finder[string]{}
		for _, column := range r.table.Relation.Columns {
			r.members = append(r.members, member{attnumOf(column), column.Name})
		}
	case r.entry.tree != nil:
		r.members = numbered(r.entry.get("eref").get("colnames").names())
	}
	// A row of a named type keeps that type's names for its fields, whatever an alias calls them.
	if r.entry.tree != nil && !r.entry.get("alias").get("colnames").null() &&
		(r.table != nil || r.entry.int("rtekind") == functionEntry) {
		fields = nil
	}
	members := r.members
	if len(fields) > 0 && !fields[0].without && fields[0].name != "" && r.finder != nil { // A table has each name once.
		if i := r.finder.find(fields[0].name, len(members), func(i int) string { return r.members[i].name }); i >= 0 {
			members = members[i : i+1]
		}
	}
	return r.owner.pick(members, fields, func(i int, rest path) plan.Expr {
		return plan.Ref(r.column(members[i].number, rest))
	})
}

// The kinds of range table entry.
const (
	relationEntry = iota
	subqueryEntry
	joinEntry
	functionEntry
	tableFunctionEntry
	valuesEntry
	cteEntry
	transitionTableEntry
	emptyEntry
	groupEntry
)

// source returns an entry of the range table, counted from 1, and opens it.
func (s *scope) source(index int) *source {
	if index < 1 || index > len(s.sources) {
		s.fail(errMalformed)
		return &source{owner: s}
	}
	r := &s.sources[index-1]
	if r.opened || !s.enter() {
		return r
	}
	defer s.leave()
	r.opened = true
	switch r.entry.int("rtekind") {
	case relationEntry, transitionTableEntry:
		s.openRelation(r, index == s.target)
	case subqueryEntry:
		r.readFrom(s.subquery(r.entry.get("subquery")))
	case joinEntry:
		r.defineBy(r.entry.get("joinaliasvars"))
	case groupEntry:
		r.defineBy(r.entry.get("groupexprs"))
	case functionEntry:
		s.openFunctions(r)
	case tableFunctionEntry:
		s.openTableFunction(r)
	case valuesEntry:
		s.openValues(r)
	case cteEntry:
		s.openCTE(r)
	case emptyEntry:
		r.define = noSource
	default:
		r.unknown("a FROM item is of an unknown kind")
	}
	return r
}

func noSource(int, path) plan.Expr { return plan.Expr{} }

// unknown makes a gap of r's rows and of each of its columns.
func (r *source) unknown(reason string) {
	r.owner.doubt(reason)
	r.define = func(int, path) plan.Expr { return plan.Opaque(reason) }
}

// readFrom makes r the outputs of a lowered query.
func (r *source) readFrom(inner *scope) {
	r.owner.addInput(inner.top)
	r.define = func(n int, fields path) plan.Expr { return plan.Ref(inner.outputs.column(n, fields)) }
}

// defineBy makes r's columns a list of expressions.
func (r *source) defineBy(list node) {
	items := list.appendItems(r.owner.scratch.treeNodes.take(list.count())[:0])
	r.define = func(n int, fields path) plan.Expr {
		if n > len(items) {
			return plan.Expr{}
		}
		return r.owner.value(items[n-1], fields)
	}
}
