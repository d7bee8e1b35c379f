package sqltext

import (
	"slices"
	"strings"
	"sync"
)

// MaxNameBytes is where the server cuts an identifier.
const MaxNameBytes = 63

// A Cursor reads tokens from left to right. Past the end it gives tokens of no
// Kind, so a caller need not check before each step, and text that is cut short
// cannot make it panic. To look ahead, copy it: the copy moves on its own.
//
//	c := NewCursor(`TRUNCATE TABLE raw."Orders", lines CASCADE`)
//	c.Take("truncate", "table") // true
//	c.Names(".")                // [raw Orders]
//	c.Find("cascade")           // true
type Cursor struct {
	source string
	tokens []Token
	at     int
}

// NewCursor returns a cursor at the first token of sql. Semicolons at the end are left out.
func NewCursor(sql string) *Cursor { return cursorOver(sql, Tokens(sql)) }

// spareTokens are reused, since a statement's tokens take ten times the room of its text.
var spareTokens = sync.Pool{New: func() any { return new([]Token) }}

// Read calls read with a new cursor, and returns its result. That must hold no cursor, and no slice of tokens.
func Read[T any](sql string, read func(*Cursor) T) T {
	spare := spareTokens.Get().(*[]Token)
	defer spareTokens.Put(spare)
	*spare = appendTokens((*spare)[:0], sql)
	return read(cursorOver(sql, *spare))
}

func cursorOver(sql string, tokens []Token) *Cursor {
	for len(tokens) > 0 && tokens[len(tokens)-1].Is(";") {
		tokens = tokens[:len(tokens)-1]
	}
	return &Cursor{source: sql, tokens: tokens}
}

// Source returns the whole text, into which the tokens' offsets point.
func (c *Cursor) Source() string { return c.source }

// Done reports whether all tokens are consumed.
func (c *Cursor) Done() bool { return c.at >= len(c.tokens) }

// Rest returns the tokens that are not consumed yet.
func (c *Cursor) Rest() []Token { return c.tokens[c.at:] }

// Text returns the source from the next token to the last, as it was written.
func (c *Cursor) Text() string {
	if c.Done() {
		return ""
	}
	return c.source[c.Peek().Offset:c.tokens[len(c.tokens)-1].End()]
}

// Peek returns the next token.
func (c *Cursor) Peek() Token { return c.PeekAt(0) }

// PeekAt returns the token n places after the next. PeekAt(-1) is the one last consumed.
func (c *Cursor) PeekAt(n int) Token {
	if i := c.at + n; i >= 0 && i < len(c.tokens) {
		return c.tokens[i]
	}
	return Token{Offset: len(c.source)}
}

// Next consumes one token.
func (c *Cursor) Next() Token {
	token := c.Peek()
	c.at = min(c.at+1, len(c.tokens))
	return token
}

// At reports whether the given keywords or symbols come next, in this order.
func (c *Cursor) At(keywords ...string) bool {
	for i, keyword := range keywords {
		if !c.PeekAt(i).Is(keyword) {
			return false
		}
	}
	return true
}

// Take consumes the given keywords or symbols if they all come next, and otherwise nothing.
func (c *Cursor) Take(keywords ...string) bool {
	if !c.At(keywords...) {
		return false
	}
	c.at += len(keywords)
	return true
}

// TakeAny consumes the next token if it is one of the given keywords or symbols.
func (c *Cursor) TakeAny(keywords ...string) bool {
	if !c.Peek().IsAny(keywords...) {
		return false
	}
	c.at++
	return true
}

// Find consumes all up to the end of the given run of keywords, at any depth of
// brackets. If the run does not come, it consumes nothing.
func (c *Cursor) Find(keywords ...string) bool {
	for ahead := *c; !ahead.Done(); ahead.Next() {
		if ahead.Take(keywords...) {
			*c = ahead
			return true
		}
	}
	return false
}

// Has reports whether Find would succeed.
func (c *Cursor) Has(keywords ...string) bool {
	ahead := *c
	return ahead.Find(keywords...)
}

// Skip consumes one token, or all of a parenthesis or a square bracket.
func (c *Cursor) Skip() {
	for depth := 0; !c.Done(); {
		if token := c.Next(); token.IsAny("(", "[") {
			depth++
		} else if token.IsAny(")", "]") {
			depth--
		}
		if depth <= 0 {
			return
		}
	}
}

// Until consumes all before the first of the stops that stands outside brackets,
// or else all that is left. It returns a cursor over what it consumed.
func (c *Cursor) Until(stops ...string) *Cursor {
	start := c.at
	for !c.Done() && !c.Peek().IsAny(stops...) {
		c.Skip()
	}
	return &Cursor{source: c.source, tokens: c.tokens[start:c.at]}
}

// Group consumes a parenthesis if one comes next, and returns a cursor over what it holds.
func (c *Cursor) Group() (inside *Cursor, ok bool) {
	if !c.Take("(") {
		return &Cursor{source: c.source}, false
	}
	inside = c.Until(")")
	c.Take(")")
	return inside, true
}

// List consumes all that is left, and returns the parts between its commas.
func (c *Cursor) List() []*Cursor {
	var parts []*Cursor
	for !c.Done() {
		parts = append(parts, c.Until(","))
		c.Take(",")
	}
	return parts
}

// Name consumes one token, and returns the name that the server takes it for.
func (c *Cursor) Name() string { return c.Next().Name() }

// Names consumes names that a separator joins, such as those of schema.table.
func (c *Cursor) Names(separator string) []string {
	var names []string
	for more := true; more && !c.Done(); more = c.Take(separator) {
		names = append(names, c.Name())
	}
	return names
}

// IsAny reports whether t is one of the given keywords or symbols.
func (t Token) IsAny(keywords ...string) bool { return slices.ContainsFunc(keywords, t.Is) }

// IsName reports whether t is a word or a quoted name.
func (t Token) IsName() bool { return t.Kind == Word || t.Kind == QuotedName }

// Name returns t's value, cut as the server cuts an identifier.
func (t Token) Name() string {
	name := t.Value()
	if len(name) <= MaxNameBytes {
		return name
	}
	return strings.ToValidUTF8(name[:MaxNameBytes], "")
}
