package sqltext_test

import (
	"slices"
	"strings"
	"testing"

	"headwater/internal/pg/sqltext"
)

func TestCursorReadsAStatement(t *testing.T) {
	c := sqltext.NewCursor(`Copy Raw."Or""ders" (a, f(b, c)[1, 2], ')') /* from */ FROM stdin;;`)
	if c.Take("copy", "binary") || !c.Take("copy") {
		t.Fatal("Take must consume all of its keywords or none")
	}
	if got := c.Names("."); !slices.Equal(got, []string{"raw", `Or"ders`}) {
		t.Errorf("names: %q", got)
	}
	inside, _ := c.Group()
	var parts []string
	for _, part := range inside.List() {
		parts = append(parts, part.Text())
	}
	if !slices.Equal(parts, []string{"a", "f(b, c)[1, 2]", "')'"}) {
		t.Errorf("list: %q", parts)
	}
	if c.Find("to") || !c.Has("stdin") || c.Text() != "FROM stdin" {
		t.Errorf("the rest: %q", c.Text())
	}
	if !c.Find("from", "stdin") || !c.Done() || c.Next().Kind != 0 {
		t.Errorf("past the end: %q", c.Text())
	}
}

func TestLongNameIsCutBetweenCharacters(t *testing.T) {
	if got := sqltext.NewCursor(strings.Repeat("é", 40)).Name(); got != strings.Repeat("é", 31) {
		t.Errorf("got %q", got)
	}
}

func TestEmptyLiterals(t *testing.T) {
	got := sqltext.EmptyLiterals("FOR i IN 1..20 LOOP -- secret\n x := $a$two\nlines$a$ || E'it\\'s' || 1.5e3; /* a\nb */ END")
	if want := "FOR i IN 0..0 LOOP \nx := ''\n || '' || 0; \nEND"; got != want {
		t.Errorf("got %q, not %q", got, want)
	}
}
