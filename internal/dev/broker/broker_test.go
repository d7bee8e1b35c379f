package broker_test

import (
	"bytes"
	"context"
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"headwater/internal/dev/broker"
	"headwater/internal/platform/local"
	"headwater/internal/testing/testenv"
)

func produce(ctx context.Context, address, topic string, value []byte) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(address), kgo.AllowAutoTopicCreation(), kgo.UnknownTopicRetries(0),
		kgo.ProducerBatchMaxBytes(broker.MaxBatchBytes), kgo.ProducerBatchCompression(kgo.NoCompression()))
	if err != nil {
		return err
	}
	defer client.Close()
	return client.ProduceSync(ctx, &kgo.Record{Topic: topic, Value: value}).FirstErr()
}

func firstRecord(t *testing.T, options broker.Options, topic string) []byte {
	t.Helper()
	running, err := broker.Start(options)
	check(t, err)
	defer func() { check(t, running.Stop()) }()
	client, err := kgo.NewClient(kgo.SeedBrokers(running.Address()), kgo.ConsumeTopics(topic))
	check(t, err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	defer cancel()
	fetches := client.PollRecords(ctx, 1)
	check(t, fetches.Err())
	return fetches.Records()[0].Value
}

func TestLastingBroker(t *testing.T) {
	t.Parallel()
	busy, err := local.Listen(0)
	check(t, err)
	defer func() { _ = busy.Close() }()
	options := broker.Options{Dir: t.TempDir(), Port: local.PortOf(busy), Topics: []string{"events"}}
	running, err := broker.Start(options)
	check(t, err)
	largest := bytes.Repeat([]byte("x"), 16<<20)
	check(t, produce(t.Context(), running.Address(), "events", largest))
	if _, err := broker.Start(options); !errors.Is(err, local.ErrInUse) {
		t.Errorf("a second broker on the folder gave %v", err)
	}
	if err := produce(t.Context(), running.Address(), "unasked", nil); !errors.Is(err, kerr.UnknownTopicOrPartition) {
		t.Errorf("a topic that a kill would lose gave %v", err)
	}
	check(t, running.Stop())
	if got := firstRecord(t, options, "events"); !bytes.Equal(got, largest) {
		t.Errorf("after a restart the record has %d bytes, want %d", len(got), len(largest))
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
