//go:build interop

// Package faults tests consumers on Apache Kafka while things break around them.
package faults

import (
	"context"
	"testing"
	"time"

	"headwater/e2e/internal/stack"
	"headwater/internal/testing/testenv"
	"headwater/pgstore"
	"headwater/pipeline"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newProducer(s *stack.Stack) *pipeline.Producer {
	producer, err := pipeline.NewProducer(pipeline.Kafka{Brokers: s.Brokers}, s.Topic)
	must(s.T, err)
	s.T.Cleanup(producer.Close)
	return producer
}

// publish sends the records numbered [from, to).
func publish(ctx context.Context, producer *pipeline.Producer, from, to int, record func(n int) []byte) error {
	for from < to {
		messages := make([]pipeline.Message, min(to-from, 500))
		for i := range messages {
			messages[i].Value = record(from + i)
		}
		if _, err := producer.Publish(ctx, messages); err != nil {
			return err
		}
		from += len(messages)
	}
	return nil
}

func openStore(t testing.TB, databaseURL string) *pgstore.Store {
	store, err := pgstore.Open(t.Context(), databaseURL)
	must(t, err)
	t.Cleanup(store.Close)
	return store
}

// awaitStored waits for as long as the consumers keep making progress.
func awaitStored(t testing.TB, producer *pipeline.Producer, databaseURL string) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stalled := time.AfterFunc(testenv.Patience, cancel)
	defer stalled.Stop()
	var before int64
	must(t, producer.WaitStored(ctx, openStore(t, databaseURL), func(remaining int64) {
		if remaining != before {
			before = remaining
			stalled.Reset(testenv.Patience)
		}
	}))
}
