package statistics

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"headwater/internal/pg/sqltext"
)

// A template is a statement with holes where its literals were.
type template struct {
	sql    string
	tokens []sqltext.Token
	holes  []hole
}

// A hole is a parameter, a question mark that stands for a literal, or a literal that was left in.
type hole struct {
	// token is its index among the template's tokens.
	token int
	// first is the fill to start with.
	first fill
	// literal says that first is what the statement really had there.
	literal bool
}

// A fill is what goes into a hole.
type fill struct {
	text string
	// absorbs counts the tokens before the hole that text replaces too, as CAST(NULL AS date) does in "date $1".
	absorbs int
}

// null takes whatever type its place asks for, and unlike a string is valid for each.
var null = fill{text: "NULL"}

func newTemplate(sql string) *template {
	t := &template{sql: sql, tokens: sqltext.Tokens(sql)}
	for i, token := range t.tokens {
		switch {
		case token.Kind == sqltext.Parameter, token.Is("?") && !t.isOperator(i):
			t.holes = append(t.holes, hole{token: i, first: t.firstFill(i)})
		case token.Kind == sqltext.String, token.Kind == sqltext.Number && t.position(i) == 0 && !t.modifiesType(i):
			t.holes = append(t.holes, hole{token: i, first: fill{text: token.Text}, literal: true})
		}
	}
	return t
}

// at returns a token, or one of no kind past either end.
func (t *template) at(i int) sqltext.Token {
	if i < 0 || i >= len(t.tokens) {
		return sqltext.Token{}
	}
	return t.tokens[i]
}

// connectives are the keywords that may stand next to a value, and are no value themselves.
var connectives = strings.Fields(`all and any as asc asymmetric between both by case collate cross desc distinct do
	else end escape except fetch filter first following for from full group groups having ilike in inner intersect into
	is join leading left like limit natural next not nulls offset on only or order over placing preceding range
	returning right row rows select set similar symmetric then to trailing union using values variadic when where
	window with zone`)

// isOperator tells jsonb's ? from the ? that redaction left of a literal, as in "doc ? ?".
func (t *template) isOperator(i int) bool {
	before, after := t.at(i-1), t.at(i+1)
	if before.Is("@") && before.End() == t.tokens[i].Offset {
		return true
	}
	endsValue := before.IsAny(")", "]") || before.IsName() && !before.IsAny(connectives...)
	startsValue := after.IsAny("?", "(", "|", "&") || after.Kind == sqltext.Parameter || after.Kind == sqltext.String ||
		after.IsName() && !after.IsAny(connectives...) && t.typeLength(i) == 0
	return endsValue && startsValue
}

// firstFill knows the commonest places that refuse NULL. That only saves probes: the search finds them too.
func (t *template) firstFill(i int) fill {
	switch before := t.at(i - 1); {
	case before.Is("interval"): // Its fields may follow, as in interval '1' day.
		return fill{text: "'1'"}
	case t.typeLength(i) > 0:
		return t.cast(i, t.typeLength(i))
	case before.Is("(") && t.at(i-2).Is("extract"):
		return fill{text: "'year'"}
	case t.at(i+1).IsAny("[", "."):
		return fill{text: "(NULL)"}
	case t.tokens[i].Is("?") && t.position(i) > 0:
		return fill{text: strconv.Itoa(t.position(i))}
	case t.modifiesType(i), before.IsAny("first", "next"):
		return fill{text: "1"}
	case before.IsName() && !before.IsAny(connectives...): // After a type's name, a bare NULL would be an alias.
		return fill{text: "(NULL)"}
	}
	return null
}

// typeLength counts the tokens of a well-known type's name before token i, as in timestamp(3) with time zone $1.
func (t *template) typeLength(i int) int {
	start := i
	if t.at(start-1).Is("zone") && t.at(start-2).Is("time") && t.at(start-3).IsAny("with", "without") {
		start -= 3
	}
	if t.at(start-1).Is(")") && t.at(start-3).Is("(") {
		start -= 3
	}
	if t.at(start-1).IsAny("precision", "varying") {
		start--
	}
	if t.at(start-1).IsAny("date", "time", "timestamp", "timestamptz", "interval", "numeric", "decimal", "double",
		"character", "varchar", "bit", "text", "uuid", "json", "jsonb", "boolean", "int", "integer") &&
		!t.at(start-2).Is(".") && !t.at(i).Is("?") || t.at(start-1).IsAny("date", "time", "timestamp", "interval") {
		return i - start + 1
	}
	return 0
}

// cast turns a typed literal, whose type's name is the given number of tokens, into a cast.
func (t *template) cast(i, length int) fill {
	return fill{text: "CAST(NULL AS " + t.sql[t.tokens[i-length].Offset:t.tokens[i].Offset] + ")", absorbs: length}
}

// position returns the place in its list of a token that is a whole item of GROUP BY or ORDER BY, or 0.
func (t *template) position(i int) int {
	if after := t.at(i + 1); after.Kind == sqltext.Symbol && !after.IsAny(",", ")", ";") || !t.at(i-1).IsAny(",", "by") {
		return 0
	}
	const maxTokensBack = 1000
	place, depth := 1, 0
	for j := i - 1; j >= max(0, i-maxTokensBack) && depth >= 0; j-- {
		switch token := t.tokens[j]; {
		case token.IsAny(")", "]"):
			depth++
		case token.IsAny("(", "["):
			depth--
		case depth > 0:
		case token.Is(","):
			place++
		case token.Is("by") && t.at(j-1).IsAny("group", "order"):
			return place
		case token.IsAny("by", "select", "from", "set", "values", "returning", "limit"):
			return 0
		}
	}
	return 0
}

// modifiesType reports whether a token is a number in a type's name, as in numeric(9, 2).
func (t *template) modifiesType(i int) bool {
	if t.at(i - 1).Is(",") {
		i -= 2
	}
	return t.at(i-1).Is("(") && (t.at(i-3).Is(":") || t.at(i-2).IsAny("numeric", "decimal", "varchar", "char",
		"character", "varying", "bit", "time", "timestamp", "timestamptz", "float", "current_timestamp"))
}

// standsAlone reports whether nothing next to a hole gives it a type: it is all of
// an argument, a result or a branch of CASE. NULL turns into text there.
func (t *template) standsAlone(h hole) bool {
	before, after := t.at(h.token-1), t.at(h.token+1)
	return before.IsAny("select", "distinct", "all", "(", "[", ",", "then", "else", "by", "returning") &&
		(after.Kind != sqltext.Symbol || after.IsAny(",", ")", "]"))
}

// isSubtracted reports whether a hole follows a minus. NULL takes the type of the other side there, so
// that current_date - NULL is a number of days, which is refused only where it is used as a date.
func (t *template) isSubtracted(h hole) bool { return t.at(h.token - 1).Is("-") }

// surroundings spells the tokens around a hole. Holes that share it are most likely copies of one expression.
func (t *template) surroundings(h hole) string {
	var words []string
	for i := h.token - 3; i <= h.token+1; i++ {
		if token := t.at(i); token.IsName() || token.Kind == sqltext.Symbol {
			words = append(words, token.Value())
		}
	}
	return strings.Join(words, " ")
}

// A rendering is a template with its holes filled.
type rendering struct {
	sql string
	// starts holds the offset in sql of each of the template's tokens.
	starts []int
}

func (t *template) render(fills []fill) rendering {
	var out strings.Builder
	starts := make([]int, len(t.tokens))
	copied, next := 0, 0
	for i, token := range t.tokens {
		starts[i] = out.Len() + token.Offset - copied
		if next == len(t.holes) || t.holes[next].token != i {
			continue
		}
		f := fills[next]
		next++
		out.WriteString(t.sql[copied:max(copied, t.tokens[i-f.absorbs].Offset)])
		for j := i - f.absorbs; j <= i; j++ {
			starts[j] = out.Len()
		}
		// A parameter needs no space to part it from a word, as in "LIMIT$1".
		if before := t.at(i - f.absorbs - 1); before.IsName() && before.End() == t.tokens[i-f.absorbs].Offset {
			out.WriteByte(' ')
		}
		out.WriteString(f.text)
		if after := t.at(i + 1); after.IsName() && after.Offset == token.End() {
			out.WriteByte(' ')
		}
		copied = token.End()
	}
	out.WriteString(t.sql[copied:])
	return rendering{out.String(), starts}
}

// tokenAt returns the index of the token at an error's position, or -1 if it has none.
func (r rendering) tokenAt(position int) int {
	if position <= 0 {
		return -1
	}
	next, _ := slices.BinarySearch(r.starts, byteOffset(r.sql, position)+1)
	return next - 1
}

// byteOffset converts an error's position, which counts characters from 1.
func byteOffset(sql string, position int) int {
	offset := 0
	for ; position > 1 && offset < len(sql); position-- {
		_, size := utf8.DecodeRuneInString(sql[offset:])
		offset += size
	}
	return offset
}
