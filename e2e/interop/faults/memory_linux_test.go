//go:build interop

package faults

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"headwater/e2e/internal/stack"
	"headwater/internal/pg/pgserver"
	"headwater/internal/testing/testenv"
	"headwater/internal/testing/workload"
	"headwater/pipeline"
)

// memoryBound is the one that docs/reference/operations.md states for the default settings.
const memoryBound = 256 << 20

var backlog = flag.Int("backlog", 10*pipeline.DefaultMaxBytesInFlight/len(workload.Usual(0, 0)),
	"events that pile up in the memory test; the default is ten times the bytes in flight")

func TestMemoryIsBoundedWhileTheDatabaseIsDown(t *testing.T) {
	server := testenv.Postgres(t, pgserver.PostgresOptions{})
	s := &stack.Stack{T: t, Brokers: testenv.Brokers(t), Topic: testenv.Topic(t, 6), DatabaseURL: server.URL()}
	consumer := s.StartConsumer()
	consumer.AwaitStatus("/readyz", http.StatusOK)
	producer := newProducer(s)
	// One event in twenty is of a new job; the rest repeat 500 jobs.
	event := func(n int) []byte {
		if n%20 == 0 {
			return workload.Usual(500+n/20, n)
		}
		return workload.Usual(n%500, n)
	}
	must(t, publish(t.Context(), producer, 0, 1, event))
	awaitStored(t, producer, s.DatabaseURL)

	server.Crash()
	must(t, publish(t.Context(), producer, 1, *backlog, event))
	consumer.AwaitMetric("headwater_queue_depth_records", pipeline.DefaultBatchSize)
	consumer.AwaitStatus("/readyz", http.StatusServiceUnavailable)
	whileDown := peakMemory(t, consumer.Pid())

	must(t, server.Restart(t.Context()))
	started := time.Now()
	awaitStored(t, producer, s.DatabaseURL)
	peak := peakMemory(t, consumer.Pid())
	t.Logf("%d events: peak memory %d MiB while down, and %d MiB after draining in %.0f s",
		*backlog, whileDown>>20, peak>>20, time.Since(started).Seconds())
	if peak > memoryBound {
		t.Errorf("the consumer took %d MiB, past the bound of %d", peak>>20, memoryBound>>20)
	}
	const recurringJobs = 500 - 500/20
	want := fmt.Sprint(recurringJobs + (*backlog+19)/20)
	if got := s.Rows(`SELECT count(DISTINCT target)::text FROM lineage.edges`); got[0] != want {
		t.Errorf("%s jobs have edges, want %s", got[0], want)
	}
}

func peakMemory(t *testing.T, pid int) (bytes int) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	must(t, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib int
	_, err = fmt.Sscan(rest, &kib)
	must(t, err)
	return kib << 10
}
