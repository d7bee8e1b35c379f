package history_test

import (
	"maps"
	"reflect"
	"strings"
	"testing"

	"headwater/extractor"
	"headwater/history"
)

const eventStart = `{"version": 1, "query_id": "q", "event_time": "2026-12-01T08:00:00Z", `

// mergeEvent writes the column n in two branches, and ends with the given fields.
func mergeEvent(fields string) string {
	write := `{"relation": 0, "values": [{"column": "n", "expr": {"symbol": 1}}]}`
	return eventStart + `"plan": {"statement": "merge",
		"relations": [{"name": "t", "columns": [{"name": "n"}]}, {"name": "s", "columns": [{"name": "n"}]}],
		"input": {"op": "scan", "relation": 1, "columns": [{"symbol": 1, "column": "n"}]},
		"writes": [` + write + `,` + write + `]}` + fields + `}`
}

func TestExpressionsReachTheLineageOfEachEvent(t *testing.T) {
	// One converter for all, since its cache must tell equal plans apart by their texts.
	converter := history.NewConverter(history.Options{}, extractor.Extract, history.DefaultCacheBytes)
	for fields, want := range map[string]map[string]string{
		``: nil,
		`, "value_expressions": [["s.n"], ["s.n"]]`:     {"n": "s.n"},
		`, "value_expressions": [["s.n"], ["s.n + ?"]]`: {"n": "s.n; s.n + ?"},
	} {
		encoded, err := history.Encode(mustDecode(t, mergeEvent(fields), history.Options{}))
		if err != nil {
			t.Fatal(err)
		}
		converted, err := converter.Convert(encoded)
		if err != nil {
			t.Fatal(err)
		}
		if got := converted.Statements[0].Lineage.Targets[0].Expressions; !maps.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", fields, got, want)
		}
	}
	_, err := converter.Convert([]byte(mergeEvent(`, "value_expressions": [["s.n"]]`)))
	if err == nil || !strings.Contains(err.Error(), "/value_expressions: does not fit the plan") {
		t.Errorf("texts for one write of two gave %v", err)
	}
}

func TestAnnotationsSurviveEncoding(t *testing.T) {
	event := mustDecode(t, eventStart+`"namespace": "shop", "relation_annotations": [{
		"relation": {"name": "customers"}, "description": "Who buys", "owner": "sales", "tags": ["core"],
		"columns": [{"column": "email", "data_type": "text", "description": "For receipts", "tags": ["pii"]}]}]}`,
		history.Options{})
	annotation := event.Annotations[0]
	if annotation.Relation.Namespace != "shop" || annotation.Owner != "sales" || annotation.Columns[0].Tags[0] != "pii" {
		t.Errorf("decoded %+v", annotation)
	}
	encoded, err := history.Encode(event)
	if err != nil {
		t.Fatal(err)
	}
	if again := mustDecode(t, string(encoded), history.Options{}); !reflect.DeepEqual(again, event) {
		t.Errorf("got %+v, want %+v", again, event)
	}
}
