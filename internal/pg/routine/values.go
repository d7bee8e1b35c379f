package routine

import (
	"slices"

	"headwater/internal/pg/pgtree"
)

// A value says where what a variable holds comes from. Two places hold the same
// value exactly if they have the same pointer, so each constant is a new one.
type value = pgtree.Value

func constant() *value { return &value{Kind: pgtree.Computed} }

func text(s string) *value { return &value{Kind: pgtree.Text, Name: s} }

func computedFrom(operands ...*value) *value {
	return &value{Kind: pgtree.Computed, Operands: operands}
}

func unknown(reason string) *value { return &value{Kind: pgtree.Unknown, Name: reason} }

func filtered(v *value, conditions ...*value) *value {
	return &value{Kind: pgtree.Filtered, Operands: []*value{v}, Conditions: conditions}
}

func isRow(v *value) bool { return v != nil && v.Kind == pgtree.Row }

// fieldOf selects a field by its name, its number, or both.
func fieldOf(row *value, number int, name string) *value {
	if !isRow(row) {
		return &value{Kind: pgtree.Field, Operands: []*value{row}, Number: number, Name: name}
	}
	i := slices.IndexFunc(row.Members, func(m pgtree.Member) bool { return name != "" && m.Name == name })
	if i < 0 {
		i = slices.IndexFunc(row.Members, func(m pgtree.Member) bool { return number > 0 && m.Number == number })
	}
	if i < 0 {
		return nil
	}
	return row.Members[i].Value
}

// withField returns a row in which one field is replaced. Where the row's fields are
// unknown it cannot be taken apart, and the old value of that field stays too.
func withField(row *value, name string, v *value) *value {
	member := pgtree.Member{Name: name, Value: v}
	if !isRow(row) {
		return either(row, &value{Kind: pgtree.Row, Members: []pgtree.Member{member}}, nil)
	}
	members := slices.Clone(row.Members)
	if i := slices.IndexFunc(members, func(m pgtree.Member) bool { return m.Name == name }); i >= 0 {
		members[i].Value = v
	} else {
		members = append(members, member)
	}
	return &value{Kind: pgtree.Row, Members: members}
}

// withKeys is withField for a field within fields, or a key within keys.
func withKeys(row *value, keys []string, v *value) *value {
	if len(keys) == 0 {
		return v
	}
	return withField(row, keys[0], withKeys(fieldOf(row, 0, keys[0]), keys[1:], v))
}

// either returns a value that is a or b, as conditions choose. Two rows of the same fields are
// joined field by field, so that the conditions reach only the fields that differ.
func either(a, b *value, conditions []*value) *value {
	sameField := func(x, y pgtree.Member) bool { return x.Number == y.Number && x.Name == y.Name }
	switch {
	case a == b:
		return a
	case !isRow(a) || !isRow(b) || !slices.EqualFunc(a.Members, b.Members, sameField):
		return &value{Kind: pgtree.Either, Operands: []*value{a, b}, Conditions: conditions}
	}
	members := slices.Clone(a.Members)
	for i := range members {
		members[i].Value = either(members[i].Value, b.Members[i].Value, conditions)
	}
	return &value{Kind: pgtree.Row, Members: members}
}

// column returns the i-th field, from 0, of a row that has the given fields, or unknown ones.
func column(row *value, fields []Field, i int) *value {
	switch {
	case i >= len(fields):
		return fieldOf(row, i+1, "")
	case fields[i].number > 0:
		return fieldOf(row, fields[i].number, fields[i].Name)
	}
	return fieldOf(row, i+1, "")
}

// converted returns a row as one of the fields to. The server matches fields by position. Where that
// comes to the same, this goes by name, which still holds if the statement ran before a column was dropped.
func converted(row *value, from, to []Field) *value {
	byName := sameColumns(from, to) || slices.Equal(from, to) && hasDistinctNames(to)
	members := make([]pgtree.Member, len(to))
	for i, field := range to {
		members[i] = pgtree.Member{Number: field.number, Name: field.Name, Value: column(row, from, i)}
		if field.number == 0 {
			members[i].Number = i + 1
		}
		if byName && from[i].number == 0 && from[i].Name == field.Name {
			members[i].Value = fieldOf(row, 0, field.Name)
		}
	}
	return &value{Kind: pgtree.Row, Members: members}
}

func hasDistinctNames(fields []Field) bool {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return len(sortedSet(names)) == len(fields) && !slices.Contains(names, "?column?")
}
