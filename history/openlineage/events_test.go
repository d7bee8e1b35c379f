package openlineage_test

import (
	"fmt"
	"strings"
	"testing"

	"headwater/history"
	"headwater/lineage"
)

// These build events as text, apart from the package's own types.

func list(items ...string) string { return "[" + strings.Join(items, ",") + "]" }

func dataset(name string, facets ...string) string {
	return fmt.Sprintf(`{"namespace":"wh","name":%q,"facets":{%s}}`, name, strings.Join(facets, ","))
}

// from names a source as "table.column" or "table", and then each "TYPE/SUBTYPE".
func from(source string, transformations ...string) string {
	name, field, _ := strings.Cut(source, ".")
	for i, transformation := range transformations {
		kind, subtype, _ := strings.Cut(transformation, "/")
		transformations[i] = fmt.Sprintf(`{"type":%q,"subtype":%q}`, kind, subtype)
	}
	return fmt.Sprintf(`{"namespace":"wh","name":%q,"type":"DATASET","field":%q,"transformations":%s}`, name, field, list(transformations...))
}

func columnLineage(column string, inputs ...string) string {
	return fmt.Sprintf(`"columnLineage":{"fields":{%q:{"inputFields":%s}}}`, column, list(inputs...))
}

func change(to string) string { return `"lifecycleStateChange":{"lifecycleStateChange":"` + to + `"}` }

func entries(items ...string) string { return `"lineage":{"entries":` + list(items...) + `}` }

func entry(target, body string) string {
	return fmt.Sprintf(`{"namespace":"wh","name":%q,"type":"DATASET",%s}`, target, body)
}

func jobEvent(second int, inputs, outputs string, jobFacets ...string) string {
	return fmt.Sprintf(`{"eventTime":"2026-09-01T08:00:%02dZ","job":{"namespace":"etl","name":"load","facets":{%s}},"inputs":%s,"outputs":%s}`,
		second, strings.Join(jobFacets, ","), inputs, outputs)
}

func runEvent(eventType string, second int, inputs, outputs string, jobFacets ...string) string {
	return fmt.Sprintf(`{"eventType":%q,"run":{"runId":"r1"},`, eventType) + jobEvent(second, inputs, outputs, jobFacets...)[1:]
}

func complete(inputs, outputs string, jobFacets ...string) string {
	return runEvent("COMPLETE", 9, inputs, outputs, jobFacets...)
}

func datasetEvent(dataset string) string {
	return `{"eventTime":"2026-09-01T08:00:00Z","dataset":` + dataset + `}`
}

const streaming = `"jobType":{"processingType":"STREAMING","integration":"FLINK"}`

var (
	none     = list()
	onlyA    = list(dataset("a"))
	aAndB    = list(dataset("a"), dataset("b"))
	onlyT    = list(dataset("t"))
	copyOfAX = columnLineage("x", from("a.x", "DIRECT/IDENTITY"))
)

func decode(t testing.TB, event string) history.Record {
	t.Helper()
	record, err := history.Decode([]byte(event), history.Options{})
	if err != nil || record.Format != history.OpenLineage {
		t.Fatalf("format %q, error %v for %s", record.Format, err, event)
	}
	return record
}

// statementsOf returns what the events of one run, and any others, come to.
func statementsOf(t testing.TB, events ...string) []lineage.Statement {
	t.Helper()
	var statements []lineage.Statement
	var pieces []lineage.RunPiece
	for _, event := range events {
		record := decode(t, event)
		statements = append(statements, record.Statements...)
		if record.RunPiece != nil {
			pieces = append(pieces, *record.RunPiece)
		}
	}
	return append(statements, history.AssembleRun(pieces)...)
}
