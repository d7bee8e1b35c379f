// Package migration reads migration files as their tools would, and returns the
// statements of the way up. It interprets none of them.
package migration

import (
	"regexp"
	"strings"

	"headwater/internal/pg/sqltext"
)

// A Script is what a tool runs as one unit: a file, or one changeset of a file.
type Script struct {
	// InTransaction says that the file's own marks show that its tool wraps it in
	// a transaction. Where it is false, the tool may still do so.
	InTransaction bool
	Steps         []Step
}

// A Step is one statement, or something that a server cannot run.
type Step struct {
	File string
	// Line counts from 1.
	Line int
	Text string
	// NotSQL says what the step is, if it is no statement: "a Python step".
	NotSQL string
}

// The comment lines by which tools divide a file.
var (
	upMark = regexp.MustCompile(`(?i)^--\s*(\+goose\s+up\b|migrate:up\b|\+migrate\s+up\b|up migration$)`)
	// The last three are those of node-pg-migrate, MyBatis and tern.
	downMark = regexp.MustCompile(`(?i)^--\s*(\+goose\s+down\b|migrate:down\b|\+migrate\s+down\b|` +
		`down migration$|//\s*@undo\b|-- create above / drop below)`)
	statementMark = regexp.MustCompile(`(?i)^--\s*\+(goose|migrate)\s+statement(begin|end)\b`)
	changesetMark = regexp.MustCompile(`(?i)^--\s*changeset\s+\S.*:`)
	pythonMark    = regexp.MustCompile(`^--.*\bOPERATION (THAT )?CANNOT BE WRITTEN AS SQL`)

	gooseNoTransaction = regexp.MustCompile(`(?im)^\s*--\s*\+goose\s+no\s+transaction\b`)
	noTransaction      = regexp.MustCompile(`(?i)transaction:\s*"?false|\bnotransaction\b`)
	endDelimiter       = regexp.MustCompile(`(?i)\bendDelimiter:\s*"?([^\s"]+)`)
	otherEnginesOnly   = regexp.MustCompile(`(?i)\bdbms:\s*"?([^\s"]+)`)
)

// Parse returns the way up of one file's text.
func Parse(file, text string) []Script {
	p := parser{file: file, up: true, scripts: []Script{{}}, neverWrapped: gooseNoTransaction.MatchString(text)}
	for line := range strings.Lines(text) {
		p.line++
		p.take(line)
	}
	p.flush()
	var scripts []Script
	for _, script := range p.scripts {
		if len(script.Steps) > 0 {
			scripts = append(scripts, script)
		}
	}
	return scripts
}

// A parser gathers lines until a mark, which also ends a statement that lacks its semicolon.
type parser struct {
	file         string
	line         int
	up           bool
	neverWrapped bool
	// delimiter is what ends a statement in this Liquibase changeset, beside a semicolon.
	delimiter string
	scripts   []Script

	pending     strings.Builder
	pendingFrom int
}

func (p *parser) take(line string) {
	trimmed := strings.TrimSpace(line)
	switch {
	case p.takeMark(trimmed), !p.up:
	case p.delimiter != "" && endsWithDelimiter(trimmed, p.delimiter):
		p.gather(trimmed[:len(trimmed)-len(p.delimiter)])
		p.flush()
	default:
		p.gather(line)
	}
}

func (p *parser) takeMark(line string) bool {
	switch {
	case !strings.HasPrefix(line, "--"):
		return false
	case upMark.MatchString(line):
		p.startScript(line, true)
	case changesetMark.MatchString(line):
		p.startScript(line, runsOnPostgres(line))
		if match := endDelimiter.FindStringSubmatch(line); match != nil {
			p.delimiter = strings.TrimPrefix(match[1], `\n`)
		}
	case downMark.MatchString(line):
		p.flush()
		p.up = false
	case statementMark.MatchString(line):
		p.flush()
	case pythonMark.MatchString(line) && p.up:
		p.flush()
		p.add(Step{File: p.file, Line: p.line, Text: line, NotSQL: "a Python step"})
	default:
		return false
	}
	return true
}

func (p *parser) startScript(mark string, up bool) {
	p.flush()
	p.up, p.delimiter = up, ""
	// People write "-- Up migration" over plain SQL too, so that mark shows no tool.
	wrapped := !p.neverWrapped && !noTransaction.MatchString(mark) &&
		!strings.HasSuffix(strings.ToLower(mark), "migration")
	p.scripts = append(p.scripts, Script{InTransaction: wrapped})
}

// runsOnPostgres reads a changeset's list of engines, such as dbms:oracle,h2 or dbms:!mysql.
func runsOnPostgres(changeset string) bool {
	match := otherEnginesOnly.FindStringSubmatch(changeset)
	if match == nil {
		return true
	}
	onlyExclusions := true
	for engine := range strings.SplitSeq(strings.ToLower(match[1]), ",") {
		switch engine {
		case "postgresql", "all":
			return true
		case "!postgresql":
			return false
		}
		onlyExclusions = onlyExclusions && strings.HasPrefix(engine, "!")
	}
	return onlyExclusions
}

// endsWithDelimiter takes GO and / only on a line of their own, as Liquibase does.
func endsWithDelimiter(line, delimiter string) bool {
	if strings.EqualFold(delimiter, "go") || delimiter == "/" {
		return strings.EqualFold(line, delimiter)
	}
	return delimiter != ";" && strings.HasSuffix(line, delimiter)
}

func (p *parser) gather(text string) {
	if p.pending.Len() == 0 {
		p.pendingFrom = p.line
	}
	p.pending.WriteString(text)
}

func (p *parser) flush() {
	for _, statement := range sqltext.Split(p.pending.String()) {
		if isBookkeeping(statement.Text) {
			continue
		}
		line := p.pendingFrom + statement.Line - 1
		p.add(Step{File: p.file, Line: line, Text: statement.Text, NotSQL: whyNotSQL(statement.Text)})
	}
	p.pending.Reset()
}

func (p *parser) add(step Step) {
	last := &p.scripts[len(p.scripts)-1]
	last.Steps = append(last.Steps, step)
}

var (
	// idlePsqlCommand changes only what psql prints, or whether it stops.
	idlePsqlCommand = regexp.MustCompile(`^\\((un)?restrict|echo|qecho|warn|timing|pset|x|encoding|` +
		`(un)?set\s+(ON_ERROR_\w+|QUIET|VERBOSITY|ECHO\w*))\b`)
	// alembicRecord is Alembic's note of its own progress, in a table that a copy may lack.
	alembicRecord = regexp.MustCompile(`(?i)^(update|insert into|delete from)\s+(\w+\.)?alembic_version\b`)
)

func isBookkeeping(statement string) bool {
	return idlePsqlCommand.MatchString(statement) || alembicRecord.MatchString(statement)
}

func whyNotSQL(statement string) string {
	if strings.HasPrefix(statement, `\`) {
		return "a psql command"
	}
	if strings.Contains(statement, "${") && sqltext.NewCursor(statement).Has("$", "{") {
		return "a template, with a ${placeholder} to fill"
	}
	return ""
}
