//go:build interop

package diagrams

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"headwater/internal/answer"
	"headwater/internal/present/text"
	"headwater/internal/testing/testenv"
)

// drawDOT returns the texts of the picture that Graphviz draws, which must raise no warning.
func drawDOT(t *testing.T, g *text.Graph) []string {
	t.Helper()
	var source strings.Builder
	if err := text.DrawDOT(&source, g); err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "lineage.dot")
	if err := os.WriteFile(file, []byte(source.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	dot := testenv.Run(t, nil, filepath.Join(testenv.Tool(t, "graphviz"), "bin", "dot"), "-Tsvg", file)
	if dot.Code != 0 || dot.Stderr != "" {
		t.Fatalf("dot ended with code %d: %s", dot.Code, dot.Stderr)
	}
	var svg struct {
		Texts []string `xml:"g>g>text"`
	}
	if err := xml.Unmarshal([]byte(dot.Stdout), &svg); err != nil {
		t.Fatal(err)
	}
	return svg.Texts
}

func TestGraphvizShowsNamesAsText(t *testing.T) {
	g, labels := awkwardGraph()
	requireLabels(t, drawDOT(t, g), labels)
}

func TestGraphvizDrawsAnEmptyAnswer(t *testing.T) {
	requireLabels(t, drawDOT(t, &text.Graph{Start: answer.Node{Object: "orders"}}), []string{"orders"})
}

func TestGraphvizTakesTheLongestName(t *testing.T) {
	shown := drawDOT(t, &text.Graph{Start: answer.Node{Object: strings.Repeat("\x01", 3*1024) + "end"}})
	if len(shown) != 1 || !strings.Contains(shown[0], "…") || !strings.HasSuffix(shown[0], "end") {
		t.Fatalf("shown: %q", shown)
	}
}
