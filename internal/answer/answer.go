// Package answer asks a lineage store what people want to know, and words the
// result. An answer says what it cannot see, and an empty one says why.
package answer

import (
	"context"
	"fmt"
	"io"
	"slices"

	"headwater/internal/platform/terminal"
	"headwater/pgstore"
)

// A Name is an object or a column as the user wrote it.
type Name struct {
	Text string
	// Domain and Namespace may be empty, unless Text alone is ambiguous.
	Domain, Namespace string
}

func (n Name) resolve(ctx context.Context, r *pgstore.Reader) (pgstore.Match, error) {
	return r.Resolve(ctx, n.Text, n.Domain, n.Namespace)
}

// A Note qualifies an answer. Scripts go by its Code, and people by its Text.
type Note struct {
	Code Code   `json:"code"`
	Text string `json:"text"`
}

// A Code is a kind of Note.
type Code string

// Why an answer is empty.
const (
	Dropped          Code = "dropped"
	NeighborsDropped Code = "neighbors_dropped"
	PastDropped      Code = "past_dropped"
	OnlyIndirect     Code = "only_indirect"
	OnlyOlder        Code = "only_older"
	Constant         Code = "constant"
	Unused           Code = "unused"
	NothingRecorded  Code = "nothing_recorded"
	NoPath           Code = "no_path"
	Reversed         Code = "reversed"
	NoMatch          Code = "no_match"
)

// What an answer may lack.
const (
	Gaps           Code = "gap"
	GapsElsewhere  Code = "gaps_elsewhere"
	ColumnsUnknown Code = "columns_unknown"
	More           Code = "more"
	DeadLetters    Code = "dead_letters"
	SilentSource   Code = "silent_source"
	StoppedSource  Code = "stopped_source"
	NotSeen        Code = "not_seen"
)

// Notes are in the order of their importance.
type Notes []Note

func (n *Notes) add(code Code, format string, args ...any) {
	*n = append(*n, Note{code, fmt.Sprintf(format, args...)})
}

func (n *Notes) has(code Code) bool {
	return slices.ContainsFunc(*n, func(note Note) bool { return note.Code == code })
}

func (n *Notes) print(p *terminal.Printer) {
	for _, note := range *n {
		tone := terminal.Plain
		switch note.Code {
		case Dropped, PastDropped, Gaps, GapsElsewhere, ColumnsUnknown, DeadLetters, SilentSource:
			tone = terminal.Yellow
		case NotSeen, More:
			tone = terminal.Dim
		}
		p.Paragraph(tone, note.Text)
	}
}

// A Format is a way to write an answer.
type Format string

// The formats. Tree and Table are for people.
const (
	Tree    Format = "tree"
	Table   Format = "table"
	JSON    Format = "json"
	CSV     Format = "csv"
	DOT     Format = "dot"
	Mermaid Format = "mermaid"
)

// Output says how and where to write an answer.
type Output struct {
	// Format may be empty, for the one that suits the answer best.
	Format Format
	Stdout io.Writer
	// Stderr takes the notes where the format has no place for them.
	Stderr io.Writer
}

// text writes for people.
func (o Output) text(print func(*terminal.Printer)) error {
	p := terminal.NewPrinter(o.Stdout)
	print(p)
	return p.Flush()
}

func (o Output) aside(notes Notes) error {
	p := terminal.NewPrinter(o.Stderr)
	notes.print(p)
	return p.Flush()
}

func (o Output) csv(header []string, rows [][]string, notes Notes) error {
	if err := terminal.CSV(o.Stdout, header, rows); err != nil {
		return err
	}
	return o.aside(notes)
}

func (o Output) diagram(g *terminal.Graph, notes Notes) error {
	draw := terminal.DOT
	if o.Format == Mermaid {
		draw = terminal.Mermaid
		if !terminal.FitsMermaid(g) {
			notes = append(Notes{{More, "Mermaid does not draw a diagram this large by default. Lower --distance, or use --format dot."}}, notes...)
		}
	}
	if err := draw(o.Stdout, g); err != nil {
		return err
	}
	return o.aside(notes)
}
