// Package pipeline moves history events through Kafka into a lineage store.
// A Producer publishes records. A Consumer decodes and extracts them on a pool
// of workers, and stores them in batches together with their offsets.
package pipeline

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"

	"headwater/lineage"
)

// The topic and consumer group that are used where none is named.
const (
	DefaultTopic = "query-history"
	DefaultGroup = "headwater"
)

const (
	// newTopicPartitions is how many consumers can share a topic that we create.
	newTopicPartitions = 6
	// maxProducedBatchBytes leaves room for a key and framing around the largest record.
	maxProducedBatchBytes = lineage.MaxRecordBytes + 1<<20
	// requestTimeout bounds one question to the broker or the store.
	requestTimeout = 10 * time.Second
)

var (
	errNoBroker  = errors.New("no Kafka broker is named")
	errBadConfig = errors.New("the Kafka settings are not valid")
)

// Kafka says how to reach a cluster.
type Kafka struct {
	// Brokers are host:port addresses, of which one must answer.
	Brokers []string
	// TLS is nil for plain text.
	TLS *tls.Config
	// SASL is nil where the cluster asks for no login.
	SASL sasl.Mechanism
}

// A Range is what a partition holds now: the offsets in [Start, End).
type Range struct {
	lineage.Partition
	TopicID [16]byte
	// End stops before the first transaction that is still open.
	Start, End int64
}

// Ranges returns the range of each partition of the topics, in order. A topic
// that does not exist has none.
func (k Kafka) Ranges(ctx context.Context, topics ...string) ([]Range, error) {
	client, err := k.newClient()
	if err != nil {
		return nil, err
	}
	defer client.Close()
	ranges, err := listRanges(ctx, client, topics, (*kadm.Client).ListCommittedOffsets)
	return ranges, k.explain(err)
}

func (k Kafka) newClient(options ...kgo.Opt) (*kgo.Client, error) {
	if len(k.Brokers) == 0 {
		return nil, errNoBroker
	}
	common := []kgo.Opt{
		kgo.SeedBrokers(k.Brokers...),
		kgo.ClientID("headwater"),
		kgo.MetadataMinAge(250 * time.Millisecond),
		kgo.DisableClientMetrics(),
	}
	if k.TLS != nil {
		common = append(common, kgo.DialTLSConfig(k.TLS))
	}
	if k.SASL != nil {
		common = append(common, kgo.SASL(k.SASL))
	}
	client, err := kgo.NewClient(append(common, options...)...)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errBadConfig, err)
	}
	return client, nil
}

// explain names the cluster in an error of the client's.
func (k Kafka) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("reach Kafka at %s: %w", strings.Join(k.Brokers, ","), err)
}

type endLister func(*kadm.Client, context.Context, ...string) (kadm.ListedOffsets, error)

func listRanges(ctx context.Context, client *kgo.Client, topics []string, listEnds endLister) ([]Range, error) {
	if len(topics) == 0 {
		return nil, nil // kadm would list every topic
	}
	admin := kadm.NewClient(client)
	details, err := admin.ListTopicsWithInternal(ctx, topics...)
	if err != nil {
		return nil, err
	}
	for name, topic := range details {
		if errors.Is(topic.Err, kerr.UnknownTopicOrPartition) {
			delete(details, name)
		} else if topic.Err != nil {
			return nil, fmt.Errorf("topic %q: %w", name, topic.Err)
		}
	}
	if len(details) == 0 {
		return nil, nil
	}
	starts, err := admin.ListStartOffsets(ctx, details.Names()...)
	if err != nil {
		return nil, err
	}
	ends, err := listEnds(admin, ctx, details.Names()...)
	if err != nil {
		return nil, err
	}
	var ranges []Range
	for _, topic := range details.Sorted() {
		for _, partition := range topic.Partitions.Sorted() {
			start, hasStart := starts.Lookup(topic.Topic, partition.Partition)
			end, hasEnd := ends.Lookup(topic.Topic, partition.Partition)
			if !hasStart || !hasEnd || start.Err != nil || end.Err != nil {
				return nil, fmt.Errorf("topic %q partition %d has no leader that answers: %w",
					topic.Topic, partition.Partition, cmp.Or(start.Err, end.Err, error(kerr.LeaderNotAvailable)))
			}
			ranges = append(ranges, Range{
				Partition: lineage.Partition{Topic: topic.Topic, Number: partition.Partition},
				TopicID:   topic.ID, Start: start.Offset, End: end.Offset,
			})
		}
	}
	return ranges, nil
}

var errTopicMissing = errors.New("does not exist, and the broker would not create it")

// ensureTopic creates the topic if it is missing.
func ensureTopic(ctx context.Context, client *kgo.Client, topic string) error {
	admin := kadm.NewClient(client)
	details, err := admin.ListTopicsWithInternal(ctx, topic)
	if err != nil {
		return err
	}
	if err := details[topic].Err; !errors.Is(err, kerr.UnknownTopicOrPartition) {
		if err != nil {
			return fmt.Errorf("topic %q: %w", topic, err)
		}
		return nil
	}
	const brokersDefault = -1
	limit := map[string]*string{"max.message.bytes": new(strconv.Itoa(maxProducedBatchBytes))}
	_, err = admin.CreateTopic(ctx, newTopicPartitions, brokersDefault, limit, topic)
	if errors.Is(err, kerr.PolicyViolation) || errors.Is(err, kerr.InvalidConfig) || errors.Is(err, kerr.InvalidRequest) {
		// Hosted clusters cap the record size.
		if _, err = admin.CreateTopic(ctx, newTopicPartitions, brokersDefault, nil, topic); err == nil {
			slog.Warn("the broker would not let us set max.message.bytes, so the topic has its default, "+
				"which is often 1 MB, and refuses larger events", "topic", topic, "wanted", maxProducedBatchBytes)
		}
	}
	refusal, refused := errors.AsType[*kerr.Error](err)
	switch {
	case err == nil:
		slog.Info("created the topic", "topic", topic, "partitions", newTopicPartitions)
	case errors.Is(err, kerr.TopicAlreadyExists):
	case refused && !refusal.Retriable:
		return fmt.Errorf("topic %q %w: %w", topic, errTopicMissing, err)
	default:
		return fmt.Errorf("create topic %q: %w", topic, err)
	}
	return nil
}
