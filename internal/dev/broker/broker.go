// Package broker runs a Kafka-protocol broker inside this process, for the demo,
// the development stack and tests.
package broker

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"sync"
	"time"

	"headwater/internal/platform/local"

	"github.com/twmb/franz-go/pkg/kfake"
)

// MaxBatchBytes is the largest batch that a local broker takes. It leaves room
// above the 16 MiB record limit, so that a record just past the limit becomes a
// dead letter instead of being refused.
const MaxBatchBytes = 20 << 20

// Options configures Start. The zero value is a broker in memory.
type Options struct {
	// Dir keeps topics and records across restarts. A record is on disk before
	// it is acknowledged: the store's offsets must never be ahead of the log.
	Dir string
	// Port is used if it is free, and any free port otherwise.
	Port int
	// Topics are created on the first start. Without Dir, others are created on
	// first use. With it they must be asked for, because kfake does not write down
	// a topic made on first use, and a kill would lose its records.
	Topics []string
	// Partitions is the number that a topic gets by default. Zero means one.
	Partitions int
}

// A Broker speaks the Kafka protocol from inside this process.
type Broker struct {
	port int
	stop func() error
}

// Start starts a broker on loopback.
func Start(options Options) (_ *Broker, err error) {
	listener, err := local.Listen(options.Port)
	if err != nil {
		return nil, fmt.Errorf("start the broker: %w", err)
	}
	defer func() {
		if err != nil {
			_ = listener.Close()
		}
	}()
	partitions := max(options.Partitions, 1)
	config := []kfake.Opt{
		kfake.NumBrokers(1),
		kfake.DefaultNumPartitions(partitions),
		kfake.SeedTopics(int32(partitions), options.Topics...),
		kfake.GroupMinSessionTimeout(time.Second),
		kfake.BrokerConfigs(map[string]string{"message.max.bytes": strconv.Itoa(MaxBatchBytes)}),
		kfake.ListenFn(func(string, string) (net.Listener, error) { return listener, nil }),
	}
	unlock := func() error { return nil }
	if options.Dir == "" {
		config = append(config, kfake.AllowAutoTopicCreation())
	} else {
		// kfake would let two brokers write to one folder.
		var lock *os.File
		if lock, err = local.LockDir(options.Dir); err != nil {
			return nil, fmt.Errorf("start the broker: %w", err)
		}
		unlock = lock.Close
		config = append(config, kfake.DataDir(options.Dir), kfake.SyncWrites())
	}
	cluster, err := kfake.NewCluster(config...)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start the broker: %w", err), unlock())
	}
	stop := sync.OnceValue(func() error {
		cluster.Close()
		return unlock()
	})
	return &Broker{port: local.PortOf(listener), stop: stop}, nil
}

// Address returns the broker's host and port.
func (b *Broker) Address() string { return local.Address(b.port) }

// Port returns the port that the broker listens on.
func (b *Broker) Port() int { return b.port }

// Stop stops the broker. It is safe to repeat.
func (b *Broker) Stop() error { return b.stop() }
