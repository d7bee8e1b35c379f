package render

import (
	"strings"

	"github.com/rivo/uniseg"
)

// maxAlignedWidth keeps one very long cell from pushing all other rows apart.
const maxAlignedWidth = 72

// Table writes rows in aligned columns under a header, which may be nil.
// No cell is cut.
func (p *Printer) Table(header []string, rows [][]string) {
	var widths []int
	for _, row := range append([][]string{header}, rows...) {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			if width := uniseg.StringWidth(Safe(cell)); width <= maxAlignedWidth {
				widths[i] = max(widths[i], width)
			}
		}
	}
	if header != nil {
		p.Line(Bold, align(header, widths))
	}
	for _, row := range rows {
		p.Line(Plain, align(row, widths))
	}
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
