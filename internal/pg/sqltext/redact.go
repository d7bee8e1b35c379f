package sqltext

import "strings"

// Redact returns sql without its comments, and with a question mark for each
// string, number and dollar-quoted body. Text that is cut short is safe too.
func Redact(sql string) string {
	const usualTextBytes = 8 << 10
	alsoCode := readWithBackslashes(sql)
	var out strings.Builder
	out.Grow(min(len(sql), usualTextBytes)) // A long text may be one string.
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

// EmptyLiterals returns sql with every string empty, every number zero, and no
// comments. Unlike what Redact gives, it is still valid, and each word stays on its line.
func EmptyLiterals(sql string) string {
	var emptied strings.Builder
	lineBreaks := func(text string) string { return strings.Repeat("\n", strings.Count(text, "\n")) }
	end := 0
	for _, token := range Tokens(sql) {
		if between := sql[end:token.Offset]; between != "" {
			emptied.WriteString(" " + lineBreaks(between))
		}
		switch end = token.End(); token.Kind {
		case String:
			emptied.WriteString("''" + lineBreaks(token.Text))
		case Number: // In 1..9 either dot may be a number's.
			if strings.HasPrefix(token.Text, ".") {
				emptied.WriteByte('.')
			}
			emptied.WriteByte('0')
			if strings.HasSuffix(token.Text, ".") {
				emptied.WriteByte('.')
			}
		default:
			emptied.WriteString(token.Text)
		}
	}
	return emptied.String()
}
