//go:build unix

package progress

import (
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// work reads 1,000 bytes behind a bar, and reports one line.
func work(t *testing.T, out io.Writer) {
	t.Helper()
	bar := NewBytes(out, "copying", 2000)
	if n, err := io.Copy(io.Discard, bar.Reader(strings.NewReader(strings.Repeat("x", 1000)))); n != 1000 || err != nil {
		t.Fatalf("read %d bytes: %v", n, err)
	}
	bar.Printf("line %d is bad", 7)
	bar.Close()
}

func TestATerminalGetsABarThatMakesWayForLines(t *testing.T) {
	t.Setenv("TERM", "xterm")
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	defer terminal.Close()
	work(t, terminal)
	var shown string
	for buffer := make([]byte, 4096); !strings.Contains(shown, "\n"); {
		n, err := screen.Read(buffer)
		if err != nil {
			t.Fatal(err)
		}
		shown += string(buffer[:n])
	}
	if !strings.Contains(shown, "copying") || !strings.Contains(shown, "50%") || !strings.Contains(shown, "\rline 7 is bad\r\n") {
		t.Fatalf("shown: %q", shown)
	}
}

func TestAPipeGetsOnlyTheLines(t *testing.T) {
	var out strings.Builder
	if work(t, &out); out.String() != "line 7 is bad\n" {
		t.Fatalf("written: %q", out.String())
	}
}
