package pipeline_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"headwater/internal/testing/testenv"
	"headwater/pipeline"
)

// strictBroker has the limits that Event Hubs documents for its Standard tier.
func strictBroker(t *testing.T) pipeline.Kafka {
	broker, err := kfake.NewCluster(kfake.NumBrokers(1))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(broker.Close)
	broker.ControlKey(kmsg.CreateTopics.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		broker.KeepControl()
		topic := request.(*kmsg.CreateTopicsRequest).Topics[0]
		refusal := request.ResponseKind().(*kmsg.CreateTopicsResponse)
		refusal.Topics = []kmsg.CreateTopicsResponseTopic{{Topic: topic.Topic, ErrorCode: kerr.PolicyViolation.Code}}
		return refusal, nil, len(topic.Configs) > 0
	})
	broker.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		broker.KeepControl()
		produce := request.(*kmsg.ProduceRequest)
		if len(produce.AppendTo(nil)) > 1_046_528 || produce.TimeoutMillis <= 20_000 {
			return nil, errors.New("hang up"), true
		}
		topic := produce.Topics[0]
		refused := kmsg.ProduceResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID}
		isCompressed := false
		for _, partition := range topic.Partitions {
			var batch kmsg.RecordBatch
			isCompressed = isCompressed || batch.ReadFrom(partition.Records) != nil || batch.Attributes&7 != 0
			refused.Partitions = append(refused.Partitions, kmsg.ProduceResponseTopicPartition{
				Partition: partition.Partition, ErrorCode: kerr.UnsupportedForMessageFormat.Code,
			})
		}
		refusal := request.ResponseKind().(*kmsg.ProduceResponse)
		refusal.Topics = []kmsg.ProduceResponseTopic{refused}
		return refusal, nil, isCompressed
	})
	return pipeline.Kafka{Brokers: broker.ListenAddrs()}
}

func TestABrokerMayRefuseCompressionLargeRequestsAndSettings(t *testing.T) {
	t.Parallel()
	kafka := strictBroker(t)
	producer, err := pipeline.NewProducer(kafka, "events")
	if err != nil {
		t.Fatal(err)
	}
	defer producer.Close()
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	defer cancel()

	// Many that compress well and would fill a large request, and then one on either side of the limit.
	var messages []pipeline.Message
	for key := range byte(40) {
		messages = append(messages, pipeline.Message{Key: []byte{key}, Value: make([]byte, 100_000)})
	}
	noise := make([]byte, 2_000_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	messages = append(messages, pipeline.Message{Value: noise}, pipeline.Message{Value: noise[:900_000]})

	tooLarge, err := producer.Publish(ctx, messages)
	if err != nil || !slices.Equal(tooLarge, []int{40}) {
		t.Fatalf("too large: %v, want only 40 (%v)", tooLarge, err)
	}
	ranges, err := kafka.Ranges(ctx, "events")
	var held int64
	for _, r := range ranges {
		held += r.End
	}
	if err != nil || held != 41 {
		t.Errorf("the topic has %d records, want 41 (%v)", held, err)
	}
}
