package replay

import (
	"regexp"
	"slices"
	"strings"

	"headwater/internal/pg/sqltext"
)

const (
	// many is the count of a call that may be made more than once.
	many = 2
	// maxQuoting bounds how deep in each other's strings statements are read.
	maxQuoting = 4
)

// An outline is what the source of a function or a statement tells, and the log
// does not. It goes by words, errs towards doubt, and never gives an edge.
type outline struct {
	// Calls counts the calls of each name, up to many.
	Calls map[string]int `json:",omitempty"`
	// Looped are the bare names that a TRUNCATE inside a loop has.
	Looped []string `json:",omitempty"`
	// Joins are the lines where control may arrive without having passed the line
	// before, and Forks those where it may leave without passing the next.
	Joins []int `json:",omitempty"`
	Forks []int `json:",omitempty"`
	// Utilities are the utility statements of a function of LANGUAGE sql, by their number.
	Utilities map[int]string `json:",omitempty"`
}

func outlineOf(source string) (o outline) {
	o.read(source, false, maxQuoting)
	return o
}

// outlineOfStatement is empty for a statement that only names functions, as GRANT does.
func outlineOfStatement(text string) outline {
	if w := words(sqltext.Tokens(text)); !w.startsQuery() && !w.take("call") && !w.take("do") {
		return outline{}
	}
	return outlineOf(text)
}

func outlineOfSQLFunction(source string) outline {
	o := outlineOf(source)
	for i, statement := range sqltext.Split(source) {
		if !words(sqltext.Tokens(statement.Text)).startsQuery() {
			if o.Utilities == nil {
				o.Utilities = map[int]string{}
			}
			o.Utilities[i+1] = strings.Clone(statement.Text)
		}
	}
	return o
}

func (w words) startsQuery() bool {
	return len(w) > 0 && isAny(w[0], "select", "with", "values", "table", "insert", "update", "delete", "merge", "(")
}

// read takes source a piece at a time, each up to a semicolon or the word LOOP.
func (o *outline) read(source string, repeats bool, quoting int) {
	tokens, loops := words(sqltext.Tokens(source)), 0
	o.readBranches(source, tokens)
	for rest := tokens; len(rest) > 0; {
		end := slices.IndexFunc(rest, func(t sqltext.Token) bool { return isAny(t, ";", "loop") })
		if end < 0 {
			end = len(rest)
		}
		piece := rest[:end]
		if truncate := piece; loops > 0 && truncate.find("truncate") {
			for _, table := range truncate.truncate().Tables {
				o.Looped = append(o.Looped, strings.Clone(table.Name.Name))
			}
		}
		o.readCalls(piece, repeats || loops > 0 || piece.has("while"), quoting)
		if end < len(rest) && rest[end].Is("loop") {
			if end > 0 && rest[end-1].Is("end") {
				loops = max(loops-1, 0)
			} else {
				loops++
			}
		}
		rest = rest[min(end+1, len(rest)):]
	}
}

func (o *outline) readBranches(source string, tokens words) {
	line, counted := 1, 0
	for i, token := range tokens {
		line, counted = line+strings.Count(source[counted:token.Offset], "\n"), token.Offset
		before := tokens[:i]
		// The last two tokens only end the source.
		startsStatement := before.endsWith(";", "begin", "loop") && i+2 < len(tokens)
		switch {
		case startsStatement && isAny(token, "end", "else", "elsif", "elseif", "when", "exception"):
			o.Joins = append(o.Joins, line)
		case startsStatement && isAny(token, "if", "case", "return", "exit", "continue"), token.Is("loop") && !before.endsWith("end"):
			o.Forks = append(o.Forks, line)
		}
	}
}

func (o *outline) readCalls(piece words, repeats bool, quoting int) {
	runsStrings := quoting > 0 && piece.has("do", "execute")
	// More calls than this in one piece are not worth telling apart.
	budget := 32
	for i, token := range piece {
		if token.Kind == sqltext.String && runsStrings {
			o.read(token.Value(), repeats, quoting-1)
		}
		if !piece.callsAt(i) {
			continue
		}
		before := piece[:i]
		for len(before) > 1 && before.endsWith(".") {
			before = before[:len(before)-2]
		}
		if before.endsWith("into", "table", "copy", "exists", "function", "procedure", "routine") {
			continue
		}
		times, call := many, piece[i:]
		name := strings.Clone(call.name())
		if budget--; !repeats && budget >= 0 && isSingleCall(before, call) {
			times = 1
		}
		if o.Calls == nil {
			o.Calls = map[string]int{}
		}
		o.Calls[name] = min(o.Calls[name]+times, many)
	}
}

func (w words) callsAt(i int) bool {
	return (w[i].Kind == sqltext.Word || w[i].Kind == sqltext.QuotedName) && i+1 < len(w) && w[i+1].Is("(")
}

// returnsRows matches the server's own functions that make a query's select list repeat.
var returnsRows = regexp.MustCompile(
	`^(unnest|generate_\w+|regexp_matches|\w+_to_table|jsonb?_(array_elements\w*|each\w*|object_keys|path_query))$`)

// isSingleCall reports whether a call is all that its statement does. after starts at the arguments.
func isSingleCall(before, after words) bool {
	if before.endsWith("call") {
		return true
	}
	assigned := before.endsWith("=") && before[:len(before)-1].endsWith(":")
	if !assigned && !before.endsWith("select", "perform", "return", "from") {
		return false
	}
	rest := after[1:]
	rest.closeParenthesis()
	arguments := after[:len(after)-len(rest)]
	for i := range arguments {
		if arguments.callsAt(i) && returnsRows.MatchString(arguments[i].Value()) {
			return false
		}
	}
	return !rest.has("from", ",", ")")
}
