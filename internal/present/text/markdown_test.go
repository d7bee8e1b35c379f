package text

import (
	"strings"
	"testing"
)

func TestMarkdownKeepsTextAsText(t *testing.T) {
	for text, want := range map[string]string{
		"raw.paid_orders":           "raw.paid_orders",
		"_a_ *b* `c` ~d~ $e$":       "\\_a\\_ \\*b\\* \\`c\\` \\~d\\~ \\$e\\$",
		"![x](y) <img> &lt; a|b #1": `!\[x\](y) \<img\> \&lt; a\|b \#1`,
		"http://x www.x @ann":       `http\://x www\.x @&#8203;ann`,
		"1. item":                   `1\. item`,
		"- item\n# more":            `\- item\\n\# more`,
	} {
		requireText(t, Escape(text), want)
	}
	requireText(t, Code("a``b`"), "``` a``b` ```")
	requireText(t, Fenced("a\n```\n# b"), "````\na\n```\n# b\n````")
	requireText(t, written(t, func(p page) { p.Table([]string{"A", "B"}, [][]string{{"x|y\n"}}) }),
		"| A | B |\n|---|---|\n| `x\\|y\\n` |  |\n")
}

func written(t *testing.T, print func(page)) string {
	t.Helper()
	var out strings.Builder
	p := Output{Format: Markdown, Stdout: &out}.page()
	print(p)
	if err := p.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}
