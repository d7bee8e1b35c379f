package pgtree

import (
	"slices"

	"headwater/history/plan"
)

// openValues lowers a VALUES list. Literals vanish, so its length costs nothing.
func (s *scope) openValues(r *source) {
	var rows [][]node
	for row := range r.entry.get("values_lists").children() {
		for cell := range row.children() {
			if cell.kind() != "CONST" {
				rows = append(rows, row.items())
				break
			}
		}
	}
	r.define = func(n int, fields path) plan.Expr {
		var cells []plan.Expr
		for _, row := range rows {
			if n <= len(row) {
				cells = append(cells, s.value(row[n-1], fields))
			}
		}
		return s.either(cells)
	}
	if len(rows) > 0 {
		r.defineAll(len(rows[0]))
	}
}

// defineAll lowers every column, read or not: a view depends on all that it names.
func (r *source) defineAll(width int) {
	for n := 1; n <= width && r.owner.err == nil; n++ {
		r.column(n, nil)
	}
}

// openFunctions lowers functions in FROM. The server has already split
// unnest(a, b) into one call for each argument.
func (s *scope) openFunctions(r *source) {
	functions := r.entry.get("functions").items()
	calls := make([]plan.Symbol, len(functions))
	for i, function := range functions {
		call := s.unspelled(function.get("funcexpr"), nil)
		// What a call cannot show decides its rows, even if no column is read.
		if reason, ok := hasGap(call); ok {
			s.doubt(reason)
		}
		calls[i] = s.spell(call, spelling{scope: s, expr: function.get("funcexpr")}).Symbol
	}
	var names []string
	if len(functions) == 1 && r.entry.get("alias").get("colnames").null() {
		names = r.entry.get("eref").get("colnames").names()
	}
	r.define = func(n int, fields path) plan.Expr {
		for i, function := range functions {
			if width := function.int("funccolcount"); n > width {
				n -= width
			} else if value, isWhole := s.functionColumn(function, names, n, fields); !isWhole {
				return value
			} else {
				return plan.Ref(calls[i])
			}
		}
		return plan.Expr{} // WITH ORDINALITY
	}
}

// openTableFunction lowers XMLTABLE and JSON_TABLE. A column comes from the
// document, from what selects its rows, and from its own path and default.
func (s *scope) openTableFunction(r *source) {
	function := r.entry.get("tablefunc")
	own := []string{"colexprs", "coldefexprs", "colvalexprs"}
	start := len(s.operands)
	for field := range function.children() {
		if !slices.ContainsFunc(own, field.under) {
			s.gather(field, nil)
		}
	}
	document := plan.Ref(s.define(computed(s.operandsFrom(start)...)))
	isJSON := !function.get("colvalexprs").null()
	r.flat = true
	r.define = func(n int, _ path) plan.Expr {
		if isJSON && function.get("colvalexprs").item(n-1).null() || !isJSON && function.int("ordinalitycol") == n-1 {
			return plan.Expr{} // FOR ORDINALITY
		}
		start := len(s.operands)
		inner, isKey := path(nil).underJSONPath(function.get("colvalexprs").item(n - 1).get("path_spec"))
		if rows := function.get("plan"); isKey && rows.kind() == "JSONTABLEPATHSCAN" && rows.get("child").null() {
			s.gather(function.get("docexpr"), inner)
		} else {
			s.operands = append(s.operands, document)
		}
		for _, list := range own {
			s.gather(function.get(list).item(n-1), nil)
		}
		return computed(s.operandsFrom(start)...)
	}
	r.defineAll(len(function.get("colnames").names()))
}
