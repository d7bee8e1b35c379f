package text

import (
	"strings"
	"testing"
	"unicode"

	"headwater/internal/answer"
	"headwater/internal/platform/terminal"
)

func printed(t *testing.T, print func(*terminal.Printer)) string {
	t.Helper()
	var out strings.Builder
	p := terminal.NewPrinter(&out)
	print(p)
	if err := p.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func requireText(t *testing.T, got, want string) {
	t.Helper()
	if want = strings.TrimPrefix(want, "\n"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestNoFormatPassesAControlCharacter(t *testing.T) {
	const name = "a\x1b[31m\r\u009b\u202e\x00\xff\nforged"
	start, other := answer.Node{Namespace: name, Object: name, Column: name}, answer.Node{Namespace: name + "2", Object: name, Column: name}
	g := &Graph{Start: start, Edges: []Edge{{Source: start, Target: other}}, Gaps: map[answer.Node][]string{other: {name}}}
	for i := range foldAbove + 1 {
		g.Edges = append(g.Edges, Edge{Source: start, Target: answer.Node{Namespace: name, Object: "wide", Column: name + terminal.Number(i)}})
	}
	var out strings.Builder
	out.WriteString(printed(t, func(p *terminal.Printer) {
		drawTree(p, g)
		p.Table([]string{name}, [][]string{{name, name}})
		p.Line(terminal.Red, name)
		p.Paragraph(terminal.Red, name)
		p.Quote(name)
	}))
	for _, err := range []error{DrawDOT(&out, g), DrawMermaid(&out, g), terminal.JSON(&out, name)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if strings.Contains(out.String(), "\nforged") {
		t.Errorf("a name began a line of its own:\n%s", &out)
	}
	if err := terminal.CSV(&out, []string{name}, nil); err != nil {
		t.Fatal(err)
	}
	if i := strings.IndexFunc(out.String(), func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }); i >= 0 {
		t.Errorf("a control character at %d of %q", i, &out)
	}
}
