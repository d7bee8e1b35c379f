// Package terminal writes prose, tables, JSON and CSV.
// In each, whatever users named or typed stays text.
package terminal

import (
	"bufio"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
	"golang.org/x/term"
)

// A Tone is how text looks in colour. It never carries meaning alone.
type Tone string

// The tones, as parameters of an ANSI escape.
const (
	Plain  Tone = ""
	Bold   Tone = "1"
	Dim    Tone = "2"
	Red    Tone = "31"
	Green  Tone = "32"
	Yellow Tone = "33"
	Cyan   Tone = "36"
)

const maxWidth = 100

// A Printer writes text for people, and makes all of it Safe. Its methods
// buffer; Flush writes what is left and reports the first error.
type Printer struct {
	// Color turns tones on.
	Color bool
	// Width is where lists wrap, and prose too if Terminal is set. In a pipe a
	// sentence stays on one line, where grep can find it.
	Width    int
	Terminal bool
	// Screen is the terminal's whole width, which tables keep within. Zero is no limit.
	Screen int

	out *bufio.Writer
}

// NewPrinter returns a Printer that uses colour only if w is a terminal and
// the environment does not forbid it.
func NewPrinter(w io.Writer) *Printer {
	p := &Printer{Width: maxWidth, out: bufio.NewWriter(w)}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.Terminal = true
		p.Color = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			p.Width, p.Screen = min(width, maxWidth), width
		}
	}
	return p
}

// Flush writes buffered output.
func (p *Printer) Flush() error { return p.out.Flush() }

// Line writes text on one line, however long.
func (p *Printer) Line(tone Tone, text string) { p.Painted(p.Paint(tone, text)) }

// Paragraph writes text wrapped at its spaces.
func (p *Printer) Paragraph(tone Tone, text string) {
	if !p.Terminal {
		p.Line(tone, text)
		return
	}
	for _, line := range Wrap(strings.Split(Safe(text), " "), p.Width) {
		p.Line(tone, line)
	}
}

// Quote writes text of many lines, each behind a bar, so that none of them can
// pass for a line of ours.
func (p *Printer) Quote(text string) {
	for line := range strings.Lines(strings.TrimSpace(text)) {
		line = strings.ReplaceAll(strings.TrimRight(line, " \t\r\n"), "\t", "    ")
		p.Painted(p.Paint(Dim, "  │ "), Safe(line))
	}
}

// Painted writes a line of parts that are already safe. The buffer keeps any error for Flush.
func (p *Printer) Painted(parts ...string) {
	_, _ = p.out.WriteString(strings.Join(parts, "") + "\n")
}

// Paint makes text Safe, and gives it a tone.
func (p *Printer) Paint(tone Tone, text string) string {
	text = Safe(text)
	if !p.Color || tone == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(tone) + "m" + text + "\x1b[0m"
}

// Wrap joins words with spaces into lines of at most width cells, where it can.
func Wrap(words []string, width int) []string {
	var lines []string
	start, used := 0, 0
	for i, word := range words {
		size := uniseg.StringWidth(word)
		if i > start && used+size > width {
			lines = append(lines, strings.Join(words[start:i], " "))
			start, used = i, 0
		}
		used += size + 1
	}
	return append(lines, strings.Join(words[start:], " "))
}

// Safe spells out, as Go would, whatever a terminal might obey or hide:
// control characters, line breaks, direction overrides and invalid UTF-8.
func Safe(text string) string { return spellOut(text, "") }

func spellOut(text, except string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return (r < ' ' || r > '~') && (r == utf8.RuneError || !unicode.IsGraphic(r)) }) {
		return text
	}
	var b strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		invalid := r == utf8.RuneError && size == 1
		if !invalid && (unicode.IsGraphic(r) || strings.ContainsRune(except, r)) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		}
		text = text[size:]
	}
	return b.String()
}
