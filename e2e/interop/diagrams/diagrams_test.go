//go:build interop

// Package diagrams has Graphviz and Mermaid draw what the query command writes,
// and reads back the text that they show.
package diagrams

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"headwater/internal/answer"
	"headwater/internal/platform/terminal"
	"headwater/internal/present/text"
	"headwater/internal/testing/testenv"
	"headwater/lineage"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// awkwardNames each mean something to DOT, Mermaid, HTML or Markdown.
var awkwardNames = []string{
	"plain_name", `say "hi"`, `back\slash\`, `\N \G \l \n`, "<b>bold</b>", "<img src=x>", "&amp; &#65; &", "a -> b; }", "{a|b}",
	`"]; n0 --> n1["`, "`code` **bold** _it_ ~~x~~", "__init__", "1. item", "# heading", "[text](page)", "$$x^2$$", "fa:fa-user", "#35; #quot;",
	"%%{init: {}}%%", "%% comment", "end", "direction LR", "style n0 fill:red;", "ﬂ°°35¶ß", "=1+1", "two\nlines", "\x1b[31mred",
	"\u202egnp", "größe 数量 🙂", "it's",
}

// awkwardGraph uses each name for a table, a column and a stage. It also returns
// every label that a drawing of it must show.
func awkwardGraph() (*text.Graph, []string) {
	start := answer.Node{Namespace: lineage.Default, Object: "shop.orders", Column: "total"}
	g := &text.Graph{Start: start, Gaps: map[answer.Node][]string{start: {"unknown"}}}
	labels := []string{"shop.orders", "total (gap)"}
	for _, name := range awkwardNames {
		column := answer.Node{Namespace: lineage.Default, Object: "shop." + lineage.QuoteName(name), Column: name}
		stage := answer.Node{Namespace: name, Object: "@" + name}
		g.Edges = append(g.Edges,
			text.Edge{Source: start, Target: column, Flow: lineage.Identity},
			text.Edge{Source: column, Target: stage, Flow: lineage.GroupBy})
		labels = append(labels, terminal.Safe(column.Object), terminal.Safe(lineage.QuoteName(name)),
			terminal.Safe(fmt.Sprintf("@%s [%s]", name, name)), "IDENTITY", "GROUP_BY")
	}
	return g, labels
}

func requireLabels(t *testing.T, shown, want []string) {
	t.Helper()
	slices.Sort(shown)
	slices.Sort(want)
	if slices.Equal(shown, want) {
		return
	}
	without := func(labels, others []string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(labels), func(l string) bool { return slices.Contains(others, l) }), "\n")
	}
	t.Fatalf("%d labels are shown, want %d\nmissing:\n%s\nunexpected:\n%s", len(shown), len(want), without(want, shown), without(shown, want))
}
