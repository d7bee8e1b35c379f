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

// Callers returns the bare names of the PL/pgSQL functions on a call stack, and
// whether it also has functions of another procedural language.
func Callers(context string) (names []string, otherLanguage bool) {
	for frame := range strings.SplitSeq(context, "\n") {
		if match := plpgsqlName.FindStringSubmatch(frame); match != nil {
			name := match[1]
			if name[0] == '"' {
				name = strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
			}
			names = append(names, name)
		} else if strings.HasPrefix(frame, "PL/") && !strings.HasPrefix(frame, "PL/pgSQL") {
			otherLanguage = true
		}
	}
	return names, otherLanguage
}
