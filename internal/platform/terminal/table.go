package terminal

import (
	"strings"

	"github.com/rivo/uniseg"
)

// MaxAlignedWidth keeps one very long cell from pushing all other rows apart.
const MaxAlignedWidth = 72

// rowIndent sets off the further lines of a row.
const rowIndent = "      "

// Table writes rows in aligned columns under a header, which may be nil.
// No cell is cut: on a narrow terminal, each row goes on in further lines.
func (p *Printer) Table(header []string, rows [][]string) {
	var widths []int
	for _, row := range append([][]string{header}, rows...) {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			if width := uniseg.StringWidth(Safe(cell)); width <= MaxAlignedWidth {
				widths[i] = max(widths[i], width)
			}
		}
	}
	starts := lineStarts(widths, p.Screen)
	write := func(row []string, tone, further Tone) {
		for i, indent := 0, ""; i < len(starts)-1 && starts[i] < len(row); i++ {
			p.Line(tone, indent+align(row[starts[i]:min(starts[i+1], len(row))], widths[starts[i]:]))
			tone, indent = further, rowIndent
		}
	}
	write(header, Bold, Bold)
	for _, row := range rows {
		write(row, Plain, Dim)
	}
}

// lineStarts returns the column that starts each line of a row, and then the
// number of columns.
func lineStarts(widths []int, screen int) []int {
	starts, used := []int{0}, 0
	for i, width := range widths {
		// A row's first cell says little without its second.
		if screen > 0 && i > 1 && used+width > screen {
			starts, used = append(starts, i), len(rowIndent)
		}
		used += width + 2
	}
	return append(starts, len(widths))
}

func align(row []string, widths []int) string {
	for len(row) > 0 && row[len(row)-1] == "" {
		row = row[:len(row)-1]
	}
	var b strings.Builder
	for i, cell := range row {
		cell = Safe(cell)
		b.WriteString(cell)
		if i < len(row)-1 {
			b.WriteString(strings.Repeat(" ", 2+max(0, widths[i]-uniseg.StringWidth(cell))))
		}
	}
	return b.String()
}
