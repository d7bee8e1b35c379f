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

func TestSiteOf(t *testing.T) {
	const frame = "PL/pgSQL function f(integer) line 3 at SQL statement"
	for context, want := range map[string]Site{
		"SQL statement \"INSERT INTO \"t\"\nSELECT 1\"\n" + frame + "\nSQL statement \"CALL f(1)\"": {Text: "INSERT INTO \"t\"\nSELECT 1", Frame: frame},
		`SQL statement "DELETE FROM ONLY "public"."t""`:                                             {Text: `DELETE FROM ONLY "public"."t"`},
		"SQL function \"g\" statement 2\n" + frame:                                                  {Frame: `SQL function "g"`, InSQLFunction: true, Index: 2},
		`SQL function "g" during startup`:                                                           {Frame: `SQL function "g"`, InSQLFunction: true},
		`SQL function "g" during inlining`:                                                          {},
		`SQL function "g"`:                                                                          {},
	} {
		if got, ok := SiteOf(context); got != want || ok != (want != Site{}) {
			t.Errorf("%q gave %+v, %t", context, got, ok)
		}
	}
}

func TestStack(t *testing.T) {
	context := strings.Join([]string{
		`SQL statement "TRUNCATE t"`, `PL/pgSQL function app."A line 5"(integer) line 12 at SQL statement`,
		`SQL function "g" statement 2`, `PL/Python function "p"`, `PL/pgSQL function f() during function entry`,
	}, "\n")
	if got, want := Stack(context), []Call{{"A line 5", 12}, {"g", 2}, {"f", 0}}; !slices.Equal(got, want) {
		t.Errorf("got %v, not %v", got, want)
	}
}

func TestCallers(t *testing.T) {
	stack := []string{
		`PL/pgSQL function "a.b"."Odd ""one"""(s.t) line 1 at PERFORM`, `PL/pgSQL function app.load(s.t) line 9 at CALL`,
		`PL/pgSQL expression "1"`, `PL/pgSQL function inline_code_block line 2 at CALL`,
	}
	if names, other := Callers(strings.Join(stack, "\n")); other || !slices.Equal(names, []string{`Odd "one"`, "load", DoBlock}) {
		t.Errorf("got %q, %t", names, other)
	}
	if _, other := Callers(`PL/Python function "p"`); !other {
		t.Error("PL/Python was not noticed")
	}
}
