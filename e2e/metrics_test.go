package e2e

import (
	"fmt"
	"testing"
	"time"

	"headwater/e2e/internal/stack"
)

func TestMetricsShowBlindSpotsAndCoverageOfEveryTenant(t *testing.T) {
	t.Parallel()
	s := stack.New(t)
	consumer := s.StartConsumer()
	event := func(tenant string, boundCalls int, until time.Time) []byte {
		return fmt.Appendf(nil, `{"version":1,"query_id":"q","event_time":%q,"tenant":%q,`+
			`"heartbeat":{"source":"s","interval_ms":60000,"database":"shop","calls":100,"bound_calls":%d},`+
			`"blind_spots":[{"key":"k","until":%q,"reason":"the log was deleted"}]}`,
			time.Now().Format(time.RFC3339), tenant, boundCalls, until.Format(time.RFC3339))
	}
	s.MustIngest("publish", "--wait", s.File(
		event("a", 100, time.Now()), event("b", 75, time.Now()), event("c", 90, time.Now().AddDate(0, 0, -40))))
	consumer.Await(func() error {
		spots, _ := consumer.Metric("headwater_blind_spots")
		coverage, _ := consumer.Metric("headwater_lowest_coverage_ratio")
		if spots != 2 || coverage != 0.75 {
			return fmt.Errorf("%v blind spots and a coverage of %v, want 2 and 0.75", spots, coverage)
		}
		return nil
	})
}
