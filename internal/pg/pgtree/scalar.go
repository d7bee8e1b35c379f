package pgtree

import (
	"math/bits"
	"strings"
)

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' }

// scalar returns the text from the value of a field on, or "". The value must
// be no name. That tells the key from a column named like it, such as ":relid",
// because what follows a name is always another key.
func (n node) scalar(key string) string {
	spans, text := n.tree.spans, n.tree.text
	own := &spans[n.index]
	for from, child := own.typeEnd, n.index+1; ; from, child = spans[child].end+1, spans[child].next {
		if child >= own.next {
			return valueAfter(text[from:own.end], key)
		}
		if value := valueAfter(text[from:spans[child].start], key); value != "" {
			return value
		}
	}
}

// valueAfter tests eight places at a time for a colon, with the key's last
// letter at the right distance. strings.Index is slower on such short texts.
func valueAfter(text, key string) string {
	lastStart := len(text) - len(key) - 8
	if lastStart < 0 {
		for i := 0; i+len(key)+2 < len(text); i++ {
			if isKey(text[i:], key) {
				return text[i+len(key)+2:]
			}
		}
		return ""
	}
	letter := uint64(key[len(key)-1]) * ones
	for i := 0; ; i = min(i+8, lastStart) {
		differences := (load(text, i) ^ (':' * ones)) | (load(text, i+len(key)) ^ letter)
		for found := (differences - ones) &^ differences & highs; found != 0; found &= found - 1 {
			if at := i + bits.TrailingZeros64(found)/8; isKey(text[at:], key) {
				return text[at+len(key)+2:]
			}
		}
		if i == lastStart {
			return ""
		}
	}
}

func isKey(text, key string) bool {
	end := 1 + len(key)
	return end+1 < len(text) && text[0] == ':' && text[1:end] == key && isSpace(text[end]) && text[end+1] != ':'
}

func (n node) int(key string) int {
	value, _ := cutInt(n.scalar(key))
	return value
}

func cutInt(text string) (value int, rest string) {
	digits, negative := strings.CutPrefix(text, "-")
	i := 0
	for ; i < min(len(digits), 10) && digits[i]-'0' <= 9; i++ {
		value = value*10 + int(digits[i]-'0')
	}
	if negative {
		value = -value
	}
	return value, digits[i:]
}

// variable reads a VAR, which is the commonest node and has no children.
func (n node) variable() (source, column, levelsUp int) {
	own := &n.tree.spans[n.index]
	if rest, ok := strings.CutPrefix(n.tree.text[own.typeEnd:own.end], " :varno "); ok {
		source, rest = cutInt(rest)
		if rest, ok = strings.CutPrefix(rest, " :varattno "); ok {
			column, rest = cutInt(rest)
			levelsUp, _ = cutInt(valueAfter(rest, "varlevelsup"))
			return source, column, levelsUp
		}
	}
	return n.int("varno"), n.int("varattno"), n.int("varlevelsup") // A line ends among them.
}

func (n node) oid(key string) OID { return OID(n.int(key)) }

func (n node) bool(key string) bool { return n.is(key, 't') }

// junk reads the resjunk of a TARGETENTRY, which is its last field.
func (n node) junk() bool {
	return !strings.HasSuffix(n.tree.text[:n.tree.spans[n.index].end], ":resjunk false") && n.bool("resjunk")
}

// is reports whether a field's value starts with a letter.
func (n node) is(key string, letter byte) bool {
	value := n.scalar(key)
	return value != "" && value[0] == letter
}

// cutToken returns the first token of text, or "" if it has none.
func cutToken(text string) (token, rest string) {
	start := 0
	for start < len(text) && isSpace(text[start]) {
		start++
	}
	for i := start; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case ' ', '\n', '\t':
			return text[start:i], text[i:]
		}
	}
	return text[start:], ""
}

// name returns a field that holds a name or a string. Any text may be one, so
// all that marks a key here is that keys and values alternate.
func (n node) name(key string) string { return unescape(n.token(key)) }

// borrowName is name without the copy, for a name that stays out of the plan.
func (n node) borrowName(key string) string {
	token := n.token(key)
	if token == "" || token[0] == '"' || token == "<>" || strings.IndexByte(token, '\\') >= 0 {
		return unescape(token)
	}
	return token
}

func (n node) token(key string) string {
	for text := range n.pieces() {
		for label, rest := cutToken(text); label != ""; label, rest = cutToken(rest) {
			var value string
			if value, rest = cutToken(rest); label[1:] == key {
				return value
			}
		}
	}
	return ""
}

// names returns a list of strings.
func (n node) names() []string {
	var names []string
	for text := range n.pieces() {
		for token, rest := cutToken(text); token != ""; token, rest = cutToken(rest) {
			names = append(names, unescape(token))
		}
	}
	return names
}

// unescape returns a copy, which does not keep the tree's text alive.
func unescape(token string) string {
	if token == "<>" {
		return ""
	}
	if len(token) >= 2 && token[0] == '"' {
		token = token[1 : len(token)-1]
	}
	var name strings.Builder
	name.Grow(len(token))
	for i := 0; i < len(token); i++ {
		if token[i] == '\\' && i+1 < len(token) {
			i++
		}
		c := token[i]
		if c == '\n' { // the log wraps at escaped spaces too
			c = ' '
		}
		name.WriteByte(c)
	}
	return name.String()
}
