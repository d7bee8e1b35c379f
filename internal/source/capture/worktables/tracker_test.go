package worktables

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"headwater/extractor"
	"headwater/history"
	"headwater/history/plan"
	"headwater/lineage"
)

func relation(name string) lineage.Relation {
	return lineage.Relation{Name: name, ID: lineage.ID(name), Columns: []lineage.Column{{Name: "v"}}}
}

// run takes lines of "SESSION empty T", "SESSION rename T" and "SESSION copy FROM TO".
// It returns the fills that the last statement read.
func run(t *testing.T, tracker *Tracker, lines ...string) (fills []string) {
	t.Helper()
	for _, line := range lines {
		words := strings.Fields(line)
		event := &history.Event{}
		switch words[1] {
		case "rename":
			renamed := relation(words[2])
			renamed.Name = "renamed"
			event.Catalog = []lineage.CatalogChange{{Op: lineage.Put, Relation: renamed}}
		case "empty":
			event.Plan = &plan.Plan{
				Statement: plan.Other, Relations: []lineage.Relation{relation(words[2])},
				Writes: []plan.Write{{Overwrite: true}},
			}
		case "copy":
			event = copyEvent(t, words[2], words[3])
		}
		var extracted *lineage.QueryLineage
		if event.Plan != nil {
			var err error
			if extracted, err = extractor.Extract(event.Plan); err != nil {
				t.Fatal(err)
			}
		}
		tracker.Observe(words[0], event, extracted)
		fills = nil
		for _, table := range event.WorkTables {
			fills = append(fills, table.Fills...)
		}
	}
	return fills
}

func copyEvent(t *testing.T, from, to string) *history.Event {
	t.Helper()
	record, err := history.Decode(fmt.Appendf(nil, `{"version":1,"query_id":"q","event_time":"2020-01-01T00:00:00Z",
		"plan":{"statement":"insert","relations":[
			{"name":%[1]q,"id":%[1]q,"columns":[{"name":"v"}]},{"name":%[2]q,"id":%[2]q,"columns":[{"name":"v"}]}],
		"input":{"op":"scan","relation":0,"columns":[{"symbol":1,"column":"v"}]},
		"writes":[{"relation":1,"values":[{"column":"v","expr":{"symbol":1}}]}]}}`, from, to), history.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return record.Event
}

func TestOnlyASessionsOwnTablesAreWorkTables(t *testing.T) {
	for story, want := range map[string]int{
		"1 copy a b; 1 copy b c":                         1,
		"1 copy a b; 1 copy x b; 1 copy a b; 1 copy b c": 2,
		"1 copy x b; 1 empty b; 2 copy a b; 2 copy b c":  1,
		"1 copy a b; 2 copy b c":                         0,
		"2 copy x b; 1 copy a b; 1 copy b c":             0,
		"1 copy a b; 1 rename b; 1 copy b c":             0,
		"1 copy a b; 1 empty b; 1 copy b c":              0,
	} {
		if got := run(t, new(Tracker), strings.Split(story, "; ")...); len(got) != want {
			t.Errorf("%s: read the fills %v, want %d", story, got, want)
		}
	}
}

func TestAFillTellsLoadsApartThroughSeveralTables(t *testing.T) {
	var tracker Tracker
	load := func(source string) []string {
		return run(t, &tracker, "1 empty b", "1 empty c", "1 copy "+source+" b", "1 copy b c", "1 copy c d")
	}
	first, other, again := load("a"), load("x"), load("a")
	if !slices.Equal(first, again) || slices.Equal(first, other) {
		t.Errorf("the loads read %v, %v and %v", first, other, again)
	}
}

func TestALoopMakesABoundedNumberOfFills(t *testing.T) {
	var tracker Tracker
	seen := map[string]bool{}
	for range 10 * maxDepth {
		seen[fmt.Sprint(run(t, &tracker, "1 empty b", "1 copy a b", "1 empty a", "1 copy b a"))] = true
	}
	if len(seen) > 2*maxDepth {
		t.Errorf("%d different fills", len(seen))
	}
}
