package main

import (
	"context"
	"sync"
	"time"

	"headwater/lineage"
	"headwater/pgstore"
	"headwater/pipeline"
)

// A consumer runs in this process, and notes when each offset was committed.
type consumer struct {
	*pgstore.Store
	stop func()

	mu       sync.Mutex
	progress *sync.Cond
	// joined is when the consumer asked where to start, having joined its group.
	joined    time.Time
	committed []time.Time
}

func newConsumer() *consumer {
	c := &consumer{}
	c.progress = sync.NewCond(&c.mu)
	return c
}

// start runs consume until c is stopped.
func (c *consumer) start(ctx context.Context, consume func(context.Context)) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { consume(ctx) })
	c.stop = func() {
		cancel()
		running.Wait()
	}
}

func (d *database) consumeUsually(topic string) *consumer { return d.consume(topic, 0) }

func (d *database) consume(topic string, batchSize int) *consumer {
	c := newConsumer()
	c.Store = d.store
	running := must(pipeline.NewConsumer(pipeline.Config{
		Kafka: d.kafka(), Store: c, Topics: []string{topic}, Group: d.newName(), BatchSize: batchSize,
	}))
	c.start(d.ctx, func(ctx context.Context) { check(running.Run(ctx)) })
	return c
}

func (c *consumer) Positions(ctx context.Context, topics []string) ([]lineage.Position, error) {
	c.mu.Lock()
	if len(c.committed) == 0 {
		c.joined = time.Now()
	}
	c.mu.Unlock()
	return c.Store.Positions(ctx, topics)
}

func (c *consumer) Write(ctx context.Context, batch lineage.Batch) error {
	if err := c.Store.Write(ctx, batch); err != nil {
		return err
	}
	for _, span := range batch.Spans {
		c.noteCommitted(span.Next)
	}
	return nil
}

func (c *consumer) noteCommitted(next int64) {
	now := time.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	for int64(len(c.committed)) < next {
		c.committed = append(c.committed, now)
	}
	c.progress.Broadcast()
}

// await returns when each of the first n records was committed.
func (c *consumer) await(n int) []time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.committed) < n {
		c.progress.Wait()
	}
	return c.committed[:n]
}

// drain returns the seconds in which a new consumer stores a backlog.
func (r *rig) drain(b backlog, batchSize int) float64 {
	d := r.storeWithKnownJobs()
	defer d.drop()
	c := d.consume(b.topic, batchSize)
	committed := c.await(len(b.newJobs) - 1)
	c.stop()
	d.expectStored(b)
	return committed[len(committed)-1].Sub(c.joined).Seconds()
}
