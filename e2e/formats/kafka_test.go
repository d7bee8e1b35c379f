//go:build !interop

package formats_test

import (
	"path/filepath"
	"testing"

	"headwater/e2e/internal/stack"
	"headwater/internal/testing/testenv"
	"headwater/internal/testing/workload"
)

func TestFormatsShareATopicWithMalformedRecords(t *testing.T) {
	t.Parallel()
	s := stack.New(t)
	consumer := s.StartConsumer()
	malformed := s.File(
		[]byte(`{"operation":"DELETE_OBJECT","object_id":"seven","event_time":1790000000000000}`),
		[]byte(`{"level":"INFO","fields":{"message":"{\"operation\":\"DELETE_EDGE\",\"event_time\":1790000000000000}"}}`),
		[]byte(`{"eventTime":"2026-09-01T08:00:00Z","run":{"runId":"r"},"job":{"name":"j"},"inputs":[{"namespace":"n"}]}`))
	s.Ingest("publish", "--wait", filepath.Join(testenv.Root(t), samples[0].path), malformed, filepath.Join(testenv.Root(t), samples[1].path))

	wantRows(t, "graph", s.Graph(), append(samples[0].graph, samples[1].graph...))
	wantRows(t, "dead letters", s.Rows(`SELECT split_part(reason, ':', 1) FROM lineage.dead_letters`),
		[]string{"/object_id", "/fields/message/source_lineage_key", "/inputs/0/name"})
	const ignored = `headwater_events_total{format="databend",outcome="ignored"}`
	consumer.AwaitMetric(ignored, 3)
	if count, _ := consumer.Metric(ignored); count != 3 {
		t.Errorf("%v records were ignored, want two log lines and one system source", count)
	}
}

func TestExportThenImportGivesTheSameGraph(t *testing.T) {
	t.Parallel()
	original, imported := stack.New(t), stack.New(t)
	paths, _ := filepath.Glob(filepath.Join(testenv.Root(t), "e2e/testdata/events/*.jsonl"))
	for _, sample := range samples {
		paths = append(paths, filepath.Join(testenv.Root(t), sample.path))
	}
	var generated [][]byte
	for _, record := range workload.History(1, 300) {
		if !record.Bad {
			generated = append(generated, record.Value)
		}
	}
	original.Load(append(paths, original.File(generated...))...)
	imported.Load(imported.File(original.Export()...))

	graph := original.Graph()
	if len(graph) < 100 {
		t.Fatalf("the graph has only %d edges", len(graph))
	}
	wantRows(t, "graph", imported.Graph(), graph)
	for _, query := range []string{
		`SELECT concat_ws(' ', namespace, object, domain) FROM lineage.objects WHERE status = 'ACTIVE' GROUP BY 1`,
		`SELECT concat_ws(' ', namespace, object, column_name) FROM lineage.columns GROUP BY 1`,
		`SELECT concat_ws(' ', source_namespace, source, target_namespace, target) FROM lineage.edges`,
	} {
		wantRows(t, query, imported.Rows(query), original.Rows(query))
	}
}
