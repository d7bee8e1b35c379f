// Package foreignsql reads the SQL text that other engines' events carry. It removes
// literals from it, and gives a second opinion on lineage that a producer has guessed from it.
package foreignsql

import "strings"

// A dialect is how one engine quotes and comments.
type dialect struct {
	// backslashes escape a quote inside a string.
	backslashes bool
	// rawStrings, as in r'\', have no escapes.
	rawStrings bool
	// quotesOnlyNames says that "text" is never a string or a password.
	quotesOnlyNames bool
	tripleQuotes    bool // '''text'''
	dollarQuotes    bool // $tag$text$tag$
	chosenQuotes    bool // q'[text]'
	brackets        bool // [name]
	hashComments    bool
	slashComments   bool
	nestedComments  bool
}

var (
	standard  = dialect{quotesOnlyNames: true}
	postgres  = dialect{quotesOnlyNames: true, dollarQuotes: true, nestedComments: true}
	mysql     = dialect{backslashes: true, hashComments: true}
	spark     = dialect{backslashes: true, rawStrings: true, nestedComments: true}
	bigquery  = dialect{backslashes: true, tripleQuotes: true, hashComments: true}
	snowflake = dialect{backslashes: true, dollarQuotes: true, slashComments: true}
	databend  = dialect{backslashes: true, dollarQuotes: true}
	sqlServer = dialect{brackets: true, nestedComments: true}
	oracle    = dialect{chosenQuotes: true}
)

// dialects are known by the names that OpenLineage's sql facet gives them.
var dialects = map[string]dialect{
	"trino": standard, "presto": standard, "athena": standard,
	"postgres": postgres, "postgresql": postgres, "redshift": postgres,
	"mysql": mysql, "spark": spark, "hive": spark, "databricks": spark, "bigquery": bigquery,
	"snowflake": snowflake, "databend": databend, "mssql": sqlServer, "sqlserver": sqlServer, "oracle": oracle,
}

type kind uint8

const (
	word kind = iota + 1
	// doubleQuoted is a name in some engines, and a string in others.
	doubleQuoted
	quotedName
	literal
	symbol
	comment
)

type token struct {
	kind   kind
	text   string
	offset int
}

// is reports whether t is one of the given keywords or symbols.
func (t token) is(keywords ...string) bool {
	if t.kind != word && t.kind != symbol {
		return false
	}
	for _, keyword := range keywords {
		if len(keyword) == len(t.text) && strings.EqualFold(t.text, keyword) {
			return true
		}
	}
	return false
}

func (t token) isName() bool { return t.kind == word || t.kind == doubleQuoted || t.kind == quotedName }

// name returns a name without its quotes.
func (t token) name() string {
	if t.kind == word || len(t.text) < 2 {
		return t.text
	}
	closing := t.text[len(t.text)-1:]
	return strings.ReplaceAll(t.text[1:len(t.text)-1], closing+closing, closing)
}

type lexer struct {
	dialect
	text string
	at   int
	// unclosed says that a quote or a comment ran to the end of the text.
	unclosed bool
	previous token
}

func (d dialect) tokens(sql string) (tokens []token, unclosed bool) {
	l := lexer{dialect: d, text: sql}
	for {
		l.skipWhile(isSpace)
		if l.at >= len(sql) {
			return tokens, l.unclosed
		}
		start := l.at
		kind := l.scan()
		l.previous = token{kind, sql[start:l.at], start}
		tokens = append(tokens, l.previous)
	}
}

func isSpace(c byte) bool    { return c == ' ' || c >= '\t' && c <= '\r' }
func isDigit(c byte) bool    { return c >= '0' && c <= '9' }
func isLetter(c byte) bool   { return c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' || c >= 0x80 }
func isWordPart(c byte) bool { return isLetter(c) || isDigit(c) || c == '$' }

func (l *lexer) peek(ahead int) byte {
	if l.at+ahead < len(l.text) {
		return l.text[l.at+ahead]
	}
	return 0
}

func (l *lexer) atText(text string) bool { return strings.HasPrefix(l.text[l.at:], text) }

func (l *lexer) skipWhile(matches func(byte) bool) {
	for l.at < len(l.text) && matches(l.text[l.at]) {
		l.at++
	}
}

func (l *lexer) scan() kind {
	switch c := l.peek(0); {
	case l.atText("--"), l.slashComments && l.atText("//"), l.hashComments && c == '#' && l.hashOpensComment():
		l.skipWhile(func(c byte) bool { return c != '\n' && c != '\r' })
		return comment
	case l.atText("/*"):
		l.scanBlockComment()
		return comment
	case c == '\'', l.tripleQuotes && l.atText(`"""`):
		l.scanString(l.backslashes)
		return literal
	case c == '"':
		l.scanQuoted('"', l.backslashes && !l.quotesOnlyNames)
		return doubleQuoted
	case c == '`':
		l.scanQuoted('`', false)
		return quotedName
	case c == '[' && l.brackets:
		l.scanQuoted(']', false)
		return quotedName
	case isLetter(c):
		return l.scanWord()
	case isDigit(c):
		l.scanNumber()
		return literal
	case c == '$' && isDigit(l.peek(1)): // a parameter, or a column of a staged file
		l.at++
		l.skipWhile(isDigit)
		return symbol
	case c == '$' && l.dollarQuotes && l.scanDollarQuoted():
		return literal
	}
	l.at++
	return symbol
}

// hashOpensComment spares PostgreSQL's #> and #-, and SQL Server's temporary
// tables. Each is common, and no comment starts that way.
func (l *lexer) hashOpensComment() bool {
	isOperator := l.peek(1) == '>' || l.peek(1) == '-' && l.peek(2) != '-'
	isTable := !isSpace(l.peek(1)) && l.previous.is("from", "join", "into", "table", "update", "exists")
	return !isOperator && !isTable
}

// scanWord also takes a string that has a prefix, as E'\n' has.
func (l *lexer) scanWord() kind {
	start := l.at
	l.skipWhile(isWordPart)
	quote := l.peek(0)
	if l.at-start > 2 || quote != '\'' && (quote != '"' || l.quotesOnlyNames) {
		return word
	}
	switch prefix := strings.ToLower(l.text[start:l.at]); prefix {
	case "q", "nq":
		if !l.chosenQuotes {
			return word
		}
		closing := strings.NewReplacer("[", "]", "(", ")", "{", "}", "<", ">").Replace(string([]byte{l.peek(1)}))
		l.scanTo(2, closing+"'")
	case "r", "rb", "br":
		l.scanString(l.backslashes && !l.rawStrings)
	case "e", "n", "b", "x":
		l.scanString(l.backslashes || prefix == "e")
	default:
		return word
	}
	return literal
}

func (l *lexer) scanNumber() {
	for {
		l.skipWhile(func(c byte) bool { return isLetter(c) || isDigit(c) })
		c := l.peek(0)
		isExponent := (c == '+' || c == '-') && l.text[l.at-1]|0x20 == 'e'
		if c != '.' && !isExponent || !isDigit(l.peek(1)) {
			return
		}
		l.at++
	}
}

func (l *lexer) scanString(backslashes bool) {
	quote := l.peek(0)
	triple := strings.Repeat(string(quote), 3)
	if !l.tripleQuotes || !l.atText(triple) {
		l.scanQuoted(quote, backslashes)
		return
	}
	for l.at += len(triple); l.at < len(l.text); l.at++ {
		if l.peek(0) == '\\' {
			l.at++
		} else if l.atText(triple) {
			l.at += len(triple)
			return
		}
	}
	l.runOut()
}

func (l *lexer) scanQuoted(closing byte, backslashes bool) {
	for l.at++; l.at < len(l.text); l.at++ {
		switch c := l.peek(0); {
		case c == '\\' && backslashes, c == closing && l.peek(1) == closing:
			l.at++
		case c == closing:
			l.at++
			return
		}
	}
	l.runOut()
}

func (l *lexer) scanDollarQuoted() bool {
	length := 1
	for isLetter(l.peek(length)) || isDigit(l.peek(length)) {
		length++
	}
	if l.peek(length) != '$' {
		return false
	}
	l.scanTo(length+1, l.text[l.at:l.at+length+1])
	return true
}

// scanTo passes the opening's bytes, and then all up to the end of closing.
func (l *lexer) scanTo(opening int, closing string) {
	l.at = min(l.at+opening, len(l.text))
	if length := strings.Index(l.text[l.at:], closing); length >= 0 {
		l.at += length + len(closing)
	} else {
		l.runOut()
	}
}

func (l *lexer) scanBlockComment() {
	for depth := 0; l.at < len(l.text); {
		switch {
		case l.atText("/*") && (depth == 0 || l.nestedComments):
			depth++
			l.at += 2
		case l.atText("*/"):
			l.at += 2
			if depth--; depth == 0 {
				return
			}
		default:
			l.at++
		}
	}
	l.runOut()
}

func (l *lexer) runOut() { l.at, l.unclosed = len(l.text), true }
