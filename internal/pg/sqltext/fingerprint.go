package sqltext

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
)

// Fingerprint returns a hash that statements share if they differ only in their
// literals, parameters, comments, spacing or the case of keywords. The length of a
// list of values does not count either, so these two have the same one:
//
//	SELECT a FROM t WHERE b IN (1, -2, NULL)
//	select a from t where b in ($1 /*, ... */)
//
// It names queries in the store, so a change to it orphans their stored uses.
func Fingerprint(sql string) string { return Read(sql, fingerprint) }

func fingerprint(c *Cursor) string {
	isBlock := c.At("do")
	s := shape{text: make([]byte, 0, len(c.source)+2*hashLength)}
	for !c.Done() {
		switch token := c.Peek(); {
		case isBlock && token.Kind == String: // The body is code, though it is quoted.
			s.add(fingerprintBody(c.Next().Value()), false)
		case takeLiteral(c):
			s.add("?", true)
		case token.Kind == Word:
			s.addWord(c.Next().Text)
		case c.Take(","):
			s.endItem()
		case token.Is("(") || token.Is("["):
			s.add(c.Next().Text, false)
			s.open()
		case len(s.outer) > 0 && c.TakeAny(")", "]"):
			s.close(s.hasLiteral)
		default:
			s.add(c.Next().Text, false)
		}
	}
	for len(s.outer) > 0 { // The text is cut short.
		s.close(false)
	}
	hash := s.hash()
	return string(hash[:])
}

// fingerprintBody puts a word first, so that a body that starts with DO is not opened in turn.
func fingerprintBody(body string) string { return Fingerprint("body " + body) }

// takeLiteral consumes what pg_stat_statements would replace with a parameter.
func takeLiteral(c *Cursor) bool {
	switch token := c.Peek(); token.Kind {
	case QuotedName:
		return false
	case Word:
		if !token.Is("null") && !token.Is("true") && !token.Is("false") || c.PeekAt(-1).IsAny("is", "not", ".") {
			return false
		}
	case Symbol:
		if token.Text != "-" || c.PeekAt(1).Kind != Number || !startsValue(c.PeekAt(-1)) {
			return false
		}
		c.Next()
	}
	c.Next()
	return true
}

// startsValue reports whether a minus sign after the token can only be a sign.
func startsValue(before Token) bool {
	if before.Kind == Symbol {
		return !before.IsAny(")", "]")
	}
	return before.IsAny("select", "where", "and", "or", "not", "when", "then", "else", "between", "limit", "offset")
}

// A shape is a text without its literals, in which a hash stands for what each closed bracket held.
type shape struct {
	text []byte
	// Each open bracket has a list, and so has the statement itself. The innermost is at the end of text.
	shapeList
	outer []shapeList
}

// A shapeList is the items between the commas of one bracket, less those that repeat the one before.
type shapeList struct {
	// These are where the list, its previous item and its present one start in the text.
	start, previous, item      int
	hasLiteral, itemHasLiteral bool
	// endsInRow says that the previous item ends in a bracket of values. In VALUES (1), (2) only that is repeated.
	endsInRow bool
}

const (
	hashLength = 16
	separator  = " ,"
	rowStart   = " ( "
	rowLength  = len(rowStart) + hashLength
)

func (s *shape) add(part string, hasLiteral bool) {
	s.text = append(append(s.text, ' '), part...)
	s.itemHasLiteral = s.itemHasLiteral || hasLiteral
	s.hasLiteral = s.hasLiteral || hasLiteral
}

func (s *shape) addWord(word string) {
	s.add(word, false)
	added := s.text[len(s.text)-len(word):]
	for i, c := range added {
		added[i] = byte(foldASCII(rune(c)))
	}
}

func (s *shape) open() {
	s.outer = append(s.outer, s.shapeList)
	s.shapeList = shapeList{start: len(s.text), item: len(s.text)}
}

func (s *shape) close(hasLiteral bool) {
	hash, last := s.hash(), len(s.outer)-1
	s.text, s.shapeList, s.outer = s.text[:s.start], s.outer[last], s.outer[:last]
	s.add(string(hash[:]), hasLiteral)
}

func (s *shape) endItem() {
	item, end := s.text[s.item:], s.item-len(separator)
	endsInRow := s.itemHasLiteral && len(item) >= rowLength && bytes.HasPrefix(item[len(item)-rowLength:], []byte(rowStart))
	switch {
	case s.item > s.start && s.itemHasLiteral && bytes.Equal(item, s.text[s.previous:end]):
		s.text = s.text[:end]
	case s.endsInRow && bytes.HasPrefix(item, s.text[end-rowLength:end]):
		s.text = append(s.text[:end], item[rowLength:]...)
	default:
		s.previous = s.item
	}
	s.text = append(s.text, separator...)
	s.item, s.itemHasLiteral, s.endsInRow = len(s.text), false, endsInRow
}

// hash ends the innermost list.
func (s *shape) hash() (hash [hashLength]byte) {
	s.endItem()
	sum := sha256.Sum256(s.text[s.start : s.item-len(separator)])
	hex.Encode(hash[:], sum[:hashLength/2])
	return hash
}
