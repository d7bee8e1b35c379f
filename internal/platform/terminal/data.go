package terminal

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// CSV writes a header and rows. A cell that a spreadsheet would take for a
// formula gets a leading apostrophe, and control characters other than line
// feed and tab are spelled out. JSON is the format that changes nothing.
func CSV(w io.Writer, header []string, rows [][]string) error {
	out := csv.NewWriter(w)
	var cells []string
	for _, row := range append([][]string{header}, rows...) {
		cells = cells[:0]
		for _, cell := range row {
			cells = append(cells, csvText(cell))
		}
		if err := out.Write(cells); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

func csvText(cell string) string {
	if isPlainWord(cell) {
		return cell
	}
	cell = spellOut(strings.ReplaceAll(cell, "\r\n", "\n"), "\n\t")
	// Spreadsheets skip leading space, and some accept the full-width signs.
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(cell, unicode.IsSpace))
	if strings.ContainsRune("=+-@＝＋－＠", first) || strings.HasPrefix(cell, "\n") || strings.HasPrefix(cell, "\t") {
		return "'" + cell
	}
	return cell
}

// isPlainWord reports whether a cell is printable ASCII that starts with a letter or a digit, as most are.
func isPlainWord(cell string) bool {
	for i := range len(cell) {
		if cell[i] < ' ' || cell[i] > '~' {
			return false
		}
	}
	return cell == "" || unicode.IsLetter(rune(cell[0])) || unicode.IsDigit(rune(cell[0]))
}

// JSON writes value as one indented document. It escapes more than JSON
// demands, so that the output is as safe on a terminal as it is exact.
func JSON(w io.Writer, value any) error {
	var document bytes.Buffer
	encoder := json.NewEncoder(&document)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	out := make([]byte, 0, document.Len())
	for _, r := range document.String() {
		if r == '\n' || unicode.IsGraphic(r) {
			out = append(out, string(r)...)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	_, err := w.Write(out)
	return err
}
