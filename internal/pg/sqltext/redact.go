package sqltext

import "strings"

// Redact returns sql without its comments, and with a question mark for each
// string, number and dollar-quoted body. Text that is cut short is safe too.
func Redact(sql string) string {
	alsoCode := readWithBackslashes(sql)
	var out strings.Builder
	l := lexer{text: sql}
	for end := 0; ; {
		token, ok := l.next()
		if !ok {
			return strings.TrimSpace(out.String())
		}
		out.WriteString(sql[end:token.Offset])
		end = token.End()
		switch {
		case token.Kind == comment:
			if token.Text[0] == '/' { // it may be all that parts two words
				out.WriteByte(' ')
			}
		case token.Kind == String, token.Kind == Number, alsoCode != nil && !alsoCode[token]:
			out.WriteByte('?')
		default:
			out.WriteString(token.Text)
		}
	}
}

// readWithBackslashes returns the tokens that a session would see with
// standard_conforming_strings off. The text does not say which it was, so only
// what is code both ways may stay. It returns nil where the setting cannot matter.
func readWithBackslashes(sql string) map[Token]bool {
	if !strings.Contains(sql, `\'`) {
		return nil
	}
	tokens := map[Token]bool{}
	other := lexer{text: sql, backslashes: true}
	for token, ok := other.next(); ok; token, ok = other.next() {
		tokens[token] = true
	}
	if !other.unclosed {
		return tokens
	}
	standard := lexer{text: sql}
	for _, ok := standard.next(); ok; _, ok = standard.next() {
	}
	if standard.unclosed {
		return tokens
	}
	return nil
}
