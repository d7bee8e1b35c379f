package e2e

import (
	"os"
	"testing"

	"headwater/e2e/internal/stack"
)

func TestForget(t *testing.T) {
	t.Parallel()
	s := stack.New(t)
	s.StartConsumer()
	events, err := os.ReadFile("testdata/events/view-ctas-rename.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	file := s.File(events, []byte(`{"version": 1, "query_id": "beat", "event_time": "2026-09-01T08:00:00Z",
		"heartbeat": {"source": "feed", "interval_ms": 1000},
		"blind_spots": [{"key": "k", "until": "2999-01-01T00:00:00Z", "reason": "the log was lost"}]}`))
	s.MustIngest("publish", "--wait", file)
	const sources = `SELECT DISTINCT source FROM lineage.column_edges WHERE target = 'main.shop.revenue_by_country' ORDER BY 1`

	wantResult(t, s.Ingest("forget", "revenue_by_country", "--dry-run"), 0, "Would forget 2 edges and 0 gaps into main.shop.revenue_by_country.")
	wantLines(t, s.Rows(sources), "main.shop.customers", "main.shop.paid_orders")
	wantResult(t, s.Ingest("forget", "revenue_by_country", "--from", "customers"), 0, "Forgot 1 edge from main.shop.customers into")
	wantResult(t, s.Ingest("forget", "--blind-spot", s.Rows(`SELECT id FROM lineage.blind_spots`)[0]), 0, "Forgot the blind spot")
	wantResult(t, s.Ingest("forget", "--retire-source", "feed"), 0, "Forgot 1 source named feed.")
	s.MustIngest("publish", "--wait", file)
	wantLines(t, s.Rows(sources), "main.shop.paid_orders")
	wantLines(t, s.Rows(`SELECT id FROM lineage.blind_spots UNION ALL SELECT source FROM lineage.sources`))

	wantResult(t, s.Ingest("forget"), 2, "give NAME or --origin")
	wantResult(t, s.Ingest("forget", "revenue_by_country", "--from", ""), 2, "cannot be empty")
	wantResult(t, s.Ingest("forget", "--origin", "spark"), 2, "expected one of")
	wantResult(t, s.Ingest("forget", "revenue_by_contry"), 1, "Did you mean")
	wantResult(t, s.Ingest("forget", "--blind-spot", "0123"), 1, "no blind spot")
	wantResult(t, s.Ingest("forget", "--origin", "native"), 0, "Forgot 2 edges, 0 gaps")
	wantLines(t, s.Pairs())
}
