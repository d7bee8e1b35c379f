package sqltext

import "strings"

// A lexer follows the server's own lexical rules.
type lexer struct {
	text string
	at   int
	// backslashes reads every string as with standard_conforming_strings off.
	backslashes bool
	// unclosed is set once a quote or a comment has run to the end of the text.
	unclosed bool
}

func isSpace(c byte) bool { return c == ' ' || c >= '\t' && c <= '\r' }
func isDigit(c byte) bool { return c >= '0' && c <= '9' }
func isLetter(c byte) bool {
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c == '_' || c >= 0x80
}

var continuesWord = func() (table [256]bool) {
	for c := range table {
		table[c] = isLetter(byte(c)) || isDigit(byte(c)) || c == '$'
	}
	return table
}()

// peek returns the byte some way ahead, or 0 past the end.
func (l *lexer) peek(ahead int) byte {
	if l.at+ahead < len(l.text) {
		return l.text[l.at+ahead]
	}
	return 0
}

func (l *lexer) skipWhile(matches func(byte) bool) {
	for l.at < len(l.text) && matches(l.text[l.at]) {
		l.at++
	}
}

func (l *lexer) skipToLineEnd() { l.skipWhile(func(c byte) bool { return c != '\n' && c != '\r' }) }

func (l *lexer) next() (Token, bool) {
	start := l.at
	for start < len(l.text) && isSpace(l.text[start]) {
		start++
	}
	if l.at = start; start == len(l.text) {
		return Token{}, false
	}
	kind := l.scan()
	return Token{Kind: kind, Text: l.text[start:l.at], Offset: start}, true
}

func (l *lexer) scan() Kind {
	c, second := l.peek(0), l.peek(1)
	switch {
	case c == '-' && second == '-':
		l.skipToLineEnd()
		return comment
	case c == '/' && second == '*':
		l.scanBlockComment()
		return comment
	case c == '\'':
		return l.scanString(l.backslashes)
	case c == '"':
		l.scanQuoted('"', false)
		return QuotedName
	case second == '\'' && strings.IndexByte("eEbBxXnN", c) >= 0:
		l.at++
		return l.scanString(l.backslashes || c == 'e' || c == 'E')
	case (c == 'u' || c == 'U') && second == '&' && (l.peek(2) == '\'' || l.peek(2) == '"'):
		l.at += 2
		return l.scan()
	case isLetter(c):
		end := l.at + 1
		for end < len(l.text) && continuesWord[l.text[end]] {
			end++
		}
		l.at = end
		return Word
	case isDigit(c) || c == '.' && isDigit(second):
		l.scanNumber()
		return Number
	case c == '$' && isDigit(second):
		l.at++
		l.skipWhile(isDigit)
		return Parameter
	}
	if tag := dollarTag(l.text[l.at:]); tag != "" {
		if length := strings.Index(l.text[l.at+len(tag):], tag); length >= 0 {
			l.at += length + 2*len(tag)
		} else {
			l.at, l.unclosed = len(l.text), true
		}
		return String
	}
	l.at++
	return Symbol
}

// dollarTag returns the $tag$ with which text starts, or "".
func dollarTag(text string) string {
	if !strings.HasPrefix(text, "$") {
		return ""
	}
	for i := 1; i < len(text); i++ {
		if c := text[i]; c == '$' {
			return text[:i+1]
		} else if !isLetter(c) && !isDigit(c) {
			break
		}
	}
	return ""
}

func (l *lexer) scanBlockComment() {
	for depth := 0; l.at < len(l.text); {
		switch c, second := l.peek(0), l.peek(1); {
		case c == '/' && second == '*':
			depth, l.at = depth+1, l.at+2
		case c == '*' && second == '/':
			if depth, l.at = depth-1, l.at+2; depth == 0 {
				return
			}
		default:
			l.at++
		}
	}
	l.unclosed = true
}

// scanString takes in the parts that continue a string on later lines, which
// keep the first part's rule for backslashes.
func (l *lexer) scanString(backslashes bool) Kind {
	for {
		l.scanQuoted('\'', backslashes)
		end := l.at
		for l.skipWhile(isSpace); l.peek(0) == '-' && l.peek(1) == '-'; l.skipWhile(isSpace) {
			l.skipToLineEnd()
		}
		if l.peek(0) != '\'' || !strings.ContainsAny(l.text[end:l.at], "\r\n") {
			l.at = end
			return String
		}
	}
}

func (l *lexer) scanQuoted(quote byte, backslashes bool) {
	for l.at++; l.at < len(l.text); l.at++ {
		switch c := l.text[l.at]; {
		case c == '\\' && backslashes, c == quote && l.peek(1) == quote:
			l.at++
		case c == quote:
			l.at++
			return
		}
	}
	l.at, l.unclosed = len(l.text), true
}

func (l *lexer) scanNumber() {
	digits := func(c byte) bool { return isDigit(c) || c == '_' }
	if l.peek(0) == '0' && strings.IndexByte("xXoObB", l.peek(1)) >= 0 {
		l.at += 2
		l.skipWhile(func(c byte) bool { return digits(c) || c|0x20 >= 'a' && c|0x20 <= 'f' })
		return
	}
	if l.skipWhile(digits); l.peek(0) == '.' {
		l.at++
		l.skipWhile(digits)
	}
	if sign := l.peek(1); l.peek(0)|0x20 == 'e' && (isDigit(sign) || (sign == '+' || sign == '-') && isDigit(l.peek(2))) {
		l.at += 2
		l.skipWhile(digits)
	}
}
