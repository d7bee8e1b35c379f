package textfile_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"headwater/internal/platform/textfile"
)

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func utf16(text string, order unicode.Endianness, mark unicode.BOMPolicy) string {
	encoded, _ := unicode.UTF16(order, mark).NewEncoder().String(text)
	return encoded
}

const script = "SELECT maße;\nSELECT '€😀';\n"

func TestEverySavingGivesTheSameText(t *testing.T) {
	for name, saved := range map[string]string{
		"plain":          script,
		"mark and CRLF":  "\uFEFF" + strings.ReplaceAll(script, "\n", "\r\n"),
		"CR":             strings.ReplaceAll(script, "\n", "\r"),
		"joined files":   "\uFEFF" + strings.Replace(script, "\n", "\n\uFEFF", 1),
		"UTF-16LE":       utf16(script, unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":       utf16(script, unicode.BigEndian, unicode.UseBOM),
		"gzip":           gzipped(script),
		"gzip of UTF-16": gzipped(utf16(script, unicode.LittleEndian, unicode.UseBOM)),
	} {
		if got, err := textfile.Read(strings.NewReader(saved), 100); got != script || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	for _, short := range []string{"", "a", "ab"} {
		if got, err := textfile.Read(strings.NewReader(short), 100); got != short || err != nil {
			t.Errorf("%q: got %q, %v", short, got, err)
		}
	}
}

func TestNoEncodingIsGuessed(t *testing.T) {
	for saved, want := range map[string]string{
		script + "-- caf\xe9\n":            "line 3 is not UTF-8; save it as UTF-8",
		"\uFEFF" + script + "-- caf\xe9\n": "line 3 is not UTF-8; save it as UTF-8",
		"a\rb\r\xe9":                       "line 3 is not UTF-8; save it as UTF-8",
		"a\nb\x00":                         "line 2 is not UTF-8; save it as UTF-8",
		utf16(script, unicode.LittleEndian, unicode.IgnoreBOM): "line 1 is not UTF-8; save it as UTF-8",
		"\xFF\xFE\x00\x00a\x00\x00\x00":                        "line 1 is not UTF-8; save it as UTF-8",
		"PGDMP\x01\x0e\x00":                                    "the file is an archive of pg_dump's",
		gzipped(script)[:20]:                                   "unexpected EOF",
		gzipped(strings.Repeat("a", 1<<20+1)):                  "the file is too large: expected at most 1 MiB",
	} {
		if got, err := textfile.Read(strings.NewReader(saved), 1<<20); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %.40q and %v, want %s", saved, got, err, want)
		}
	}
}
