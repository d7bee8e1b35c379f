package pipeline_test

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"testing"
	"time"

	"headwater/internal/testing/testenv"
	"headwater/internal/testing/workload"
	"headwater/pipeline"
)

func TestProducerNamesOnlyTheMessagesThatAreTooLarge(t *testing.T) {
	r := newRig(t, 1)
	r.topic += "-small"
	_, err := r.admin.CreateTopic(t.Context(), 1, 1, map[string]*string{"max.message.bytes": new("100000")}, r.topic)
	r.must(err)
	var messages []pipeline.Message
	for _, size := range []int{60_000, 60_000, 200_000, 10, 2 << 20, 18 << 20, 10} {
		value := make([]byte, size)
		_, _ = rand.Read(value)
		messages = append(messages, pipeline.Message{Value: value})
	}
	tooLarge, err := r.producer().Publish(t.Context(), messages)
	r.must(err)
	if want := []int{2, 4, 5}; !slices.Equal(tooLarge, want) {
		t.Errorf("too large: %v, want %v", tooLarge, want)
	}
	ranges, err := r.kafka.Ranges(t.Context(), r.topic)
	r.must(err)
	if ranges[0].End != 4 {
		t.Errorf("the topic has %d records, want 4", ranges[0].End)
	}
}

func TestWaitStoredWaitsForAConsumer(t *testing.T) {
	r := newRig(t, 2)
	producer := r.producer()
	_, err := producer.Publish(t.Context(), []pipeline.Message{{Value: workload.Copy(0)}, {Value: []byte("bad")}})
	r.must(err)

	for _, reader := range []pipeline.PositionReader{r.store, producer.Group(r.topic)} {
		ctx, cancel := context.WithCancel(t.Context())
		var remaining int64
		err = producer.WaitStored(ctx, reader, func(n int64) { remaining = n; cancel() })
		if !errors.Is(err, context.Canceled) || remaining != 2 {
			t.Errorf("with no consumer: %v, and %d records to go, want 2", err, remaining)
		}
		cancel()
	}

	r.start(pipeline.Config{})
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	defer cancel()
	r.must(producer.WaitStored(ctx, producer.Group(r.topic), nil))
	r.wantEdges(copies(0, 1))
	r.must(producer.WaitStored(ctx, r.store, nil))
}

func TestPublishToAnAbsentBrokerEndsWithItsContext(t *testing.T) {
	t.Parallel()
	producer, err := pipeline.NewProducer(pipeline.Kafka{Brokers: []string{testenv.FreeAddress(t)}}, "events")
	if err != nil {
		t.Fatal(err)
	}
	defer producer.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := producer.Publish(ctx, []pipeline.Message{{Value: workload.Copy(0)}}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the context's error", err)
	}
}
