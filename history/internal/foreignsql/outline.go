package foreignsql

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
)

// These tell a little of a statement in standard SQL, without reading its clauses.

// Executed returns the statement inside an EXECUTE IMMEDIATE '…', and any other as it is.
func Executed(sql string) string {
	tokens, _ := standard.tokens(sql)
	tokens = slices.DeleteFunc(tokens, func(t token) bool { return t.kind == comment })
	if len(tokens) > 2 && tokens[0].is("execute") && tokens[1].is("immediate") && tokens[2].text[0] == '\'' {
		return tokens[2].name()
	}
	return sql
}

// Words returns the keywords and names of a redacted text, in lower case, sorted and distinct.
func Words(sql string) []string {
	tokens, _ := standard.tokens(sql)
	var words []string
	for _, t := range tokens {
		if t.isName() {
			words = append(words, strings.ToLower(t.name()))
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

var (
	listOfValues = regexp.MustCompile(`(- )?(\?|\bnull\b)( , (- )?(\?|null\b))*`)
	listOfRows   = regexp.MustCompile(`\( \? \)( , \( \? \))+`)
)

// Fingerprint returns a hash that redacted texts share if they differ only in case, in
// spacing, and in the length of lists of literals. It names queries in the store.
func Fingerprint(sql string) string {
	tokens, _ := standard.tokens(strings.ToLower(sql))
	words := make([]string, len(tokens))
	for i, t := range tokens {
		words[i] = t.text
	}
	shape := listOfRows.ReplaceAllString(listOfValues.ReplaceAllString(strings.Join(words, " "), "?"), "( ? )")
	sum := sha256.Sum256([]byte(shape))
	return hex.EncodeToString(sum[:8])
}

// Subject returns the parts of the name of the table or view that a DROP or an ALTER
// concerns, and those of its new name after a RENAME TO.
func Subject(sql string) (subject, renamedTo []string) {
	p, _ := parse(sql, false)
	p = p.from(p.index("table", "view") + 1)
	if p.at(0).is("if") && p.at(1).is("exists") {
		p = p[2:]
	}
	spell := func(parts []token) (names []string) {
		for _, part := range parts {
			names = append(names, part.name())
		}
		return names
	}
	name, rest := p.dottedName()
	if rest.at(0).is("rename") && rest.at(1).is("to") {
		newName, _ := rest[2:].dottedName()
		return spell(name), spell(newName)
	}
	return spell(name), nil
}
