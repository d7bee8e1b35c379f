package foreignsql

import (
	"slices"
	"strings"
)

// A node is a token, or a parenthesis with all that it holds.
type node struct {
	token
	inside phrase
	// square says that the parenthesis is a bracket, as in x[1].
	square bool
}

func (n node) isGroup() bool { return n.is("(") }

// A phrase is a run of nodes. Its methods take any index, so that text which
// makes no sense cannot cause a panic.
type phrase []node

// maxDepth bounds the nesting of parentheses, and so the reader's recursion.
const maxDepth = 200

// parse is false for a text whose parentheses do not match, as when it is cut short.
func parse(sql string, brackets bool) (phrase, bool) {
	tokens, unclosed := dialect{brackets: brackets}.tokens(sql)
	open := []phrase{nil}
	for i := 0; i < len(tokens); i++ {
		t, last := tokens[i], len(open)-1
		switch {
		case t.is("(", "["):
			if open = append(open, nil); len(open) > maxDepth {
				return nil, false
			}
		case t.is(")", "]"):
			if last == 0 {
				return nil, false
			}
			open[last-1] = append(open[last-1], node{token{kind: symbol, text: "("}, open[last], t.is("]")})
			open = open[:last]
		case t.is("?"):
			open[last] = append(open[last], node{token: token{kind: literal, text: t.text}})
		case t.is("#") && i+1 < len(tokens) && tokens[i+1].kind == word && brackets: // SQL Server's #temporary
			tokens[i+1].text = "#" + tokens[i+1].text
		default:
			open[last] = append(open[last], node{token: t})
		}
	}
	return open[0], len(open) == 1 && !unclosed
}

func (p phrase) at(i int) node {
	if i < 0 || i >= len(p) {
		return node{}
	}
	return p[i]
}

func (p phrase) from(i int) phrase { return p[min(i, len(p)):] }

// without returns p less any of the given words at its start.
func (p phrase) without(words ...string) phrase {
	for p.at(0).is(words...) {
		p = p[1:]
	}
	return p
}

// index returns the place of the first of the keywords, or else len(p).
func (p phrase) index(keywords ...string) int {
	for i := range p {
		if p.hasKeywordAt(i, keywords...) {
			return i
		}
	}
	return len(p)
}

// hasKeywordAt passes over a word that is a name, as in t.end, or a part of
// another construct, as in IS DISTINCT FROM, WITHIN GROUP and * EXCEPT.
func (p phrase) hasKeywordAt(i int, keywords ...string) bool {
	n, before := p[i], p.at(i-1)
	switch {
	case !n.is(keywords...):
		return false
	case n.kind != word:
		return true
	case n.is("from"):
		return !before.is(".", "distinct")
	case n.is("except"):
		return !before.is(".", "*")
	case n.is("group", "order", "cluster", "distribute", "sort", "connect"):
		return p.at(i + 1).is("by")
	case n.is("select", "values"):
		return !before.is(".")
	}
	return !before.is(".", "as")
}

func (p phrase) has(keywords ...string) bool { return p.index(keywords...) < len(p) }

func (p phrase) split(separators ...string) []phrase {
	var parts []phrase
	for len(p) > 0 {
		end := p.index(separators...)
		parts, p = append(parts, p[:end]), p.from(end+1)
	}
	return parts
}

// dottedName returns the parts of the name with which p starts, and what follows it.
func (p phrase) dottedName() (parts []token, rest phrase) {
	for p.at(0).isName() {
		parts, p = append(parts, p[0].token), p[1:]
		if !p.at(0).is(".") || !p.at(1).isName() {
			break
		}
		p = p[1:]
	}
	return parts, p
}

// isQuery reports whether p is a query, perhaps in further parentheses.
func (p phrase) isQuery() bool {
	if p.at(0).isGroup() {
		return p[0].inside.isQuery() && (len(p) == 1 || p[1].is(setOperators...) || p[1].is("order", "limit"))
	}
	return p.at(0).is("select", "with", "values")
}

var setOperators = []string{"union", "intersect", "except", "minus"}

// operators are the words after which an operand follows.
var operators = []string{
	"and", "or", "not", "case", "when", "then", "else", "is", "in", "like", "ilike", "rlike", "regexp", "similar",
	"between", "distinct", "from", "for", "to", "by", "escape", "collate", "zone", "over", "div", "placing", "all",
}

// otherKeywords are the other words that name no column in an expression.
var otherKeywords = []string{
	"end", "null", "true", "false", "isnull", "notnull", "partition", "order", "asc", "desc", "nulls", "rows", "range",
	"unbounded", "preceding", "following", "current", "where", "within", "both", "leading", "trailing", "ignore",
	"respect", "default", "current_date", "current_time", "current_timestamp", "localtime", "localtimestamp",
	"current_user", "session_user", "sysdate", "on", "using", "having", "group", "limit", "offset",
}

func (t token) isKeyword() bool { return t.is(operators...) || t.is(otherKeywords...) }

// find returns the index of the item with that name: in the same case if there is
// one, and otherwise in any. It is -1 if there is none.
func find[T any](items []T, name string, nameOf func(T) string) int {
	if i := slices.IndexFunc(items, func(item T) bool { return nameOf(item) == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(items, func(item T) bool { return strings.EqualFold(nameOf(item), name) })
}
