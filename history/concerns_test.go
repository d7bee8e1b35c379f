package history_test

import (
	"fmt"
	"strings"
	"testing"

	"headwater/history"
)

func TestARejectedRecordTellsWhatItConcerns(t *testing.T) {
	const (
		head   = `{"version":2,"query_id":"q","namespace":"pg",`
		plan   = `"plan":{"relations":[{"name":"orders"},{"name":"s","base":{"name":"items"}}],"input":7}`
		run    = `{"eventTime":"noon","run":{},"job":{"facets":{"sql":{"query":"select 'x' from raw.seed"}}},`
		inputs = `"inputs":[{"namespace":"postgres://me:pw@DB","name":"shop.public.orders"}]`
	)
	for record, want := range map[string]string{
		head + plan + `}`: "pg: items orders s",
		head + plan + `,"named_tables":["log"],"query_text":"insert into a.b select * from c"}`: "pg: b c items log orders s",
		head + `"catalog":[{"relation":{"namespace":"other","name":"t"}}]}`:                     ": t",
		head + `"dependents":[{"uses":[{"relation":{"name":"t"}}]}]}`:                           "pg: t",
		head + `"substrait":{"plan":{"a":[{"namedTable":{"names":["db","t"]}}]}}}`:              "pg: t",
		run + inputs + `}`: "postgres://db:5432: orders seed",
		run + inputs + `,"outputs":[{"namespace":"s3://b","name":"a/b.csv"}]}`:   ": a/b.csv orders seed",
		`{"lineage_kind":"?","source":{"name":"sales"},"target":{"name":"sum"}}`: "default: sales sum",

		// Where a table may be missing from the list, there is none.
		head + plan: ":",
		head + plan + `,"catalog":[{"op":"drop","relation":{"id":7}}]}`:           "pg:",
		head + plan + `,"blind_spots":[{}]}`:                                      "pg:",
		head + plan + `,"dependents":[{"routines":["f()"]}]}`:                     "pg:",
		head + `"substrait":{"plan":"AAAA","target":{"name":"t"}}}`:               "pg:",
		head + `"plan":{"relations":[{"name":"t"},{"name":"a\u0000"}]}}`:          "pg:",
		run + `"outputs":[{"namespace":"postgres://db","name":"shop.public.t"}]}`: ":",
		`{"lineage_kind":"?","source":{"name":"sales"}}`:                          "default:",
		`{"hello":1}`: ":",
		`garbage`:     ":",
	} {
		if _, err := history.Decode([]byte(record), history.Options{}); err == nil {
			t.Errorf("%s is not rejected", record)
		}
		namespace, tables := history.Concerns([]byte(record), history.Options{})
		if got := strings.Join(append([]string{namespace + ":"}, tables...), " "); got != want {
			t.Errorf("%s concerns %q, want %q", record, got, want)
		}
	}
}

func TestAStandInIsRejectedForTheSameTables(t *testing.T) {
	const event = `{"version":1,"query_id":"q","tenant":"acme","namespace":"pg","plan":{"relations":[{"name":"t"}]}}`
	record := history.StandIn([]byte(event), history.Options{})
	_, err := history.Decode(record, history.Options{})
	namespace, tables := history.Concerns(record, history.Options{})
	if got := fmt.Sprint(err, namespace, tables); !strings.HasPrefix(got, "an event of 97 bytes") ||
		!strings.HasSuffix(got, "pg[t]") || !strings.Contains(string(record), `"tenant":"acme"`) {
		t.Errorf("%s gives %s", record, got)
	}
}
