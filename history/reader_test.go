package history_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"headwater/history"
	"headwater/lineage"
)

// split describes what a file holds: each record's line and its "n", or else "bad".
func split(r io.Reader) string {
	var found []string
	for raw, err := range history.ReadRecords("f", r) {
		var record struct{ N string }
		switch {
		case err != nil:
			found = append(found, err.Error())
		case json.Unmarshal(raw.Data, &record) != nil:
			found = append(found, fmt.Sprint(raw.Line, ":bad"))
		default:
			found = append(found, fmt.Sprint(raw.Line, ":", record.N))
		}
	}
	return strings.Join(found, " ")
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func utf16(order unicode.Endianness, bom unicode.BOMPolicy) func(string) string {
	return func(text string) string {
		encoded, _ := unicode.UTF16(order, bom).NewEncoder().String(text)
		return encoded
	}
}

var savings = map[string]func(string) string{
	"plain":               func(text string) string { return text },
	"CRLF":                func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
	"BOM":                 func(text string) string { return "\uFEFF" + text },
	"UTF-16LE":            utf16(unicode.LittleEndian, unicode.UseBOM),
	"UTF-16BE":            utf16(unicode.BigEndian, unicode.UseBOM),
	"gzip":                gzipped,
	"gzip of UTF-16":      func(text string) string { return gzipped(utf16(unicode.LittleEndian, unicode.UseBOM)(text)) },
	"gzip in two members": func(text string) string { return gzipped(text[:len(text)/2]) + gzipped(text[len(text)/2:]) },
}

func TestLayouts(t *testing.T) {
	const a, b, c = `{"n":"a"}`, `{"n":"é","x":["}\"\\",{"y":"]"}]}`, `{"n":"c"}`
	indented := func(n string) string { return "{\n  \"n\": \"" + n + "\",\n  \"x\": [\n    {}\n  ]\n}" }
	for name, test := range map[string][2]string{
		"empty":                         {"", ""},
		"lines":                         {a + "\n" + b + "\n" + c + "\n", "1:a 2:é 3:c"},
		"blank lines, no last break":    {"\n \n" + a + "  \n\n\t" + b, "3:a 5:é"},
		"one line":                      {a + b + " " + c, "1:a 1:é 1:c"},
		"joined files":                  {a + "\n\uFEFF" + c, "1:a 2:c"},
		"array":                         {"[" + a + "," + b + "," + c + "]", "1:a 1:é 1:c"},
		"empty array":                   {"[ ]\n", ""},
		"array by lines":                {"[\n" + a + ",\n" + b + "\n]\n[" + c + "]", "2:a 3:é 5:c"},
		"indented":                      {indented("a") + "\n" + indented("b"), "1:a 7:b"},
		"wrapped with no indent":        {"{\"x\":[\n{},\n{}\n],\"n\":\"a\"}\n" + c, "1:a 5:c"},
		"text lines":                    {"[2026] INFO {\"x\n" + a + "\nhello, \"you\n" + c, "1:bad 2:a 3:bad 4:c"},
		"cut in a string":               {`{"n":"x` + "\n" + a + "\n" + c, "1:bad 2:a 3:c"},
		"cut after a backslash":         {`{"n":"x\` + "\n" + a, "1:bad 2:a"},
		"cut after a value":             {`{"n":"x"` + "\n" + a + "\n" + c, "1:bad 2:a 3:c"},
		"cut where a value may follow":  {`{"x":[` + "\n" + a + "\n" + c, "1:bad 2:a 3:c"},
		"cut just before the last":      {`{"x":` + "\n" + a + "\n", "1:bad 2:a"},
		"cut, and later a stray brace":  {`{"x":` + "\n" + a + "\n" + c + "}\n" + b, "1:bad 2:a 3:c 3:bad 4:é"},
		"stray brace":                   {`{"x":1},"n":"x"}` + "\n" + a, "1: 1:bad 2:a"},
		"indented, with a lost quote":   {strings.Replace(indented("x"), `"n"`, `"n`, 1) + "\n" + indented("b"), "1:bad 7:b"},
		"indented, with a lost brace":   {strings.TrimSuffix(indented("x"), "}") + indented("b"), "1:bad 6:b"},
		"array with a broken element":   {"[\n  " + a + ",\n  {\"n\":\"x,\n  " + c + "\n]", "2:a 3:bad 4:c"},
		"array with other elements":     {"[" + a + `,1,"x,]",[2,3],` + c + "]", "1:a 1:bad 1:bad 1:bad 1:c"},
		"array that is never closed":    {"[" + a + ",\n" + c, "1:a 2:c f:2: the file ends inside an array: expected more records or a closing ]"},
		"many lines, all cut and alike": {strings.Repeat(`{"x":[`+"\n", 3) + a, "1:bad 2:bad 3:bad 4:a"},
	} {
		for saving, save := range savings {
			saved := save(test[0])
			for _, r := range []io.Reader{strings.NewReader(saved), iotest.OneByteReader(strings.NewReader(saved))} {
				if got := split(r); got != test[1] {
					t.Errorf("%s, %s: got %q, want %q", name, saving, got, test[1])
				}
			}
		}
	}
}

func TestUnreadableFiles(t *testing.T) {
	whole := gzipped(`{"n":"a"}` + "\n")
	for text, want := range map[string]string{
		whole[:len(whole)-4]:                "1:a f:2: the file is cut short: unexpected EOF",
		whole[:len(whole)-1] + "\x01":       "1:a f:2: gzip: invalid checksum",
		whole[:5]:                           "f: read gzip: unexpected EOF",
		"PK\x03\x04…":                       "f: the file is a zip archive: expected text, plain or gzipped",
		"{\x00}\x00\n\x00{\x00}\x00":        "f: line 1 is not UTF-8; save it as UTF-8",
		"{\n\"n\":\"\xe9\"}\n{\"n\":\"a\"}": "f:1: line 2 is not UTF-8; save it as UTF-8 3:a",
	} {
		if got := split(strings.NewReader(text)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnOversizedRecordLosesNoOther(t *testing.T) {
	sized := func(size int) string {
		return `{"n":"big","x":"` + strings.Repeat("x", size-len(`{"n":"big","x":""}`)) + `"}`
	}
	const limit, tooLarge = lineage.MaxRecordBytes, "f:1: the record's size is %d bytes: expected at most 16777216 (16 MiB) "
	for _, test := range [][2]string{
		{sized(limit) + "\n" + `{"n":"a"}`, "1:big 2:a"},
		{sized(limit+1) + "\n" + `{"n":"a"}`, fmt.Sprintf(tooLarge, limit+1) + "2:a"},
		{"[" + sized(limit+1<<20) + ",\n\n" + `{"n":"a"}]`, fmt.Sprintf(tooLarge, limit+1<<20+2) + "3:a"},
		{`{"x":[` + "\n" + sized(limit+1<<20) + "\n" + `{"n":"a"}`, "1:bad f:2" + fmt.Sprintf(tooLarge[3:], limit+1<<20) + "3:a"},
	} {
		if got := split(strings.NewReader(test[0])); got != test[1] {
			t.Errorf("got %q, want %q", got, test[1])
		}
	}
}
