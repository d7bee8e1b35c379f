package pgtree

import "slices"

// A key of JSON, or the name of a setting, is often handed to the place that uses it:
//
//	to_jsonb(NEW) ->> TG_ARGV[0]        current_setting(name)
//
// So a string is followed through variables and arguments, for as long as it can be only one.

// maxLiteralHops bounds how far a string is followed.
const maxLiteralHops = 32

// A literal is a string, or an array of them whose subscripts start at first.
type literal struct {
	strings []string
	isArray bool
	first   int
}

// key returns the string that an expression is sure to be.
func (s *scope) key(expr node) (key string, ok bool) {
	if found, ok := literalOf(s.places, expr, 0); ok && !found.isArray {
		return found.strings[0], true
	}
	return "", false
}

// keys returns the strings of an expression that is sure to be one, or an array of them.
func (s *scope) keys(expr node) (keys []string, ok bool) {
	found, ok := literalOf(s.places, expr, 0)
	return found.strings, ok
}

// literalOf evaluates an expression of a statement that stands at some places, or at none.
func literalOf(places []place, expr node, hops int) (found literal, ok bool) {
	if hops > maxLiteralHops {
		return found, false
	}
	switch expr = withoutNaming(expr); expr.kind() {
	case "CONST":
		found.strings, ok = constantKeys(expr)
		found.isArray, found.first = expr.int("consttype") == textArrayType, 1
		return found, ok
	case "ARRAYEXPR":
		for element := range expr.get("elements").children() {
			inner, ok := literalOf(places, element, hops+1)
			if !ok || inner.isArray {
				return found, false
			}
			found.strings = append(found.strings, inner.strings...)
		}
		found.isArray, found.first = true, 1
		return found, len(found.strings) > 0
	case "SUBSCRIPTINGREF":
		return elementOf(places, expr, hops)
	case "PARAM":
		return parameterOf(places, expr, hops)
	}
	return found, false
}

// withoutNaming looks through what changes no string: a cast among the types of strings, and
// the (SELECT $1 AS name) by which a variable gives its name to a result.
func withoutNaming(expr node) node {
	for {
		switch query := expr.get("subselect"); {
		case expr.kind() == "RELABELTYPE":
			expr = expr.get("arg")
		case expr.kind() == "SUBLINK" && expr.int("subLinkType") == scalarLink && query.get("rtable").null() &&
			query.get("targetList").item(0).get("expr").kind() == "PARAM" && query.get("jointree").get("quals").null():
			return query.get("targetList").item(0).get("expr")
		default:
			return expr
		}
	}
}

func elementOf(places []place, expr node, hops int) (literal, bool) {
	subscripts := expr.get("refupperindexpr")
	if subscripts.item(0).kind() != "CONST" || subscripts.count() != 1 ||
		!expr.get("reflowerindexpr").null() || !expr.get("refassgnexpr").null() {
		return literal{}, false
	}
	array, ok := literalOf(places, expr.get("refexpr"), hops+1)
	i := int(smallConstant(subscripts.item(0))) - array.first
	if !ok || !array.isArray || i < 0 || i >= len(array.strings) {
		return literal{}, false
	}
	return literal{strings: array.strings[i : i+1]}, true
}

func parameterOf(places []place, parameter node, hops int) (found literal, ok bool) {
	number := parameter.int("paramid")
	for i, at := range places {
		if parameter.int("paramkind") != externalParameter || number < 1 || number > len(at.step.Parameters) {
			return found, false
		}
		here, ok := at.frame.literalOf(at.step.Parameters[number-1], hops+1)
		if !ok || i > 0 && !slices.Equal(here.strings, found.strings) {
			return found, false
		}
		found = here
	}
	return found, len(places) > 0
}

func (f *frame) literalOf(v *Value, hops int) (found literal, ok bool) {
	switch {
	case v == nil || hops > maxLiteralHops:
	case v.Kind == Text:
		return literal{strings: []string{v.Name}}, isKeyText(v.Name)
	case v.Kind == Texts:
		for _, element := range v.Operands {
			found.strings = append(found.strings, element.Name)
		}
		found.isArray = true
		return found, len(found.strings) > 0 && !slices.ContainsFunc(found.strings, func(s string) bool { return !isKeyText(s) })
	case v.Kind == Argument && len(f.arguments) == 1 && f.literals != nil && !f.isRecursive():
		return f.literals(v.Number, hops+1)
	case v.Kind == Field:
		if step, expr := resultOf(v); step != nil {
			return literalOf([]place{{f, step}}, expr, hops+1)
		}
	}
	return found, false
}

// resultOf returns the expression behind a field of a step's results, if that step reads no rows.
func resultOf(field *Value) (*Step, node) {
	row := field.Operands[0]
	if row == nil || row.Kind != Results || row.Step == nil || row.Step.Tree == nil || field.Number < 1 {
		return nil, node{}
	}
	query := row.Step.Tree.query()
	if commandOf(query) != Select || !query.get("rtable").null() {
		return nil, node{}
	}
	return row.Step, query.get("targetList").item(field.Number - 1).get("expr")
}
