//go:build interop

package mcp_test

import (
	"encoding/json"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"headwater/internal/testing/graphtest"
	"headwater/internal/testing/scantest"
	"headwater/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type call [2]any

type object = map[string]any

type result struct {
	Content           []struct{ Text string }
	StructuredContent object
	IsError           bool
}

type conversation struct {
	Tools []struct {
		Name, Description string
		InputSchema       struct{ Properties object }
		Annotations       struct{ ReadOnlyHint bool }
	}
	Results []result
}

// converse has the official Python client start 'query mcp' and make the calls.
func converse(t *testing.T, env []string, calls []call, flags ...string) (c conversation) {
	t.Helper()
	encoded, err := json.Marshal(calls)
	if err != nil {
		t.Fatal(err)
	}
	python := filepath.Join(testenv.Tool(t, "mcp-python"), "bin", "python")
	args := append([]string{"testdata/client.py", string(encoded), testenv.Binary(t, "query"), "mcp"}, flags...)
	ran := testenv.Run(t, env, python, args...)
	if err := json.Unmarshal([]byte(ran.Stdout), &c); err != nil {
		t.Fatalf("%v: %+v", err, ran)
	}
	return c
}

func (c conversation) toolNames(t *testing.T) string {
	var names []string
	for _, tool := range c.Tools {
		names = append(names, tool.Name)
		if !strings.Contains(tool.Description, "Use it ") || !tool.Annotations.ReadOnlyHint {
			t.Errorf("%s does not say when to use it, or that it only reads: %+v", tool.Name, tool)
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func TestAnAgentGetsTheAnswersOfTheCommandLine(t *testing.T) {
	env := []string{"HEADWATER_DATABASE_URL=" + graphtest.Database(t)}
	questions := []struct {
		command   string
		arguments object
	}{
		{"search cents --limit 3", object{"q": "cents", "limit": 3}},
		{"impact raw.orders.cents", object{"name": "raw.orders.cents"}},
		{"impact raw.orders.cents marts.revenue.total --min-watch 0", object{"name": []string{"raw.orders.cents", "marts.revenue.total"}, "min_watch": "0"}},
		{"uses raw.orders.cents", object{"name": "raw.orders.cents", "namespace": nil}},
		{"upstream marts.revenue.total --indirect", object{"name": "marts.revenue.total", "indirect": true}},
		{"downstream raw.orders.cents --distance 1", object{"name": "raw.orders.cents", "distance": 1}},
		{"path raw.orders.cents marts.revenue.total", object{"from": "raw.orders.cents", "to": "marts.revenue.total"}},
		{"unused raw.*", object{"pattern": "raw.*"}},
		{"tagged pii", object{"tag": "pii"}},
		{"gaps", nil},
	}
	var calls []call
	for _, q := range questions {
		calls = append(calls, call{strings.Fields(q.command)[0], q.arguments})
	}
	c := converse(t, env, calls)
	if got, want := c.toolNames(t), "downstream gaps impact path search status tagged unused upstream uses"; got != want {
		t.Errorf("the tools are %s, want %s", got, want)
	}
	for i, q := range questions {
		printed := testenv.Run(t, env, testenv.Binary(t, "query"), append(strings.Fields(q.command), "--format", "json")...)
		var want, text object
		if err := json.Unmarshal([]byte(printed.Stdout), &want); err != nil {
			t.Fatalf("%s: %v: %+v", q.command, err, printed)
		}
		got := c.Results[i]
		if json.Unmarshal([]byte(got.Content[0].Text), &text) != nil || want["notes"] == nil ||
			!reflect.DeepEqual(text, want) || !reflect.DeepEqual(got.StructuredContent, want) {
			t.Errorf("%s: the tool gave\n%s\nand the command\n%s", q.command, got.Content[0].Text, printed.Stdout)
		}
	}
}

func TestAWrongCallIsAToolErrorAndALongAnswerIsCut(t *testing.T) {
	c := converse(t, []string{"HEADWATER_DATABASE_URL=" + graphtest.Database(t)}, []call{
		{"impact", object{"name": "raw.orders.cnets"}},
		{"uses", object{"name": "raw.orders.cents", "colum": "x"}},
		{"upstream", object{"name": object{}}},
		{"downstream", object{"name": "hub.calendar"}},
	}, "--max-bytes", "5000")
	for i, want := range []string{"Did you mean", `unknown parameter "colum"`, "name must be a string"} {
		if got := c.Results[i]; !got.IsError || !strings.Contains(got.Content[0].Text, want) {
			t.Errorf("got %+v, want an error with %q", got, want)
		}
	}
	if long := c.Results[3].Content[0].Text; len(long) > 5000 || !strings.Contains(long, `"answer_cut"`) {
		t.Errorf("%d bytes: %s", len(long), long)
	}
}

func TestAnAgentChecksAChangeWithNoStore(t *testing.T) {
	db := scantest.New(t, 0)
	db.Owner(`CREATE TABLE orders (id int, cents int, note text)`)
	db.App(`SELECT sum(cents) FROM orders`)
	c := converse(t, []string{"HEADWATER_DATABASE_URL="}, []call{
		{"check", object{"sql": "ALTER TABLE orders DROP COLUMN cents"}},
		{"check", object{"sql": "ALTER TABLE orders DROP COLUMN note"}},
		{"check", object{"file": "change.sql"}},
	}, "--source", db.ScannerURL(), "--min-watch", "0")
	if names := c.toolNames(t); names != "check" {
		t.Errorf("the tools are %s, want only check", names)
	}
	if got := c.Results[0].Content[0].Text; !strings.Contains(got, `"verdict":"BREAKS"`) || !strings.Contains(got, "sum(cents)") {
		t.Errorf("a drop that breaks gave %s", got)
	}
	if got := c.Results[1]; got.IsError || !reflect.DeepEqual(got.StructuredContent["findings"], []any{}) {
		t.Errorf("a safe drop gave %+v", got)
	}
	if got := c.Results[2]; !got.IsError || !strings.Contains(got.Content[0].Text, "the text of the change") {
		t.Errorf("a file's name gave %+v", got)
	}
}
