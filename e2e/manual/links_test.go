// Package manual_test checks the docs as files.
package manual_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"headwater/internal/testing/testenv"
)

var (
	link        = regexp.MustCompile(`\]\(([^)\s:]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(page string) (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return anchors
}

func TestEveryLinkLeadsSomewhereAndTheReadmeListsEveryPage(t *testing.T) {
	t.Chdir(testenv.Root(t))
	pages, _ := filepath.Glob("docs/*/*.md")
	listed := map[string]bool{}
	for _, page := range append([]string{"README.md", "CONTRIBUTING.md", "CHANGELOG.md"}, pages...) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range link.FindAllStringSubmatch(string(text), -1) {
			path, anchor, _ := strings.Cut(match[1], "#")
			target := page
			if path != "" {
				target = filepath.Join(filepath.Dir(page), path)
			}
			listed[target] = listed[target] || page == "README.md"
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", page, match[1], err)
			} else if linked, _ := os.ReadFile(target); anchor != "" && !slices.Contains(anchorsOf(string(linked)), anchor) {
				t.Errorf("%s links to %s, which has no such heading", page, match[1])
			}
		}
	}
	if len(pages) == 0 {
		t.Error("there are no pages")
	}
	for _, page := range pages {
		if !listed[page] {
			t.Errorf("the README does not list %s", page)
		}
	}
}
