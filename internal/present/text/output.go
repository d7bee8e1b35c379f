// Package text words the results of package answer, and writes them as trees, tables,
// JSON, CSV, Markdown and diagrams. In each, whatever users named or typed stays text.
package text

import (
	"fmt"
	"io"

	"headwater/internal/answer"
	"headwater/internal/platform/terminal"
)

// A Format is a way to write an answer.
type Format string

// The formats. Tree and Table are for people, and Markdown for a pull request.
const (
	Tree     Format = "tree"
	Table    Format = "table"
	Markdown Format = "markdown"
	JSON     Format = "json"
	CSV      Format = "csv"
	DOT      Format = "dot"
	Mermaid  Format = "mermaid"
)

// Output says how and where to write an answer.
type Output struct {
	// Format may be empty, for the one that suits the answer best.
	Format Format
	Stdout io.Writer
	// Stderr takes the notes where the format has no place for them.
	Stderr io.Writer
	// QueryText shows the whole text of each query that uses something.
	QueryText bool
}

// A page takes prose and tables: a terminal's printer, or a Markdown document.
type page interface {
	Line(tone terminal.Tone, text string)
	Paragraph(tone terminal.Tone, text string)
	Table(header []string, rows [][]string)
	Quote(text string)
	Flush() error
}

// A sheet is an answer that CSV can hold.
type sheet interface {
	records() (header []string, rows [][]string)
}

// A drawing is an answer that a diagram can hold.
type drawing interface{ graph() *Graph }

// Write words a result of package answer, and writes it.
func (o Output) Write(result any) error {
	Word(result)
	if o.Format == JSON {
		return terminal.JSON(o.Stdout, result)
	}
	view, notes := o.viewOf(result)
	if s, fits := view.(sheet); fits && o.Format == CSV {
		header, rows := s.records()
		if err := terminal.CSV(o.Stdout, header, rows); err != nil {
			return err
		}
		return o.aside(notes)
	}
	if d, fits := view.(drawing); fits && (o.Format == DOT || o.Format == Mermaid) {
		return o.diagram(d.graph(), notes)
	}
	p := o.page()
	view.print(p)
	return p.Flush()
}

func (o Output) viewOf(result any) (view interface{ print(page) }, notes answer.Notes) {
	switch r := result.(type) {
	case *answer.Lineage:
		return walk{r, o}, r.Notes
	case *answer.Assessment:
		return impact{r, o}, r.Notes
	case *answer.Usage:
		return usage{r, o}, r.Notes
	case *answer.Idleness:
		return idleness{r}, r.Notes
	case *answer.Doubts:
		return doubts{r}, r.Notes
	case *answer.Spread:
		return spread{r}, r.Notes
	case *answer.Matches:
		return matches{r}, r.Notes
	case *answer.Health:
		return health{r}, r.Notes
	}
	panic(fmt.Sprintf("text: %T is no answer", result))
}

func (o Output) page() page {
	if o.Format == Markdown {
		return &markdownPage{out: o.Stdout}
	}
	return terminal.NewPrinter(o.Stdout)
}

func (o Output) aside(notes answer.Notes) error {
	p := terminal.NewPrinter(o.Stderr)
	printNotes(p, notes)
	return p.Flush()
}

func (o Output) diagram(g *Graph, notes answer.Notes) error {
	draw := DrawDOT
	if o.Format == Mermaid {
		draw = DrawMermaid
		if !fitsMermaid(g) {
			const tooLarge = "Mermaid does not draw a diagram this large by default. " +
				"Lower --distance, or use --format dot."
			notes = append(answer.Notes{{Code: answer.More, Text: tooLarge}}, notes...)
		}
	}
	if err := draw(o.Stdout, g); err != nil {
		return err
	}
	return o.aside(notes)
}

func blank(p page) { p.Line(terminal.Plain, "") }

// section writes a table after a blank line, unless it has no rows.
func section(p page, header []string, rows [][]string) {
	if len(rows) > 0 {
		blank(p)
		p.Table(header, rows)
	}
}

// titledSection is a section under a sentence.
func titledSection(p page, title string, header []string, rows [][]string) {
	if len(rows) > 0 {
		blank(p)
		p.Paragraph(terminal.Plain, title)
		p.Table(header, rows)
	}
}

// endWithNotes writes notes after a blank line, if there are any.
func endWithNotes(p page, notes answer.Notes) {
	if len(notes) > 0 {
		blank(p)
		printNotes(p, notes)
	}
}

func printNotes(p page, notes answer.Notes) {
	for _, note := range notes {
		tone := terminal.Plain
		switch note.Code {
		case answer.Dropped, answer.PastDropped, answer.Gaps, answer.GapsElsewhere, answer.ColumnsUnknown,
			answer.DeadLetters, answer.SilentSource, answer.BlindSpot, answer.Stale, answer.Unwatched:
			tone = terminal.Yellow
		case answer.NotSeen, answer.Covered, answer.More:
			tone = terminal.Dim
		}
		p.Paragraph(tone, note.Text)
	}
}
