package substrait

// A shape is as much of a type as names need. Substrait lists names depth-first
// through structs, so a column's name is found only by counting those before it.
// The nil shape is that of a type with no struct in it.
type shape struct {
	// names counts the names inside the type.
	names  int
	fields []*shape
	// key is a map's, and element a map's or a list's.
	key, element *shape
}

func (s *shape) nameCount() int {
	if s == nil {
		return 0
	}
	return s.names
}

func (s *shape) field(position int64) *shape {
	if s == nil || position < 0 || position >= int64(len(s.fields)) {
		return nil
	}
	return s.fields[position]
}

func (s *shape) elements() *shape {
	if s == nil {
		return nil
	}
	return s.element
}

func structShape(fields []*shape) *shape {
	s := &shape{fields: fields}
	for _, field := range fields {
		s.names = min(s.names+1+field.nameCount(), maxMembers) // Aliases could double it without end.
	}
	return s
}

func collectionShape(key, element *shape) *shape {
	return &shape{names: min(key.nameCount()+element.nameCount(), maxMembers), key: key, element: element}
}

type alias struct {
	definition *message
	shape      *shape
	known      bool
}

// shapeOfType reads a Type, which may be absent.
func (l *lowering) shapeOfType(t *message) *shape {
	if t == nil {
		return nil
	}
	l.enter(t)
	defer l.leave()
	kind, chosen := t.choice("kind")
	return l.shapeOfKind(kind, chosen.message)
}

func (l *lowering) shapeOfKind(kind string, m *message) *shape {
	switch kind {
	case "struct":
		var fields []*shape
		for _, field := range m.list("types") {
			fields = append(fields, l.shapeOfType(field))
		}
		return structShape(fields)
	case "list":
		return collectionShape(nil, l.shapeOfType(m.get("type")))
	case "map":
		return collectionShape(l.shapeOfType(m.get("key")), l.shapeOfType(m.get("value")))
	case "alias":
		a := l.aliases[m.number("type_alias_reference")]
		if a == nil {
			m.rejectField("type_alias_reference", "is undefined: expected the anchor of one of the plan's typeAliases")
		}
		if !a.known {
			a.shape, a.known = l.shapeOfType(a.definition), true
		}
		return a.shape
	}
	return nil
}

func (l *lowering) shapeOfLiteral(literal *message) *shape {
	kind, chosen := literal.choice("literal_type")
	switch m := chosen.message; kind {
	case "null":
		return l.shapeOfType(m)
	case "empty_list", "empty_map":
		return l.shapeOfKind(kind[len("empty_"):], m)
	case "list":
		return collectionShape(nil, l.shapeOfLiteral(m.get("values")))
	case "map":
		first := m.get("key_values")
		return collectionShape(l.shapeOfLiteral(first.get("key")), l.shapeOfLiteral(first.get("value")))
	case "struct":
		var fields []*shape
		for _, field := range m.list("fields") {
			l.spend(field, 1)
			fields = append(fields, l.shapeOfLiteral(field))
		}
		return structShape(fields)
	}
	return nil
}

// shapeOfResult is for a function that declares no type, as DataFusion's
// aggregates and window functions do not. The root still names the fields inside its result.
func (l *lowering) shapeOfResult(function *message, argument *shape) *shape {
	switch l.functionName(function) {
	case "array_agg":
		return collectionShape(nil, argument)
	case "any_value", "first_value", "last_value", "nth_value", "lag", "lead", "min", "max":
		return argument
	}
	return nil
}

// masked returns what a MaskExpression.Select leaves of s. Unless it is kept,
// a struct of one field gives way to that field.
func (s *shape) masked(selection *message, keepSingular bool) *shape {
	kind, chosen := selection.choice("type")
	switch {
	case s == nil || kind == "":
		return s
	case kind != "struct":
		return collectionShape(s.key, s.element.masked(chosen.message.get("child"), keepSingular))
	}
	var fields []*shape
	for _, item := range chosen.message.list("struct_items") {
		fields = append(fields, s.field(item.number("field")).masked(item.get("child"), keepSingular))
	}
	if len(fields) == 1 && !keepSingular {
		return fields[0]
	}
	return structShape(fields)
}

// columnNames picks the names of the columns from a depth-first list.
func columnNames(m *message, columns []value) []string {
	names := m.all("names")
	flat, expected := len(names) == len(columns), 0 // Some producers leave nested names out.
	var picked []string
	for _, column := range columns {
		if expected < len(names) {
			picked = append(picked, names[expected].text)
		}
		if expected++; !flat {
			expected += column.shape.nameCount()
		}
	}
	if expected != len(names) {
		m.rejectField("names", "has %d names: expected %d, for %d columns and the fields inside them", len(names), expected, len(columns))
	}
	return picked
}

// schemaOf returns the names of a NamedStruct's columns, and constants of their shapes.
func (l *lowering) schemaOf(named *message) (names []string, columns []value) {
	l.spend(named, len(named.members))
	for _, t := range named.get("struct").list("types") {
		columns = append(columns, value{shape: l.shapeOfType(t)})
	}
	if len(columns) == 0 { // DataFusion has sent names without types.
		columns = make([]value, len(named.all("names")))
	}
	return columnNames(named, columns), columns
}
