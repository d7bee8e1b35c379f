package terminal

import (
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"
	"time"
)

func printed(t *testing.T, print func(*Printer)) string {
	t.Helper()
	var out strings.Builder
	p := NewPrinter(&out)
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

func TestSafeSpellsOutWhatATerminalWouldObey(t *testing.T) {
	for text, want := range map[string]string{
		"größe 数量 <b> \"q\" \\": "größe 数量 <b> \"q\" \\",
		"\x1b[2J":               `\x1b[2J`,
		"\x1b]0;title\a":        `\x1b]0;title\a`,
		"\u009b31m":             `\u009b31m`,
		"a\r\nb\tc\b\x7f":       `a\r\nb\tc\b\x7f`,
		"\u202egnp\u200b\u2028": `\u202egnp\u200b\u2028`,
		"\x9b\xff\ufffd":        `\x9b\xff` + "\ufffd",
	} {
		requireText(t, Safe(text), want)
	}
}

func TestCSVKeepsFormulasAsText(t *testing.T) {
	for cell, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-- comment": "'-- comment", "@stage": "'@stage", "  =1": "'  =1", "\t1": "'\t1", "＝1": "'＝1",
		"\r=1": `\r=1`, "a\r\nb": "a\nb", "a=1": "a=1", "a,\"b\"\nc": "a,\"b\"\nc", "": "",
	} {
		var out strings.Builder
		if err := CSV(&out, []string{"a", "b"}, [][]string{{cell, "x"}}); err != nil {
			t.Fatal(err)
		}
		rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
		if err != nil || len(rows) != 2 || rows[1][0] != want {
			t.Errorf("%q reads back as %q (%v), want %q", cell, rows, err, want)
		}
	}
}

func TestJSONChangesNothing(t *testing.T) {
	const text = "<b>&\"=\x1b\u009b\u202e\U000e0041\n🙂"
	var out strings.Builder
	if err := JSON(&out, text); err != nil {
		t.Fatal(err)
	}
	var back string
	if err := json.Unmarshal([]byte(out.String()), &back); err != nil || back != text {
		t.Errorf("%s reads back as %q (%v)", &out, back, err)
	}
}

func TestTableAlignsByScreenWidth(t *testing.T) {
	requireText(t, printed(t, func(p *Printer) {
		p.Table([]string{"NAME", "N"}, [][]string{{"数量数量", "1"}, {"e\u0301", "2"}, {"last", ""}})
	}), "NAME      N\n数量数量  1\ne\u0301         2\nlast\n")
}

func TestProseWrapsOnlyOnATerminal(t *testing.T) {
	requireText(t, printed(t, func(p *Printer) {
		p.Width = 10
		p.Paragraph(Red, "one two three four")
		p.Terminal, p.Color = true, true
		p.Paragraph(Red, "one two three four")
	}), "one two three four\n\x1b[31mone two\x1b[0m\n\x1b[31mthree four\x1b[0m\n")
}

func TestWords(t *testing.T) {
	now := time.Date(2026, 12, 1, 9, 0, 0, 0, time.FixedZone("", 3600))
	for _, c := range [][2]string{
		{Count(1, "gap"), "1 gap"},
		{Count(1950, "gap"), "1,950 gaps"},
		{Count(2, "query"), "2 queries"},
		{Count(2, "day"), "2 days"},
		{Count(2, "index"), "2 indexes"},
		{Number(-123456), "-123,456"},
		{Clip("abcdéfghij", 7), "abc…hij"},
		{List([]string{"a"}), "a"},
		{List(strings.Fields("a b c d")), "a, b, c and d"},
		{List(strings.Fields("a b c d e")), "a, b, c and 2 more"},
		{Time(now), "2026-12-01 08:00"},
		{Age(now.Add(-90*time.Second), now), "90 seconds ago"},
		{Age(now.Add(-50*time.Hour), now), "2 days ago"},
		{Age(now.Add(3*time.Hour), now), "3 hours in the future"},
	} {
		requireText(t, c[0], c[1])
	}
}
