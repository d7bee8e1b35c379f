//go:build interop

package faults

import (
	"os"
	"path/filepath"
	"testing"

	"headwater/e2e/internal/stack"
	"headwater/internal/testing/testenv"
	"headwater/internal/testing/workload"
)

// A broker that loses the end of its log gives those offsets to new records.
// Only leader epochs tell them from the ones that were stored.
func TestLogThatWasCutAndHasGrownAgainIsReread(t *testing.T) {
	logs := t.TempDir()
	kafka := testenv.StartKafka(t, testenv.KafkaOptions{Properties: map[string]string{"log.dirs": logs}})
	s := &stack.Stack{T: t, Brokers: kafka.Brokers(), Topic: kafka.Topic(t, 1), DatabaseURL: testenv.Database(t)}
	segment := filepath.Join(logs, s.Topic+"-0", "00000000000000000000.log")

	consumer, producer := s.StartConsumer(), newProducer(s)
	must(t, publish(t.Context(), producer, 0, 5, workload.Copy))
	flushed, err := os.Stat(segment)
	must(t, err)
	must(t, publish(t.Context(), producer, 5, 10, workload.Copy))
	awaitStored(t, producer, s.DatabaseURL)
	consumer.Stop()

	kafka.Kill()
	must(t, os.Truncate(segment, flushed.Size()))
	must(t, kafka.Restart())
	producer = newProducer(s)
	must(t, publish(t.Context(), producer, 10, 30, workload.Copy))

	consumer = s.StartConsumer()
	awaitStored(t, producer, s.DatabaseURL)
	if pairs := s.Pairs(); len(pairs) != 30 {
		t.Errorf("the store has %d pairs, want 30: %q", len(pairs), pairs)
	}
	consumer.AwaitMetric(`headwater_position_resets_total{reason="log_truncated"}`, 1)
	consumer.AwaitOutput("stored_offset=10 resuming_at=5")
}
