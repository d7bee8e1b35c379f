package sqltext

import (
	"bytes"
	"compress/gzip"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"
)

func TestRedact(t *testing.T) {
	for sql, want := range map[string]string{
		`SELECT 'it''s secret', a1, "b'2" FROM t2 WHERE x = $1`:            `SELECT ?, a1, "b'2" FROM t2 WHERE x = $1`,
		`SELECT E'\'secret', B'01', x'1f', N'secret', U&'secret', U&"a"`:   `SELECT ?, ?, ?, ?, ?, U&"a"`,
		`SELECT 1, -2.5e-10, .5, 5., 0x1F_ff, 1_000, a[1:2], t.c`:          `SELECT ?, -?, ?, ?, ?, ?, a[?:?], t.c`,
		"SELECT a -- secret's\n, b/* secret /* nested */ secret */FROM t":  "SELECT a \n, b FROM t",
		`DO $body$ secret $$ secret $bod$ $body$; SELECT $$secret$$, a$b$`: `DO ?; SELECT ?, a$b$`,
		"SELECT E'secret' -- note\n 'secret\\' secret', a":                 "SELECT ?, a",
		`COPY t FROM PROGRAM 'curl secret'`:                                `COPY t FROM PROGRAM ?`,
		`SELECT a LIKE b ESCAPE '\' FROM t`:                                `SELECT a LIKE b ESCAPE ? FROM t`,
		// These have a literal only where standard_conforming_strings is off.
		`SELECT 'a\' secret \'b', c`: `SELECT ? ? ??, c`,
		`SELECT 'a\' secret', c`:     `SELECT ? ??`,
	} {
		if got := Redact(sql); got != want {
			t.Errorf("Redact(%q)\n got %q\nwant %q", sql, got, want)
		}
		for cut := range sql {
			if got := Redact(sql[:cut]); strings.Contains(got, "sec") && !strings.HasPrefix(sql, `SELECT 'a\'`) {
				t.Errorf("Redact(%q) = %q", sql[:cut], got)
			}
		}
	}
}

func TestSplit(t *testing.T) {
	script := `-- heading; not a statement
SELECT ';', ";", $a$;$a$ /* ; */ ;;
\set x 'it;s
CREATE OR REPLACE FUNCTION f(begin int) RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; SELECT 2; END;
CREATE RULE r AS ON INSERT TO t DO (SELECT 1; SELECT 2);
BEGIN; SELECT (1;
COPY t FROM stdin;
it's; data
\.
SELECT 3 \gset
END -- no semicolon`
	type found struct {
		line int
		text string
	}
	want := []found{
		{2, `SELECT ';', ";", $a$;$a$`},
		{3, `\set x 'it;s`},
		{4, "CREATE OR REPLACE FUNCTION f(begin int) RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; SELECT 2; END"},
		{5, "CREATE RULE r AS ON INSERT TO t DO (SELECT 1; SELECT 2)"},
		{6, "BEGIN"}, {6, "SELECT (1"}, {7, "COPY t FROM stdin"}, {10, "SELECT 3"}, {10, `\gset`}, {11, "END"},
	}
	var got []found
	for _, statement := range Split(script) {
		got = append(got, found{statement.Line, statement.Text})
		if !strings.HasPrefix(script[statement.Offset:], statement.Text) {
			t.Errorf("%q is not at %d", statement.Text, statement.Offset)
		}
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestTokenValues(t *testing.T) {
	var got []string
	for _, token := range Tokens(`ÉTé "A""b" U&"d\00e9\\\+01F600" 'it''s \' E'it\'s \\' $q$ '' $q$ /* none */ ;`) {
		got = append(got, token.Value())
	}
	if want := []string{"Été", `A"b`, `dé\😀`, `it's \`, `it's \`, " '' ", ";"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestReadScript(t *testing.T) {
	const script = "SELECT \"é€\";\nSELECT 2;\n"
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	if _, err := writer.Write([]byte(script)); err != nil || writer.Close() != nil {
		t.Fatal(err)
	}
	var little, big []byte
	for _, unit := range utf16.Encode([]rune(script)) {
		little, big = append(little, byte(unit), byte(unit>>8)), append(big, byte(unit>>8), byte(unit))
	}
	for name, saved := range map[string]string{
		"plain":         script,
		"BOM and CRLF":  "\uFEFF" + strings.ReplaceAll(script, "\n", "\r\n"),
		"CR":            strings.ReplaceAll(script, "\n", "\r"),
		"joined by DOS": script + "\x1a",
		"UTF-16":        "\xff\xfe" + string(little),
		"UTF-16, big":   "\xfe\xff" + string(big),
		"gzip":          zipped.String(),
	} {
		if got, err := ReadScript(strings.NewReader(saved)); got != script || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	for _, bad := range []string{"SELECT \"\xe9\"", string(little), "PGDMP\x01\x0e\x00", zipped.String()[:20]} {
		if got, err := ReadScript(strings.NewReader(bad)); err == nil {
			t.Errorf("read %q as %q", bad, got)
		}
	}
}

// FuzzText checks that no text crashes the lexer, and that a literal put before it never shows.
func FuzzText(f *testing.F) {
	f.Add(`a' /* $x$ E'\'' 0x 1e+ "`)
	f.Fuzz(func(t *testing.T, text string) {
		Split(text)
		for _, token := range Tokens(text) {
			token.Value()
		}
		if got := Redact("'secret' " + text); strings.Count(got, "secret") > strings.Count(text, "secret") {
			t.Errorf("got %q", got)
		}
	})
}
