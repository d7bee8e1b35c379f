package substrait

import (
	"slices"

	"headwater/history/plan"
	"headwater/internal/pg/formula"
)

// A value is one column or expression. The zero value is a constant.
type value struct {
	symbol plan.Symbol
	shape  *shape
	// fields are those of a struct that the plan itself built.
	fields []value
	// text is how it is computed.
	text formula.Formula
}

// A row is the output of a relation, by position.
type row struct {
	columns []value
	// rest stands for any number of further columns, after an extension relation.
	rest *value
}

// A site is where an expression stands: the row that it sees, and the anchor
// by which its subqueries may refer to that row.
type site struct {
	row
	anchor int64
	// lateral marks the left row of a lateral join, which is no subquery boundary.
	lateral bool
}

func siteOf(rel *message, input row) site {
	return site{row: input, anchor: rel.get("common").number("rel_anchor")}
}

// at returns the column whose position a field of m gives.
func (r row) at(position int64, m *message, field string) value {
	switch {
	case position >= 0 && position < int64(len(r.columns)):
		return r.columns[position]
	case position < 0 || r.rest == nil:
		m.rejectField(field, "is %d, out of range: expected a position among %d columns", position, len(r.columns))
	}
	return *r.rest
}

// then returns r followed by next. After an unknown number of columns, no position is known.
func (r row) then(next row) row {
	if r.rest != nil {
		return r
	}
	return row{columns: slices.Concat(r.columns, next.columns), rest: next.rest}
}

func (r row) with(values ...value) row { return r.then(row{columns: values}) }

// values returns every value that the row may hold.
func (r row) values() []value {
	if r.rest == nil {
		return r.columns
	}
	return append(slices.Clip(r.columns), *r.rest)
}

// structOf returns the struct that has the given fields.
func (l *lowering) structOf(fields []value) value {
	v := l.derive(plan.CallExpr, "ROW", fields...)
	shapes := make([]*shape, len(fields))
	for i, field := range fields {
		shapes[i] = field.shape
	}
	v.fields, v.shape = fields, structShape(shapes)
	return v
}

// either returns a value that is copied from any one of the given ones.
func (l *lowering) either(at *message, values []value) value {
	l.enter(at)
	defer l.leave()
	l.spend(at, len(values))
	if len(values) == 0 {
		return value{}
	}
	result := value{shape: values[0].shape, text: formula.Either(textsOf(values)...)}
	if branches := l.refs(values); len(branches) > 0 {
		result.symbol = l.newSymbol()
		l.add(&plan.Node{Op: plan.UnionAll, Outputs: []plan.Symbol{result.symbol}, Rows: slices.Collect(slices.Chunk(branches, 1))})
	}
	if slices.ContainsFunc(values, func(v value) bool { return len(v.fields) != len(values[0].fields) }) {
		return result
	}
	for i := range values[0].fields {
		branches := make([]value, len(values))
		for j, v := range values {
			branches[j] = v.fields[i]
		}
		result.fields = append(result.fields, l.either(at, branches))
	}
	return result
}
