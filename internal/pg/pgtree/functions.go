package pgtree

import "fmt"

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
	const unnest, arrayAgg, arrayAggOfArrays, anyValue, firstLag, nthValue = 2331, 2335, 4053, 6292, 3106, 3114
	switch function {
	case unnest, arrayAgg, arrayAggOfArrays, anyValue:
		return true
	}
	return function >= firstLag && function <= nthValue
}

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

// hiddenReads says why a call's result may come from more than its arguments,
// or returns "".
func (l *lowering) hiddenReads(expr node) string { return l.readsOf(calledFunction(expr)) }

func (l *lowering) readsOf(oid OID) string {
	if oid == 0 {
		return ""
	}
	if oid < FirstUserOID {
		if name, reads := readingFunctions[oid]; reads {
			return "function " + name + " reads data that the statement does not show"
		}
		return ""
	}
	switch function := l.catalog.Function(oid); {
	case function == nil:
		return fmt.Sprintf("the function with OID %d is unknown, and may read tables", oid)
	case function.ReadsTables:
		return "function " + function.Name + " may read tables"
	}
	return ""
}
