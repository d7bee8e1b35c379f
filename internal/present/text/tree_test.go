package text

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"headwater/internal/answer"
	"headwater/internal/platform/terminal"
	"headwater/lineage"
)

func node(name string) answer.Node {
	object, column, _ := strings.Cut(name, ".")
	return answer.Node{Namespace: lineage.Default, Object: object, Column: column}
}

// graph reads edges of the form "source target [FLOW]".
func graph(start string, edges ...string) *Graph {
	g := &Graph{Start: node(start)}
	for _, edge := range edges {
		fields := append(strings.Fields(edge), "")
		g.Edges = append(g.Edges, Edge{Source: node(fields[0]), Target: node(fields[1]), Flow: lineage.Flow(fields[2])})
	}
	return g
}

func tree(t *testing.T, g *Graph) string {
	return printed(t, func(p *terminal.Printer) { drawTree(p, g) })
}

func TestTreeTellsARepeatFromACycle(t *testing.T) {
	g := graph("a", "a b IDENTITY", "a c FILTER", "a c AGGREGATION", "b d", "c d JOIN", "d b IDENTITY")
	g.Edges[0].Replaced = true
	g.Gaps = map[answer.Node][]string{node("d"): {"opaque", "other"}}
	g.Masked, g.More = map[answer.Node]bool{node("c"): true}, map[answer.Node]bool{node("d"): true}
	requireText(t, tree(t, g), `
a
├── b          IDENTITY  (source replaced)
│   └── d      (gap: opaque; and 1 more)  (more)
│       └── b  IDENTITY  (cycle)
└── c          AGGREGATION, FILTER  (masked)
    └── d      JOIN  (repeat)
`)
}

func TestTreeGoesOnFromAnObjectWhoseRowsAreAffected(t *testing.T) {
	requireText(t, tree(t, graph("a.x", "a.x b FILTER", "b.y c.y IDENTITY")), `
a.x
└── b        FILTER
    └── c.y  IDENTITY  via y
`)
}

func TestTreeFoldsManyLikeColumns(t *testing.T) {
	edges := []string{"a.x wide.odd AGGREGATION"}
	for i := range foldAbove + 1 {
		edges = append(edges, fmt.Sprintf("a.x wide.c%d IDENTITY", i))
	}
	requireText(t, tree(t, graph("a.x", edges...)), `
a.x
├── wide.odd         AGGREGATION
└── wide, 9 columns  IDENTITY
      c0 c1 c2 c3 c4 c5 c6 c7 c8
`)
}

func TestDeepTreeStartsAgainFromTheMargin(t *testing.T) {
	var edges []string
	for i := range 100 {
		edges = append(edges, fmt.Sprintf("t%d t%d", i, i+1))
	}
	out := tree(t, graph("t0", edges...))
	if strings.Count(out, "└──") != 100 || strings.Contains(out, strings.Repeat(" ", 4*maxIndent)+"└") || !strings.Contains(out, "\nt90  (continued)\n") {
		t.Errorf("got:\n%s", out)
	}
}

func TestEveryFormatDrawsEachLinkOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	name := func() string { return fmt.Sprintf("t%d.%s", random.IntN(6), []string{"", "x", "y"}[random.IntN(3)]) }
	for range 500 {
		edges := map[string]bool{}
		var list []string
		for range random.IntN(30) {
			edge := name() + " " + name() + " IDENTITY"
			edges[edge], list = true, append(list, edge)
		}
		g := graph(name(), list...)
		g.Upstream = random.IntN(2) == 0
		var dot, mermaid strings.Builder
		if DrawDOT(&dot, g) != nil || DrawMermaid(&mermaid, g) != nil {
			t.Fatal("a diagram was not written")
		}
		for _, out := range []string{tree(t, g), dot.String(), mermaid.String()} {
			if drawn := strings.Count(out, "IDENTITY"); drawn != len(edges) {
				t.Fatalf("%d of the %d links %q are drawn:\n%s", drawn, len(edges), list, out)
			}
		}
	}
}

func TestFitsMermaid(t *testing.T) {
	g := graph("hub")
	for i := range mermaidMaxEdges + 1 {
		g.Edges = append(g.Edges, Edge{Source: g.Start, Target: node(fmt.Sprint("t", i))})
	}
	if fitsMermaid(g) {
		t.Error("one edge too many fits")
	}
	if g.Edges = g.Edges[1:]; !fitsMermaid(g) {
		t.Error("the most edges do not fit")
	}
}
