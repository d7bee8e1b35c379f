package routine

import (
	"maps"
	"slices"

	"headwater/lineage"
)

// bindNodes binds statements that the given operations of a trigger reach, and
// returns those with which the statement after them is reached.
func (b *binding) bindNodes(nodes []*Node, reaching operations) operations {
	for _, n := range nodes {
		if reaching == 0 || b.err != nil {
			break
		}
		reaching = b.bindNode(n, reaching)
	}
	return reaching
}

func (b *binding) bindNode(n *Node, reaching operations) operations {
	switch n.Kind {
	case Block:
		return b.bindBlock(n, reaching)
	case If:
		return b.bindIf(n, reaching)
	case Loop:
		b.bindLoop(n, reaching)
	case Assign:
		b.bindAssignment(n)
	case Run:
		statement := b.bindFragment(n.SQL)
		if !b.takeRow(statement, n.Into, statement.resultFields()) {
			statement.Positional = true
		}
	case Open:
		b.cursors[n.Into[0].Variable] = b.bindFragment(n.SQL)
	case Fetch:
		b.bindFetch(n)
	case ReturnQuery:
		b.checkReturnedRows(b.bindFragment(n.SQL))
	case Return, ReturnNext:
		if n.SQL != nil {
			b.checkReturnedValue(b.bindFragment(n.SQL))
		}
	}
	if n.Kind == Return || n.Kind == Raise || n.Kind == Exit || n.Kind == Continue {
		return 0
	}
	return reaching
}

func (b *binding) bindBlock(n *Node, reaching operations) operations {
	after := b.bindNodes(n.Body, reaching)
	for _, handler := range n.Handlers {
		before := maps.Clone(b.held)
		after |= b.bindNodes(handler, reaching)
		b.mayAlsoHold(before)
	}
	if n.Label != "" { // An EXIT may lead past its end.
		return reaching
	}
	return after
}

func (b *binding) bindIf(n *Node, reaching operations) (after operations) {
	before := b.held
	var ends []map[*Variable]shape
	for _, branch := range n.Branches {
		if reaching == 0 {
			break
		}
		b.held = maps.Clone(before)
		taking, passing := reaching, operations(0)
		if branch.Condition != nil {
			b.bindFragment(branch.Condition)
			taking, passing = b.facts.split(branch.Condition, reaching)
		}
		if leaving := b.bindNodes(branch.Body, taking); leaving != 0 {
			after, ends = after|leaving, append(ends, b.held)
		}
		reaching = passing
	}
	if b.held = before; reaching == 0 && len(ends) > 0 {
		b.held = ends[0]
	}
	for _, end := range ends {
		b.mayAlsoHold(end)
	}
	return after | reaching
}

// mayAlsoHold gives each record the fields that it has on another way to the same place.
func (b *binding) mayAlsoHold(other map[*Variable]shape) {
	for v, theirs := range other {
		ours, known := b.held[v]
		if !known {
			b.held[v] = theirs
			continue
		}
		if ours.fields == nil || theirs.fields == nil {
			if theirs.typeOID == recordType && theirs.fields == nil {
				b.held[v] = theirs // It may have any field.
			}
			continue
		}
		for _, field := range theirs.fields {
			if !slices.Contains(ours.fields, field) {
				ours = shape{typeOID: recordType, fields: append(slices.Clip(ours.fields), field), mixed: true}
			}
		}
		b.held[v] = ours
	}
}

// bindLoop binds a body again where it reads a record that only its later statements fill.
func (b *binding) bindLoop(n *Node, reaching operations) {
	if n.Head != nil {
		b.bindNode(n.Head, reaching)
	}
	statements, unshaped := len(b.Statements), len(b.unshaped)
	for pass := 1; ; pass++ {
		if n.SQL != nil {
			b.bindFragment(n.SQL)
		}
		b.bindNodes(n.Body, reaching)
		filled := slices.ContainsFunc(b.unshaped[unshaped:], func(v *Variable) bool { return b.held[v].fields != nil })
		if pass == 2 || !filled {
			return
		}
		b.Statements, b.unshaped = b.Statements[:statements], b.unshaped[:unshaped]
	}
}

func (b *binding) bindAssignment(n *Node) {
	for _, target := range n.Into {
		b.declaredShape(target.Variable)
		if target.Part != nil {
			b.bindFragment(target.Part)
		}
	}
	if n.SQL == nil {
		return
	}
	statement := b.bindFragment(n.SQL)
	statement.Positional = true
	value := b.valueShape(statement)
	statement.shape = value
	for _, target := range n.Into {
		declared := b.declaredShape(target.Variable)
		switch {
		case target.Field != "":
			b.writeField(statement, target)
		case target.Part != nil || len(n.Into) > 1:
		case declared.fields != nil:
			if !sameColumns(declared.fields, value.fields) && value.typeOID != 0 {
				b.useFields(declared.fields, lineage.Read)
				b.useFields(value.fields, lineage.Read)
			}
		case declared.typeOID == recordType && value.fields == nil:
			b.held[target.Variable] = declared
		case declared.isRow():
			b.held[target.Variable] = value
		default:
			b.useFields(value.fields, lineage.Star)
		}
	}
}

// valueShape returns the shape of an expression's value.
func (b *binding) valueShape(statement *Statement) shape {
	switch {
	case statement.copies && statement.parameters[0].field.Name == "":
		return statement.parameters[0].shape
	case len(statement.Results) == 1:
		return b.shapeOfType(statement.Results[0].Type)
	}
	return shape{}
}

// resultFields returns the columns of the rows that a statement gives, or nil if they are unknown.
func (s *Statement) resultFields() []Field {
	if s.Dynamic {
		return nil
	}
	return s.Results
}

// takeRow gives a row to the targets of INTO. It reports whether the row's columns
// could come and go without harm, as they can where a record takes them by name.
func (b *binding) takeRow(statement *Statement, targets []Target, row []Field) (byName bool) {
	for _, target := range targets {
		if target.Field != "" {
			b.writeField(statement, target)
		}
	}
	if len(targets) != 1 || targets[0].Field != "" {
		return len(targets) == 0
	}
	switch declared := b.declaredShape(targets[0].Variable); {
	case declared.typeOID == recordType:
		b.held[targets[0].Variable] = shape{typeOID: recordType, fields: row}
		return true
	case declared.fields != nil && sameColumns(declared.fields, row):
		return true
	default:
		b.useFields(declared.fields, lineage.Read)
		return false
	}
}

// sameColumns reports whether two rows are the same columns of the same table.
func sameColumns(a, b []Field) bool {
	return slices.EqualFunc(a, b, func(x, y Field) bool {
		return x.Table != 0 && x.Table == y.Table && x.Attnum == y.Attnum
	})
}

func (b *binding) writeField(statement *Statement, target Target) {
	row := b.shapeOf(target.Variable)
	field, ok := row.field(target.Field)
	switch {
	case ok && target.Variable == b.body.new:
		b.useField(field, lineage.Write)
	case ok:
		b.useField(field, lineage.Read)
	case row.fields != nil && statement.Err == nil:
		statement.Err = noSuchField(target.Variable, target.Field)
	}
}

func noSuchField(v *Variable, field string) error {
	return failure(undefinedColumn, "record %s has no field %s", quote(v.Name), quote(field))
}

func (b *binding) bindFetch(n *Node) {
	statement := &Statement{Line: n.Line, Text: "FETCH " + n.Cursor.Name}
	b.Statements = append(b.Statements, statement)
	opened := b.cursors[n.Cursor]
	if opened == nil {
		b.takeRow(statement, n.Into, nil)
		return
	}
	b.fetched[n] = opened.resultFields()
	if !b.takeRow(statement, n.Into, opened.resultFields()) {
		opened.Positional = true
	}
}
