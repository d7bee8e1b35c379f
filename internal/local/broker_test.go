package local_test

import (
	"bytes"
	"context"
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"headwater/internal/local"
	"headwater/internal/testenv"
)

func produce(ctx context.Context, address, topic string, value []byte) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(address), kgo.AllowAutoTopicCreation(), kgo.UnknownTopicRetries(0),
		kgo.ProducerBatchMaxBytes(local.MaxBatchBytes), kgo.ProducerBatchCompression(kgo.NoCompression()))
	if err != nil {
		return err
	}
	defer client.Close()
	return client.ProduceSync(ctx, &kgo.Record{Topic: topic, Value: value}).FirstErr()
}

func firstRecord(t *testing.T, options local.BrokerOptions, topic string) []byte {
	t.Helper()
	broker, err := local.StartBroker(options)
	check(t, err)
	defer func() { check(t, broker.Stop()) }()
	client, err := kgo.NewClient(kgo.SeedBrokers(broker.Address()), kgo.ConsumeTopics(topic))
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
	options := local.BrokerOptions{Dir: t.TempDir(), Port: local.PortOf(busy), Topics: []string{"events"}}
	broker, err := local.StartBroker(options)
	check(t, err)
	largest := bytes.Repeat([]byte("x"), 16<<20)
	check(t, produce(t.Context(), broker.Address(), "events", largest))
	if _, err := local.StartBroker(options); !errors.Is(err, local.ErrInUse) {
		t.Errorf("a second broker on the folder gave %v", err)
	}
	if err := produce(t.Context(), broker.Address(), "unasked", nil); !errors.Is(err, kerr.UnknownTopicOrPartition) {
		t.Errorf("a topic that a kill would lose gave %v", err)
	}
	check(t, broker.Stop())
	if got := firstRecord(t, options, "events"); !bytes.Equal(got, largest) {
		t.Errorf("after a restart the record has %d bytes, want %d", len(got), len(largest))
	}
}
