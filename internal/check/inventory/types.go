package inventory

import (
	"slices"
	"strings"

	"headwater/internal/pg/pgtree"
)

// A Type is a built-in or a user's type.
type Type struct {
	OID  pgtree.OID
	Home Name
	// Name is as SQL writes it.
	Name string
	// Base and Modifier are what a domain is made of, Element is an array's, and Relation a row type's.
	Base              pgtree.OID
	Modifier          int
	Element, Relation pgtree.OID
	NotNull           bool
	// Labels are an enum's, in order.
	Labels []string
}

// Type returns a type of no name for an OID that is none.
func (inv *Inventory) Type(oid pgtree.OID) *Type {
	if t := inv.types[oid]; t != nil {
		return t
	}
	return &Type{}
}

// Requires reports whether a column refuses null, by its own constraint or by its domain's.
func (inv *Inventory) Requires(column *Column) bool {
	for t := inv.Type(column.Type); t.Base != 0; t = inv.Type(t.Base) {
		if t.NotNull {
			return true
		}
	}
	return column.NotNull
}

// Holds reports whether the values of one type are or contain those of another,
// as a domain's, an array's and a composite type's do.
func (inv *Inventory) Holds(outer, inner pgtree.OID) bool {
	if outer == inner || outer < pgtree.FirstUserOID {
		return outer == inner
	}
	t := inv.Type(outer)
	if row := inv.Relation(t.Relation); row != nil {
		return slices.ContainsFunc(row.Columns, func(c *Column) bool { return inv.Holds(c.Type, inner) })
	}
	return inv.Holds(t.Base, inner) || inv.Holds(t.Element, inner)
}

// A Retyping says how far two types differ.
type Retyping int

// The ways in which they may.
const (
	SameType Retyping = iota
	// Widened says that each value and each literal of the old type is one of the new.
	Widened
	// Converted is any other change, which some value or literal may not survive.
	Converted
)

// underlying returns the type behind a column's domains, if it has any.
func (inv *Inventory) underlying(oid pgtree.OID, modifier int) (*Type, int) {
	t := inv.Type(oid)
	for t.Base != 0 {
		t, modifier = inv.Type(t.Base), t.Modifier
	}
	return t, modifier
}

// Retyping compares a column before with one after. Only their Type and Modifier count.
func (d *Diff) Retyping(was, now *Column) Retyping {
	from, fromModifier := d.Before.underlying(was.Type, was.Modifier)
	to, toModifier := d.After.underlying(now.Type, now.Modifier)
	switch {
	case from.Element != 0 && to.Element != 0:
		return d.Retyping(&Column{Type: from.Element, Modifier: fromModifier},
			&Column{Type: to.Element, Modifier: toModifier})
	case d.sameType(from, to) && fromModifier == toModifier:
		if d.sameType(d.Before.Type(was.Type), d.After.Type(now.Type)) {
			return SameType
		}
		return Widened
	case d.sameType(from, to) && holdsAsMuch(from.Name, fromModifier, toModifier),
		widens(from.Name, fromModifier, to.Name, toModifier),
		from.Labels != nil && to.Labels != nil && len(lostLabels(from, to)) == 0:
		return Widened
	}
	return Converted
}

func (d *Diff) sameType(was, now *Type) bool {
	return was.Name == now.Name || d.sameDatabase && was.OID == now.OID
}

func lostLabels(was, now *Type) []string {
	return slices.DeleteFunc(slices.Clone(was.Labels), func(label string) bool {
		return slices.Contains(now.Labels, label)
	})
}

const (
	unlimited = -1
	// modifierHeader is what the server adds to a length or a precision.
	modifierHeader = 4
)

// holdsAsMuch compares two modifiers of one type.
func holdsAsMuch(typeName string, from, to int) bool {
	const microseconds = 6
	switch {
	case to == unlimited:
		return true
	case strings.HasPrefix(typeName, "time"):
		return to == microseconds || from != unlimited && to >= from
	case from == unlimited:
		return false
	case typeName == "numeric":
		fromWhole, fromScale := digitsOf(from)
		toWhole, toScale := digitsOf(to)
		return toWhole >= fromWhole && toScale >= fromScale
	}
	return to >= from && slices.Contains([]string{"character varying", "character", "bit varying"}, typeName)
}

// digitsOf returns how many digits a numeric has before its point, and after it. The scale is 11 bits with a sign.
func digitsOf(modifier int) (whole, scale int) {
	modifier -= modifierHeader
	scale = (modifier&0x7ff ^ 0x400) - 0x400
	return modifier>>16 - scale, scale
}

var (
	integerDigits = map[string]int{"smallint": 5, "integer": 10, "bigint": 19}
	// widerTypes hold every value of the key's type exactly.
	widerTypes = map[string][]string{
		"smallint": {"integer", "bigint", "real", "double precision"},
		"integer":  {"bigint", "double precision"},
		"real":     {"double precision"},
		"cidr":     {"inet"},
	}
)

func widens(from string, fromModifier int, to string, toModifier int) bool {
	isText := func(name string) bool { return name == "text" || name == "character varying" }
	switch {
	case to == "numeric" && integerDigits[from] > 0:
		whole, scale := digitsOf(toModifier)
		return toModifier == unlimited || whole >= integerDigits[from] && scale >= 0
	case isText(to) && (isText(from) || from == "character"):
		return toModifier == unlimited || fromModifier != unlimited && toModifier >= fromModifier
	}
	return slices.Contains(widerTypes[from], to)
}
