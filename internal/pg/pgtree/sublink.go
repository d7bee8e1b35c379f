package pgtree

import "headwater/history/plan"

// The kinds of SubLink that are not a comparison with the subquery's rows.
const (
	existsLink     = 0
	scalarLink     = 4
	assignmentLink = 5
	arrayLink      = 6
)

// The kinds of Param.
const (
	externalParameter   = 0
	comparedParameter   = 2
	assignmentParameter = 3
)

func (s *scope) sublink(link node, fields path) plan.Expr {
	inner, again := s.sublinks[link]
	if !again {
		if inner = s.subquery(link.get("subselect")); s.sublinks == nil {
			s.sublinks = map[node]*scope{}
		}
		s.sublinks[link] = inner
	}
	// A subquery stands in the plan once. Asked for another part, it is known by its symbols.
	asValue := inner.asValue
	if again {
		asValue = plan.Ref
	}
	switch link.int("subLinkType") {
	case existsLink:
		if again {
			return plan.Expr{}
		}
		return plan.Expr{Kind: plan.ExistsExpr, Subquery: inner.top}
	case scalarLink:
		return asValue(inner.outputs.column(1, fields))
	case arrayLink:
		return computed(asValue(inner.outputs.column(1, fields.ofElements())))
	}
	start := len(s.operands)
	s.gather(link.get("testexpr"), nil)
	s.operands = append(s.operands, asValue(inner.wholeResult()))
	return computed(s.operandsFrom(start)...)
}

func (s *scope) asValue(output plan.Symbol) plan.Expr {
	return plan.Expr{Kind: plan.SubqueryExpr, Subquery: s.top, Symbol: output}
}

// wholeResult returns a symbol that has all the visible results of s.
func (s *scope) wholeResult() plan.Symbol {
	if s.visible == 1 {
		return s.outputs.column(1, nil)
	}
	outputs := make([]plan.Expr, s.visible)
	for i := range outputs {
		outputs[i] = plan.Ref(s.outputs.column(i+1, nil))
	}
	return s.define(computed(outputs...))
}

func (s *scope) parameter(parameter node, fields path) plan.Expr {
	switch id := parameter.int("paramid"); parameter.int("paramkind") {
	case externalParameter:
		if len(s.places) > 0 && s.places[0].frame.routine.Name != "" {
			return s.variableOf(id, fields)
		}
		if s.nested && len(s.places) == 0 {
			return plan.Opaque(unknownVariable)
		}
		return plan.Expr{}
	case comparedParameter: // sublink has added the outputs that it stands for
		return plan.Expr{}
	case assignmentParameter:
		if inner := s.assigned[id>>16]; inner != nil {
			return plan.Ref(inner.outputs.column(id&0xffff, fields))
		}
	}
	return plan.Opaque("a parameter is of an unknown kind")
}

// lowerAssignedSubqueries lowers the subqueries of one SET list. Each list
// numbers its own.
func (s *scope) lowerAssignedSubqueries(list node) {
	s.assigned = map[int]*scope{}
	for entry := range list.children() {
		if link := entry.get("expr"); link.kind() == "SUBLINK" && link.int("subLinkType") == assignmentLink {
			inner := s.subquery(link.get("subselect"))
			s.assigned[link.int("subLinkId")] = inner
			s.inputs = append(s.inputs, inner.top)
		}
	}
}
