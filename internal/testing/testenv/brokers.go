package testenv

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"headwater/internal/dev/broker"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

var topics atomic.Int64

var sharedBroker = sync.OnceValues(func() ([]string, error) {
	if ApacheKafka {
		kafka, err := startKafka(KafkaOptions{})
		if err != nil {
			return nil, err
		}
		stopAtExit(kafka.remove)
		return kafka.Brokers(), nil
	}
	broker, err := broker.Start(broker.Options{})
	if err != nil {
		return nil, err
	}
	stopAtExit(broker.Stop)
	return []string{broker.Address()}, nil
})

// Brokers returns the address of a broker that the tests of this process share,
// so each test needs a topic and a group of its own.
func Brokers(t testing.TB) []string {
	t.Helper()
	brokers, err := sharedBroker()
	must(t, err)
	return brokers
}

// Topic creates a topic on the shared broker. Its name is unique, and serves
// for a consumer group too.
func Topic(t testing.TB, partitions int) string {
	t.Helper()
	return createTopic(t, Brokers(t), partitions)
}

func createTopic(t testing.TB, brokers []string, partitions int) string {
	t.Helper()
	name := fmt.Sprintf("test-%d", topics.Add(1))
	must(t, administer(brokers, func(ctx context.Context, admin *kadm.Client) error {
		_, err := admin.CreateTopic(ctx, int32(partitions), 1, nil, name)
		return err
	}))
	// Apache Kafka answers before the partitions have their leader.
	Eventually(t, func() error {
		return administer(brokers, func(ctx context.Context, admin *kadm.Client) error {
			ends, err := admin.ListEndOffsets(ctx, name)
			if err == nil && len(ends[name]) != partitions {
				err = fmt.Errorf("%s has %d partitions", name, len(ends[name]))
			}
			return errors.Join(err, ends.Error())
		})
	})
	return name
}

// administer uses a new client each time, so that no answer comes from a cache.
func administer(brokers []string, use func(context.Context, *kadm.Client) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	client, err := kgo.NewClient(kgo.SeedBrokers(brokers...))
	if err != nil {
		return err
	}
	defer client.Close()
	return use(ctx, kadm.NewClient(client))
}
