package pipeline

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/twmb/franz-go/pkg/kadm"
)

// TopicID returns what tells the topic from any other of its name, in another cluster or made
// anew. It is zero where the broker has no such IDs. As Publish does, it creates a topic that
// is missing, and waits for an absent broker until ctx ends.
func (p *Producer) TopicID(ctx context.Context) (id [16]byte, err error) {
	err = retry(ctx, func() error {
		if err := p.ensureTopic(ctx); err != nil {
			return permanentIfRefused(err)
		}
		topics, err := kadm.NewClient(p.batching).ListTopicsWithInternal(ctx, p.topic)
		if err == nil {
			id, err = topics[p.topic].ID, topics[p.topic].Err
		}
		return permanentIfRefused(p.kafka.explain(err))
	}, func(err error) { slog.Warn("cannot find the topic; trying again", "topic", p.topic, "error", err) })
	if err != nil {
		return id, fmt.Errorf("find topic %q: %w", p.topic, err)
	}
	return id, nil
}
