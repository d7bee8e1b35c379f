package pgtree

import (
	"slices"
	"strings"

	"headwater/history/plan"
)

// value lowers an expression, or one part of it.
func (s *scope) value(expr node, fields path) plan.Expr {
	value := s.unspelled(expr, fields)
	if kind := expr.kind(); len(fields) > 0 || kind == "" || kind == "VAR" || kind == "CONST" || kind == "PARAM" {
		return value
	}
	return s.spell(value, spelling{scope: s, expr: expr})
}

// unspelled is value for an expression that is never printed. Nested calls collapse into
// one call of their leaves, which has the same lineage.
func (s *scope) unspelled(expr node, fields path) plan.Expr {
	for inner := copied(expr, fields); !inner.null(); inner = copied(expr, fields) {
		expr = inner
	}
	if expr.null() || !s.enter() {
		return plan.Expr{}
	}
	defer s.leave()
	if fields.asksCursor() && !s.mayBeOpenCursor(expr) {
		return plan.Opaque(unknownCursor)
	}
	start := len(s.operands)
	if len(fields) == 0 && isOrdinaryCall(expr) {
		s.gatherChildren(expr)
	} else if leaf, ok := s.leaf(expr, fields); ok {
		return leaf
	} else {
		s.gatherInside(expr, fields)
	}
	return computed(s.operandsFrom(start)...)
}

func isOrdinaryCall(expr node) bool {
	kind := expr.kind()
	return (kind == "OPEXPR" || kind == "FUNCEXPR") && isOrdinary(calledFunction(expr))
}

// implicitCast is the CoercionForm of a cast that the statement does not spell.
const implicitCast = 2

// copied returns the operand that expr merely copies, or null. A cast that the
// server adds by itself counts as a copy.
func copied(expr node, fields path) node {
	format := ""
	switch expr.kind() {
	case "COLLATEEXPR":
		return expr.get("arg")
	case "RELABELTYPE":
		format = "relabelformat"
	case "COERCETODOMAIN":
		format = "coercionformat"
	case "COERCEVIAIO", "ARRAYCOERCEEXPR":
		if len(fields) == 0 {
			format = "coerceformat"
		}
	case "FUNCEXPR":
		if len(fields) == 0 && expr.int("funcformat") == implicitCast && expr.oid("funcid") < FirstUserOID {
			return expr.get("args").item(0)
		}
	}
	if format != "" && expr.int(format) == implicitCast {
		return expr.get("arg")
	}
	return node{expr.tree, 0}
}

// leaf lowers the expressions that are more than a call of their operands.
func (s *scope) leaf(expr node, fields path) (value plan.Expr, ok bool) {
	switch expr.kind() {
	case "VAR":
		value = plan.Ref(s.variable(expr, fields))
	case "CONST":
	case "PARAM":
		value = s.remember(expr, s.parameter(expr, fields))
	case "FIELDSELECT":
		value = s.remember(expr, s.field(expr.get("arg"), expr.int("fieldnum"), fields))
	case "FUNCEXPR", "OPEXPR":
		return s.call(expr, fields)
	case "COERCEVIAIO", "SUBSCRIPTINGREF", "JSONCONSTRUCTOREXPR", "JSONEXPR":
		return s.jsonSyntax(expr, fields)
	case "ROWEXPR":
		if len(fields) == 0 {
			return value, false
		}
		items := expr.get("args").items()
		names := make([]string, len(items))
		if copy(names, expr.get("colnames").names()) == 0 && fields[0].number == 0 {
			for i := range names {
				names[i] = s.fieldName(expr.oid("row_typeid"), i+1)
			}
		}
		value = s.pick(numbered(names), fields, func(i int, rest path) plan.Expr { return s.value(items[i], rest) })
	case "AGGREF":
		start := len(s.operands)
		s.gatherAggregate(expr, fields)
		value = plan.Expr{Kind: plan.AggregateExpr, Name: "aggregate", Args: s.operandsFrom(start)}
	case "WINDOWFUNC":
		value = s.window(expr, fields)
	case "SUBLINK":
		value = s.sublink(expr, fields)
	case "QUERY": // held by a node type that is newer than this package
		inner := s.subquery(expr)
		value = computed(inner.asValue(inner.wholeResult()))
	default:
		return value, false
	}
	return value, true
}

func (s *scope) variable(expr node, fields path) plan.Symbol {
	source, column, levelsUp := expr.variable()
	owner := s.up(levelsUp)
	if owner == nil {
		return 0
	}
	if source == owner.target {
		if row := owner.returnedRow(expr); row != nil {
			return row.column(column, fields)
		}
	}
	if len(fields) > 0 && column > 0 {
		owner.source(source).column(column, nil) // It is printed whole.
	}
	return owner.source(source).column(column, fields)
}

func (s *scope) field(composite node, number int, fields path) plan.Expr {
	field := selector{number: number} // A row that is made from JSON has its fields by name.
	if typeField := typeFields[composite.kind()]; typeField != "" && composite.kind() != "VAR" {
		field.name = s.fieldName(composite.oid(typeField), number)
	}
	return s.value(composite, fields.within(field))
}

// fieldName returns the name of a field of a user's type, or "".
func (l *lowering) fieldName(rowType OID, number int) string {
	if rowType < FirstUserOID {
		return ""
	}
	if types, ok := l.catalog.(RowTypes); ok {
		if table := types.TableOfType(rowType); table != 0 && l.catalog.Table(table) != nil {
			return l.catalog.Table(table).columnName(number)
		}
	}
	namer, ok := l.catalog.(Namer)
	if !ok {
		return ""
	}
	name := namer.NameOf(FieldName, rowType, number)
	if quoted, isQuoted := strings.CutPrefix(name, `"`); isQuoted {
		return strings.ReplaceAll(strings.TrimSuffix(quoted, `"`), `""`, `"`)
	}
	return name
}

const unknownCursor = "a cursor is known only by its name"

// mayBeOpenCursor reports whether an expression can hand on a cursor that a routine has opened.
func (s *scope) mayBeOpenCursor(expr node) bool {
	switch expr.kind() {
	case "PARAM":
		return s.frame() != nil && s.frame().routine.Name != ""
	case "CONST":
		return expr.bool("constisnull")
	}
	return expr.kind() == "VAR" || expr.kind() == "SUBLINK" || calledFunction(expr) >= FirstUserOID
}

// gather pushes the leaves of any node or list on the stack of operands. It
// needs no knowledge of a node's type, so a new type loses no column.
func (s *scope) gather(expr node, fields path) {
	if expr.null() || !s.enter() {
		return
	}
	switch expr.kind() { // The commonest kinds take the short way.
	case "VAR":
		symbol := s.variable(expr, fields)
		s.operands = append(s.scratch.exprs.grow(s.operands), plan.Ref(symbol))
	case "CONST":
	case "", "TARGETENTRY":
		s.gatherInside(expr, fields)
	default:
		if len(fields) == 0 && isOrdinaryCall(expr) {
			s.gatherChildren(expr)
		} else if leaf, ok := s.leaf(expr, fields); !ok {
			s.gatherInside(expr, fields)
		} else if !isLiteral(leaf) {
			s.operands = append(s.scratch.exprs.grow(s.operands), leaf)
		}
	}
	s.leave()
}

func (s *scope) gatherChildren(expr node) {
	for child := range expr.children() {
		s.gather(child, nil)
	}
}

func (s *scope) gatherInside(expr node, fields path) {
	if function := calledFunction(expr); !isOrdinary(function) {
		if hidden := s.hiddenSources(function); !isLiteral(hidden) {
			s.operands = append(s.operands, hidden)
		}
	}
	if len(fields) > 0 && !keepsShape(expr) {
		fields = fields.ofElements()
	}
	for child := range expr.children() {
		if len(fields) > 0 && passesOn(expr, child) {
			s.gather(child, fields)
		} else {
			s.gather(child, nil)
		}
	}
}

// operandsFrom pops the operands from start on.
func (s *scope) operandsFrom(start int) []plan.Expr {
	if start == len(s.operands) {
		return nil
	}
	pending := s.operands[start:]
	operands := make([]plan.Expr, len(pending))
	copy(operands, pending)
	s.operands = s.operands[:start]
	return operands
}

// passesOn reports whether expr's result is made of the values of an operand,
// unchanged, so that a field of one is that field of the other.
func passesOn(expr, operand node) bool {
	switch expr.kind() {
	case "", "COALESCEEXPR", "ARRAYEXPR", "RELABELTYPE", "COERCETODOMAIN":
		return true
	case "TARGETENTRY":
		return !expr.bool("resjunk")
	case "CASEEXPR":
		return !operand.under("arg")
	case "CASEWHEN":
		return operand.under("result")
	case "SUBSCRIPTINGREF":
		return operand.under("refexpr") && expr.int("refcontainertype") != jsonbType
	case "JSONVALUEEXPR":
		return true
	case "FUNCEXPR", "OPEXPR", "AGGREF", "WINDOWFUNC":
		return operand.under("args") && choosesAmongArguments(calledFunction(expr))
	}
	return false
}

// keepsShape reports whether what expr passes on is neither put into an array nor taken out of one.
func keepsShape(expr node) bool {
	switch expr.kind() {
	case "ARRAYEXPR", "SUBSCRIPTINGREF", "FUNCEXPR", "OPEXPR", "AGGREF", "WINDOWFUNC":
		return false
	}
	return true
}

// A window is one entry of a query's window clause.
type window struct {
	node
	reference int
	// over is its text, once that is printed.
	over string
}

// windowOf returns the window of a call, or nil.
func (s *scope) windowOf(call node) *window {
	if s.windows == nil {
		for entry := range s.query.get("windowClause").children() {
			s.windows = append(s.windows, window{node: entry, reference: entry.int("winref")})
		}
	}
	if i := s.windowFinder.find(call.int("winref"), len(s.windows), func(i int) int { return s.windows[i].reference }); i >= 0 {
		return &s.windows[i]
	}
	return nil
}

func (s *scope) window(call node, fields path) plan.Expr {
	value := plan.Expr{Kind: plan.WindowExpr, Name: "window"}
	start := len(s.operands)
	s.gatherAggregate(call, fields)
	if window := s.windowOf(call); window != nil {
		s.gather(window.get("startOffset"), nil)
		s.gather(window.get("endOffset"), nil)
		// A window that extends a named one holds copies of its keys.
		value.PartitionBy = slices.Clone(s.appendSorted(nil, window.get("partitionClause")))
		value.OrderBy = slices.Clone(s.appendSorted(nil, window.get("orderClause")))
	}
	value.Args = s.operandsFrom(start)
	return value
}
