package text

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"headwater/internal/answer"
	"headwater/internal/platform/terminal"
	"headwater/lineage"
	"headwater/pgstore"
)

// A walk words upstream, downstream and path: as a tree, unless it is told otherwise.
type walk struct {
	*answer.Lineage
	Output
}

func (w walk) print(p page) {
	if screen, drawn := p.(*terminal.Printer); drawn && (w.Format != Table || len(w.Edges) == 0) {
		drawTree(screen, w.graph())
	} else if !drawn {
		p.Paragraph(terminal.Bold, w.title())
	}
	if len(w.Edges) > 0 && (w.Format == Table || w.Format == Markdown) {
		header := []string{"HOPS", "SOURCE", "TARGET", "FLOW", "KIND", "LAST SEEN (UTC)", "BY"}
		p.Table(header, answer.Each(w.Edges, w.row))
	}
	if w.End != nil || w.Direction == pgstore.Upstream {
		section(p, []string{"COLUMN", "COMPUTED AS"}, w.expressions())
	}
	printStatements(p, w.Edges, w.Start.Namespace)
	blank(p)
	if len(w.Edges) > 0 {
		p.Paragraph(terminal.Dim, w.summary())
	}
	printNotes(p, w.Notes)
}

func (w walk) title() string {
	switch {
	case w.End != nil:
		return "From " + label(w.Start) + " to " + w.near(*w.End)
	case w.Direction == pgstore.Upstream:
		return "Upstream of " + label(w.Start)
	}
	return "Downstream of " + label(w.Start)
}

func (w walk) graph() *Graph {
	g := graphOf(w.Start, w.Edges, w.Gaps, w.More)
	g.Upstream = w.Direction == pgstore.Upstream
	return g
}

func label(m pgstore.Match) string { return answer.NodeOf(m).Label(lineage.Default) }

// near names m, with its namespace only if that is not the start's.
func (w walk) near(m pgstore.Match) string { return answer.NodeOf(m).Label(w.Start.Namespace) }

func (w walk) summary() string {
	if w.End != nil {
		return w.near(w.Start) + " reaches " + w.near(*w.End) + " in " + terminal.Count(w.PathLength(), "hop") + "."
	}
	var reached []answer.Node
	for _, e := range w.Edges {
		if _, far := answer.Ends(e, w.Direction); far != answer.NodeOf(w.Start) {
			reached = append(reached, far)
		}
	}
	hops := terminal.Count(w.Edges[len(w.Edges)-1].Distance, "hop")
	return countNodes(answer.Unique(reached)) + " " + strings.ToLower(string(w.Direction)) + ", within " + hops + "."
}

// countNodes words how many objects, and how many of their columns, nodes are.
func countNodes(nodes []answer.Node) string {
	objects := terminal.Count(len(answer.Unique(answer.Each(nodes, answer.Node.Whole))), "object")
	columns := len(slices.DeleteFunc(slices.Clone(nodes), func(n answer.Node) bool { return n.Column == "" }))
	if columns == 0 {
		return objects
	}
	return objects + " (" + terminal.Count(columns, "column") + ")"
}

// expressions says how each column on the way is computed. A plain copy needs no saying.
func (w walk) expressions() [][]string {
	var rows [][2]string
	for _, e := range w.Edges {
		if e.TargetColumn != "" && e.Process.Expression != "" && e.Flow != lineage.Identity {
			rows = append(rows, [2]string{answer.TargetOf(e).Label(w.Start.Namespace), e.Process.Expression})
		}
	}
	return answer.Each(answer.Unique(rows), func(row [2]string) []string { return row[:] })
}

func (w walk) row(e pgstore.Edge) []string {
	home := w.Start.Namespace
	return []string{strconv.Itoa(e.Distance),
		answer.SourceOf(e).Label(home) + statusMark(e.SourceStatus),
		answer.TargetOf(e).Label(home) + statusMark(e.TargetStatus),
		strings.TrimSpace(cmp.Or(string(e.Flow), "-") + " " + bridgeMark(e.Process.Through)),
		string(e.Kind), when(e.Process), who(e.Process.User, e.Process.Application)}
}

func statusMark(status string) string {
	if status == answer.StatusMasked || status == answer.StatusReplaced {
		return " (" + strings.ToLower(status) + ")"
	}
	return ""
}

func when(p pgstore.Process) string {
	if p.Evidence == lineage.Unexecuted || p.Evidence == lineage.Unverified {
		return terminal.Time(p.UpdatedOn) + " (" + string(p.Evidence) + ")"
	}
	return terminal.Time(p.UpdatedOn)
}

func who(role, application string) string {
	if role != "" && application != "" {
		return role + " (" + application + ")"
	}
	return cmp.Or(role, application, "-")
}

// printStatements shows each statement whose text was asked for, once.
func printStatements(p page, edges []pgstore.Edge, home string) {
	shown := map[[2]string]bool{}
	for _, e := range edges {
		key := [2]string{e.Process.QueryID, e.Process.QueryText}
		if e.Process.QueryText == "" || shown[key] {
			continue
		}
		shown[key] = true
		heading := answer.TargetOf(e).Whole().Label(home) + ", " + when(e.Process)
		if writer := who(e.Process.User, e.Process.Application); writer != "-" {
			heading += ", by " + writer
		}
		if e.Process.Routine != "" {
			heading += ", in " + e.Process.Routine
		}
		blank(p)
		p.Line(terminal.Bold, heading+", query "+e.Process.QueryID)
		p.Quote(e.Process.QueryText)
	}
}

var processHeader = []string{"query_id", "updated_on", "user_name", "application", "evidence", "query_text"}

func exactTime(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

func processRecord(p pgstore.Process) []string {
	return []string{p.QueryID, exactTime(p.UpdatedOn), p.User, p.Application, string(p.Evidence), p.QueryText}
}

func (w walk) records() (header []string, rows [][]string) {
	header = slices.Concat([]string{"distance", "source", "source_column", "target", "target_column", "flow", "kind",
		"source_status", "target_status", "source_namespace", "target_namespace"},
		processHeader, []string{"through", "expression"})
	return header, answer.Each(w.Edges, func(e pgstore.Edge) []string {
		return slices.Concat([]string{strconv.Itoa(e.Distance), e.Source, e.SourceColumn, e.Target, e.TargetColumn,
			string(e.Flow), string(e.Kind), e.SourceStatus, e.TargetStatus, e.SourceNamespace, e.TargetNamespace},
			processRecord(e.Process), []string{strings.Join(e.Process.Through, " "), e.Process.Expression})
	})
}
