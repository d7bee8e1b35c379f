package substrait

import (
	"slices"
	"strconv"

	"headwater/history/plan"
	"headwater/internal/pg/formula"
)

// reference resolves a FieldReference.
func (l *lowering) reference(m *message, at site) value {
	segment, mask := m.get("direct_reference"), m.get("masked_reference")
	if segment == nil && mask == nil {
		m.rejectField("direct_reference", "is missing: expected a direct or a masked reference")
	}
	from := at.row // Old plans name no root.
	switch root, chosen := m.choice("root_type"); root {
	case "outer_reference":
		from = l.outerRow(chosen.message)
	case "lambda_parameter_reference":
		steps := chosen.message.number("steps_out")
		if steps < 0 || steps >= int64(len(l.parameters)) {
			chosen.message.rejectField("steps_out", "is %d: expected less than %d, the number of enclosing lambdas", steps, len(l.parameters))
		}
		from = l.parameters[len(l.parameters)-1-int(steps)]
	case "expression":
		v := l.expression(chosen.message, at)
		if mask == nil {
			return l.descend(v, segment)
		}
		from = l.fieldsOf(v, mask)
	}
	if mask != nil {
		selected := l.mask(from, mask).columns
		if len(selected) == 1 && mask.number("maintain_singular_struct") == 0 {
			return selected[0]
		}
		return l.structOf(selected)
	}
	first := segment.require("struct_field", "the position of a column")
	return l.descend(from.at(first.number("field"), first, "field"), first.get("child"))
}

// descend follows a ReferenceSegment into v. A part of a stored column comes from that whole column.
func (l *lowering) descend(v value, segment *message) value {
	for segment != nil {
		l.spend(segment, 1)
		kind, chosen := segment.choice("reference_type")
		step := chosen.message
		if kind == "struct_field" && v.fields != nil {
			v = row{columns: v.fields}.at(step.number("field"), step, "field")
		} else {
			part := v.shape.elements()
			if kind == "struct_field" {
				part = v.shape.field(step.number("field"))
			}
			text := formula.Atom(v.text.Operand(), "[?]")
			if kind == "struct_field" { // as PostgreSQL calls a field that has no name
				text = formula.Atom("(", v.text, ").f", strconv.FormatInt(step.number("field")+1, 10))
			}
			v = l.deriveAs(text, plan.CallExpr, "part", v)
			v.shape = part
		}
		segment = step.get("child")
	}
	return v
}

// fieldsOf returns the fields of the struct v as a row.
func (l *lowering) fieldsOf(v value, at *message) row {
	if v.fields != nil {
		return row{columns: v.fields}
	}
	part := l.derive(plan.CallExpr, "part", v)
	fields := row{rest: &part}
	if v.shape != nil {
		l.spend(at, len(v.shape.fields))
		for _, field := range v.shape.fields {
			fields.columns = append(fields.columns, value{symbol: part.symbol, text: part.text, shape: field})
		}
	}
	return fields
}

// mask returns the columns of from that a MaskExpression selects.
func (l *lowering) mask(from row, mask *message) (selected row) {
	l.spend(mask, len(mask.raw)/bytesOfOneWork)
	for _, item := range mask.get("select").list("struct_items") {
		v := from.at(item.number("field"), item, "field")
		if child := item.get("child"); child != nil {
			narrowed := v.shape.masked(child, mask.number("maintain_singular_struct") != 0)
			v = l.derive(plan.CallExpr, "part", v)
			v.shape = narrowed
		}
		selected.columns = append(selected.columns, v)
	}
	return selected
}

// outerRow finds the row that an OuterReference means.
func (l *lowering) outerRow(m *message) row {
	anchor, steps := m.number("rel_reference"), m.number("steps_out")
	for i, enclosing := range slices.Backward(l.outer) {
		if !enclosing.lateral {
			steps--
		}
		if anchor != 0 && enclosing.anchor == anchor || anchor == 0 && steps == 0 && !enclosing.lateral {
			l.outermostUsed = min(l.outermostUsed, i)
			return enclosing.row
		}
	}
	if anchor != 0 {
		m.rejectField("rel_reference", "is %d: expected the relAnchor of an enclosing relation", anchor)
	}
	m.rejectField("steps_out", "is %d: expected from 1 to the number of enclosing subqueries", m.number("steps_out"))
	return row{}
}
