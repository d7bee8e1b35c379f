package sqltext

import (
	"slices"
	"strings"
)

// A Statement is one statement of a script, from its first token to its last,
// without the semicolon. A psql command is one too, and starts with a backslash.
type Statement struct {
	Text string
	// Line counts from 1, and Offset is in bytes.
	Line, Offset int
}

// Split returns a script's statements. It leaves out empty ones, and the rows
// that follow COPY FROM STDIN.
func Split(script string) []Statement {
	var statements []Statement
	line, counted := 1, 0
	add := func(start, end int) {
		line, counted = line+strings.Count(script[counted:start], "\n"), start
		statements = append(statements, Statement{Text: script[start:end], Line: line, Offset: start})
	}
	l := lexer{text: script}
	var current progress
	for {
		token, ok := l.next()
		switch {
		case token.Kind == comment:
			continue
		case ok && !token.Is(`\`) && (!token.Is(";") || current.depth > 0):
			current.take(token)
			continue
		}
		if len(current.head) > 0 {
			add(current.head[0].Offset, current.last.End())
		}
		switch {
		case !ok:
			return statements
		case token.Is(`\`) && l.peek(0) == ';': // psql sends the statements on both sides together
		case token.Is(`\`):
			l.skipToLineEnd()
			add(token.Offset, l.at)
			if readsRows(script[token.End():l.at]) {
				l.skipRows()
			}
		case current.readsRows:
			l.skipRows()
		}
		current = progress{}
	}
}

// headTokens is enough for CREATE OR REPLACE RULE.
const headTokens = 4

// progress is what Split knows of the statement so far.
type progress struct {
	// head is the first few tokens.
	head []Token
	last Token
	// depth counts what is open and may hold semicolons: a rule's parentheses,
	// or the blocks of BEGIN ATOMIC. Other parentheses do not count, so that a
	// missing one spoils a single statement.
	depth     int
	readsRows bool
}

func (p *progress) take(token Token) {
	if len(p.head) < headTokens {
		p.head = append(p.head, token)
	}
	switch {
	case p.head[0].Is("copy"):
		p.readsRows = p.readsRows || p.last.Is("from") && token.Is("stdin")
	case p.creates("rule") && token.Is("("):
		p.depth++
	case p.creates("rule") && token.Is(")"):
		p.depth--
	case !p.creates("function") && !p.creates("procedure"):
	case p.last.Is("begin") && token.Is("atomic"), p.depth > 0 && token.Is("case"):
		p.depth++
	case p.depth > 0 && token.Is("end"):
		p.depth--
	}
	p.last = token
}

// readsRows reports whether a psql command is followed by rows.
func readsRows(command string) bool {
	var p progress
	for _, token := range Tokens(command) {
		p.take(token)
	}
	return p.readsRows
}

func (p *progress) creates(object string) bool {
	if !p.head[0].Is("create") {
		return false
	}
	i := slices.IndexFunc(p.head[1:], func(t Token) bool { return !t.Is("or") && !t.Is("replace") })
	return i >= 0 && p.head[1+i].Is(object)
}

// skipRows moves past the line that ends COPY's rows. With no such line, the
// rows come separately, as they do from a driver.
func (l *lexer) skipRows() {
	at := l.at
	for line := range strings.Lines(l.text[l.at:]) {
		if at += len(line); strings.TrimRight(line, "\r\n") == `\.` {
			l.at = at
			return
		}
	}
}
