package pgtree

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"headwater/history/plan"
)

// A JSONRule says what a function does with the keys of JSON, or of a type like it.
type JSONRule uint8

// The rules. A function that has none is computed from all its arguments.
const (
	// Converts gives its first argument in another form.
	Converts JSONRule = iota + 1
	// TakesKey and TakesPath give the part of the first that the second names. So does TakesJSONPath.
	TakesKey
	TakesPath
	TakesJSONPath
	// TakesElements gives one element of an array, or each.
	TakesElements
	// ListsKeys gives an object's keys, and ListsPairs each with its value.
	ListsKeys
	ListsPairs
	// TestsKeys says whether the first argument has the keys of the second.
	TestsKeys
	// StripsNulls is Converts, but that an object's values decide which keys stay.
	StripsNulls
	BuildsArray
	BuildsObject
	// MakesRecord gives a row of an object's keys, and FillsRecord takes the missing ones from a row before it.
	MakesRecord
	FillsRecord
	DeletesKeys
	DeletesPath
	// Merges lets the keys of the second argument replace those of the first, and Compares takes out those that are equal.
	Merges
	Compares
	// SetsPath replaces the part that the second argument names with the third, and AddsPath may leave it.
	SetsPath
	AddsPath
)

// jsonRules are by jsonFamily.
var jsonRules = map[string]JSONRule{
	"to_json": Converts, "row_to_json": Converts, "array_to_json": Converts, "json_strip_nulls": StripsNulls,
	"json_pretty": Converts, "json_object_field": TakesKey, "json_extract_path": TakesPath,
	"json_path_query": TakesJSONPath, "json_path_query_first": TakesJSONPath, "json_path_query_array": TakesJSONPath,
	"json_array_element": TakesElements, "json_array_elements": TakesElements,
	"json_object_keys": ListsKeys, "json_each": ListsPairs,
	"json_exists": TestsKeys, "json_exists_any": TestsKeys, "json_exists_all": TestsKeys,
	"json_build_array": BuildsArray, "json_build_object": BuildsObject,
	"json_to_record": MakesRecord, "json_to_recordset": MakesRecord,
	"json_populate_record": FillsRecord, "json_populate_recordset": FillsRecord,
	"json_delete": DeletesKeys, "json_delete_path": DeletesPath, "json_concat": Merges,
	"json_set": SetsPath, "json_set_lax": AddsPath, "json_insert": AddsPath,
}

// jsonFamily gives one name to the functions that differ only in taking jsonb, or in giving text.
func jsonFamily(function string) string {
	return strings.TrimSuffix(strings.Replace(function, "jsonb", "json", 1), "_text")
}

var builtInJSONRules = sync.OnceValue(func() (rules byOID[JSONRule]) {
	for oid, name := range builtIn().functions {
		if rule := jsonRules[jsonFamily(name)]; rule != 0 {
			rules.set(OID(oid), rule)
		}
	}
	return rules
})

// jsonRule returns that of a call, or 0.
func (s *scope) jsonRule(call node) JSONRule {
	function := calledFunction(call)
	if function >= FirstUserOID {
		if routine := s.routine(function); routine != nil {
			return routine.JSON
		}
	}
	rule := builtInJSONRules().of(function)
	if (rule == BuildsArray || rule == BuildsObject) && call.bool("funcvariadic") {
		return 0
	}
	return rule
}

// jsonValue lowers a call of a function that builds, changes or takes apart JSON,
// if its keys are constants. It passes the path on to the operands that hold that part.
func (s *scope) jsonValue(call node, fields path) (value plan.Expr, ok bool) {
	rule := s.jsonRule(call)
	if rule == 0 {
		return value, false
	}
	args := call.get("args")
	first, second := args.item(0), args.item(1)
	switch rule {
	case Converts:
		return s.partOf(first, fields), true
	case TakesKey:
		key, ok := s.key(second)
		return s.partIf(ok, first, fields.within(selector{name: key}))
	case TakesPath:
		keys, ok := s.keys(second)
		return s.partIf(ok, first, fields.underKeys(keys))
	case TakesJSONPath:
		inner, ok := fields.underJSONPath(second)
		return s.partIf(ok, first, inner)
	case TakesElements:
		return computed(s.value(first, fields.ofElements()), s.value(second, nil)), true
	case ListsKeys, ListsPairs:
		return s.partIf(rule == ListsKeys || len(fields) > 0 && fields[0].number == 1, first, onlyKeys)
	case TestsKeys:
		return computed(s.value(first, onlyKeys), s.value(second, nil)), true
	case StripsNulls:
		return computed(s.value(first, fields.withValues()), s.value(second, nil)), true
	case BuildsArray:
		var elements []plan.Expr
		for element := range args.children() {
			elements = append(elements, s.value(element, fields.ofElements()))
		}
		return computed(elements...), true
	case BuildsObject:
		return s.jsonObject(args, fields), true
	case MakesRecord:
		return s.partOf(first, fields.asKeys()), true
	case FillsRecord:
		return computed(s.lessKeys(first, s.builtKeys(second), fields), s.value(second, fields.asKeys())), true
	case DeletesKeys:
		if keys, ok := s.keys(second); ok {
			return s.lessKeys(first, keys, fields), true
		}
		return computed(s.value(first, fields), s.value(second, nil)), true
	case Merges:
		return computed(s.lessKeys(first, s.builtKeys(second), fields), s.value(second, fields)), true
	case Compares:
		return computed(s.value(first, fields), s.value(second, fields)), true
	}
	keys, ok := s.keys(second)
	if !ok || slices.ContainsFunc(keys, isIndex) {
		return value, false
	}
	kept := s.lessPath(first, keys, fields)
	if rule == AddsPath {
		kept = s.partOf(first, fields)
	}
	return computed(kept, s.nestedUnder(keys, args.item(2), fields), s.value(args.item(3), nil)), true
}

// objectConstructor is the type of a JSON_OBJECT.
const objectConstructor = 1

func (s *scope) partOf(expr node, fields path) plan.Expr { return computed(s.value(expr, fields)) }

func (s *scope) partIf(ok bool, expr node, fields path) (plan.Expr, bool) {
	if !ok {
		return plan.Expr{}, false
	}
	return s.partOf(expr, fields), true
}

func (s *scope) lessKeys(object node, keys []string, fields path) plan.Expr {
	if len(keys) == 0 {
		return s.partOf(object, fields)
	}
	inner, ok := fields.lessKeys(keys)
	return s.partUnlessGone(object, inner, ok)
}

// lessPath lowers an object from which one nested key is taken out.
func (s *scope) lessPath(object node, keys []string, fields path) plan.Expr {
	depth := len(keys) - 1
	isNamed := func(s selector, key string) bool { return s.name == key && !s.without }
	if len(fields) < depth || !slices.EqualFunc(fields[:depth], keys[:depth], isNamed) {
		return s.partOf(object, fields)
	}
	inner, ok := fields[depth:].lessKeys(keys[depth:])
	return s.partUnlessGone(object, slices.Concat(fields[:depth], inner), ok)
}

func (s *scope) partUnlessGone(object node, fields path, isThere bool) plan.Expr {
	if !isThere {
		s.define(s.value(object, nil)) // A view depends on it all the same.
		return plan.Expr{}
	}
	return s.partOf(object, fields)
}

// nestedUnder lowers an object that has only one value, under some nested keys.
func (s *scope) nestedUnder(keys []string, value node, fields path) plan.Expr {
	if len(keys) == 0 {
		return s.value(value, fields)
	}
	return s.pick([]member{{name: keys[0]}}, fields, func(_ int, rest path) plan.Expr {
		return s.nestedUnder(keys[1:], value, rest)
	})
}

// underKeys returns the path that follows keys, and then p. A key that is a number may be
// a place in an array instead, so the path ends there.
func (p path) underKeys(keys []string) path {
	for _, key := range slices.Backward(keys) {
		if p = p.within(selector{name: key}); isIndex(key) {
			p = nil
		}
	}
	return p
}

// underJSONPath is underKeys for a constant such as '$.items[*].name'.
func (p path) underJSONPath(constant node) (inner path, ok bool) {
	keys, ok := jsonPathKeys(constant)
	inner = p.ofElements()
	for _, key := range slices.Backward(keys) {
		inner = inner.within(selector{name: key})
	}
	return inner, ok
}

func isIndex(key string) bool {
	_, err := strconv.Atoi(strings.TrimSpace(key))
	return err == nil
}

// builtKeys returns the keys that an expression is sure to have.
func (s *scope) builtKeys(expr node) (keys []string) {
	if s.jsonRule(expr) != BuildsObject {
		return nil
	}
	for i, argument := range expr.get("args").items() {
		if i%2 == 0 {
			if key, ok := s.key(argument); ok {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// jsonObject lowers an object that is built from a list in which keys and values alternate.
func (s *scope) jsonObject(list node, fields path) plan.Expr {
	items := list.items()
	members := make([]member, len(items)/2)
	for i := range members {
		members[i].name, _ = s.key(items[2*i])
	}
	return computed(s.pick(members, fields, func(i int, rest path) plan.Expr {
		if members[i].name == "" {
			return computed(s.value(items[2*i], nil), s.value(items[2*i+1], nil))
		}
		return s.value(items[2*i+1], rest)
	}))
}

// jsonSyntax is jsonValue for what is written as no call: a cast, a subscript, JSON_OBJECT, or JSON_VALUE and its kin.
func (s *scope) jsonSyntax(expr node, fields path) (value plan.Expr, ok bool) {
	switch expr.kind() {
	case "COERCEVIAIO": // A part is asked of a text only once that is cast back.
		result := expr.int("resulttype")
		keeps := result == jsonType || result == jsonbType || result == textType
		return s.partIf(len(fields) > 0 && keeps, expr.get("arg"), fields)
	case "JSONCONSTRUCTOREXPR":
		if expr.int("type") == objectConstructor {
			return s.jsonObject(expr.get("args"), fields), true
		}
	case "JSONEXPR":
		if inner, ok := fields.asKeys().underJSONPath(expr.get("path_spec")); ok && expr.get("passing_values").null() {
			fallbacks := computed(s.unspelled(expr.get("on_empty"), nil), s.unspelled(expr.get("on_error"), nil))
			return computed(s.value(expr.get("formatted_expr"), inner), fallbacks), true
		}
	case "SUBSCRIPTINGREF":
		if expr.int("refcontainertype") != jsonbType || !expr.get("refassgnexpr").null() {
			return value, false
		}
		var keys []string
		for subscript := range expr.get("refupperindexpr").children() {
			key, ok := s.key(subscript)
			if !ok {
				return value, false
			}
			keys = append(keys, key)
		}
		return s.partOf(expr.get("refexpr"), fields.underKeys(keys)), true
	}
	return value, false
}
