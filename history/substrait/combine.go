package substrait

import (
	"strings"

	"headwater/history/plan"
)

func (l *lowering) join(kind string, m *message) row {
	left := siteOf(m, l.input(m, "left"))
	enclosing := len(l.outer)
	if kind == "lateral_join" {
		l.outer = append(l.outer, site{row: left.row, anchor: left.anchor, lateral: true})
	}
	right := siteOf(m, l.input(m, "right"))
	l.outer = l.outer[:enclosing]
	both := siteOf(m, left.then(right.row))
	l.spend(m, len(both.columns))

	keys := l.within(m, both, "expression", "residual_expression")
	keys = append(keys, l.within(m, left, "left_keys")...)
	keys = append(keys, l.within(m, right, "right_keys")...)
	for _, pair := range m.list("keys") {
		keys = append(keys, l.within(pair, left, "left")...)
		keys = append(keys, l.within(pair, right, "right")...)
	}
	l.decide(plan.Join, keys...)

	output, filtered := both.row, both
	switch joinType := strings.TrimPrefix(m.text("type"), "JOIN_TYPE_"); joinType {
	case "INNER", "OUTER", "LEFT", "RIGHT", "SINGLE", "LEFT_SINGLE", "RIGHT_SINGLE":
	case "SEMI", "ANTI", "LEFT_SEMI", "LEFT_ANTI":
		output = left.row // Old plans filter it by both sides, and the left one comes first either way.
	case "RIGHT_SEMI", "RIGHT_ANTI":
		output, filtered = right.row, right
	case "LEFT_MARK", "RIGHT_MARK":
		kept := left
		if joinType == "RIGHT_MARK" {
			kept = right
		}
		output = kept.with(l.derive(plan.CallExpr, "mark", keys...))
		filtered = siteOf(m, output)
	default:
		if kind != "cross" {
			m.rejectField("type", "is %.40q: expected a type of join", m.text("type"))
		}
	}
	l.decide(plan.Filter, l.within(m, filtered, "post_join_filter")...)
	return output
}

func (l *lowering) set(m *message) row {
	var inputs []row
	widest := 0
	for _, rel := range m.list("inputs") {
		inputs = append(inputs, l.relation(rel))
		widest = max(widest, len(inputs[len(inputs)-1].columns))
	}
	if len(inputs) == 0 {
		m.rejectField("inputs", "is missing: expected the relations to combine")
	}
	var output row
	allOpen := true
	for i, input := range inputs {
		if input.rest == nil && len(input.columns) != widest {
			m.list("inputs")[i].reject("has %d columns: expected %d, as another input has", len(input.columns), widest)
		}
		allOpen = allOpen && input.rest != nil
	}
	switch op := m.text("op"); {
	case strings.HasPrefix(op, "SET_OP_MINUS_") || strings.HasPrefix(op, "SET_OP_INTERSECTION_"):
		for _, input := range inputs {
			l.decide(plan.Filter, input.values()...)
		}
		return inputs[0]
	case !strings.HasPrefix(op, "SET_OP_UNION_"):
		m.rejectField("op", "is %.40q: expected a union, an intersection or a minus", op)
	}
	for position := range int64(widest) {
		branches := make([]value, len(inputs))
		for i, input := range inputs {
			branches[i] = input.at(position, m, "inputs")
		}
		output.columns = append(output.columns, l.either(m, branches))
	}
	if allOpen {
		output.rest = inputs[0].rest
	}
	return output
}
