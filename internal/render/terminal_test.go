//go:build unix

package render

import (
	"os"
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
		if p := NewPrinter(c.out); p.Color != c.color || p.Width != c.width {
			t.Errorf("%s with TERM=%s NO_COLOR=%s: colour %t, width %d", c.out.Name(), c.term, c.noColor, p.Color, p.Width)
		}
	}
}
