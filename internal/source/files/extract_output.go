package files

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"iter"

	"headwater/internal/platform/terminal"
	"headwater/lineage"
)

// Formats lists the forms of output.
var Formats = []string{"table", "json", "csv"}

// An edge is one line of output. What it lacks is null in JSON.
type edge struct {
	QueryID      string           `json:"query_id"`
	Kind         lineage.EdgeKind `json:"kind"`
	Source       string           `json:"source"`
	SourceColumn *string          `json:"source_column"`
	Target       string           `json:"target"`
	TargetColumn *string          `json:"target_column"`
	Flow         *string          `json:"flow"`
	// The default namespace is left out.
	SourceNamespace string `json:"source_namespace,omitempty"`
	TargetNamespace string `json:"target_namespace,omitempty"`
}

func edgesOf(statement *lineage.Statement, target *lineage.Target, indirect bool) iter.Seq[edge] {
	return func(yield func(edge) bool) {
		for i := range target.Sources {
			source := &target.Sources[i]
			if source.Relation.SameObject(&target.Relation) {
				continue
			}
			e := edge{
				QueryID: statement.QueryID, Kind: statement.Lineage.Kind,
				Source: source.Relation.QualifiedName(), SourceNamespace: shownNamespace(&source.Relation),
				Target: target.Relation.QualifiedName(), TargetNamespace: shownNamespace(&target.Relation),
			}
			if source.ObjectEdge && !yield(e) {
				return
			}
			for _, pair := range source.Columns {
				if !yield(e.with(pair.Source, pair.Target, pair.Flow)) {
					return
				}
			}
			for _, decider := range source.Indirect {
				if indirect && !yield(e.with(decider.Source, "", decider.Flow)) {
					return
				}
			}
		}
	}
}

func (e edge) with(sourceColumn, targetColumn string, flow lineage.Flow) edge {
	e.SourceColumn, e.TargetColumn, e.Flow = orNull(sourceColumn), orNull(targetColumn), orNull(string(flow))
	return e
}

func (e edge) cells() []string {
	return []string{e.QueryID, string(e.Kind), e.Source, orEmpty(e.SourceColumn), e.Target, orEmpty(e.TargetColumn), orEmpty(e.Flow)}
}

func shownNamespace(r *lineage.Relation) string {
	if r.Namespace == lineage.Default {
		return ""
	}
	return r.Namespace
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

// pageRows is how many rows of a table are held back to align their columns.
const pageRows = 5000

// An output writes edges as they come. It keeps its first error.
type output struct {
	w       *bufio.Writer
	format  string
	rows    [][]string
	count   int
	compact bytes.Buffer
	err     error
}

func newOutput(w io.Writer, format string) *output {
	o := &output{w: bufio.NewWriter(w), format: format}
	if format == "csv" {
		o.rows = [][]string{{"query_id", "kind", "source", "source_column", "target", "target_column", "flow"}}
	}
	return o
}

func (o *output) add(e edge) {
	o.count++
	switch {
	case o.err != nil:
	case o.format == "json":
		o.err = o.writeJSON(e)
	default:
		if o.format == "table" && o.count == 1 {
			o.rows = [][]string{{"QUERY", "KIND", "SOURCE", "COLUMN", "TARGET", "COLUMN", "FLOW"}}
		}
		if o.rows = append(o.rows, e.cells()); len(o.rows) >= pageRows {
			o.err = o.flush()
		}
	}
}

func (o *output) writeJSON(e edge) error {
	var indented bytes.Buffer
	if err := terminal.JSON(&indented, e); err != nil {
		return err
	}
	o.compact.Reset()
	if err := json.Compact(&o.compact, indented.Bytes()); err != nil {
		return err
	}
	o.compact.WriteByte('\n')
	_, err := o.compact.WriteTo(o.w)
	return err
}

func (o *output) flush() error {
	rows := o.rows
	o.rows = nil
	switch {
	case o.err != nil || len(rows) == 0:
	case o.format == "csv":
		o.err = terminal.CSV(o.w, rows[0], rows[1:])
	default:
		printer := terminal.NewPrinter(o.w)
		printer.Table(nil, rows)
		o.err = printer.Flush()
	}
	if o.err == nil {
		o.err = o.w.Flush()
	}
	return o.err
}
