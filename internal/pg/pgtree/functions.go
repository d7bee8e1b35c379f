package pgtree

import "sync"

// readingFunctions are the built-in functions that read whatever their
// arguments name. Built-in OIDs are the same in every supported version.
var readingFunctions = map[OID]string{
	2923: "table_to_xml", 2924: "query_to_xml", 2925: "cursor_to_xml",
	2929: "table_to_xml_and_xmlschema", 2930: "query_to_xml_and_xmlschema",
	2933: "schema_to_xml", 2935: "schema_to_xml_and_xmlschema",
	2936: "database_to_xml", 2938: "database_to_xml_and_xmlschema",
	3685: "ts_rewrite", 3689: "ts_stat", 3690: "ts_stat",
	2624: "pg_read_file", 3293: "pg_read_file", 3826: "pg_read_file", 6208: "pg_read_file",
	3827: "pg_read_binary_file", 3295: "pg_read_binary_file", 3828: "pg_read_binary_file", 6209: "pg_read_binary_file",
	3458: "lo_get", 3459: "lo_get", 954: "loread",
}

// choosesAmongArguments reports whether a built-in function returns values of
// its arguments, or arrays of them.
func choosesAmongArguments(function OID) bool {
	switch builtIn().functions.of(function) {
	case "unnest", "array_agg", "json_agg", "jsonb_agg", "any_value", "lag", "lead", "first_value", "last_value", "nth_value",
		"array_append", "array_prepend":
		return true
	}
	const arrayCat = 383 // Only an operator calls it, so the list lacks it.
	return function == arrayCat
}

// isOrdinary reports whether a function is built in, and is computed from all of its arguments and nothing else.
func isOrdinary(function OID) bool { return function < FirstUserOID && !extraordinary().of(function) }

var extraordinary = sync.OnceValue(func() (functions byOID[bool]) {
	for function := range FirstUserOID {
		if builtInJSONRules().of(function) != 0 || readingFunctions[function] != "" || readsHolder(function) || fillsHolder(function) {
			functions.set(function, true)
		}
	}
	return functions
})

// calledFunction returns the function that a call or an operator runs, or 0.
func calledFunction(expr node) OID {
	switch expr.kind() {
	case "FUNCEXPR":
		return expr.oid("funcid")
	case "OPEXPR", "DISTINCTEXPR", "NULLIFEXPR", "SCALARARRAYOPEXPR":
		return expr.oid("opfuncid")
	case "AGGREF":
		return expr.oid("aggfnoid")
	case "WINDOWFUNC":
		return expr.oid("winfnoid")
	}
	return 0
}
