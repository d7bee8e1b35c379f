package testenv

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"headwater/internal/local"
)

var topics atomic.Int64

var sharedBroker = sync.OnceValues(func() (string, error) {
	broker, err := local.StartBroker(local.BrokerOptions{})
	if err != nil {
		return "", err
	}
	stopAtExit(broker.Stop)
	return broker.Address(), nil
})

// Brokers returns the address of a broker that the tests of this process share,
// so each test needs a topic and a group of its own.
func Brokers(t testing.TB) []string {
	t.Helper()
	address, err := sharedBroker()
	must(t, err)
	return []string{address}
}

// Topic creates a topic on the shared broker. Its name is unique, and serves
// for a consumer group too.
func Topic(t testing.TB, partitions int) string {
	t.Helper()
	return createTopic(t, Brokers(t), partitions)
}

func createTopic(t testing.TB, brokers []string, partitions int) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	defer cancel()
	client, err := kgo.NewClient(kgo.SeedBrokers(brokers...))
	must(t, err)
	defer client.Close()
	name := fmt.Sprintf("test-%d", topics.Add(1))
	_, err = kadm.NewClient(client).CreateTopic(ctx, int32(partitions), 1, nil, name)
	must(t, err)
	return name
}
