package answer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"headwater/internal/platform/terminal"
	"headwater/lineage"
	"headwater/pgstore"
)

// Write writes l, as a tree unless o says otherwise.
func (l *Lineage) Write(o Output) error {
	switch o.Format {
	case JSON:
		return terminal.JSON(o.Stdout, l)
	case CSV:
		return o.csv(edgeHeader, each(l.Edges, edgeRecord), l.Notes)
	case DOT, Mermaid:
		return o.diagram(l.graph(), l.Notes)
	}
	return o.text(func(p *terminal.Printer) {
		if o.Format == Table && len(l.Edges) > 0 {
			p.Table([]string{"HOPS", "SOURCE", "TARGET", "FLOW", "KIND", "LAST SEEN (UTC)", "BY"}, each(l.Edges, l.row))
		} else {
			p.Tree(l.graph())
		}
		printStatements(p, l.Edges, l.Start.Namespace)
		p.Line(terminal.Plain, "")
		if len(l.Edges) > 0 {
			p.Paragraph(terminal.Dim, l.summary())
		}
		l.Notes.print(p)
	})
}

func (l *Lineage) graph() *terminal.Graph {
	g := graphOf(l.Start, l.Edges, l.Gaps)
	g.Upstream, g.More = l.Direction == pgstore.Upstream, l.more
	return g
}

// near names m, with its namespace only if that is not the start's.
func (l *Lineage) near(m pgstore.Match) string { return nodeOf(m).Label(l.Start.Namespace) }

func (l *Lineage) summary() string {
	hops := terminal.Count(l.Edges[len(l.Edges)-1].Distance, "hop")
	if l.End != nil {
		return l.near(l.Start) + " reaches " + l.near(*l.End) + " in " + terminal.Count(l.pathLength(), "hop") + "."
	}
	var reached []terminal.Node
	for i := range l.Edges {
		if _, far := ends(&l.Edges[i], l.Direction); far != nodeOf(l.Start) {
			reached = append(reached, far)
		}
	}
	return countNodes(unique(reached)) + " " + strings.ToLower(string(l.Direction)) + ", within " + hops + "."
}

// countNodes words how many objects, and how many of their columns, nodes are.
func countNodes(nodes []terminal.Node) string {
	objects := terminal.Count(len(objectsOf(nodes)), "object")
	columns := len(slices.DeleteFunc(slices.Clone(nodes), func(n terminal.Node) bool { return n.Column == "" }))
	if columns == 0 {
		return objects
	}
	return objects + " (" + terminal.Count(columns, "column") + ")"
}

func (l *Lineage) row(e pgstore.Edge) []string {
	home := l.Start.Namespace
	return []string{strconv.Itoa(e.Distance), sourceOf(&e).Label(home) + statusMark(e.SourceStatus), targetOf(&e).Label(home) + statusMark(e.TargetStatus),
		cmp.Or(string(e.Flow), "-"), string(e.Kind), when(e.Process), who(e.Process)}
}

func statusMark(status string) string {
	if status == statusMasked || status == statusReplaced {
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

func who(p pgstore.Process) string {
	if p.User != "" && p.Application != "" {
		return p.User + " (" + p.Application + ")"
	}
	return cmp.Or(p.User, p.Application, "-")
}

// printStatements shows each statement whose text was asked for, once.
func printStatements(p *terminal.Printer, edges []pgstore.Edge, home string) {
	shown := map[[2]string]bool{}
	for _, e := range edges {
		key := [2]string{e.Process.QueryID, e.Process.QueryText}
		if e.Process.QueryText == "" || shown[key] {
			continue
		}
		shown[key] = true
		p.Line(terminal.Plain, "")
		heading := targetOf(&e).Whole().Label(home) + ", " + when(e.Process)
		if writer := who(e.Process); writer != "-" {
			heading += ", by " + writer
		}
		p.Line(terminal.Bold, heading+", query "+e.Process.QueryID)
		p.Quote(e.Process.QueryText)
	}
}

var processHeader = []string{"query_id", "updated_on", "user_name", "application", "evidence", "query_text"}

func processRecord(p pgstore.Process) []string {
	return []string{p.QueryID, p.UpdatedOn.UTC().Format(time.RFC3339Nano), p.User, p.Application, string(p.Evidence), p.QueryText}
}

var edgeHeader = append([]string{"distance", "source", "source_column", "target", "target_column", "flow", "kind",
	"source_status", "target_status", "source_namespace", "target_namespace"}, processHeader...)

func edgeRecord(e pgstore.Edge) []string {
	return append([]string{strconv.Itoa(e.Distance), e.Source, e.SourceColumn, e.Target, e.TargetColumn, string(e.Flow), string(e.Kind),
		e.SourceStatus, e.TargetStatus, e.SourceNamespace, e.TargetNamespace}, processRecord(e.Process)...)
}
