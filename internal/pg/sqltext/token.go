// Package sqltext handles PostgreSQL's SQL as text: it splits scripts into
// statements, and removes literals from them. It never derives lineage.
package sqltext

import (
	"regexp"
	"strconv"
	"strings"
)

// A Kind is a sort of token.
type Kind uint8

// The kinds of token.
const (
	// Word is a keyword or a bare name.
	Word Kind = iota + 1
	QuotedName
	// String is a quoted literal of any form, or a dollar-quoted body.
	String
	Number
	Parameter
	// Symbol is one byte of punctuation or of an operator.
	Symbol
	comment
)

// A Token is one lexical element, as it was written.
type Token struct {
	Kind   Kind
	Text   string
	Offset int
}

// Tokens returns the tokens of sql, without comments. A quote that is never
// closed runs to the end.
func Tokens(sql string) []Token {
	const bytesPerToken, mostExpected = 3, 2048 // A long text may be one string.
	return appendTokens(make([]Token, 0, min(len(sql)/bytesPerToken+1, mostExpected)), sql)
}

func appendTokens(tokens []Token, sql string) []Token {
	l := lexer{text: sql}
	for token, ok := l.next(); ok; token, ok = l.next() {
		if token.Kind != comment {
			tokens = append(tokens, token)
		}
	}
	return tokens
}

// End returns the offset just past t.
func (t Token) End() int { return t.Offset + len(t.Text) }

// Is reports whether t is the given keyword, in any case, or the given symbol.
func (t Token) Is(keyword string) bool {
	return len(t.Text) == len(keyword) && (t.Kind == Word || t.Kind == Symbol) && strings.EqualFold(t.Text, keyword)
}

// Value returns the name that a word or a quoted name stands for, or a string's
// content. Of the escapes in an E string it undoes only \\ and \'.
func (t Token) Value() string {
	switch t.Kind {
	case Word:
		return strings.Map(foldASCII, t.Text)
	case QuotedName:
		prefix, inner, _ := strings.Cut(t.Text, `"`)
		if prefix != "" {
			inner = unicodeEscape.ReplaceAllStringFunc(inner, unescapeUnicode)
		}
		return strings.ReplaceAll(strings.TrimSuffix(inner, `"`), `""`, `"`)
	case String:
		if tag := dollarTag(t.Text); tag != "" {
			return strings.TrimSuffix(t.Text[len(tag):], tag)
		}
		prefix, inner, _ := strings.Cut(t.Text, "'")
		inner = strings.TrimSuffix(inner, "'")
		if strings.EqualFold(prefix, "e") {
			return strings.NewReplacer(`''`, `'`, `\'`, `'`, `\\`, `\`).Replace(inner)
		}
		return strings.ReplaceAll(inner, "''", "'")
	}
	return t.Text
}

// unicodeEscape matches the escapes of a U&"name".
var unicodeEscape = regexp.MustCompile(`\\(\\|[[:xdigit:]]{4}|\+[[:xdigit:]]{6})`)

func unescapeUnicode(escape string) string {
	code, err := strconv.ParseInt(escape[1:], 16, 32)
	if err != nil {
		return `\`
	}
	return string(rune(code))
}

// foldASCII lowers a letter as the server does in a UTF-8 database.
func foldASCII(r rune) rune {
	if r >= 'A' && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}
