package text

import (
	"io"
	"regexp"
	"strings"
	"unicode"

	"headwater/internal/platform/terminal"
)

// maxMarkdownRows keeps a table within what a comment on a pull request may hold.
const maxMarkdownRows = 100

// A markdownPage writes blocks of GitHub's Markdown, with a blank line between them.
type markdownPage struct {
	out    io.Writer
	blocks []string
}

func (m *markdownPage) Line(tone terminal.Tone, text string) { m.Paragraph(tone, text) }

func (m *markdownPage) Paragraph(tone terminal.Tone, text string) {
	switch text = Escape(strings.TrimSpace(text)); {
	case text == "":
	case tone == terminal.Bold:
		m.blocks = append(m.blocks, "**"+text+"**")
	default:
		m.blocks = append(m.blocks, text)
	}
}

// harmlessCell matches numbers, times and our own words, which read better outside a code span.
var harmlessCell = regexp.MustCompile(`^[0-9A-Z ,:-]*(_[A-Z]+)?$`)

func (m *markdownPage) Table(header []string, rows [][]string) {
	line := func(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }
	lines := []string{line(header), "|" + strings.Repeat("---|", len(header))}
	for _, row := range rows[:min(len(rows), maxMarkdownRows)] {
		cells := make([]string, len(header))
		for i, cell := range row {
			cells[i] = cell
			if !harmlessCell.MatchString(cell) {
				cells[i] = strings.ReplaceAll(Code(cell), "|", `\|`)
			}
		}
		lines = append(lines, line(cells))
	}
	m.blocks = append(m.blocks, strings.Join(lines, "\n"))
	if more := len(rows) - maxMarkdownRows; more > 0 {
		m.Paragraph(terminal.Plain, "And "+terminal.Count(more, "more row")+", which the other formats show.")
	}
}

func (m *markdownPage) Quote(text string) { m.blocks = append(m.blocks, Fenced(text)) }

func (m *markdownPage) Flush() error {
	_, err := io.WriteString(m.out, strings.Join(m.blocks, "\n\n")+"\n")
	return err
}

// ticks returns at least so many backticks, and more than any run of them in text.
func ticks(text string, least int) string {
	run := 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

// Code returns text as a Markdown code span. In a table, each | must be escaped too.
func Code(text string) string {
	text = terminal.Safe(text)
	fence := ticks(text, 1)
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// Fenced returns lines of text as a Markdown code block.
func Fenced(text string) string {
	fence := ticks(text, 3)
	block := fence + "\n"
	for line := range strings.Lines(strings.TrimSpace(text)) {
		block += terminal.Safe(strings.ReplaceAll(strings.TrimRight(line, " \t\r\n"), "\t", "    ")) + "\n"
	}
	return block + fence
}

// unlinker breaks up what a forge would turn into a link, or into a mention of a person.
var unlinker = strings.NewReplacer("://", `\://`, "www.", `www\.`, "@", "@&#8203;")

// listMarker matches the start of a line that would make it an item of a list.
var listMarker = regexp.MustCompile(`^(\d*)([-+=.)])`)

// Escape returns a line of prose as Markdown that shows just that.
func Escape(text string) string {
	runes := []rune(terminal.Safe(text))
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	var b strings.Builder
	for i, r := range runes {
		if strings.ContainsRune("\\`*[]<>&|~#$", r) || r == '_' && (!inWord(i-1) || !inWord(i+1)) {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return listMarker.ReplaceAllString(unlinker.Replace(b.String()), `$1\$2`)
}
