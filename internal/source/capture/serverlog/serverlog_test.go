package serverlog

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestDecodeKeepsBytes(t *testing.T) {
	const line = `{"timestamp":"2026-07-01 12:00:00.250 UTC","session_id":"6a45.1f","line_num":7,"vxid":"3/0","txid":4294967295,` +
		"\"detail\":\"\xc3\\n\xa4 \\\\\\\" \\u0001\\\\\",\"query_id\":-5}\n"
	r, err := Decode([]byte(`{"timestamp":"2026-07-01 11:59:59.000 UTC","message":"torn by a cra`+line), NewZone("UTC"))
	if err != nil {
		t.Fatal(err)
	}
	want := Record{
		Time: time.Date(2026, 7, 1, 12, 0, 0, 250e6, time.UTC), Session: "6a45.1f", Line: 7, XID: 1<<32 - 1,
		Detail: "\xc3\n\xa4 \\\" \x01\\",
	}
	if *r != want {
		t.Errorf("got %+v, want %+v", *r, want)
	}
	for end := range len(line) - 2 {
		if _, err := Decode([]byte(line[:end]), NewZone("UTC")); err == nil {
			t.Errorf("accepted %q", line[:end])
		}
	}
	torn := strings.NewReplacer("6a45", "6a44", "txid", "application_name").Replace(line)
	for end := range len(torn) {
		if r, err := Decode([]byte(torn[:end]+line), NewZone("UTC")); err != nil || *r != want {
			t.Errorf("after %q: got %+v, %v", torn[:end], r, err)
		}
	}
}

func TestZone(t *testing.T) {
	for _, c := range []struct{ zone, session, start, stamp, want string }{
		{"Europe/Berlin", "", "", "2026-10-25 02:30:00.000 CEST", "00:30"},
		{"Europe/Berlin", "", "", "2026-10-25 02:30:00.000 CET", "01:30"},
		{"America/Sao_Paulo", "", "", "2026-10-25 02:30:00.000 -03", "05:30"},
		// Go does not know this zone, but the session began at midnight UTC.
		{"XYZ-5:45", "15180.1", "1970-01-02 05:45:00 XYZ", "2026-10-25 08:00:00.000 XYZ", "02:15"},
	} {
		zone := NewZone(c.zone)
		zone.learn(c.session, c.start)
		if got, err := zone.Parse(c.stamp); err != nil || got.Format("15:04") != c.want {
			t.Errorf("%s in %s is %v, %v; want %s UTC", c.stamp, c.zone, got, err, c.want)
		}
	}
}

func TestStack(t *testing.T) {
	const line3 = "PL/pgSQL function f(integer) line 3 at SQL statement"
	f := func(text string) Frame {
		return Frame{Language: PLpgSQL, Name: "f", Signature: "integer", Line: 3, Text: text}
	}
	for context, want := range map[string][]Frame{
		"SQL statement \"INSERT INTO \"t\"\nSELECT 1\"\n" + line3: {f("INSERT INTO \"t\"\nSELECT 1")},
		"SQL statement \"DELETE FROM ONLY t\"\nSQL statement \"DELETE FROM u\"\n" + line3: {
			f("DELETE FROM u"), {Text: "DELETE FROM ONLY t"},
		},
		"SQL function \"g\" statement 2\n" + line3 + "\nCOPY t, line 1: \"x\"": {
			f(""), {Language: SQL, Name: "g", Line: 2},
		},
		"PL/pgSQL assignment \"n := 1\"\nPL/pgSQL function inline_code_block line 2 at assignment": {
			{Language: PLpgSQL, Name: DoBlock, Line: 2, Text: "n := 1", Expression: true},
		},
		`PL/pgSQL function "a.b"."A ""line"" 5"(s.t) line 9 at FOR over EXECUTE statement`: {
			{Language: PLpgSQL, Schema: "a.b", Name: `A "line" 5`, Signature: "s.t", Line: 9, Dynamic: true},
		},
		"SQL statement \"TRUNCATE t\"\nPL/Python function \"p\"": {
			{Language: OtherLanguage, Text: "TRUNCATE t", Dynamic: true},
		},
		`SQL function "g" during startup`:  {{Language: SQL, Name: "g"}},
		`SQL function "g" during inlining`: nil,
		"SQL function \"g\"\n" + line3:     nil,
	} {
		if got := Stack(context); !slices.Equal(got, want) {
			t.Errorf("%q gave %+v, not %+v", context, got, want)
		}
	}
}
