package pgtree

import (
	"strconv"
	"strings"

	"headwater/internal/pg/formula"
)

// expr prints a node of a tree. A constant's value is never read, unless it is a key of JSON or part of a type.
func (p *printer) expr(s *scope, expr node) formula.Formula {
	for inner := copied(expr, nil); !inner.null() && expr.kind() != "COLLATEEXPR"; inner = copied(expr, nil) {
		expr = inner
	}
	if p.depth > maxPrintDepth {
		return formula.Unknown
	}
	p.depth++
	text := p.byKind(s, expr)
	p.depth--
	return text
}

func (p *printer) byKind(s *scope, expr node) formula.Formula {
	switch expr.kind() {
	case "CONST":
		return formula.Formula{}
	case "VAR":
		return p.variable(s, expr)
	case "PARAM":
		return p.lowered(p.leaves[spot{s, expr}])
	case "FUNCEXPR":
		return p.function(s, expr)
	case "OPEXPR":
		return p.operator(s, expr)
	case "AGGREF":
		return p.aggregate(s, expr)
	case "WINDOWFUNC":
		return p.window(s, expr)
	case "SUBLINK":
		return p.sublink(s, expr)
	case "CASEEXPR":
		return p.caseExpr(s, expr)
	case "FIELDSELECT":
		return p.fieldSelection(s, expr)
	case "SUBSCRIPTINGREF":
		return p.subscripts(s, expr)
	case "RELABELTYPE", "COERCEVIAIO", "ARRAYCOERCEEXPR", "COERCETODOMAIN", "CONVERTROWTYPEEXPR":
		return formula.Cast(p.expr(s, expr.get("arg")), p.typeName(expr.oid("resulttype"), expr.int("resulttypmod")))
	case "TARGETENTRY":
		return p.expr(s, expr.get("expr"))
	case "JSONVALUEEXPR":
		return p.expr(s, expr.get("raw_expr"))
	}
	return p.syntax(s, expr)
}

func (p *printer) exprs(s *scope, list node) []formula.Formula {
	texts := p.scratch.formulas.take(list.count())[:0]
	for item := range list.children() {
		texts = append(texts, p.expr(s, item))
	}
	return texts
}

// The words of some nodes, by the number that each has in a tree.
var (
	nullTests    = []string{"IS NULL", "IS NOT NULL"}
	booleanTests = []string{"IS TRUE", "IS NOT TRUE", "IS FALSE", "IS NOT FALSE", "IS UNKNOWN", "IS NOT UNKNOWN"}
	extremes     = []string{"greatest", "least"}
	comparisons  = []string{"", "<", "<=", "=", ">=", ">", "<>"}
	valueWords   = []string{
		"current_date", "current_time", "current_time", "current_timestamp", "current_timestamp",
		"localtime", "localtime", "localtimestamp", "localtimestamp",
		"current_role", "current_user", "user", "session_user", "current_catalog", "current_schema",
	}
)

func wordOf(words []string, number int) string {
	if number < 0 || number >= len(words) {
		return formula.Unknown.String()
	}
	return words[number]
}

// syntax prints the nodes that are only words around their operands.
func (p *printer) syntax(s *scope, expr node) formula.Formula {
	operand := func() formula.Formula { return p.expr(s, expr.get("arg")) }
	arguments := p.exprs(s, expr.get("args"))
	switch kind := expr.kind(); {
	case kind == "BOOLEXPR":
		return boolean(expr, arguments)
	case kind == "NULLTEST":
		return formula.Test(operand(), wordOf(nullTests, expr.int("nulltesttype")))
	case kind == "BOOLEANTEST":
		return formula.Test(operand(), wordOf(booleanTests, expr.int("booltesttype")))
	case kind == "DISTINCTEXPR" && len(arguments) == 2:
		return formula.Infix(arguments[0], "IS DISTINCT FROM", arguments[1])
	case kind == "SCALARARRAYOPEXPR" && len(arguments) == 2:
		quantifier := "ALL "
		if expr.bool("useOr") {
			quantifier = "ANY "
		}
		return formula.Infix(arguments[0], p.operatorName(expr.oid("opno")), formula.Call(quantifier, arguments[1]))
	case kind == "ROWCOMPAREEXPR":
		left, right := p.exprs(s, expr.get("largs")), p.exprs(s, expr.get("rargs"))
		operator := wordOf(comparisons, expr.int("rctype")+expr.int("cmptype")) // The field was renamed in 18.
		return formula.Infix(formula.Call("ROW", left...), operator, formula.Call("ROW", right...))
	case kind == "MINMAXEXPR":
		return formula.Call(wordOf(extremes, expr.int("op")), arguments...)
	case kind == "ROWEXPR":
		return formula.Call("ROW", arguments...)
	case kind == "ARRAYEXPR":
		return formula.Array(p.exprs(s, expr.get("elements")))
	case kind == "COLLATEEXPR":
		collation := p.nameOf(CollationName, expr.oid("collOid")|expr.oid("collation"), 0)
		return formula.Infix(operand(), "COLLATE", formula.Atom(collation))
	case kind == "NAMEDARGEXPR":
		return formula.Atom(formula.Name(expr.name("name")), " => ", operand())
	case kind == "SQLVALUEFUNCTION":
		return formula.Atom(wordOf(valueWords, expr.int("op")))
	case kind == "SETTODEFAULT":
		return formula.Atom("DEFAULT")
	case kind == "GROUPINGFUNC":
		return formula.Call("grouping", arguments...)
	case kind == "COALESCEEXPR" || kind == "NULLIFEXPR":
		return formula.Call(strings.ToLower(strings.TrimSuffix(kind, "EXPR")), arguments...)
	case kind == "JSONCONSTRUCTOREXPR":
		return p.jsonConstructor(s, expr, arguments)
	}
	return formula.Call(strings.ToLower(strings.TrimSuffix(expr.kind(), "EXPR")), p.operandsWithin(s, expr)...)
}

// operandsWithin prints all the expressions in a node whose syntax is not known, such as those of XML.
func (p *printer) operandsWithin(s *scope, expr node) (operands []formula.Formula) {
	for child := range expr.children() {
		switch child.kind() {
		case "", "JSONBEHAVIOR", "JSONRETURNING", "JSONFORMAT":
			operands = append(operands, p.operandsWithin(s, child)...)
		case "CASETESTEXPR", "QUERY":
		default:
			operands = append(operands, p.expr(s, child))
		}
	}
	return operands
}

func boolean(expr node, operands []formula.Formula) formula.Formula {
	if len(operands) == 0 {
		return formula.Unknown
	}
	word := strings.ToUpper(expr.name("boolop"))
	if word == "NOT" {
		return formula.Prefix(word, operands[0])
	}
	whole := operands[0]
	for _, next := range operands[1:] {
		whole = formula.Infix(whole, word, next)
	}
	return whole
}

func (p *printer) caseExpr(s *scope, expr node) formula.Formula {
	parts := append(make([]string, 0, 16), "CASE")
	subject := expr.get("arg")
	if !subject.null() {
		parts = append(parts, " ", p.expr(s, subject).Part())
	}
	for when := range expr.get("args").children() {
		condition := when.get("expr")
		if !subject.null() { // It compares a placeholder for the subject with what was written.
			condition = condition.get("args").item(1)
		}
		parts = append(parts, " WHEN ", p.expr(s, condition).Part(), " THEN ", p.expr(s, when.get("result")).Part())
	}
	if otherwise := expr.get("defresult"); otherwise.kind() != "CONST" || !otherwise.bool("constisnull") {
		parts = append(parts, " ELSE ", p.expr(s, otherwise).Part())
	}
	return formula.Concat(append(parts, " END")...)
}

func (p *printer) fieldSelection(s *scope, expr node) formula.Formula {
	if value, known := p.leaves[spot{s, expr}]; known && p.isCopy(value) && expr.get("arg").kind() != "FUNCEXPR" {
		return p.lowered(value)
	}
	row, number := expr.get("arg"), expr.int("fieldnum")
	name := "f" + strconv.Itoa(number) // as the server calls the fields of a row with no type
	if rowType := row.oid(typeFields[row.kind()]); rowType >= FirstUserOID {
		name = p.nameOf(FieldName, rowType, number)
	}
	return formula.Atom("(", p.expr(s, row), ").", name)
}

func (p *printer) subscripts(s *scope, expr node) formula.Formula {
	container, upper, lower := expr.get("refexpr"), expr.get("refupperindexpr"), expr.get("reflowerindexpr")
	parts := []any{formula.Atom("(", p.expr(s, container), ")")}
	if text := p.expr(s, container); container.kind() == "VAR" && !strings.ContainsAny(text.String(), "([ :") {
		parts = []any{text}
	}
	// A bound that is left out is null, and both lists are then of one length.
	for i := range max(upper.count()+upper.nulls(), 1) {
		parts = append(parts, "[")
		if bound := lower.item(i); !bound.null() {
			parts = append(parts, p.expr(s, bound))
		}
		if !lower.null() {
			parts = append(parts, ":")
		}
		if bound := upper.item(i); !bound.null() && expr.int("refcontainertype") == jsonbType {
			parts = append(parts, p.key(s, bound))
		} else if !bound.null() {
			parts = append(parts, p.expr(s, bound))
		}
		parts = append(parts, "]")
	}
	if assigned := expr.get("refassgnexpr"); !assigned.null() {
		return formula.Infix(formula.Atom(parts...), ":=", p.expr(s, assigned))
	}
	return formula.Atom(parts...)
}

// sublink shows what a subquery gives, and not how its rows are chosen.
func (p *printer) sublink(s *scope, link node) formula.Formula {
	const allLink = 1
	inner := s.sublinks[link]
	if inner == nil || link.int("subLinkType") == existsLink {
		return formula.Atom("EXISTS (", formula.Unknown, ")")
	}
	var results []formula.Formula
	for _, symbol := range inner.outputs.symbols[min(1, len(inner.outputs.symbols)):] {
		if len(results) < inner.visible {
			results = append(results, p.symbol(symbol))
		}
	}
	if len(results) == 0 {
		return formula.Unknown
	}
	quantifier, comparison := "ANY ", link.get("testexpr")
	switch link.int("subLinkType") {
	case scalarLink:
		return results[0]
	case arrayLink:
		return formula.Call("ARRAY", results[0])
	case allLink:
		quantifier = "ALL "
	}
	if comparison.kind() != "OPEXPR" {
		return formula.Call(formula.Unknown.String(), p.expr(s, comparison), formula.Call(quantifier, results...))
	}
	left := p.expr(s, comparison.get("args").item(0))
	return formula.Infix(left, p.operatorName(comparison.oid("opno")), formula.Call(quantifier, results...))
}
