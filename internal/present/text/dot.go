package text

import (
	"fmt"
	"io"
	"strings"
)

// Graphviz reads entities and backslash escapes even in a quoted label.
var dotEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `&`, `&amp;`)

func dotText(text string) string { return `"` + dotEscaper.Replace(text) + `"` }

// DrawDOT writes g for Graphviz, with data flowing from left to right.
func DrawDOT(w io.Writer, g *Graph) error {
	d := g.diagram()
	var b strings.Builder
	b.WriteString(`digraph lineage {
  graph [rankdir=LR, fontname="Helvetica", fontsize=11, style=rounded, color=gray60];
  node [shape=box, style=rounded, fontname="Helvetica", fontsize=11, height=0.3];
  edge [fontname="Helvetica", fontsize=8, color=gray40, fontcolor=gray30];
`)
	for _, group := range d.groups {
		indent := "  "
		if group.label != "" {
			fmt.Fprintf(&b, "  subgraph %s {\n    label=%s;\n", group.id, dotText(group.label))
			indent = "    "
		}
		for _, box := range group.boxes {
			fmt.Fprintf(&b, "%s%s [label=%s", indent, box.id, dotText(box.label))
			if box.start {
				b.WriteString(`, style="rounded,filled", fillcolor="#dbeafe"`)
			}
			if box.gap {
				b.WriteString(`, color="#dc2626"`)
			}
			b.WriteString("];\n")
		}
		if group.label != "" {
			b.WriteString("  }\n")
		}
	}
	for _, arrow := range d.arrows {
		style := ""
		if arrow.dashed {
			style = ", style=dashed"
		}
		fmt.Fprintf(&b, "  %s -> %s [label=%s%s];\n", arrow.from, arrow.to, dotText(arrow.label), style)
	}
	b.WriteString("}\n")
	_, err := io.WriteString(w, b.String())
	return err
}
