package text

import (
	"fmt"
	"io"
	"strings"
	"unicode"
)

// What Mermaid draws unless its host raises maxEdges and maxTextSize.
const (
	mermaidMaxEdges = 500
	mermaidMaxText  = 50_000
)

// fitsMermaid reports whether g is within Mermaid's default limits.
func fitsMermaid(g *Graph) bool {
	return len(g.links()) <= mermaidMaxEdges && len(g.diagram().mermaid()) <= mermaidMaxText
}

// DrawMermaid writes g as a flowchart, with data flowing from left to right.
func DrawMermaid(w io.Writer, g *Graph) error {
	_, err := io.WriteString(w, g.diagram().mermaid())
	return err
}

func (d *diagram) mermaid() string {
	var b, styles strings.Builder
	b.WriteString("flowchart LR\n")
	for _, group := range d.groups {
		indent := "  "
		if group.label != "" {
			fmt.Fprintf(&b, "  subgraph %s[%s]\n", group.id, mermaidText(group.label))
			indent = "    "
		}
		for _, box := range group.boxes {
			fmt.Fprintf(&b, "%s%s[%s]\n", indent, box.id, mermaidText(box.label))
			if box.start {
				fmt.Fprintf(&styles, "  style %s stroke-width:3px\n", box.id)
			}
			if box.gap {
				fmt.Fprintf(&styles, "  style %s stroke:red\n", box.id)
			}
		}
		if group.label != "" {
			b.WriteString("  end\n")
		}
	}
	for _, arrow := range d.arrows {
		line := "-->"
		if arrow.dashed {
			line = "-.->"
		}
		if label := strings.TrimSpace(arrow.label); label != "" {
			line += "|" + mermaidText(label) + "|"
		}
		fmt.Fprintf(&b, "  %s %s %s\n", arrow.from, line, arrow.to)
	}
	return b.String() + styles.String()
}

// mermaidText quotes a label. Mermaid reads directives, HTML, Markdown, icons
// and formulas inside quotes, so all but plainly harmless characters become
// entity codes.
func mermaidText(text string) string {
	runes := []rune(text)
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	var b strings.Builder
	for i, r := range runes {
		var harmless bool
		switch r {
		case '(', ')', ',':
			harmless = true
		case ' ':
			// "direction LR" is a statement wherever it stands in a line.
			harmless = !strings.HasSuffix(b.String(), "direction")
		case '_', '.':
			// Elsewhere these make emphasis, a numbered list or a link.
			harmless = inWord(i-1) && inWord(i+1) && !strings.HasSuffix(b.String(), "www")
		case 'ﬂ':
			// Mermaid's own stand-in for an entity starts with this letter.
		default:
			harmless = inWord(i)
		}
		if harmless {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return `"` + b.String() + `"`
}
