package replay_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"headwater/extractor"
	"headwater/history"
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
	"headwater/internal/source/capture/replay"
	"headwater/internal/source/capture/serverlog"
	"headwater/internal/testing/capturetest"
	"headwater/lineage"
)

// Each script of testdata has a recording beside it, and comments that say what must come of that:
//
//	-- gives: FACT    the next event, as describe words it
//	-- counts: QUERY  the last reading of a query. Without such lines, queries are not checked
//
// To add or change one, run this test with -record.
func TestRecordedLogs(t *testing.T) {
	scripts, err := filepath.Glob("testdata/*.sql")
	if err != nil || len(scripts) == 0 {
		t.Fatalf("no scripts: %v", err)
	}
	for _, script := range scripts {
		t.Run(filepath.Base(script), func(t *testing.T) {
			r := loadRecording(t, script)
			whole, state := r.replay(t, len(r.Records))
			facts, queries := describe(t, whole)
			if want := comments(t, script, "-- gives: "); !slices.Equal(facts, want) {
				t.Errorf("got\n%s\nnot\n%s", strings.Join(facts, "\n"), strings.Join(want, "\n"))
			}
			want := slices.Sorted(slices.Values(comments(t, script, "-- counts: ")))
			if len(want) > 0 && !slices.Equal(queries, want) {
				t.Errorf("got\n%s\nnot\n%s", strings.Join(queries, "\n"), strings.Join(want, "\n"))
			}
			if all := state + encode(t, whole); strings.Contains(all, "secret") {
				t.Error("a literal is in the state or in an event")
			}

			restarted, _ := r.replay(t, 1)
			isQuery := func(event *history.Event) bool { return event.Dependents != nil }
			if _, again := describe(t, restarted); !slices.Equal(again, queries) {
				t.Errorf("with a restart after each record, the queries are %q", again)
			}
			got := encode(t, slices.DeleteFunc(restarted, isQuery))
			if want := encode(t, slices.DeleteFunc(whole, isQuery)); got != want {
				t.Errorf("with a restart after each record, the events are\n%s\nnot\n%s", got, want)
			}
		})
	}
}

func TestMissingRecordsAreReported(t *testing.T) {
	r := loadRecording(t, "testdata/transactions.sql")
	i := slices.IndexFunc(r.Records, func(record *serverlog.Record) bool { return record.Statement == "TRUNCATE t;" })
	var missed []string
	options := r.options(t)
	options.Missed = func(why string) { missed = append(missed, why) }
	replayer := replay.New(replay.NewState(r.Identity), options)
	must(t, replayer.Apply(t.Context(), slices.Delete(r.Records, i, i+1)))
	if len(missed) != 1 || !strings.Contains(missed[0], "are not in the log") {
		t.Errorf("got %q", missed)
	}
}

// Format 1 kept a function's statements among the prepared ones, and nothing of its source.
func TestStatementsOfAnOlderStateAreAdopted(t *testing.T) {
	saved, err := os.ReadFile("../testdata/state-1/state.json")
	must(t, err)
	var state struct{ Replay *replay.State }
	must(t, json.Unmarshal(saved, &state))
	r := recording{Functions: json.RawMessage(`[{"OID": 16452, "Schema": "public", "Name": "f", "Kind": "f",
		"Language": "plpgsql", "Returns": 2278, "Source": "BEGIN INSERT INTO t SELECT d FROM s; END"}]`)}
	r.Outcomes = map[uint32]replay.Outcome{764: replay.InProgress, 767: replay.InProgress, 770: replay.InProgress}
	replayer := replay.New(state.Replay, r.options(t))
	must(t, replayer.Apply(t.Context(), nil))

	if saved, err = json.Marshal(replayer.State); err != nil {
		t.Fatal(err)
	}
	var now struct {
		Sessions map[string]struct {
			Cached   []struct{ Name string }
			Routines map[string]struct {
				Function   int
				Statements map[string]struct{ Statement struct{ Text string } }
			}
		}
	}
	must(t, json.Unmarshal(saved, &now))
	var kept []string
	for _, session := range now.Sessions {
		kept = append(kept, fmt.Sprint(session.Cached))
		for _, routine := range session.Routines {
			for _, statement := range routine.Statements {
				kept = append(kept, fmt.Sprint(routine.Function, " ", statement.Statement.Text))
			}
		}
	}
	if want := []string{"[{p}]", "16452 INSERT INTO t SELECT d FROM s"}; !slices.Equal(kept, want) {
		t.Errorf("the session has %q, not %q", kept, want)
	}
}

func comments(t *testing.T, script, prefix string) (values []string) {
	text, err := os.ReadFile(script)
	must(t, err)
	for line := range strings.Lines(string(text)) {
		if value, ok := strings.CutPrefix(strings.TrimSpace(line), prefix); ok {
			values = append(values, value)
		}
	}
	return values
}

// replay applies the records so many at a time, and goes on from the saved state after each. It also returns the last.
func (r recording) replay(t *testing.T, atOnce int) (events []*history.Event, state string) {
	saved, err := json.Marshal(replay.NewState(r.Identity))
	must(t, err)
	for records := range slices.Chunk(r.Records, atOnce) {
		var loaded replay.State
		must(t, json.Unmarshal(saved, &loaded))
		replayer := replay.New(&loaded, r.options(t))
		replayer.Nested = map[string]bool{capturetest.Writer: false}
		must(t, replayer.Apply(t.Context(), records))
		events = append(events, replayer.TakeEvents()...)
		saved, err = json.Marshal(replayer.State)
		must(t, err)
	}
	return events, string(saved)
}

func (r recording) options(t *testing.T) replay.Options {
	return replay.Options{
		Server: answers{r}, Namespace: "recorded", Extract: extractor.Extract, QueryText: sqltext.Redact,
		Missed: func(why string) { t.Errorf("missed: %s", why) },
	}
}

// answers repeats what the recorded server said. Its log has a note of every table.
type answers struct{ recorded recording }

func (a answers) Outcomes(context.Context, []uint32) (map[uint32]replay.Outcome, error) {
	return a.recorded.Outcomes, nil
}

func (answers) Tables(context.Context, []pgtree.OID) ([]*replay.Table, error) { return nil, nil }

func (answers) Links(context.Context, []pgtree.OID) ([]catalog.Link, error) { return nil, nil }

func (a answers) Functions(_ context.Context, oids []pgtree.OID) (functions []*replay.Function, err error) {
	err = json.Unmarshal(a.recorded.Functions, &functions)
	return slices.DeleteFunc(functions, func(f *replay.Function) bool { return !slices.Contains(oids, f.OID) }), err
}

func encode(t *testing.T, events []*history.Event) (lines string) {
	for _, event := range events {
		event.Evidence = cmp.Or(event.Evidence, lineage.Committed) // as one that was saved spells it
		line, err := history.Encode(event)
		must(t, err)
		lines += string(line) + "\n"
	}
	return lines
}

// describe returns what the events say, in their order, and the newest reading of each query, sorted.
func describe(t *testing.T, events []*history.Event) (facts, queries []string) {
	newest := map[string]*history.Event{}
	for _, event := range events {
		for _, change := range event.Catalog {
			facts = append(facts, string(change.Op)+" "+change.Relation.Name)
		}
		if event.Plan != nil {
			facts = append(facts, describePlan(t, event)...)
		}
		for _, query := range event.Dependents {
			if known := newest[query.Name]; known == nil || known.Compare(event.Order) < 0 {
				newest[query.Name] = event
			}
		}
	}
	for event := range maps.Values(newest) {
		queries = append(queries, describeQuery(event.Dependents[0]))
	}
	slices.Sort(queries)
	return facts, queries
}

func describePlan(t *testing.T, event *history.Event) (facts []string) {
	found, err := extractor.Extract(event.Plan)
	must(t, err)
	evidence := ""
	if event.Evidence == lineage.Unverified {
		evidence = " UNVERIFIED"
	}
	for _, target := range found.Targets {
		name := target.Relation.Name
		if target.Retires {
			facts = append(facts, "retire "+name)
		}
		for _, gap := range target.Gaps {
			facts = append(facts, "gap "+name+": "+gap.Reason)
		}
		for _, source := range target.Sources {
			for _, edge := range source.Columns {
				facts = append(facts, fmt.Sprintf("%s.%s -> %s.%s%s", source.Relation.Name, edge.Source, name, edge.Target, evidence))
			}
			for _, edge := range source.Indirect {
				if source.Relation.Name != name {
					facts = append(facts, fmt.Sprintf("%s.%s filters %s", source.Relation.Name, edge.Source, name))
				}
			}
		}
	}
	return facts
}

func describeQuery(query lineage.Dependent) string {
	var parts []string
	for _, use := range query.Uses {
		if len(use.Columns) == 0 {
			parts = append(parts, use.Relation.Name)
		}
		for _, column := range use.Columns {
			parts = append(parts, fmt.Sprintf("%s %s.%s", column.How, use.Relation.Name, column.Column))
		}
	}
	if query.Rebuilds != nil {
		parts = append(parts, "rebuilds "+query.Rebuilds.Name)
	}
	if len(query.Gaps) > 0 {
		parts = append(parts, "gap for "+strings.Join(query.Named, " and "))
	}
	return fmt.Sprintf("%d of %s: %s", query.Count.Calls, query.Text, strings.Join(parts, ", "))
}
