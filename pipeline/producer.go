package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cenkalti/backoff/v4"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"headwater/lineage"
)

// sharedBatchBytes is well under the size that brokers accept by default.
const sharedBatchBytes = 512 << 10

// A Message is one Kafka record. Messages with equal keys share a partition;
// those with none are spread over all. Lineage does not depend on either.
type Message struct {
	Key, Value []byte
}

// A Receipt says where Kafka holds a message.
type Receipt struct {
	Partition int32
	Offset    int64
	// TooLarge says instead that the message was refused for its size.
	TooLarge bool
}

// A Producer publishes to one topic. It is safe for concurrent use.
type Producer struct {
	kafka Kafka
	topic string
	// A broker refuses a whole batch for its size. So large records, and those
	// of a refused batch, go through a client that sends one at a time.
	batching, single *kgo.Client
	singleTurn       chan struct{}
	topicExists      atomic.Bool
	compression      *optionalCompression
	hangUps          *hangUps // of the single client

	mu   sync.Mutex
	ends map[lineage.Partition]int64 // the offset after the last one published
}

// NewProducer returns a Producer that connects on first use, and then creates
// its topic if that is missing.
func NewProducer(kafka Kafka, topic string) (*Producer, error) {
	compression, hangUps := newOptionalCompression(), new(hangUps)
	newClient := func(batchBytes int32, own kgo.Opt) (*kgo.Client, error) {
		return kafka.newClient(
			own,
			kgo.WithCompressor(compression),
			kgo.ProduceRequestTimeout(produceTimeout),
			kgo.DefaultProduceTopic(topic),
			kgo.ProducerBatchMaxBytes(batchBytes),
			kgo.ProducerLinger(0),
			// Or else no context could end a wait for a broker that has gone.
			kgo.AllowIdempotentProduceCancellation())
	}
	batching, err := newClient(sharedBatchBytes, kgo.BrokerMaxWriteBytes(safeRequestBytes))
	if err != nil {
		return nil, err
	}
	single, err := newClient(maxProducedBatchBytes, kgo.WithHooks(hangUps))
	if err != nil {
		batching.Close()
		return nil, err
	}
	return &Producer{
		kafka: kafka, topic: topic, batching: batching, single: single, compression: compression, hangUps: hangUps,
		singleTurn: make(chan struct{}, 1), ends: map[lineage.Partition]int64{},
	}, nil
}

// Topic returns the topic that p publishes to.
func (p *Producer) Topic() string { return p.topic }

// Close ends the connections, and fails any Publish that is still waiting.
func (p *Producer) Close() {
	p.batching.Close()
	p.single.Close()
}

// Ping reports whether a broker answers and accepts our login.
func (p *Producer) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return p.kafka.explain(p.batching.Ping(ctx))
}

// Publish returns once Kafka holds every message but those whose indexes are in
// tooLarge. It waits for an absent broker until ctx ends. After an error any of
// the messages may have been published; publishing an event twice is harmless.
func (p *Producer) Publish(ctx context.Context, messages []Message) (tooLarge []int, err error) {
	receipts, err := p.PublishWithReceipts(ctx, messages)
	for i, receipt := range receipts {
		if receipt.TooLarge {
			tooLarge = append(tooLarge, i)
		}
	}
	return tooLarge, err
}

// PublishWithReceipts is Publish, with the fate of each message at its index.
func (p *Producer) PublishWithReceipts(ctx context.Context, messages []Message) ([]Receipt, error) {
	receipts := make([]Receipt, len(messages))
	pending := make([]int, len(messages))
	for i := range pending {
		pending[i] = i
	}
	var lastFailure error
	err := retry(ctx, func() error {
		if len(pending) == 0 {
			return nil
		}
		if err := p.ensureTopic(ctx); err != nil {
			return permanentIfRefused(err)
		}
		var failure error
		outcomes := p.send(ctx, messages, pending, receipts)
		pending = slices.DeleteFunc(pending, func(i int) bool {
			switch err := outcomes[i]; {
			case refusedForSize(err):
				receipts[i].TooLarge = true
			case err != nil:
				failure = err
				return false
			}
			return true
		})
		if errors.Is(failure, kerr.UnknownTopicOrPartition) || errors.Is(failure, kerr.UnknownTopicID) {
			p.forgetTopic()
		}
		return permanentIfRefused(failure)
	}, func(err error) {
		lastFailure = err
		slog.Warn("cannot publish; trying again", "topic", p.topic, "error", err)
	})
	if err != nil {
		if ctx.Err() != nil && lastFailure != nil {
			err = fmt.Errorf("%w, after: %w", err, lastFailure)
		}
		return nil, fmt.Errorf("publish to topic %q: %w", p.topic, err)
	}
	return receipts, nil
}

func refusedForSize(err error) bool {
	return errors.Is(err, kerr.MessageTooLarge) || errors.Is(err, kerr.RecordListTooLarge)
}

func permanentIfRefused(err error) error {
	refusal, answered := errors.AsType[*kerr.Error](err)
	if answered && !refusal.Retriable || misconfigured(err) || errors.Is(err, kgo.ErrClientClosed) {
		return backoff.Permanent(err)
	}
	return err
}

func (p *Producer) ensureTopic(ctx context.Context) error {
	if p.topicExists.Load() {
		return nil
	}
	if err := ensureTopic(ctx, p.batching, p.topic); err != nil {
		return p.kafka.explain(err)
	}
	p.topicExists.Store(true)
	return nil
}

// forgetTopic lets the clients find a topic that was deleted and made anew.
func (p *Producer) forgetTopic() {
	p.topicExists.Store(false)
	p.batching.PurgeTopicsFromProducing(p.topic)
	p.single.PurgeTopicsFromProducing(p.topic)
}
