package pgtree

import (
	"slices"
	"strconv"
	"strings"

	"headwater/history/plan"
)

// jsonValue lowers a call of a built-in function that builds, changes or takes apart
// JSON, if its keys are constants. It passes the path on to the operands that hold that part.
func (s *scope) jsonValue(call node, function OID, fields path) (value plan.Expr, ok bool) {
	name := builtIn().functions[function]
	if !strings.Contains(name, "json") || call.bool("funcvariadic") && strings.Contains(name, "_build_") {
		return value, false
	}
	args := call.get("args")
	first, second := args.item(0), args.item(1)
	switch jsonFamily(name) {
	case "to_json", "row_to_json", "array_to_json", "json_strip_nulls":
		return s.partOf(first, fields), true
	case "json_object_field":
		key, ok := constantKey(second)
		return s.partIf(ok, first, fields.within(selector{name: key}))
	case "json_extract_path":
		keys, ok := constantKeys(second)
		return s.partIf(ok, first, fields.underKeys(keys))
	case "json_array_element", "json_array_elements":
		return computed(s.value(first, fields.ofElements()), s.value(second, nil)), true
	case "json_build_array":
		var elements []plan.Expr
		for element := range args.children() {
			elements = append(elements, s.value(element, fields.ofElements()))
		}
		return computed(elements...), true
	case "json_build_object":
		return s.jsonObject(args, fields), true
	case "json_to_record", "json_to_recordset":
		return s.partOf(first, fields.asKeys()), true
	case "json_populate_record", "json_populate_recordset":
		return computed(s.value(first, fields), s.value(second, fields.asKeys())), true
	case "json_delete":
		if keys, ok := constantKeys(second); ok {
			return s.lessKeys(first, keys, fields), true
		}
	case "json_delete_path":
		if key, ok := soleKey(second); ok {
			return s.lessKeys(first, []string{key}, fields), true
		}
	case "json_concat":
		return computed(s.lessKeys(first, builtKeys(second), fields), s.value(second, fields)), true
	case "json_set":
		if key, ok := soleKey(second); ok && args.count() == 3 {
			set := s.pick([]member{{name: key}}, fields, func(_ int, rest path) plan.Expr {
				return s.value(args.item(2), rest)
			})
			return computed(s.lessKeys(first, []string{key}, fields), set), true
		}
	}
	return value, false
}

// jsonFamily gives one name to the functions that differ only in taking jsonb, or in giving text.
func jsonFamily(function string) string {
	return strings.TrimSuffix(strings.Replace(function, "jsonb", "json", 1), "_text")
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
	if !ok {
		s.value(object, nil) // A view depends on it all the same.
		return plan.Expr{}
	}
	return s.partOf(object, inner)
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

func isIndex(key string) bool {
	_, err := strconv.Atoi(strings.TrimSpace(key))
	return err == nil
}

func soleKey(expr node) (key string, ok bool) {
	keys, ok := constantKeys(expr)
	if !ok || len(keys) != 1 || isIndex(keys[0]) {
		return "", false
	}
	return keys[0], true
}

// builtKeys returns the keys that an expression is sure to have.
func builtKeys(expr node) (keys []string) {
	if builtIn().functions[calledFunction(expr)] != "jsonb_build_object" || expr.bool("funcvariadic") {
		return nil
	}
	for i, argument := range expr.get("args").items() {
		if i%2 == 0 {
			if key, ok := constantKey(argument); ok {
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
		if key, ok := constantKey(items[2*i]); ok {
			members[i].name = key
		}
	}
	return computed(s.pick(members, fields, func(i int, rest path) plan.Expr {
		if members[i].name == "" {
			return computed(s.value(items[2*i], nil), s.value(items[2*i+1], nil))
		}
		return s.value(items[2*i+1], rest)
	}))
}

// jsonSyntax is jsonValue for what is written as no call: a cast, a subscript, or JSON_OBJECT.
func (s *scope) jsonSyntax(expr node, fields path) (value plan.Expr, ok bool) {
	switch expr.kind() {
	case "COERCEVIAIO":
		result := expr.int("resulttype")
		return s.partIf(len(fields) > 0 && (result == jsonType || result == jsonbType), expr.get("arg"), fields)
	case "JSONCONSTRUCTOREXPR":
		if expr.int("type") == objectConstructor {
			return s.jsonObject(expr.get("args"), fields), true
		}
	case "SUBSCRIPTINGREF":
		if expr.int("refcontainertype") != jsonbType || !expr.get("refassgnexpr").null() {
			return value, false
		}
		var keys []string
		for subscript := range expr.get("refupperindexpr").children() {
			key, ok := constantKey(subscript)
			if !ok {
				return value, false
			}
			keys = append(keys, key)
		}
		return s.partOf(expr.get("refexpr"), fields.underKeys(keys)), true
	}
	return value, false
}
