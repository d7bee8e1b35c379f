package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"headwater/e2e/internal/stack"
	"headwater/internal/pg/pgserver"
	"headwater/internal/testing/testenv"
	"headwater/internal/testing/workload"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func awaitPairs(s *stack.Stack, consumer *stack.Consumer, want int) {
	s.T.Helper()
	consumer.Await(func() error {
		if got := s.Pairs(); len(got) != want {
			return fmt.Errorf("the store has %d pairs, want %d", len(got), want)
		}
		return nil
	})
}

func TestConsumerOutlastsItsDatabase(t *testing.T) {
	t.Parallel()
	server := testenv.Postgres(t, pgserver.PostgresOptions{})
	s := stack.New(t)
	s.DatabaseURL = server.URL()

	server.Crash()
	consumer := s.StartConsumer()
	consumer.AwaitStatus("/healthz", http.StatusOK)
	consumer.AwaitMetric(`headwater_retries_total{operation="database"}`, 1)
	consumer.AwaitStatus("/readyz", http.StatusServiceUnavailable)
	must(t, server.Restart(t.Context()))
	consumer.AwaitStatus("/readyz", http.StatusOK)
	s.MustIngest("publish", "--wait", s.File(workload.Copy(1)))

	// A restore takes the second event away, and nothing new arrives to show it.
	backup := filepath.Join(t.TempDir(), "backup")
	tool := func(name string, args ...string) {
		wantResult(t, testenv.Run(t, nil, filepath.Join(server.BinDir(), name), args...), 0)
	}
	tool("pg_dump", "--format=custom", "--schema=lineage", "--file", backup, server.URL())
	s.MustIngest("publish", "--wait", s.File(workload.Copy(2)))
	tool("pg_restore", "--clean", "--if-exists", "--single-transaction", "--dbname", server.URL(), backup)
	consumer.AwaitMetric(`headwater_position_resets_total{reason="store_behind"}`, 1)
	awaitPairs(s, consumer, 2)

	// Stopping does not wait for a database that is down, and loses nothing.
	server.Crash()
	s.MustIngest("publish", s.File(workload.Copy(3)))
	consumer.AwaitMetric("headwater_queue_depth_records", 1)
	consumer.AwaitStatus("/readyz", http.StatusServiceUnavailable)
	if code := consumer.Stop(); code != 0 {
		t.Errorf("SIGTERM gave exit code %d", code)
	}
	must(t, server.Restart(t.Context()))
	awaitPairs(s, s.StartConsumer(), 3)
	wantLines(t, s.Rows(`SELECT reason FROM lineage.dead_letters`))
}

func TestConsumerStopsAtANewerSchemaWithoutLoss(t *testing.T) {
	t.Parallel()
	s := stack.New(t)
	consumer := s.StartConsumer()
	s.MustIngest("publish", "--wait", s.File(workload.Copy(1)))

	s.Rows(`INSERT INTO lineage._migration (version_id, is_applied) VALUES (99999, true)`)
	s.MustIngest("publish", s.File(workload.Copy(2)))
	wantResult(t, testenv.Result{Code: consumer.Wait(), Stderr: consumer.Stderr()}, 1, "newer")
	wantResult(t, s.Ingest("run"), 1, "newer")
	wantLines(t, s.Pairs(), "s1.v -> t1.v")

	s.Rows(`DELETE FROM lineage._migration WHERE version_id = 99999`)
	awaitPairs(s, s.StartConsumer(), 2)
}

func TestConsumerServesIntakeMetricsAndCollects(t *testing.T) {
	t.Parallel()
	s := stack.New(t)
	consumer := s.StartConsumer("--gc-interval=100ms", "--dml-retention=1h", "--token=sesame", "--pprof", "--log-format=json")
	consumer.AwaitStatus("/readyz", http.StatusOK)
	consumer.AwaitStatus("/debug/pprof/", http.StatusUnauthorized)
	post := func(token string, event []byte) int {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, consumer.URL+"/api/v1/events", bytes.NewReader(event))
		must(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		must(t, response.Body.Close())
		return response.StatusCode
	}
	at := func(when time.Time, fields string) []byte {
		return fmt.Appendf(nil, `{"version":1,"query_id":"q","event_time":%q,%s`, when.Format(time.RFC3339), fields)
	}
	planOf := func(n int) string {
		_, plan, _ := strings.Cut(string(workload.Copy(n)), `"plan"`)
		return `"plan"` + plan
	}
	if status := post("wrong", at(time.Now(), planOf(3))); status != http.StatusUnauthorized {
		t.Errorf("a wrong token gave status %d", status)
	}
	for _, event := range [][]byte{
		at(time.Now(), planOf(1)),
		at(time.Now().Add(-2*time.Hour), planOf(2)),
		at(time.Now(), `"heartbeat":{"source":"well","interval_ms":3600000}}`),
		at(time.Now().Add(-time.Hour), `"heartbeat":{"source":"gone","interval_ms":1000}}`),
		at(time.Now().Add(-time.Hour), `"heartbeat":{"source":"stopped","interval_ms":0}}`),
	} {
		if status := post("sesame", event); status/100 != 2 {
			t.Fatalf("%s gave status %d", event, status)
		}
	}
	consumer.AwaitMetric(`headwater_events_total{format="native",outcome="stored"}`, 5)
	awaitPairs(s, consumer, 1)
	wantLines(t, s.Pairs(), "s1.v -> t1.v")
	wantLines(t, s.Rows(`SELECT source || ' ' || coalesce((due_by < now())::text, 'never') FROM lineage.sources`),
		"gone true", "stopped never", "well false")
	for _, series := range []string{
		`headwater_sources{state="alive"}`, `headwater_sources{state="silent"}`, `headwater_collection_runs_total{outcome="ok"}`,
		`headwater_freshness_seconds_count`, `headwater_stage_duration_seconds_count{stage="extract"}`, `headwater_database_connections_limit`,
	} {
		consumer.AwaitMetric(series, 1)
	}
	if logs := consumer.Stderr(); !strings.HasPrefix(logs, `{"time"`) || strings.Contains(logs, "sesame") {
		t.Errorf("the log is not JSON, or holds the token:\n%s", logs)
	}
}

func TestConsumerRefusesBadSettingsAtOnce(t *testing.T) {
	t.Parallel()
	s := stack.New(t)
	for _, flag := range []string{"--batch-size=0", "--workers=-1", "--max-in-flight-mib=0", "--topic=a/b", "--brokers=", "--pprof", "--sasl-user=me"} {
		wantResult(t, s.Ingest("run", flag), 2, "--help")
	}
	address, err := url.Parse(s.DatabaseURL)
	must(t, err)
	address.User = url.UserPassword(address.User.Username(), "not-the-password")
	result := s.Ingest("run", "--database-url", address.String())
	wantResult(t, result, 1, "password authentication failed")
	if strings.Contains(result.Stderr, "not-the-password") {
		t.Errorf("the password is in:\n%s", result.Stderr)
	}
}
