//go:build interop

package faults

import (
	"flag"
	"slices"
	"testing"
	"time"

	"headwater/e2e/internal/stack"
	"headwater/history"
	"headwater/internal/testing/testenv"
	"headwater/internal/testing/workload"
	"headwater/pipeline"
)

var (
	seed       = flag.Uint64("seed", 1, "seed of the events and the faults")
	eventCount = flag.Int("events", 7000, "events in the fault test")
	faultCount = flag.Int("faults", len(faults), "faults in the fault test")
)

func TestFaultsChangeNoAnswer(t *testing.T) {
	records := workload.History(*seed, *eventCount)
	c := startCluster(t, *seed)
	producer := newProducer(c.Stack)
	started := time.Now()
	for i, fault := range c.schedule(*faultCount) {
		published := make(chan error, 1)
		fault.inject(c, func() {
			from, to := i*len(records) / *faultCount, (i+1)*len(records) / *faultCount
			go func() {
				published <- publish(t.Context(), producer, from, to, func(n int) []byte { return records[n].Value })
			}()
		})
		must(t, <-published)
		t.Logf("%5.0fs  fault %d: %s", time.Since(started).Seconds(), i+1, fault.name)
	}
	awaitStored(t, producer, c.DatabaseURL)
	for _, consumer := range c.consumers {
		select {
		case <-consumer.Done():
			t.Errorf("a consumer ended by itself:\n%s", consumer.Stderr())
		default:
			consumer.Stop()
		}
	}

	compareViews(t, c.Stack, serialRun(t, records))
	checkDeadLetters(t, c.Stack, records)
}

// serialRun stores the records in order, with one writer and no broker.
func serialRun(t *testing.T, records []workload.Record) *stack.Stack {
	s := &stack.Stack{T: t, DatabaseURL: testenv.Database(t)}
	store := openStore(t, s.DatabaseURL)
	must(t, store.Migrate(t.Context()))
	for batch := range slices.Chunk(records, 1000) {
		payloads := make([][]byte, len(batch))
		for i, record := range batch {
			payloads[i] = record.Value
		}
		_, err := pipeline.Reprocess(t.Context(), store, history.Options{}, payloads)
		must(t, err)
	}
	return s
}

// compareViews leaves out what may depend on the order of arrival: first_seen,
// history, and dropped objects.
func compareViews(t *testing.T, got, want *stack.Stack) {
	for _, view := range []string{"objects v WHERE status = 'ACTIVE'", "columns v", "edges v", "column_edges v", "indirect_edges v", "gaps v"} {
		query := `SELECT (to_jsonb(v) - 'first_seen')::text FROM lineage.` + view
		gotRows, wantRows := got.Rows(query), want.Rows(query)
		t.Logf("%s: %d rows", view, len(gotRows))
		if len(wantRows) == 0 {
			t.Errorf("%s is empty, so comparing it shows nothing", view)
		}
		if !slices.Equal(gotRows, wantRows) {
			t.Errorf("%s has %d rows, want %d\nextra: %s\nmissing: %s",
				view, len(gotRows), len(wantRows), fewOnlyIn(gotRows, wantRows), fewOnlyIn(wantRows, gotRows))
		}
	}
}

func fewOnlyIn(these, sorted []string) (few []string) {
	for _, row := range these {
		if _, found := slices.BinarySearch(sorted, row); !found && len(few) < 3 {
			few = append(few, row)
		}
	}
	return few
}

func checkDeadLetters(t *testing.T, s *stack.Stack, records []workload.Record) {
	var want []string
	for _, record := range records {
		if record.Bad {
			want = append(want, string(record.Value))
		}
	}
	slices.Sort(want)
	got := s.Rows(`SELECT convert_from(payload, 'UTF8') FROM lineage.dead_letters`)
	t.Logf("dead letters: %d", len(got))
	if len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("there are %d dead letters, want %d\nextra: %s\nmissing: %s", len(got), len(want), fewOnlyIn(got, want), fewOnlyIn(want, got))
	}
}
