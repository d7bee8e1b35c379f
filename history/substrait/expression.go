package substrait

import (
	"cmp"
	"slices"

	"headwater/history/plan"
	"headwater/internal/pg/formula"
)

func (l *lowering) expression(e *message, at site) value {
	l.enter(e)
	defer l.leave()
	kind, chosen := e.choice("rex_type")
	switch m := chosen.message; kind {
	case "":
		if !e.has("enum") {
			e.reject("is empty: expected an expression")
		}
		return value{}
	case "literal":
		return value{shape: l.shapeOfLiteral(m)}
	case "selection":
		return l.reference(m, at)
	case "window_function":
		return l.function(plan.WindowExpr, m, at, operands{})
	case "if_then", "switch_expression":
		return l.conditional(m, at)
	case "nested":
		return l.nested(m, at)
	case "subquery":
		return l.subquery(m, at)
	case "lambda":
		return l.lambda(m, at, unboundParameters)
	case "named_lambda_reference":
		return l.lambda(l.namedLambda(m), site{}, unboundParameters)
	case "lambda_invocation":
		arguments := row{columns: l.inside(m.get("arguments"), at)}
		if named := m.get("named_lambda"); named != nil {
			return l.lambda(l.namedLambda(named), site{}, arguments)
		}
		return l.lambda(m.require("lambda", "the lambda to invoke"), at, arguments)
	case "detached_expression_ordinal":
		return l.expression(detached(l.tree.expressions, e, kind), at)
	default:
		return l.function(plan.CallExpr, m, at, operands{})
	}
}

// inside lowers the outermost expressions within m, wherever they stand. So no
// argument, key, option or bound of any construct is passed over.
func (l *lowering) inside(m *message, at site) []value { return l.beside(m, at) }

// beside is inside, but for some fields of m.
func (l *lowering) beside(m *message, at site, except ...string) (values []value) {
	if m == nil {
		return nil
	}
	l.spend(m, len(m.members))
	for _, member := range m.members {
		switch child := member.message; {
		case child == nil || child.schema.lenient || child.schema.name == "Rel":
		case slices.Contains(except, member.field.name):
		case child.schema.name == "Expression":
			values = append(values, l.expression(child, at))
		default:
			values = append(values, l.inside(child, at)...)
		}
	}
	return values
}

// within lowers the expressions that the named fields of m hold or are.
func (l *lowering) within(m *message, at site, fields ...string) (values []value) {
	for _, name := range fields {
		for _, child := range m.list(name) {
			switch child.schema.name {
			case "Expression":
				values = append(values, l.expression(child, at))
			case "Expression.FieldReference":
				values = append(values, l.reference(child, at))
			default:
				values = append(values, l.inside(child, at)...)
			}
		}
	}
	return values
}

// function returns a value that is computed from all that is inside m, and from the operands that stand outside it.
func (l *lowering) function(kind plan.ExprKind, m *message, at site, of operands) value {
	arguments, first := l.within(m, at, "arguments"), "arguments"
	if of.arguments = arguments; m.via.name == "singular_or_list" {
		of.arguments, first = l.within(m, at, "value"), "value"
	}
	of.partitions = slices.Concat(of.partitions, l.within(m, at, "partitions"))
	of.sorts = slices.Concat(of.sorts, l.within(m, at, "sorts"))
	of.sortFields = slices.Concat(of.sortFields, m.list("sorts"))
	of.others = l.beside(m, at, first, "partitions", "sorts")
	all := slices.Concat(of.arguments, of.partitions, of.sorts, of.filter, of.others)
	v := l.deriveAs(l.callText(m, of, kind == plan.WindowExpr), kind, m.via.name, all...)
	if declared := cmp.Or(m.get("output_type"), m.get("type")); declared != nil {
		v.shape = l.shapeOfType(declared)
	} else if len(arguments) > 0 && arguments[0].shape != nil {
		v.shape = l.shapeOfResult(m, arguments[0].shape)
	}
	return v
}

func (l *lowering) conditional(m *message, at site) value {
	results, conditions := l.within(m, at, "else"), l.within(m, at, "match")
	text, otherwise := []any{"CASE"}, textsOf(results)
	if len(conditions) > 0 {
		text = append(text, " ", conditions[0].text)
	}
	for _, clause := range m.list("ifs") {
		then, when := l.within(clause, at, "then"), l.within(clause, at, "if") // That of a switch is a bare literal.
		results, conditions = append(results, then...), append(conditions, when...)
		text = append(text, " WHEN ", formula.Either(textsOf(when)...), " THEN ", formula.Either(textsOf(then)...))
	}
	if len(otherwise) > 0 {
		text = append(text, " ELSE ", otherwise[0])
	}
	v := l.deriveAs(formula.Atom(append(text, " END")...), plan.CallExpr, "case", slices.Concat(conditions, results)...)
	if i := slices.IndexFunc(results, func(r value) bool { return r.shape != nil }); i >= 0 {
		v.shape = results[i].shape
	}
	return v
}

func (l *lowering) nested(m *message, at site) value {
	parts := l.inside(m, at)
	if m.has("struct") {
		return l.structOf(parts)
	}
	text := formula.Call("map", textsOf(parts)...)
	if m.has("list") {
		text = formula.Array(textsOf(parts))
	}
	v := l.deriveAs(text, plan.CallExpr, "nested", parts...)
	if first := m.get("map").get("key_values"); first != nil && len(parts) >= 2 {
		key, element := parts[0].shape, parts[1].shape
		if first.has("key") && first.members[0].field.name != "key" {
			key, element = element, key
		}
		v.shape = collectionShape(key, element)
	} else if len(parts) > 0 {
		v.shape = collectionShape(nil, parts[0].shape)
	}
	return v
}

func (l *lowering) subquery(m *message, at site) value {
	kind, chosen := m.choice("subquery_type")
	field, known := map[string]string{"scalar": "input", "in_predicate": "haystack", "set_predicate": "tuples", "set_comparison": "right"}[kind]
	if !known {
		m.reject("is empty: expected scalar, inPredicate, setPredicate or setComparison")
	}
	l.outer = append(l.outer, at)
	output := l.input(chosen.message, field).values()
	l.outer = l.outer[:len(l.outer)-1]
	switch {
	case kind == "set_predicate":
		return value{text: formula.Atom("EXISTS (", formula.Unknown, ")")}
	case kind == "scalar" && len(output) == 1:
		return output[0]
	case kind == "scalar":
		chosen.message.rejectField(field, "has %d columns: expected one in a scalar subquery", len(output))
	}
	needles := l.inside(chosen.message, at)
	if kind == "in_predicate" && len(needles) == 1 {
		text := formula.Infix(needles[0].text, "IN", formula.Call("", textsOf(output)...))
		return l.deriveAs(text, plan.CallExpr, kind, append(needles, output...)...)
	}
	return l.derive(plan.CallExpr, kind, append(needles, output...)...)
}

// unboundParameters are those of a lambda that is passed to a function. What
// the function feeds it comes from its other arguments, which count already.
var unboundParameters = row{rest: new(value)}

func (l *lowering) lambda(m *message, at site, arguments row) value {
	l.parameters = append(l.parameters, arguments)
	v := l.expression(m.require("body", "an expression"), at)
	l.parameters = l.parameters[:len(l.parameters)-1]
	return v
}

func (l *lowering) namedLambda(reference *message) *message {
	named := l.lambdas[reference.number("lambda_reference")]
	if named == nil {
		reference.rejectField("lambda_reference", "is undefined: expected the anchor of one of the plan's namedLambdas")
	}
	return named.require("lambda", "a lambda")
}
