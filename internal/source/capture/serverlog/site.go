package serverlog

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Language is that of a routine on a call stack.
type Language uint8

// The languages that a call stack tells apart.
const (
	// Compiled code shows only by the statement that it runs, as a foreign key's check does.
	Compiled Language = iota
	PLpgSQL
	SQL
	OtherLanguage
)

// DoBlock is the name of an anonymous block.
const DoBlock = "inline_code_block"

// A Frame is one routine on a call stack, and what it is doing.
type Frame struct {
	Language Language
	// Schema and Signature are given only for PL/pgSQL, and Schema only where the search path lacks it.
	Schema, Name, Signature string
	// Line is the statement's line in PL/pgSQL, and its number in LANGUAGE sql. There it
	// is 0 while the function starts up: before version 18, all its statements are bound then.
	Line int
	// Text is the string that the routine has had the server run, if the stack quotes it.
	Text string
	// Expression says that Text is no statement, and Dynamic that it is bound anew each time.
	Expression, Dynamic bool
}

const identifier = `"(?:[^"]|"")*"|[^".( ]+`

var (
	quotedText = regexp.MustCompile(`^(?:SQL|PL/pgSQL) (statement|expression|assignment) "`)
	// The text is quoted but not escaped, so only the next frame shows its end.
	nextFrame    = regexp.MustCompile(`"\n(PL/\w+ |SQL (statement|function|expression) "|COPY |parallel worker|while )`)
	sqlFrame     = regexp.MustCompile(`^SQL function "(.*)" (?:statement (\d+)|during startup)$`)
	plpgsqlFrame = regexp.MustCompile(
		`^PL/pgSQL function (?:(` + identifier + `)\.)?(` + identifier + `)` +
			`(?:\((.*)\))?(?: line (\d+))? ((?:at|during|while) .*)$`)
)

// Stack reads a record's Context, and returns its frames, outermost first:
//
//	SQL statement "TRUNCATE t"
//	PL/pgSQL function wipe() line 3 at SQL statement    wipe, line 3, "TRUNCATE t"
//	SQL function "nightly" statement 2                  nightly, line 2
//
// It returns none where the server binds a statement that it will not run, as
// when it checks a new function.
func Stack(context string) (stack []Frame) {
	for context != "" {
		var running Frame
		if opening := quotedText.FindStringSubmatch(context); opening != nil {
			running.Expression = opening[1] != "statement"
			running.Text, context = cutQuoted(context[len(opening[0]):])
		}
		line, rest, _ := strings.Cut(context, "\n")
		frame, isFrame := readFrame(line)
		switch {
		case isFrame && frame.Language != SQL:
			frame.Text, frame.Expression = running.Text, running.Expression
		case running.Text != "":
			stack = append(stack, running)
			continue
		case !isFrame && len(stack) == 0 && strings.Contains(line, ` function "`):
			return nil
		}
		if isFrame {
			stack = append(stack, frame)
		}
		context = rest
	}
	slices.Reverse(stack)
	return stack
}

// Inlined returns the bare name of the function whose body the planner is putting in place of a call, or "".
func Inlined(context string) string {
	line, _, _ := strings.Cut(context, "\n")
	if name, ok := strings.CutSuffix(line, `" during inlining`); ok {
		return strings.TrimPrefix(name, `SQL function "`)
	}
	return ""
}

func cutQuoted(context string) (text, rest string) {
	if end := nextFrame.FindStringIndex(context); end != nil {
		return context[:end[0]], context[end[0]+len("\"\n"):]
	}
	return strings.TrimSuffix(context, `"`), ""
}

func readFrame(line string) (frame Frame, ok bool) {
	if match := sqlFrame.FindStringSubmatch(line); match != nil {
		frame = Frame{Language: SQL, Name: match[1]}
		frame.Line, _ = strconv.Atoi(match[2])
		return frame, true
	}
	if match := plpgsqlFrame.FindStringSubmatch(line); match != nil {
		frame = Frame{Language: PLpgSQL, Schema: unquote(match[1]), Name: unquote(match[2]), Signature: match[3]}
		frame.Line, _ = strconv.Atoi(match[4])
		frame.Dynamic = strings.Contains(match[5], "EXECUTE")
		return frame, true
	}
	isProcedural := strings.HasPrefix(line, "PL/") && !quotedText.MatchString(line)
	return Frame{Language: OtherLanguage, Dynamic: true}, isProcedural
}

func unquote(name string) string {
	if !strings.HasPrefix(name, `"`) {
		return name
	}
	return strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
}
