package pgtree

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"headwater/history/plan"
)

// call lowers a function or an operator that does more than compute from all its operands.
func (s *scope) call(expr node, fields path) (value plan.Expr, ok bool) {
	function := calledFunction(expr)
	if s.sought != nil && s.sought.call == expr {
		s.sought.frame.site = s
		s.pass(expr, s.sought.frame)
		return value, true // Its result has no bearing on what it writes.
	}
	if readsHolder(function) {
		return computed(s.readHolder(expr), s.value(expr.get("args"), nil)), true
	}
	if value, ok = s.jsonValue(expr, fields); ok || function < FirstUserOID {
		return value, ok
	}
	routine := s.routine(function)
	if routine == nil || routine.Plain {
		return value, false
	}
	callee, known := s.calls[expr]
	if !known {
		if callee = s.frameFor(routine, s.frame()); callee != nil {
			s.pass(expr, callee)
			callee.require(routine.Rows)
		}
		if s.calls == nil {
			s.calls = map[node]*frame{}
		}
		s.calls[expr] = callee
	}
	if callee == nil {
		return plan.Opaque(tooManyCalls, s.value(expr.get("args"), nil)), true
	}
	return callee.value(routine.Result, fields), true
}

// pass gives a callee its arguments. It lowers each argument of a call at once, since a view depends on all that it names.
func (s *scope) pass(call node, callee *frame) {
	given, whole := map[int]node{}, map[int]plan.Symbol{}
	for n, argument := range call.get("args").items() {
		switch argument.kind() {
		case "NAMEDARGEXPR":
			n, argument = argument.int("argnumber"), argument.get("arg")
		case "TARGETENTRY": // of an aggregate
			argument = argument.get("expr")
		}
		given[n], whole[n] = argument, s.define(s.value(argument, nil))
	}
	callee.literals = func(n, hops int) (literal, bool) {
		if argument, ok := given[n]; ok {
			return literalOf(s.places, argument, hops)
		}
		return literal{}, false
	}
	callee.addArguments(func(n int, fields path) plan.Expr {
		argument, ok := given[n]
		switch {
		case !ok:
			return s.defaultArgument(callee.routine, n)
		case len(fields) == 0:
			return plan.Ref(whole[n])
		}
		return s.value(argument, fields)
	})
}

func (s *scope) defaultArgument(routine *Routine, n int) plan.Expr {
	tree, err := Parse(routine.Defaults)
	if err != nil || routine.Defaults == "" {
		return plan.Expr{}
	}
	list := node{tree, 1}
	if i := n - (routine.Inputs - list.count()); i >= 0 {
		return s.value(list.item(i), nil)
	}
	return plan.Expr{}
}

// gatherAggregate is gatherInside for an aggregate or a window function.
func (s *scope) gatherAggregate(call node, fields path) {
	var routine *Routine
	if function := calledFunction(call); function >= FirstUserOID {
		routine = s.routine(function)
	}
	if routine == nil || !routine.Folds {
		s.gatherInside(call, fields)
		return
	}
	folded, _ := s.call(call, fields)
	s.operands = append(s.operands, folded)
	s.gather(call.get("aggfilter"), nil)
	for argument := range call.get("args").children() {
		if argument.kind() == "TARGETENTRY" && argument.int("ressortgroupref") != 0 {
			s.gather(argument, nil)
		}
	}
}

// hiddenSources lowers what a function's result has from elsewhere than its arguments.
func (s *scope) hiddenSources(function OID) plan.Expr {
	if name, reads := readingFunctions[function]; reads {
		return plan.Opaque("function " + name + " reads data that the statement does not show")
	}
	if function < FirstUserOID {
		return plan.Expr{}
	}
	routine := s.routine(function)
	if routine != nil && routine.Plain {
		return plan.Expr{}
	}
	if routine != nil {
		if callee := s.frameFor(routine, s.frame()); callee != nil {
			return callee.value(routine.Result, nil)
		}
	}
	return plan.Opaque(s.unfollowed(function))
}

// unfollowed says why a call has no frame.
func (l *lowering) unfollowed(function OID) string {
	if l.routines.Routine(function, "") != nil {
		return tooManyCalls
	}
	return fmt.Sprintf("the function with OID %d is unknown, and may read tables", function)
}

// functionColumn lowers a column of a function in FROM. names are those of all its columns, or nil.
func (s *scope) functionColumn(function node, names []string, n int, fields path) (value plan.Expr, isWhole bool) {
	call := function.get("funcexpr")
	result := call.oid("funcresulttype")
	switch {
	case function.int("funccolcount") > 1 || result == recordType:
		if own := function.get("funccolnames").names(); len(own) > 0 {
			names = own
		}
		field := selector{number: n}
		if n <= len(names) {
			field.name = names[n-1]
		}
		if value = s.value(call, fields.within(field)); len(fields) > 0 {
			return value, false
		}
		return s.spell(value, spelling{scope: s, expr: call, field: cmp.Or(field.name, "f"+strconv.Itoa(n))}), false
	case len(fields) > 0 && result != 0 && result < FirstUserOID: // A user's type may be a row of one field.
		return s.value(call, fields), false
	}
	return value, true
}

// hasGap returns the reason why a call, or one of its operands, is opaque.
func hasGap(call plan.Expr) (reason string, ok bool) {
	operands := append(slices.Clip(call.Args), call)
	if i := slices.IndexFunc(operands, func(e plan.Expr) bool { return e.Kind == plan.OpaqueExpr }); i >= 0 {
		return operands[i].Name, true
	}
	return "", false
}
