// Package formula writes how a column is computed, as SQL with no literal and no needless
// parenthesis: sum(orders.cents) / ?. Its input is a bound plan, and never a statement's text.
package formula

import (
	"slices"
	"strings"

	"headwater/lineage"
)

// A Formula is the text of an expression. The zero Formula is a literal.
//
// Its text stops a little past lineage.MaxExpressionBytes. So a value that is used twice at
// each of many levels costs little, though its whole text would double at each.
type Formula struct {
	text  string
	level level
}

// A level says how loosely a formula is held together. They are in PostgreSQL's order.
type level uint8

const (
	atom level = iota
	sign
	collation
	power
	product
	sum
	otherOperator
	pattern
	comparison
	test
	negation
	conjunction
	disjunction
	choice
)

func levelOf(operator string) level {
	switch operator {
	case "COLLATE":
		return collation
	case "^":
		return power
	case "*", "/", "%":
		return product
	case "+", "-":
		return sum
	case "LIKE", "NOT LIKE", "ILIKE", "NOT ILIKE", "IN":
		return pattern
	case "=", "<>", "<", "<=", ">", ">=":
		return comparison
	case "IS DISTINCT FROM", "IS NOT DISTINCT FROM":
		return test
	case "AND":
		return conjunction
	case "OR":
		return disjunction
	}
	return otherOperator
}

// Unknown stands for a part that cannot be shown.
var Unknown = Atom("…")

// String returns the text. One that is too long is cut, and marked.
func (f Formula) String() string { return lineage.CleanText(f.raw(), lineage.MaxExpressionBytes) }

func (f Formula) raw() string {
	if f.IsLiteral() {
		return "?"
	}
	return f.text
}

// IsLiteral reports whether f is only a literal.
func (f Formula) IsLiteral() bool { return f.text == "" }

// Atom joins strings and formulas into one that needs no parenthesis around it, such as a CASE.
func Atom(parts ...any) Formula { return join(atom, parts...) }

func join(at level, parts ...any) Formula {
	pieces := make([]string, 0, fewPieces)
	for _, part := range parts {
		switch part := part.(type) {
		case string:
			pieces = append(pieces, part)
		case Formula:
			pieces = append(pieces, part.Part())
		}
	}
	return concat(at, pieces...)
}

// Concat is Atom for a list of words, and of the Part of each formula.
func Concat(pieces ...string) Formula { return concat(atom, pieces...) }

// Part returns the text of f as it must stand among words or in a list.
func (f Formula) Part() string { return f.within(disjunction).raw() }

// fewPieces are as many as most formulas have. A list of that size needs no allocation.
const fewPieces = 12

// concat allocates once, and drops what comes past the limit.
func concat(at level, pieces ...string) Formula {
	const limit = lineage.MaxExpressionBytes + 1
	length := 0
	for _, piece := range pieces {
		length += len(piece)
	}
	if length = min(length, limit); len(pieces) > 0 && len(pieces[0]) >= length {
		return Formula{pieces[0][:length], at}
	}
	var text strings.Builder
	text.Grow(length)
	for _, piece := range pieces {
		text.WriteString(piece[:min(len(piece), length-text.Len())])
	}
	return Formula{text.String(), at}
}

func appendList(pieces []string, separator string, items []Formula) []string {
	for i, length := 0, 0; i < len(items) && length <= lineage.MaxExpressionBytes; i++ {
		if i > 0 {
			pieces = append(pieces, separator)
		}
		pieces, length = append(pieces, items[i].Part()), length+len(items[i].text)
	}
	return pieces
}

// within returns f in parentheses, if it is held together more loosely than a level.
func (f Formula) within(loosest level) Formula {
	if f.level <= loosest {
		return f
	}
	return concat(atom, "(", f.text, ")")
}

// Operand returns f as it must stand before a subscript or a cast.
func (f Formula) Operand() Formula { return f.within(atom) }

// Kept returns the formula of a text that String gave earlier.
func Kept(text string) Formula {
	switch {
	case text == "?":
		return Formula{}
	case strings.Contains(text, "; "):
		return Formula{text, choice}
	}
	depth := 0
	for _, c := range text {
		switch {
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == '"' || c == '\'', c == ' ' && depth == 0: // A quote may hide a parenthesis.
			return Formula{text, disjunction}
		}
	}
	return Formula{text: text}
}

// reserved are the words that cannot stand bare for a table or a function.
var reserved = strings.Fields(`all analyse analyze and any array as asc asymmetric authorization binary both case cast
	check collate collation column concurrently constraint create cross current_catalog current_date current_role
	current_schema current_time current_timestamp current_user default deferrable desc distinct do else end except
	false fetch for foreign freeze from full grant group having ilike in initially inner intersect into is isnull join
	lateral leading left like limit localtime localtimestamp natural not notnull null offset on only or order outer
	overlaps placing primary references returning right select session_user similar some symmetric system_user table
	tablesample then to trailing true union unique user using variadic verbose when where window with`)

// Name quotes the name of a table, a schema or a function where that is needed.
func Name(name string) string {
	if _, found := slices.BinarySearch(reserved, name); found {
		return `"` + name + `"`
	}
	return lineage.QuoteName(name)
}

// Column returns a table's column.
func Column(table, column string) Formula { return ColumnOf(Name(table), column) }

// ColumnOf is Column for a table whose Name is at hand.
func ColumnOf(name, column string) Formula {
	return Formula{text: name + "." + lineage.QuoteName(column)}
}

// Key returns a key of JSON. It is a name, and so it shows.
func Key(key string) Formula { return Atom("'", strings.ReplaceAll(key, "'", "''"), "'") }

// List joins formulas with commas.
func List(items ...Formula) Formula { return separated(atom, ", ", items) }

func separated(at level, separator string, items []Formula) Formula {
	return concat(at, appendList(make([]string, 0, fewPieces), separator, items)...)
}

// Array takes a list of literals for one, so that its length does not show.
func Array(elements []Formula) Formula {
	if !slices.ContainsFunc(elements, func(f Formula) bool { return !f.IsLiteral() }) {
		return Formula{}
	}
	return Atom("ARRAY[", List(elements...), "]")
}

// Call applies a function, whose name is written as it is.
func Call(name string, arguments ...Formula) Formula {
	pieces := appendList(append(make([]string, 0, fewPieces), name, "("), ", ", arguments)
	return concat(atom, append(pieces, ")")...)
}

// Infix puts an operator between its operands.
func Infix(left Formula, operator string, right Formula) Formula {
	at := levelOf(operator)
	if left = left.within(at); at >= pattern && at <= test { // These do not chain.
		left = left.within(at - 1)
	}
	return concat(at, left.raw(), " ", operator, " ", right.within(at-1).raw())
}

// Prefix puts an operator before its operand.
func Prefix(operator string, operand Formula) Formula {
	switch operator {
	case "NOT":
		return join(negation, "NOT ", operand.within(test))
	case "-", "+":
		return join(sign, operator, operand.Operand())
	}
	// It would take in all that follows it, up to an operator as loose as itself.
	return join(pattern, operator, " ", operand.Operand())
}

// Test puts words such as IS NULL after an operand.
func Test(operand Formula, words string) Formula {
	return join(test, operand.within(test-1), " ", words)
}

// Cast converts an operand. A literal of any type is only a literal.
func Cast(operand Formula, typeName string) Formula {
	if operand.IsLiteral() {
		return operand
	}
	return concat(atom, operand.Operand().raw(), "::", typeName)
}

// Either returns a value that is any one of several, as under UNION: orders.id; refunds.id.
func Either(alternatives ...Formula) Formula {
	distinct := make([]Formula, 0, fewPieces)
	length := 0
	for _, f := range alternatives {
		if f.level == choice {
			f.level = disjunction // Its own alternatives join the list.
		}
		if length <= lineage.MaxExpressionBytes && !slices.Contains(distinct, f) {
			distinct, length = append(distinct, f), length+len(f.text)
		}
	}
	switch len(distinct) {
	case 0:
		return Formula{}
	case 1:
		return alternatives[0]
	}
	return separated(choice, "; ", distinct)
}

// Chosen returns a value whose alternatives some conditions choose among, as a routine's IF does.
func Chosen(value Formula, conditions ...Formula) Formula {
	return join(choice, value.raw(), " depending on ", List(conditions...))
}
