package text

import (
	"strings"

	"github.com/rivo/uniseg"

	"headwater/internal/answer"
	"headwater/internal/platform/terminal"
	"headwater/lineage"
)

const (
	// maxIndent is the depth at which a branch starts again from the margin.
	maxIndent = 10
	// foldAbove is how many like columns of one object still get a line each.
	foldAbove = 8
	// maxGapReason bounds a gap's reason beside its node.
	maxGapReason = 120
)

// drawTree writes g as a tree in which every edge appears once.
func drawTree(p *terminal.Printer, g *Graph) {
	t := treeWriter{Printer: p, graph: g, pending: g.spanningForest()}
	for i := 0; i < len(t.pending); i++ {
		root := t.pending[i]
		switch label := p.Paint(terminal.Bold, root.node.Label(g.Start.Namespace)); {
		case i == 0:
			p.Painted(p.Paint(terminal.Bold, root.node.Label(lineage.Default)), t.nodeMarks(root.node))
		case root.link == nil:
			p.Painted("\n", label)
		default:
			p.Painted("\n", label, t.mark(terminal.Dim, "(continued)"))
		}
		t.children(root, "", 1)
		t.writeRows()
	}
}

type treeWriter struct {
	*terminal.Printer
	graph *Graph
	// pending are the roots to write, to which branches that lie too deep are added.
	pending []*branch
	// rows are held back until the widest is known.
	rows []treeRow
}

// A treeRow is painted text, which takes width cells, and the marks beside it.
type treeRow struct {
	text  string
	width int
	marks string
}

func (t *treeWriter) addRow(lead, label, marks string) {
	// The last parts tell names apart, so the catalog and database recede.
	tails := answer.Tails(label)
	name := tails[max(0, len(tails)-2)]
	text := t.Paint(terminal.Dim, lead+strings.TrimSuffix(label, name)) + t.Paint(terminal.Plain, name)
	t.rows = append(t.rows, treeRow{text, uniseg.StringWidth(lead + terminal.Safe(label)), marks})
}

// writeRows lines the marks up in a column.
func (t *treeWriter) writeRows() {
	column := 0
	for _, row := range t.rows {
		if row.width <= terminal.MaxAlignedWidth {
			column = max(column, row.width)
		}
	}
	for _, row := range t.rows {
		if row.marks != "" {
			row.text += strings.Repeat(" ", max(0, column-row.width))
		}
		t.Painted(row.text, row.marks)
	}
	t.rows = t.rows[:0]
}

func (t *treeWriter) children(parent *branch, indent string, depth int) {
	groups := t.fold(parent.children)
	for i, group := range groups {
		fork, under := "├── ", indent+"│   "
		if i == len(groups)-1 {
			fork, under = "└── ", indent+"    "
		}
		b := group[0]
		label := b.node.Label(t.graph.Start.Namespace)
		switch {
		case len(group) > 1:
			t.folded(group, indent+fork, under)
		case depth == maxIndent && len(b.children) > 0:
			t.addRow(indent+fork, label, t.marks(b)+t.mark(terminal.Dim, "(continued below)"))
			t.pending = append(t.pending, b)
		default:
			t.addRow(indent+fork, label, t.marks(b))
			t.children(b, under, depth+1)
		}
	}
}

// fold groups the many columns of one object that are leaves with equal marks.
// Every other branch is a group of its own.
func (t *treeWriter) fold(branches []*branch) [][]*branch {
	type likeness struct {
		object answer.Node
		marks  string
	}
	keys, alike := make([]likeness, len(branches)), map[likeness][]*branch{}
	for i, b := range branches {
		if b.node.Column != "" && len(b.children) == 0 {
			keys[i] = likeness{b.node.Whole(), t.foldedMarks(b)}
			alike[keys[i]] = append(alike[keys[i]], b)
		}
	}
	var groups [][]*branch
	for i, b := range branches {
		if group := alike[keys[i]]; len(group) <= foldAbove {
			groups = append(groups, []*branch{b})
		} else if group[0] == b {
			groups = append(groups, group)
		}
	}
	return groups
}

func (t *treeWriter) folded(group []*branch, lead, under string) {
	object := group[0].node.Whole().Label(t.graph.Start.Namespace)
	t.addRow(lead, object+", "+terminal.Count(len(group), "column"), t.foldedMarks(group[0]))
	names := make([]string, len(group))
	for i, b := range group {
		names[i] = terminal.Safe(lineage.QuoteName(b.node.Column))
	}
	for _, line := range terminal.Wrap(names, t.Width-uniseg.StringWidth(under)-2) {
		t.rows = append(t.rows, treeRow{text: t.Paint(terminal.Dim, under) + "  " + line})
	}
}

// foldedMarks leaves out the column that b comes from, which is seldom shared.
func (t *treeWriter) foldedMarks(b *branch) string {
	anonymous := *b
	anonymous.via = ""
	return t.marks(&anonymous)
}

func (t *treeWriter) marks(b *branch) string {
	tone := terminal.Cyan
	if !b.link.direct {
		tone = terminal.Dim
	}
	marks := t.mark(tone, b.link.flowText())
	if b.via != "" {
		marks += t.mark(terminal.Dim, "via "+lineage.QuoteName(b.via))
	}
	marks += t.mark(terminal.Yellow, bridgeMark(b.link.through))
	if b.link.replaced {
		marks += t.mark(terminal.Yellow, "(source replaced)")
	}
	switch {
	case b.cycle:
		return marks + t.mark(terminal.Yellow, "(cycle)")
	case b.first != nil:
		return marks + t.mark(terminal.Dim, "(repeat)")
	}
	return marks + t.nodeMarks(b.node)
}

func (t *treeWriter) nodeMarks(n answer.Node) string {
	var marks string
	if t.graph.Masked[n] {
		marks += t.mark(terminal.Yellow, "(masked)")
	}
	if reasons := t.graph.Gaps[n]; len(reasons) > 0 {
		shown := []string{terminal.Clip(reasons[0], maxGapReason)}
		if len(reasons) > 1 {
			shown = append(shown, "and "+terminal.Number(len(reasons)-1)+" more")
		}
		marks += t.mark(terminal.Red, "(gap: "+strings.Join(shown, "; ")+")")
	}
	if t.graph.More[n] {
		marks += t.mark(terminal.Dim, "(more)")
	}
	return marks
}

func (t *treeWriter) mark(tone terminal.Tone, text string) string {
	if text == "" {
		return ""
	}
	return "  " + t.Paint(tone, text)
}
