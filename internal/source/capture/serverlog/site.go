package serverlog

import (
	"regexp"
	"strconv"
	"strings"
)

// A Site is the place inside a function where a statement stands.
type Site struct {
	// Text is the string that a procedural language had the server run.
	Text string
	// Frame is the function and, for PL/pgSQL, the line.
	Frame string
	// InSQLFunction says that the statement is the Index-th, from 1, of a
	// function in LANGUAGE sql. Index is 0 while the function starts up: before
	// version 18, all its statements are bound then.
	InSQLFunction bool
	Index         int
}

var (
	// The text is quoted but not escaped, so only the next frame shows its end.
	nextFrame   = regexp.MustCompile(`"\n(PL/\w+ |SQL (statement|function|expression) "|COPY |parallel worker|while )`)
	sqlFunction = regexp.MustCompile(`^(SQL function ".*") (?:statement (\d+)|during startup)$`)
	plpgsqlName = regexp.MustCompile(`^PL/pgSQL function (?:(?:"(?:[^"]|"")*"|[^".(]+)\.)?("(?:[^"]|"")*"|[^".( ]+)`)
)

// SiteOf reads the innermost frames of a call stack. It fails where the server
// binds a statement that it will not run, as when it checks a new function.
func SiteOf(context string) (site Site, ok bool) {
	if text, isText := strings.CutPrefix(context, `SQL statement "`); isText {
		end := nextFrame.FindStringIndex(text)
		if end == nil {
			return Site{Text: strings.TrimSuffix(text, `"`)}, true
		}
		site.Text, context = text[:end[0]], text[end[0]+2:]
	}
	frame, _, _ := strings.Cut(context, "\n")
	if strings.HasPrefix(frame, "PL/") {
		site.Frame = frame
		return site, true
	}
	if site.Text != "" {
		return site, true
	}
	if match := sqlFunction.FindStringSubmatch(frame); match != nil {
		index, _ := strconv.Atoi(match[2])
		return Site{Frame: match[1], InSQLFunction: true, Index: index}, true
	}
	return Site{}, false
}

// Function returns Frame without the line.
func (s Site) Function() string {
	if i := strings.LastIndex(s.Frame, " line "); i >= 0 && !s.InSQLFunction {
		return s.Frame[:i]
	}
	return s.Frame
}

// Dynamic reports whether the statement is bound anew each time that it runs.
func (s Site) Dynamic() bool { return strings.Contains(s.Frame, " EXECUTE") }

// DoBlock is the name that Callers gives an anonymous block.
const DoBlock = "inline_code_block"

// A Call is one frame of a call stack.
type Call struct {
	// Name is the function's bare name.
	Name string
	// Line is the statement's line in PL/pgSQL, and its number in LANGUAGE sql.
	Line int
}

// Call returns the function that holds the statement. It is zero for another language.
func (s Site) Call() Call {
	if s.InSQLFunction {
		return Call{Name: strings.TrimSuffix(strings.TrimPrefix(s.Frame, `SQL function "`), `"`), Line: s.Index}
	}
	match := plpgsqlName.FindStringSubmatch(s.Frame)
	if match == nil {
		return Call{}
	}
	call := Call{Name: match[1]}
	if call.Name[0] == '"' {
		call.Name = strings.ReplaceAll(call.Name[1:len(call.Name)-1], `""`, `"`)
	}
	line, _, _ := strings.Cut(strings.TrimPrefix(s.Frame[len(s.Function()):], " line "), " ")
	call.Line, _ = strconv.Atoi(line)
	return call
}

// Stack returns the functions of PL/pgSQL and of LANGUAGE sql in a context, innermost first.
func Stack(context string) (stack []Call) {
	for frame := range strings.SplitSeq(context, "\n") {
		site, _ := SiteOf(frame)
		if call := site.Call(); call.Name != "" {
			stack = append(stack, call)
		}
	}
	return stack
}

// Callers returns the bare names of the PL/pgSQL functions on a call stack, and
// whether it also has functions of another procedural language.
func Callers(context string) (names []string, otherLanguage bool) {
	for frame := range strings.SplitSeq(context, "\n") {
		if name := (Site{Frame: frame}).Call().Name; name != "" {
			names = append(names, name)
		} else if strings.HasPrefix(frame, "PL/") && !strings.HasPrefix(frame, "PL/pgSQL") {
			otherLanguage = true
		}
	}
	return names, otherLanguage
}
