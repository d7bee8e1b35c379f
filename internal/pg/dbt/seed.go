package dbt

import (
	"cmp"
	"encoding/csv"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"headwater/internal/pg/sqltext"
	"headwater/internal/platform/textfile"
)

// These bound the part of a seed from which its types are told.
const maxSeedRows, maxSeedBytes = 10_000, 16 << 20

// seedTypes are those that dbt gives a column whose values all match, in the order in which it tries them.
var seedTypes = []struct {
	name   string
	values *regexp.Regexp
}{
	{"integer", regexp.MustCompile(`^[-+]?\d+$`)},
	{"double precision", regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)},
	{"date", regexp.MustCompile(`^\d{4}-\d\d-\d\d$`)},
	{"timestamp without time zone", regexp.MustCompile(`^\d{4}-\d\d-\d\d([ T]\d\d:\d\d.*)?$`)},
	{"boolean", regexp.MustCompile(`^(?i:true|false)$`)},
	{"text", regexp.MustCompile(``)},
}

// seedColumns returns those of a seed's file, or nil if that is not beside the manifest or cannot be read.
func (p *Project) seedColumns(n *Node) []Column {
	if !filepath.IsLocal(n.Path) {
		return nil
	}
	for _, root := range []string{filepath.Join(p.folder, ".."), p.folder, n.RootPath} {
		if rows := readSeed(filepath.Join(root, n.Path), n.Config.Delimiter); len(rows) > 0 {
			var columns []Column
			for i, name := range rows[0] {
				column := Column{Name: name, Type: cmp.Or(n.Config.ColumnTypes[name], seedType(rows[1:], i))}
				if quoted := n.Config.QuoteColumns; quoted != nil && !*quoted {
					column.Name = sqltext.NewCursor(name).Name()
				}
				columns = append(columns, column)
			}
			return columns
		}
	}
	return nil
}

func readSeed(path, delimiter string) (rows [][]string) {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	text, err := textfile.NewReader(file)
	if err != nil {
		return nil
	}
	start, err := io.ReadAll(io.LimitReader(text, maxSeedBytes))
	if err != nil {
		return nil
	}
	// As in Python, a carriage return alone ends a line. The blank lines that this makes of CRLF are passed over.
	reader := csv.NewReader(strings.NewReader(strings.ReplaceAll(string(start), "\r", "\n")))
	reader.Comma, _ = utf8.DecodeRuneInString(cmp.Or(delimiter, ","))
	reader.LazyQuotes, reader.FieldsPerRecord = true, -1
	for len(rows) < maxSeedRows {
		row, err := reader.Read()
		if err != nil {
			break
		}
		rows = append(rows, row)
	}
	if len(rows) > 0 && !utf8.ValidString(strings.Join(rows[0], "")) {
		return nil
	}
	return rows
}

func seedType(rows [][]string, column int) (name string) {
	for _, candidate := range seedTypes {
		if name = candidate.name; !slices.ContainsFunc(rows, func(row []string) bool {
			isNull := column >= len(row) || row[column] == "" || strings.EqualFold(row[column], "null")
			return !isNull && !candidate.values.MatchString(strings.TrimSpace(row[column]))
		}) {
			break
		}
	}
	return name
}
