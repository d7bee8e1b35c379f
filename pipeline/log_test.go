package pipeline_test

import (
	"bytes"
	"context"
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"headwater/internal/testing/testenv"
	"headwater/internal/testing/workload"
	"headwater/lineage"
	"headwater/pipeline"
)

func TestAbortedTransactionsAreLeftOutAndMarkersPassed(t *testing.T) {
	r := newRig(t, 1)
	client := r.client(kgo.TransactionalID(r.topic))
	for n, outcome := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort, kgo.TryCommit, kgo.TryAbort} {
		r.must(client.BeginTransaction())
		r.must(client.ProduceSync(t.Context(), kgo.SliceRecord(workload.Copy(n))).FirstErr())
		r.must(client.EndTransaction(t.Context(), outcome))
	}
	consumer := r.start(pipeline.Config{})
	testenv.Eventually(t, func() error {
		if got := r.rows(`SELECT next_offset::text FROM lineage.progress`); fmt.Sprint(got) != "[8]" {
			return fmt.Errorf("the stored offset is %v, want 8: four records and four markers", got)
		}
		return nil
	})
	r.wantEdges(copies(0, 1), copies(2, 3))
	r.wantDeadLetters()
	r.awaitMetric(consumer, 2, "events_total")
	r.awaitMetric(consumer, 0, "lag_records")
}

func (r *rig) recreateTopic() {
	r.Helper()
	_, err := r.admin.DeleteTopic(r.Context(), r.topic)
	r.must(err)
	// A running consumer may be the first to create it again.
	_, _ = r.admin.CreateTopic(r.Context(), 1, 1, nil, r.topic)
}

func TestRecreatedTopicIsReadFromItsStart(t *testing.T) {
	t.Parallel()
	for _, restart := range []bool{false, true} {
		t.Run(fmt.Sprint("restart=", restart), func(t *testing.T) {
			r := newRig(t, 1)
			r.publish(append([][]byte{[]byte("old")}, copies(0, 5)...)...)
			consumer := r.start(pipeline.Config{})
			r.awaitStored()
			if restart {
				r.must(consumer.stop())
			}
			r.recreateTopic()
			r.publish(append([][]byte{[]byte("new")}, copies(5, 20)...)...)
			if restart {
				consumer = r.start(pipeline.Config{})
			}
			r.awaitStored()
			r.wantEdges(copies(0, 20))
			r.awaitMetric(consumer, 1, "position_resets_total", "topic_recreated")
			r.wantBlindSpot("partition 0")
			if got := r.rows(`SELECT encode(payload, 'escape') FROM lineage.dead_letters`); fmt.Sprint(got) != "[new old]" {
				t.Errorf("the dead letters are %q, want one from each topic", got)
			}
		})
	}
}

func (r *rig) deleteRecordsBefore(offset int64) {
	r.Helper()
	var offsets kadm.Offsets
	offsets.AddOffset(r.topic, 0, offset, -1)
	deleted, err := r.admin.DeleteRecords(r.Context(), offsets)
	r.must(err)
	r.must(deleted.Error())
}

func TestRecordsDeletedWhileStoppedAreReported(t *testing.T) {
	r := newRig(t, 1)
	r.publish(copies(0, 4)...)
	r.deleteRecordsBefore(2) // before any consumer existed, so not its loss
	consumer := r.start(pipeline.Config{})
	r.awaitStored()
	r.must(consumer.stop())

	r.publish(copies(4, 9)...)
	r.deleteRecordsBefore(9)
	consumer = r.start(pipeline.Config{})
	r.awaitMetric(consumer, 1, "dead_letters_total", "lost")
	r.publish(copies(9, 12)...)
	r.awaitStored()
	r.wantEdges(copies(2, 4), copies(9, 12))
	r.wantDeadLetters("8: offsets 4 to 8")
	r.wantBlindSpot("offsets 4 to 8")
}

func TestRecordsDeletedAheadOfASlowConsumerAreReported(t *testing.T) {
	r := newRig(t, 1)
	const count = 12
	client := r.client(kgo.ProducerBatchCompression(kgo.NoCompression()))
	for n := range count { // a fetch each
		event := withField(workload.Copy(n), `"padding":"`+string(bytes.Repeat([]byte{'x'}, 64<<10))+`"`)
		r.must(client.ProduceSync(t.Context(), kgo.SliceRecord(event)).FirstErr())
	}
	proceed := make(chan struct{})
	consumer := r.start(pipeline.Config{MaxBytesInFlight: 1, Store: intercepted{r.store, func(ctx context.Context, batch lineage.Batch) error {
		<-proceed
		return r.store.Write(ctx, batch)
	}}})
	r.awaitMetric(consumer, 1, "queue_depth_records")
	r.deleteRecordsBefore(10)
	close(proceed)
	r.awaitStored()

	read := len(r.rows(`SELECT source FROM lineage.edges`)) - 2
	r.wantEdges(copies(0, read), copies(10, count))
	r.wantDeadLetters(fmt.Sprintf("9: offsets %d to 9", read))
}

func TestPositionPastTheEndOfTheLogGoesBack(t *testing.T) {
	r := newRig(t, 1)
	r.publish(copies(0, 5)...)
	ranges, err := r.kafka.Ranges(t.Context(), r.topic)
	r.must(err)
	r.must(r.store.Seek(t.Context(), nil, lineage.Position{Partition: ranges[0].Partition, TopicID: ranges[0].TopicID, Next: 100, Epoch: -1}))
	consumer := r.start(pipeline.Config{})
	r.awaitStored()
	r.wantEdges(copies(0, 5))
	r.awaitMetric(consumer, 1, "position_resets_total", "log_truncated")
	r.wantBlindSpot("partition 0")
}

func TestStoreThatGoesBackIsRefilledOnAQuietTopic(t *testing.T) {
	r := newRig(t, 2)
	r.publish(copies(0, 10)...)
	consumer := r.start(pipeline.Config{})
	r.awaitStored()
	r.rows(`DROP SCHEMA lineage CASCADE`)
	r.awaitStored()
	r.wantEdges(copies(0, 10))
	r.awaitMetric(consumer, 1, "position_resets_total", "store_behind")

	r.awaitMetric(consumer, 20, "events_total")
	r.rows(`DELETE FROM lineage._offset`)
	r.awaitMetric(consumer, 30, "events_total")
	if spots := r.rows(`SELECT reason FROM lineage.blind_spots`); len(spots) > 0 {
		t.Errorf("nothing was lost, but there are the blind spots %q", spots)
	}
}

func TestBatchThatExpandsPastTheLimitIsReportedAndPassed(t *testing.T) {
	r := newRig(t, 1)
	client := r.client(kgo.ProducerBatchMaxBytes(200<<20), kgo.BrokerMaxWriteBytes(256<<20), kgo.ProducerBatchCompression(kgo.ZstdCompression()))
	for _, value := range [][]byte{workload.Copy(0), make([]byte, 129<<20), workload.Copy(1)} {
		r.must(client.ProduceSync(t.Context(), kgo.SliceRecord(value)).FirstErr())
	}
	r.start(pipeline.Config{})
	r.awaitStored()
	r.wantEdges(copies(0, 2))
	r.wantDeadLetters("1: more than 128 MiB")
}
