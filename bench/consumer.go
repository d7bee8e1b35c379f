package main

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"headwater/internal/workload"
	"headwater/lineage"
	"headwater/pgstore"
	"headwater/pipeline"
)

// knownJobs is how many jobs recur. They are in the store before a run starts.
const knownJobs = 2000

// A load gives the job of each event, in order from 0.
type load func(n int) (job int)

func allNew(n int) int { return knownJobs + n }

// recurring makes every twentieth event a new job, and draws the rest from the
// known ones by Zipf's law.
func recurring() load {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(3, 3)), 1.1, 1, knownJobs-1)
	return func(n int) int {
		if n%20 == 0 {
			return knownJobs + n/20
		}
		return int(zipf.Uint64())
	}
}

func (l load) event(n int) []byte { return workload.Usual(l(n), knownJobs+n) }

// A backlog is a topic of one partition that holds usual events.
type backlog struct {
	topic string
	// newJobs counts those among the first n events.
	newJobs []int
}

func (r *rig) newBacklog(l load, events int) backlog {
	b := backlog{topic: r.newTopic(), newJobs: []int{0}}
	producer := must(pipeline.NewProducer(r.kafka(), b.topic))
	defer producer.Close()
	var messages []pipeline.Message
	for n := range events {
		job := l(n)
		b.newJobs = append(b.newJobs, max(b.newJobs[n], job-knownJobs+1))
		messages = append(messages, pipeline.Message{Value: workload.Usual(job, knownJobs+n)})
		if len(messages) == 5000 || n == events-1 {
			expect("events too large", len(must(producer.Publish(r.ctx, messages))), 0)
			messages = nil
		}
	}
	return b
}

func (d *database) expectStored(b backlog) {
	stored := d.number(`SELECT next_offset FROM lineage.progress WHERE topic = $1`, b.topic)
	expect("stored pairs", d.storedPairs(), (knownJobs+b.newJobs[stored])*workload.UsualPairs)
	expect("dead letters", d.number(`SELECT count(*) FROM lineage.dead_letters`), 0)
}

var knownStatements = sync.OnceValue(func() []lineage.Statement { return usualStatements(knownJobs) })

func (r *rig) storeWithKnownJobs() *database {
	d := r.newStore()
	d.write(knownStatements())
	return d
}

// A consumer runs the pipeline in this process, and notes when each offset became queryable.
type consumer struct {
	*pgstore.Store
	stop func()

	mu       sync.Mutex
	progress *sync.Cond
	// joined is when the consumer asked where to start, having joined its group.
	joined    time.Time
	committed []time.Time
}

func (d *database) consume(topic string, batchSize int) *consumer {
	c := &consumer{Store: d.store}
	c.progress = sync.NewCond(&c.mu)
	running := must(pipeline.NewConsumer(pipeline.Config{
		Kafka: d.kafka(), Store: c, Topics: []string{topic}, Group: d.newName(), BatchSize: batchSize,
	}))
	ctx, cancel := context.WithCancel(d.ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		check(running.Run(ctx))
	}()
	c.stop = func() {
		cancel()
		<-done
	}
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
	now := time.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, span := range batch.Spans {
		for int64(len(c.committed)) < span.Next {
			c.committed = append(c.committed, now)
		}
	}
	c.progress.Broadcast()
	return nil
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
