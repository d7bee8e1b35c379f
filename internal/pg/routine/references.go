package routine

import (
	"strconv"
	"strings"

	"headwater/internal/pg/sqltext"
)

// A reference is a run of a statement's text that may stand for a variable, or
// that stands for a table which only the routine knows.
type reference struct {
	source
	// start and end place it in the statement, in bytes.
	start, end int
	// name is its first part.
	name   string
	clause clause
	// dotted says that it has several parts, and more that a further field follows them.
	dotted, more bool
	// missing is the field that it names, if the variable lacks that.
	missing string
	// star says that it ends in .* and expands that this stands for a list of the fields.
	star, expands bool
	// titles says that it gives its name to a column of the result.
	titles bool

	// standIn is set for a table, with the words that must come before and after its replacement.
	standIn       *standIn
	before, after string

	state referenceState
	// from and until place it in the text that the server was last given.
	from, until int
}

type referenceState uint8

const (
	// asWritten leaves the name for the server to find among the columns.
	asWritten referenceState = iota
	// guessed and replaced both put a parameter in its place.
	guessed
	replaced
)

// findReferences lists the candidates in a statement, and guesses which are variables.
func (b *binding) findReferences(sql string, visible *names) []*reference {
	c := sqltext.NewCursor(sql)
	clauses := clausesOf(*c)
	var found []*reference
	for !c.Done() {
		previous, first := c.PeekAt(-1), c.Peek()
		in := clauses[len(clauses)-len(c.Rest())]
		if !first.IsName() && first.Kind != sqltext.Parameter || previous.Is(".") {
			c.Next()
			continue
		}
		start := *c
		parts := dottedName(c)
		r := b.standInReference(start, c, parts, in)
		if r == nil {
			r = b.variableReference(start, parts, in, visible)
		}
		if r != nil {
			found = append(found, r)
		}
	}
	return found
}

// dottedName consumes a name of one or more parts, but not a .* after it.
func dottedName(c *sqltext.Cursor) []string {
	parts := []string{c.Name()}
	for c.At(".") && c.PeekAt(1).IsName() {
		c.Next()
		parts = append(parts, c.Name())
	}
	return parts
}

// variableReference looks at the dotted name that c is at.
func (b *binding) variableReference(c sqltext.Cursor, parts []string, in clause, visible *names) *reference {
	previous, first := c.PeekAt(-1), c.Peek()
	afterCast := previous.Is(":") && c.PeekAt(-2).Is(":")
	star := c.PeekAt(2*len(parts)-1).Is(".") && c.PeekAt(2*len(parts)).Is("*")
	v, fields := visible.lookup(parts, b.hasFields)
	if v == nil || afterCast || first.IsAny(valueWords...) || star && !b.hasFields(v) {
		return nil
	}
	r := &reference{
		source: source{variable: v, shape: b.shapeOf(v)},
		start:  first.Offset, name: parts[0], clause: in, dotted: len(parts) > 1 || star,
	}
	// It covers the variable and one field. The server selects any further ones.
	r.more, r.star = len(fields) > 1 || len(fields) == 1 && star, star && len(fields) == 0
	for range 2*(len(parts)-max(len(fields)-1, 0)) - 1 {
		r.end = c.Next().End()
	}
	if r.star {
		c.Next()
		r.end = c.Next().End()
	}
	if len(fields) > 0 {
		var known bool
		if r.field, known = r.shape.field(fields[0]); !known {
			r.field.Name = fields[0]
			if r.shape.fields != nil {
				r.missing = fields[0]
			}
		}
	}

	next := c.Peek()
	startsItem := previous.IsAny("select", "distinct", "returning", ",") || in == valuesList && previous.Is("(")
	endsItem := c.Done() || next.IsAny(",", ")") || next.IsAny(wordsAfterItem...)
	r.expands = r.star && startsItem && endsItem && (in == selectList || in == valuesList)
	r.titles = in == selectList && startsItem && !r.star && (endsItem || next.IsAny(":", "["))
	switch {
	case first.Kind == sqltext.Parameter && r.missing == "":
		r.state = replaced
	case r.missing != "", previous.IsAny("as", "of", "collate", "constraint", "with"):
	case next.Is("(") || next.Kind == sqltext.String || c.At("=", ">") || c.At(":", "="):
	case in == fromList || in == writtenTable || in == columnList || in == setList && previous.IsAny("set", ","):
	default:
		r.state = guessed
	}
	return r
}

// A rendering is a statement as the server is given it.
type rendering struct {
	sql        string
	parameters []source
	// types has a zero for each parameter whose type is unknown.
	types []uint32
}

// render replaces the references that are taken for variables.
func render(sql string, references []*reference) rendering {
	var out rendering
	var text strings.Builder
	type slot struct {
		variable *Variable
		field    string
	}
	numbers := map[slot]string{}
	parameter := func(s source) string {
		key := slot{s.variable, s.field.Name}
		if numbers[key] == "" {
			typeOID := s.field.Type
			if s.field.Name == "" {
				typeOID = s.shape.typeOID
			}
			out.parameters, out.types = append(out.parameters, s), append(out.types, typeOID)
			numbers[key] = "$" + strconv.Itoa(len(out.types))
		}
		return numbers[key]
	}
	copied := 0
	for _, r := range references {
		text.WriteString(sql[copied:r.start])
		r.from = text.Len()
		if r.state == asWritten {
			text.WriteString(sql[r.start:r.end])
		} else {
			text.WriteString(" " + r.replacement(parameter) + " ")
		}
		r.until, copied = text.Len(), r.end
	}
	out.sql = text.String() + sql[copied:]
	return out
}

func (r *reference) replacement(parameter func(source) string) string {
	// eachField lists a row's fields under their names.
	eachField := func(named bool) string {
		items := make([]string, len(r.shape.fields))
		for i, field := range r.shape.fields {
			if items[i] = parameter(source{r.variable, field, r.shape}); named {
				items[i] += " AS " + quote(field.Name)
			}
		}
		return strings.Join(items, ", ")
	}
	switch {
	case r.standIn != nil && r.standIn.relation != "":
		return r.before + r.standIn.relation + r.after
	case r.standIn != nil:
		return r.before + "(SELECT " + eachField(true) + ")" + r.after
	case r.expands && r.shape.fields != nil:
		return eachField(r.clause == selectList)
	case r.more:
		return "(" + parameter(r.source) + ")"
	case r.titles && r.field.Name != "":
		return "(SELECT " + parameter(r.source) + " AS " + quote(r.field.Name) + ")"
	case r.titles:
		return "(SELECT " + parameter(r.source) + " AS " + quote(r.variable.Name) + ")"
	}
	return parameter(r.source)
}
