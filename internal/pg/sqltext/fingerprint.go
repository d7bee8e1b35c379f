package sqltext

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// Fingerprint returns a hash that statements share if they differ only in their
// literals, parameters, comments, spacing or the case of keywords. The length of a
// list of values does not count either, so these two have the same one:
//
//	SELECT a FROM t WHERE b IN (1, -2, NULL)
//	select a from t where b in ($1 /*, ... */)
//
// It names queries in the store, so a change to it orphans their stored uses.
func Fingerprint(sql string) string {
	c := NewCursor(sql)
	isBlock := c.At("do")
	// Each open bracket has a list, and the statement itself has the first.
	lists := []*shapeList{{}}
	for !c.Done() {
		list := lists[len(lists)-1]
		switch {
		case isBlock && c.Peek().Kind == String: // The body is code, though it is quoted.
			list.add(fingerprintBody(c.Next().Value()), false)
		case takeLiteral(c):
			list.add("?", true)
		case c.Take(","):
			list.endItem()
		case c.Peek().IsAny("(", "["):
			list.add(c.Next().Text, false)
			lists = append(lists, &shapeList{})
		case len(lists) > 1 && c.TakeAny(")", "]"):
			lists = lists[:len(lists)-1]
			lists[len(lists)-1].add(list.hash(), list.hasLiteral)
		case c.Peek().Kind == QuotedName:
			list.add(c.Next().Text, false)
		default:
			list.add(c.Next().Value(), false)
		}
	}
	for len(lists) > 1 { // The text is cut short.
		inner := lists[len(lists)-1]
		lists = lists[:len(lists)-1]
		lists[len(lists)-1].add(inner.hash(), false)
	}
	return lists[0].hash()
}

// fingerprintBody puts a word first, so that a body that starts with DO is not opened in turn.
func fingerprintBody(body string) string { return Fingerprint("body " + body) }

// takeLiteral consumes what pg_stat_statements would replace with a parameter.
func takeLiteral(c *Cursor) bool {
	before, token := c.PeekAt(-1), c.Peek()
	if token.Is("-") && c.PeekAt(1).Kind == Number && startsValue(before) {
		c.Next()
		token = c.Peek()
	}
	isConstant := token.IsAny("null", "true", "false") && !before.IsAny("is", "not", ".")
	if isConstant || token.Kind == String || token.Kind == Number || token.Kind == Parameter {
		c.Next()
		return true
	}
	return false
}

// startsValue reports whether a minus sign after the token can only be a sign.
func startsValue(before Token) bool {
	if before.Kind == Symbol {
		return !before.IsAny(")", "]")
	}
	return before.IsAny("select", "where", "and", "or", "not", "when", "then", "else", "between", "limit", "offset")
}

// A shapeList is the items between the commas of one bracket, less those that repeat the one before.
type shapeList struct {
	items          []string
	item           strings.Builder
	itemHasLiteral bool
	hasLiteral     bool
	// lastPart is the end of the previous item. In VALUES (1), (2) only that is repeated.
	lastPart string
}

func (l *shapeList) add(part string, hasLiteral bool) {
	l.item.WriteString(" " + part)
	l.itemHasLiteral = l.itemHasLiteral || hasLiteral
	l.hasLiteral = l.hasLiteral || hasLiteral
}

func (l *shapeList) endItem() {
	item := l.item.String()
	last := len(l.items) - 1
	switch {
	case last >= 0 && l.itemHasLiteral && item == l.items[last]:
	case l.lastPart != "" && strings.HasPrefix(item, l.lastPart):
		l.items[last] += item[len(l.lastPart):]
	default:
		l.items = append(l.items, item)
	}
	l.lastPart = ""
	if row := strings.LastIndex(item, " ( "); l.itemHasLiteral && row >= 0 && len(item)-row == len(" ( ")+hashLength {
		l.lastPart = item[row:]
	}
	l.item.Reset()
	l.itemHasLiteral = false
}

const hashLength = 16

func (l *shapeList) hash() string {
	l.endItem()
	sum := sha256.Sum256([]byte(strings.Join(l.items, " ,")))
	return hex.EncodeToString(sum[:])[:hashLength]
}
