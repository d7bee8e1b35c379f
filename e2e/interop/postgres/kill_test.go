//go:build interop

package postgres_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"headwater/e2e/internal/stack"
	"headwater/internal/pg/pgserver"
	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/testenv"
)

var (
	kills = flag.Int("kills", 12, "how many times to kill capture")
	seed  = flag.Uint64("seed", 1, "seed of the moments at which capture is killed")
)

// The programs themselves, through Kafka, while sessions are in mid-transaction.
func TestKillAndRotation(t *testing.T) {
	t.Parallel()
	pipeline := stack.New(t)
	pipeline.StartConsumer()
	source := capturetest.NewSource(t, capturetest.StartServer(t, pgserver.PostgresOptions{Version: 16}), capturetest.NewStore(t))
	pipeline.MustIngest("capture", "install", "--source", source.AdminURL(), "--role", capturetest.Writer, "--reader", capturetest.Reader)
	source.Write(sharedSQL, "CREATE TABLE s (a int)")
	source.Write(capturetest.MarkedStatements...)

	run := []string{"capture", "run", "--source", source.ReaderURL(), "--state-dir", t.TempDir(), "--namespace", source.Namespace}
	random := rand.New(rand.NewPCG(*seed, 0))
	scripts, facts := work(0, connections)
	sessions := make([]*capturetest.Session, connections)
	for i := range sessions {
		sessions[i] = capturetest.Connect(t, source.WriterURL())
	}
	advance := func(steps int) {
		for range steps {
			if i := random.IntN(connections); len(scripts[i]) > 0 {
				sessions[i].Run(scripts[i][0])
				scripts[i] = scripts[i][1:]
			}
		}
	}
	steps := connections * len(scripts[0]) / *kills
	for round := range *kills {
		follower := testenv.Start(t, pipeline.Env(), testenv.Binary(t, "ingest"), slices.Concat(run, []string{"--reconcile-every", "300ms"})...)
		if round%4 != 3 { // the others die while they start
			follower.AwaitOutput("following")
		}
		advance(steps / 2)
		if random.IntN(2) == 0 {
			source.RotateLog(fmt.Sprintf("file-%d", random.Uint32()))
		}
		advance(steps - steps/2)
		time.Sleep(time.Duration(random.IntN(600)) * time.Millisecond) // the random moment
		follower.Kill()
		if log := follower.Stderr(); strings.Contains(log, "WARN") || strings.Contains(log, "ingest:") {
			t.Errorf("round %d logged:\n%s", round, log)
		}
	}
	for i, script := range scripts {
		sessions[i].Run(script...)
	}
	pipeline.MustIngest(append(run, "--once")...)

	source.Capture()
	undisturbed := source.Facts()
	for _, fact := range facts {
		if !slices.Contains(undisturbed, fact) {
			t.Errorf("the undisturbed run lacks %s", fact)
		}
	}
	disturbed := capturetest.OpenStore(t, pipeline.DatabaseURL).Lineage(t, source.Namespace)
	const everything = `
		SELECT concat_ws(' ', object, id, status) FROM lineage.objects WHERE namespace = $1
		UNION ALL SELECT concat_ws(' ', source, source_column, target, target_column, flow, source_status, last_seen, process)
		FROM lineage.column_edges WHERE target_namespace = $1
		UNION ALL SELECT concat_ws(' ', source, source_column, target, flow) FROM lineage.indirect_edges WHERE target_namespace = $1`
	want := source.Query(everything)
	testenv.Eventually(t, func() error {
		if err := disturbed.Differs(undisturbed...); err != nil {
			return err
		}
		if got := disturbed.Query(everything); !slices.Equal(got, want) {
			return fmt.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
		return nil
	})

	topic := readTopic(t, pipeline)
	if leak := capturetest.Marker.FindString(topic); leak != "" || !strings.Contains(topic, "FROM PROGRAM ?") {
		t.Errorf("Kafka holds marker %q, or lacks the redacted statements", leak)
	}
}

func readTopic(t *testing.T, s *stack.Stack) string {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(s.Brokers...), kgo.ConsumeTopics(s.Topic))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	ends, err := kadm.NewClient(client).ListEndOffsets(t.Context(), s.Topic)
	if err != nil {
		t.Fatal(err)
	}
	var left int64
	ends.Each(func(end kadm.ListedOffset) { left += end.Offset })
	var all strings.Builder
	for left > 0 {
		fetches := client.PollFetches(t.Context())
		if err := fetches.Err(); err != nil {
			t.Fatal(err)
		}
		for record := range fetches.RecordsAll() {
			all.Write(slices.Concat(record.Key, record.Value))
			left--
		}
	}
	return all.String()
}

// Capture reads and reconciles while DDL is in flight on other connections.
func TestFollowingBusySessions(t *testing.T) {
	t.Parallel()
	pipeline := stack.New(t)
	pipeline.StartConsumer()
	store := capturetest.OpenStore(t, pipeline.DatabaseURL)
	source := capturetest.Installed(t, capturetest.StartServer(t, pgserver.PostgresOptions{Version: 18}), store)
	source.Write(sharedSQL)
	address := testenv.FreeAddress(t)
	follower := testenv.Start(t, pipeline.Env(), testenv.Binary(t, "ingest"), "capture", "run", "--source", source.ReaderURL(),
		"--state-dir", t.TempDir(), "--namespace", source.Namespace, "--listen", address, "--reconcile-every", "1ms")
	follower.AwaitOutput("following")

	var facts []string
	for round := range 3 {
		scripts, more := work(round*connections, connections)
		goClient(pgx.QueryExecModeCacheStatement)(t, source, scripts)
		facts = append(facts, more...)
	}
	follower.Await(func() error { return source.Differs(facts...) })
	page := &stack.Consumer{Process: follower, URL: "http://" + address}
	for series, want := range map[string]float64{
		"headwater_capture_source_up": 1, "headwater_capture_missed_log_total": 0, "headwater_capture_catalog_corrections_total": 0,
	} {
		if got, err := page.Metric(series); err != nil || got != want {
			t.Errorf("%s is %v, not %v: %v", series, got, want, err)
		}
	}
	if code := follower.Stop(); code != 0 {
		t.Errorf("SIGTERM gave exit code %d", code)
	}
}
