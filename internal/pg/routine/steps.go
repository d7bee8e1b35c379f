package routine

import (
	"cmp"
	"slices"

	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
)

// A product is what an expression or a statement gives.
type product struct {
	value *value
	// fields are those of a row, where they are known.
	fields []Field
	// presence decides whether, and how often, it gives anything.
	presence *value
}

// produce evaluates a statement that gives its targets a value.
func (s *summarizer) produce(n *Node, st *state) product {
	switch {
	case n.Kind == Fetch:
		return s.fetch(n, st)
	case n.SQL == nil:
		return product{value: constant()}
	case n.Kind == Assign:
		return s.expression(n.SQL, st)
	}
	return s.statement(n.SQL, st)
}

func (s *summarizer) fetch(n *Node, st *state) product {
	cursor := st.values[n.Cursor]
	fields, opened := s.fetched[n]
	rows := fieldOf(cursor, 0, pgtree.CursorRows)
	if !opened && cursor == nil {
		rows = unknown(s.Name + " fetches from a cursor that it did not open")
	}
	return product{value: rows, fields: fields, presence: &value{Kind: pgtree.Presence, Operands: []*value{rows}}}
}

// deliver gives what a statement produced to its targets.
func (s *summarizer) deliver(n *Node, p product, st *state) {
	switch {
	case n.Kind == Open:
		s.set(st, n.Into[0].Variable, withField(&value{Kind: pgtree.Row}, pgtree.CursorRows, p.value))
	case n.Kind == Assign && (len(n.Into) == 1 || n.SQL == nil):
		for _, target := range n.Into {
			s.assign(st, target, p.value, p.fields)
		}
	case len(n.Into) == 1 && n.Into[0].Field == "" && s.unresolved[n.Into[0].Variable]:
		// It may be a row, whose fields are named otherwise than the query's columns.
		if n.SQL == nil || !sqltext.NewCursor(n.SQL.Text).At("select", "*") {
			p.value = either(p.value, unknown("the type of a variable of "+s.Name+" is unknown"), nil)
		}
		s.set(st, n.Into[0].Variable, p.value)
	case len(n.Into) == 1 && n.Into[0].Field == "" && s.takesWholeRow(n.Into[0].Variable, p):
		if v := n.Into[0].Variable; s.declared[v].fields == nil && p.fields != nil && n.Kind != Fetch && v != s.body.new {
			p.value = converted(p.value, p.fields, p.fields)
		}
		s.assign(st, n.Into[0], p.value, p.fields)
	default:
		for i, target := range n.Into {
			s.assign(st, target, column(p.value, p.fields, i), s.declared[target.Variable].fields)
		}
	}
	if n.Kind == Run || n.Kind == Fetch {
		s.set(st, s.body.found, p.presence)
	}
}

// takesWholeRow reports whether the only target of INTO is a row. One that may be of any type goes by what it is given.
func (s *summarizer) takesWholeRow(v *Variable, p product) bool {
	declared := s.declared[v]
	if declared.typeOID == 0 && v.typeOID != recordType {
		return len(p.fields) > 1
	}
	return declared.isRow()
}

// assign gives a target a value, which has the given fields if it is a row.
func (s *summarizer) assign(st *state, target Target, given *value, fields []Field) {
	v := target.Variable
	if v == nil {
		return
	}
	switch {
	case target.Keys != nil:
		given = withKeys(s.read(st, v, target.Field), target.Keys, given)
	case target.Part != nil: // The rest of the array or of the field stays.
		given = either(s.read(st, v, target.Field), given, []*value{s.subscripts(target, st)})
	}
	switch declared := s.declared[v].fields; {
	case target.Field != "":
		given = withField(st.values[v], target.Field, given)
	case declared != nil:
		given = converted(given, fields, declared)
	}
	s.set(st, v, given)
}

// subscripts returns what chooses the element that is assigned.
func (s *summarizer) subscripts(target Target, st *state) *value {
	var chosen []*value
	for _, parameter := range s.byFragment[target.Part].parameters {
		if parameter.variable != target.Variable {
			chosen = append(chosen, s.read(st, parameter.variable, parameter.field.Name))
		}
	}
	if tree := s.byFragment[target.Part].Tree; tree != nil && len(tree.Relations())+len(tree.Functions()) > 0 {
		chosen = append(chosen, s.expression(target.Part, st).value)
	}
	return computedFrom(chosen...)
}

// read returns a variable, or with a name one field of it.
func (s *summarizer) read(st *state, v *Variable, field string) *value {
	if field == "" {
		return st.values[v]
	}
	return fieldOf(st.values[v], 0, field)
}

func (s *summarizer) parameters(statement *Statement, st *state) []*value {
	// A client's CALL may have parameters of its own, which are constants.
	values := make([]*value, max(len(statement.parameters), len(statement.ParameterTypes)))
	for i, parameter := range statement.parameters {
		values[i] = s.read(st, parameter.variable, parameter.field.Name)
	}
	return values
}

func (s *summarizer) expression(f *Fragment, st *state) product {
	statement := s.byFragment[f]
	var p product
	switch {
	case statement.copies:
		p.value = s.parameters(statement, st)[0]
	case statement.isConstant:
		if p.value = constant(); statement.Results != nil && statement.Results[0].Type == textType {
			p.value = text(sqltext.NewCursor(f.Text).Peek().Value())
		}
	default:
		p.value = fieldOf(s.statement(f, st).value, 1, "")
	}
	if !statement.shape.mixed {
		p.fields = statement.shape.fields
	}
	p.presence = p.value
	return p
}

// statement adds the step for a piece of SQL, and returns the row that it gives.
func (s *summarizer) statement(f *Fragment, st *state) product {
	statement := s.byFragment[f]
	step := s.addStep(f, statement, st)
	p := product{value: &value{Kind: pgtree.Results, Step: step}, fields: statement.resultFields()}
	if call := statement.effect.call; call != nil {
		p.value = s.call(call, statement, step, st)
	}
	for _, target := range statement.effect.mayAssign {
		if v := target.Variable; v != nil {
			s.set(st, v, either(st.values[v], unknown(s.Name+" passes a variable to a procedure that is unknown"), nil))
		}
	}
	p.presence = &value{Kind: pgtree.Presence, Step: step}
	s.changeStandIns(statement, step, p, st)
	return p
}

func (s *summarizer) addStep(f *Fragment, statement *Statement, st *state) *pgtree.Step {
	s.work += len(st.decisions)
	effect := statement.effect
	step := &pgtree.Step{
		Line: statement.Line, Text: statement.Text, Tree: statement.Tree, SearchPath: statement.searchPath,
		Parameters: s.parameters(statement, st), Conditions: conditionsOf(st.decisions),
	}
	s.Steps = append(s.Steps, step)
	s.addSite(step, f, statement, st)
	if statement.Dynamic { // That step only computes the text.
		text := fieldOf(&value{Kind: pgtree.Results, Step: step}, 1, "")
		if statement.copies {
			text = cmp.Or(step.Parameters[0], constant())
		}
		step = &pgtree.Step{Line: step.Line, Text: step.Text, Conditions: step.Conditions, SearchPath: step.SearchPath}
		s.Steps = append(s.Steps, step)
		s.addDynamicSite(step, text, f, st)
	}
	if step.Tree == nil {
		step.Gap, step.Named = statement.Gap, statement.Named
	} else if statement.Gap != "" { // It was bound, and yet does more than its tree shows.
		s.Steps = append(s.Steps, &pgtree.Step{Line: step.Line, Gap: statement.Gap, Named: statement.Named})
	}
	step.Target, step.New, step.Copy = effect.target, effect.creates, effect.copy
	step.Columns, step.Truncation, step.Refreshed = effect.columns, effect.truncation, effect.refreshed
	return step
}

// call turns the step of a CALL into the query of its arguments, and assigns its outputs.
func (s *summarizer) call(made *call, statement *Statement, step *pgtree.Step, st *state) *value {
	step.Tree, step.Parameters = statement.arguments.Tree, s.parameters(statement.arguments, st)
	step.Call = &value{Kind: pgtree.Called, Function: made.procedure.OID, Name: step.SearchPath}
	for _, position := range made.inputs {
		operand := fieldOf(&value{Kind: pgtree.Results, Step: step}, position, "")
		if position == 0 {
			operand = &value{Kind: pgtree.Omitted}
		}
		step.Call.Operands = append(step.Call.Operands, operand)
	}
	for i, target := range made.outputs {
		s.assign(st, target, fieldOf(step.Call, i+1, ""), s.declared[target.Variable].fields)
	}
	return step.Call
}

// changeStandIns applies what a statement does to the routine's own tables.
func (s *summarizer) changeStandIns(statement *Statement, step *pgtree.Step, p product, st *state) {
	effect := statement.effect
	if v := effect.standIn; v != nil {
		table := st.values[v]
		if effect.empties || table == nil {
			table = &value{Kind: pgtree.Row}
		}
		rows := append(slices.Clip(step.Conditions), p.presence)
		for i, name := range effect.columns {
			written := filtered(fieldOf(p.value, i+1, ""), rows...)
			if !effect.everyRow {
				written = either(fieldOf(table, 0, name), written, nil)
			}
			table = withField(table, name, written)
		}
		if len(effect.columns) == 0 && !effect.empties {
			table = withRowsDecidedBy(table, rows...)
		}
		s.set(st, v, table)
	}
	for _, v := range effect.spoils {
		s.set(st, v, either(st.values[v], unknown(statement.Gap), nil))
	}
	if step.Call == nil && (step.Tree == nil || len(s.standIns) == 0 || len(step.Tree.Functions()) == 0) {
		return
	}
	for v := range s.standIns {
		if table := st.values[v]; table != nil {
			s.set(st, v, withRowsDecidedBy(table, &value{Kind: pgtree.Tampered, Step: step, Name: v.Name}))
		}
	}
}

// withRowsDecidedBy puts conditions on one column of a table. That is enough, since
// a statement that reads the table takes all.
func withRowsDecidedBy(table *value, conditions ...*value) *value {
	if !isRow(table) || len(table.Members) == 0 {
		return filtered(table, conditions...)
	}
	first := table.Members[0]
	return withField(table, first.Name, filtered(first.Value, conditions...))
}
