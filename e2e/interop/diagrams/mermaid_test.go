//go:build interop

package diagrams

import (
	"encoding/json"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"headwater/internal/present/text"
	"headwater/internal/testing/testenv"
)

// mermaidPage draws a diagram, and replaces itself by a report of the result.
const mermaidPage = `<!doctype html><meta charset="utf-8"><body><script src="file://%s"></script><script>
mermaid.render("diagram", %s).then(({svg}) => {
  document.body.innerHTML = svg;
  const labels = [...document.querySelectorAll("text")];
  return {
    Labels: labels.map(label => label.textContent).filter(text => text !== ""),
    Markup: [...document.querySelectorAll("svg :is(a, image, foreignObject), text :not(tspan)")].map(element => element.outerHTML),
  };
}, error => ({Error: String(error)})).then(report => {
  document.body.innerHTML = "<pre></pre>";
  document.querySelector("pre").textContent = JSON.stringify(report);
});
</script>`

func TestMermaidShowsNamesAsText(t *testing.T) {
	g, labels := awkwardGraph()
	var source strings.Builder
	if err := text.DrawMermaid(&source, g); err != nil {
		t.Fatal(err)
	}
	quoted, err := json.Marshal(source.String())
	if err != nil {
		t.Fatal(err)
	}
	page := browse(t, fmt.Sprintf(mermaidPage, filepath.Join(testenv.Tool(t, "mermaid"), "mermaid.min.js"), quoted))
	found := regexp.MustCompile(`<pre>(\{.*)</pre>`).FindStringSubmatch(page)
	if found == nil {
		t.Fatalf("Mermaid did not finish:\n%s", page)
	}
	var report struct {
		Labels, Markup []string
		Error          string
	}
	if err := json.Unmarshal([]byte(html.UnescapeString(found[1])), &report); err != nil {
		t.Fatal(err)
	}
	if report.Error != "" || len(report.Markup) > 0 {
		t.Fatalf("error %q, names that became markup: %q", report.Error, report.Markup)
	}
	requireLabels(t, withoutSpaces(report.Labels), withoutSpaces(labels))
}

// withoutSpaces makes labels comparable, since Mermaid wraps long ones at their spaces.
func withoutSpaces(labels []string) []string {
	for i, label := range labels {
		labels[i] = strings.ReplaceAll(label, " ", "")
	}
	return labels
}

// browse returns a page as it stands once Chromium has run its scripts.
func browse(t *testing.T, page string) string {
	t.Helper()
	dir := t.TempDir()
	file := filepath.Join(dir, "page.html")
	if err := os.WriteFile(file, []byte(page), 0o600); err != nil {
		t.Fatal(err)
	}
	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + filepath.Join(dir, "profile"),
		"--virtual-time-budget=60000", "--dump-dom"}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	result := testenv.Run(t, nil, filepath.Join(testenv.Tool(t, "chromium"), "chromium"), append(args, "file://"+file)...)
	if result.Code != 0 {
		t.Fatalf("Chromium ended with code %d", result.Code)
	}
	return result.Stdout
}
