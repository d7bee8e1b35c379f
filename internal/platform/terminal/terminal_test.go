//go:build unix

package terminal

import (
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"
)

func TestColorOnlyOnATerminalThatWantsIt(t *testing.T) {
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	defer terminal.Close()
	if err := pty.Setsize(terminal, &pty.Winsize{Rows: 24, Cols: 60}); err != nil {
		t.Fatal(err)
	}
	file, err := os.CreateTemp(t.TempDir(), "")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for _, c := range []struct {
		out           *os.File
		term, noColor string
		color         bool
		width         int
	}{
		{terminal, "xterm", "", true, 60},
		{terminal, "xterm", "1", false, 60},
		{terminal, "dumb", "", false, 60},
		{file, "xterm", "", false, maxWidth},
	} {
		t.Setenv("TERM", c.term)
		t.Setenv("NO_COLOR", c.noColor)
		if p := NewPrinter(c.out); p.Color != c.color || p.Width != c.width || (p.Screen == 60) != (c.out == terminal) {
			t.Errorf("%s with TERM=%s NO_COLOR=%s: colour %t, width %d", c.out.Name(), c.term, c.noColor, p.Color, p.Width)
		}
	}
}

func TestATableKeepsWithinTheScreen(t *testing.T) {
	for screen, want := range map[int]string{
		25: "HOPS  NAME    FLOW    BY\n1     orders  FILTER  etl\n2     sales\n",
		24: "HOPS  NAME    FLOW\n      BY\n1     orders  FILTER\n      etl\n2     sales\n",
		17: "HOPS  NAME\n      FLOW    BY\n1     orders\n      FILTER  etl\n2     sales\n",
	} {
		var out strings.Builder
		p := NewPrinter(&out)
		p.Screen = screen
		p.Table([]string{"HOPS", "NAME", "FLOW", "BY"}, [][]string{{"1", "orders", "FILTER", "etl"}, {"2", "sales"}})
		if err := p.Flush(); err != nil || out.String() != want {
			t.Errorf("in %d columns: %v\n%s", screen, err, &out)
		}
	}
}
