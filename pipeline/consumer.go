package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v4"

	"headwater/history"
	"headwater/lineage"
)

// A Consumer stores what its share of some topics holds, exactly once.
//
//  1. The store alone knows how far a partition has been read, and moves that
//     position in the transaction that stores the records.
//  2. Batches are written in the order of reading, and none is skipped.
//  3. Whenever the store and the log disagree with what a session believes, the
//     session ends, and the next one asks both again.
type Consumer struct {
	config    Config
	processor *processor
	metrics   *metrics
	health    *health
}

// NewConsumer returns a Consumer that has not yet connected to anything.
func NewConsumer(config Config) (*Consumer, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	health := newHealth()
	metrics := newMetrics(config, health)
	processor := newProcessor(config.Decode, timedExtract(metrics.extractTime), history.DefaultCacheBytes)
	return &Consumer{config: config, processor: processor, metrics: metrics, health: health}, nil
}

// Ready returns nil while c is in its group and both Kafka and the store answer.
func (c *Consumer) Ready() error { return c.health.ready() }

// Run migrates the store and consumes until ctx ends. It then stores what it
// has read, leaves the group and returns nil.
//
// Faults of Kafka or the store are retried without end. Run fails only for a
// schema newer than this program, or for a login that is refused before it has
// first become ready.
func (c *Consumer) Run(ctx context.Context) error {
	pauses := newBackOff()
	for {
		started := time.Now()
		err := c.runSession(ctx)
		switch {
		case c.fatal(err):
			return err
		case ctx.Err() != nil:
			return nil
		case time.Since(started) > time.Minute:
			pauses.Reset()
		}
		if errors.Is(err, errStoreBehind) {
			c.metrics.resets.WithLabelValues(storeBehind).Inc()
		}
		slog.Warn("looking up the stored offsets again", "cause", err)
		if sleep(ctx, pauses.NextBackOff()) != nil {
			return nil
		}
	}
}

func (c *Consumer) fatal(err error) bool {
	return errors.Is(err, lineage.ErrSchemaTooNew) || errors.Is(err, errBadConfig) ||
		!c.health.wasReady() && (misconfigured(err) || errors.Is(err, errTopicMissing))
}

func (c *Consumer) runSession(ctx context.Context) error {
	// A restored database may have an older schema, or none.
	if err := c.persist(ctx, database, func() error { return c.config.Store.Migrate(ctx) }); err != nil {
		return err
	}
	admin, err := c.config.Kafka.newClient()
	if err != nil {
		return err
	}
	defer admin.Close()
	for _, topic := range c.config.Topics {
		err := c.persist(ctx, broker, func() error { return c.config.Kafka.explain(ensureTopic(ctx, admin, topic)) })
		if err != nil {
			return err
		}
	}
	return newSession(c, admin).run(ctx)
}

// persist calls attempt until it succeeds, ctx ends, or it fails in a way that
// repeating cannot mend. Meanwhile c is not ready.
func (c *Consumer) persist(ctx context.Context, server dependency, attempt func() error) error {
	return retry(ctx, func() error {
		err := attempt()
		if c.fatal(err) || errors.Is(err, lineage.ErrPositionLost) || rejected(err) {
			return backoff.Permanent(err)
		}
		if err == nil {
			c.health.note(server, true)
		}
		return err
	}, func(err error) { c.noteFault(server, err) })
}

func (c *Consumer) noteFault(server dependency, err error) {
	c.health.note(server, false)
	c.metrics.retries.WithLabelValues(string(server)).Inc()
	slog.Warn(fmt.Sprintf("%s failed; trying again", server), "error", err)
}
