package foreignsql

import (
	"regexp"
	"strings"
	"sync"
)

// Redact returns sql without its comments, and with a question mark for each literal.
//
// Engines disagree on where a string ends: 'a\' is whole in Trino, and only a start
// in Spark. So unless dialectName says whose text it is, it is read in each engine's
// way, and only what is code in all of them stays. They also disagree on what "x" is.
// It stays where isName knows it, or where it stands as only a name can.
func Redact(sql, dialectName string, isName func(string) bool) string {
	verdicts := make([]verdict, len(sql))
	for _, r := range readingsOf(sql, dialectName) {
		r.judge(verdicts, isName)
	}
	var out strings.Builder
	for start, end := 0, 0; start < len(sql); start = end {
		isCode := verdicts[start] == code
		worst := code
		for ; end < len(sql) && (verdicts[end] == code) == isCode; end++ {
			worst = max(worst, verdicts[end])
		}
		switch {
		case isCode:
			out.WriteString(sql[start:end])
		case worst == secret:
			out.WriteByte('?')
		case strings.HasPrefix(sql[start:], "/*"): // it may be all that parts two words
			out.WriteByte(' ')
		}
	}
	return strings.TrimSpace(out.String())
}

// A verdict says what becomes of one byte. Of two, the greater holds.
type verdict uint8

const (
	code verdict = iota
	remark
	secret
)

// A reading is a text as one dialect cuts it.
type reading struct {
	dialect
	tokens []token
}

var (
	// disputed matches all on which dialects differ, but for the meaning of "x".
	disputed = regexp.MustCompile(`[\\#$\[]|//|/\*|'''|"""|\w['"]`)
	// cutShort matches the marks with which we and other producers end a text that was too long.
	cutShort = regexp.MustCompile(`(\[cut\]|\.\.\.|…|characters\]|truncated\W*)\s*$`)
)

func readingsOf(sql, dialectName string) []reading {
	candidates := []dialect{oracle}
	if known, ok := dialects[strings.ToLower(dialectName)]; ok {
		candidates = []dialect{known}
		if strings.Contains(sql, `\`) { // most engines have a setting for it
			known.backslashes = !known.backslashes
			candidates = append(candidates, known)
		}
	} else if disputed.MatchString(sql) {
		candidates = []dialect{postgres, mysql, spark, bigquery, snowflake, sqlServer, oracle}
	}
	var all, closed []reading
	for _, d := range candidates {
		tokens, unclosed := d.tokens(sql)
		all = append(all, reading{d, tokens})
		if !unclosed {
			closed = append(closed, reading{d, tokens})
		}
	}
	// The statement ran, so a reading that leaves a quote open is wrong, if the text is whole.
	if len(closed) == 0 || cutShort.MatchString(sql[max(0, len(sql)-32):]) {
		return all
	}
	return closed
}

func (r reading) at(i int) token {
	if i < 0 || i >= len(r.tokens) {
		return token{}
	}
	return r.tokens[i]
}

func (r reading) judge(verdicts []verdict, isName func(string) bool) {
	mark := func(start, end int, v verdict) {
		for i := start; i < end; i++ {
			verdicts[i] = max(verdicts[i], v)
		}
	}
	aliases := r.quotedAliases()
	// Spark and Hive take all that follows SET key= as the value, with no quotes.
	var opensStatement, isSetting, inValue = true, false, false
	for i, t := range r.tokens {
		end := t.offset + len(t.text)
		switch {
		case t.kind == comment:
			mark(t.offset, end, remark)
			continue
		case t.is(";"):
			opensStatement, isSetting, inValue = true, false, false
			continue
		case inValue, t.kind == literal, r.at(i-2).is("identified") && r.at(i-1).is("by"):
			mark(t.offset, end, secret)
		case t.kind == doubleQuoted && !r.quotesOnlyNames:
			isQualified := r.at(i-1).is(".") || r.at(i+1).is(".")
			if !isQualified && !aliases[t.text] && !isName(t.name()) {
				mark(t.offset, end, secret)
			}
		}
		isSetting = isSetting || opensStatement && t.is("set")
		inValue = inValue || isSetting && t.is("=")
		opensStatement = false
	}
}

// plainName keeps a function's body or class, which also follows AS, from passing for an alias.
// It takes milliseconds to compile, which most runs of a program can spare.
var plainName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^"[\pL_][\pL\pN_ ]{0,62}"$`) })

func (r reading) quotedAliases() map[string]bool {
	aliases := map[string]bool{}
	for i, t := range r.tokens {
		if t.kind == doubleQuoted && (r.at(i-1).is("as") || r.at(i+1).is("as") && r.at(i+2).is("(")) {
			aliases[t.text] = plainName().MatchString(t.text)
		}
	}
	return aliases
}
