//go:build !interop

// Package extract_test runs ingest extract as a user would.
package extract_test

import (
	"regexp"
	"strings"
	"testing"

	"headwater/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const merge = "../testdata/events/stage-stream-merge.jsonl"

func extract(t *testing.T, args ...string) testenv.Result {
	t.Helper()
	return testenv.Run(t, nil, testenv.Binary(t, "ingest"), append([]string{"extract"}, args...)...)
}

func TestJSONHasALineForEachEdgeButSelfEdges(t *testing.T) {
	const want = `{"query_id":"q5","kind":"DML","source":"@landing","source_column":null,"target":"main.shop.orders","target_column":null,"flow":null}
{"query_id":"q6","kind":"DML","source":"main.shop.orders","source_column":"cents","target":"main.shop.ledger","target_column":"cents","flow":"TRANSFORMATION"}
{"query_id":"q6","kind":"DML","source":"main.shop.orders","source_column":"id","target":"main.shop.ledger","target_column":"order_id","flow":"IDENTITY"}
`
	const indirect = `{"query_id":"q6","kind":"DML","source":"main.shop.orders","source_column":"id","target":"main.shop.ledger","target_column":null,"flow":"JOIN"}
`
	if got := extract(t, merge, "--format", "json"); got != (testenv.Result{Stdout: want}) {
		t.Errorf("got %+v", got)
	}
	if got := extract(t, merge, "--format", "json", "--indirect"); got.Stdout != want+indirect {
		t.Errorf("with --indirect, got %+v", got)
	}
}

func TestBadInputIsLocatedAndTheRestIsRead(t *testing.T) {
	path := testenv.FileWith(t, "{\"version\": 1, \"query_id\": \"cut\n\n"+testenv.FileText(t, merge)+`{"version":2,"query_id":"q"}`)
	got := extract(t, "missing.jsonl", path, "--format", "csv")
	for _, want := range []string{"open missing.jsonl", path + ":1: /query_id: the record ends", path + ":5: /version: is 2", "3 errors; read 2 good records"} {
		if !strings.Contains(got.Stderr, want) {
			t.Errorf("standard error lacks %q:\n%s", want, got.Stderr)
		}
	}
	if got.Code != 1 || got.Stdout != extract(t, merge, "--format", "csv").Stdout || strings.Count(got.Stdout, "\n") != 4 {
		t.Errorf("got %+v", got)
	}
}

func TestNamesStayText(t *testing.T) {
	path := testenv.FileWith(t, strings.ReplaceAll(testenv.FileText(t, merge), "order_id", `=cmd\u001b[2J`))
	for format, want := range map[string]string{"table": ` =cmd\x1b[2J`, "csv": `,'=cmd\x1b[2J`, "json": `"=cmd\u001b[2J"`} {
		if got := extract(t, path, "--format", format); !strings.Contains(got.Stdout, want) {
			t.Errorf("%s lacks %s:\n%s", format, want, got.Stdout)
		}
	}
}

func TestFormatsMayShareAFile(t *testing.T) {
	got := extract(t, "--format", "csv", testenv.FileWith(t, testenv.FileText(t, "../../history/databend/testdata/shop.log")+
		testenv.FileText(t, "../../history/openlineage/testdata/lake.jsonl")+testenv.FileText(t, "../../history/substrait/testdata/shop.jsonl")))
	for _, want := range []string{"lake.fx.rates,rate,default.shop.totals,total", "shop.public.orders,cents,revenue,total", "shop.refunds,cents,shop.totals,total"} {
		if got.Code != 0 || !strings.Contains(got.Stdout, want) {
			t.Errorf("no %s in %+v", want, got)
		}
	}
	if !strings.Contains(got.Stderr, "q7: gap in the sources of shop.scores.score: ") {
		t.Errorf("the gap is not reported:\n%s", got.Stderr)
	}
}

func TestWrongUsage(t *testing.T) {
	for _, args := range [][]string{{}, {merge, "--format", "xml"}, {merge, "--namespace-alias", "a"}, {merge, "--namespace-alias", "a=b,b=c"}} {
		if got := extract(t, args...); got.Code != 2 || got.Stdout != "" {
			t.Errorf("%q gave %+v", args, got)
		}
	}
}

// Each page shows an event, and then what ingest extract prints for it.
func TestExamplesInTheDocs(t *testing.T) {
	example := regexp.MustCompile("(?s)```json\n(.*?)```.*?```console\n\\$ ingest extract event.json --indirect\n(.*?)```")
	for _, page := range []string{"events.md", "substrait.md"} {
		match := example.FindStringSubmatch(testenv.FileText(t, "../../docs/reference/"+page))
		if match == nil {
			t.Fatalf("%s has no example", page)
		}
		if got := extract(t, testenv.FileWith(t, match[1]), "--indirect"); got.Stdout != match[2] {
			t.Errorf("the example in %s gives\n%s%s", page, got.Stdout, got.Stderr)
		}
	}
}
