package main

import (
	"context"
	"os"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"headwater/internal/testing/workload"
)

func (r *rig) newClient(topic string, options ...kgo.Opt) *kgo.Client {
	return must(kgo.NewClient(append(options, kgo.SeedBrokers(r.broker.Address()), kgo.DefaultProduceTopic(topic), kgo.ProducerLinger(0))...))
}

// offer produces recurring events at a steady rate until ctx ends, and returns
// each one's milliseconds from when it was due to when it was committed. So a
// producer that falls behind counts against the result. The first event is not
// timed, and started is called once it is in.
func (r *rig) offer(ctx context.Context, perSecond float64, consume func(topic string) *consumer, started func()) (delays []float64) {
	topic, events := r.newTopic(), recurring()
	client := r.newClient(topic)
	defer client.Close()
	check(client.ProduceSync(r.ctx, &kgo.Record{Value: events.event(0)}).FirstErr())
	c := consume(topic)
	defer c.stop()
	c.await(1)
	started()

	start, sent := time.Now(), 1
	due := func(n int) time.Time { return start.Add(time.Duration(float64(n) / perSecond * float64(time.Second))) }
	for ; ctx.Err() == nil; sent++ {
		time.Sleep(time.Until(due(sent)))
		client.Produce(r.ctx, &kgo.Record{Value: events.event(sent)}, func(_ *kgo.Record, err error) { check(err) })
	}
	for n, committed := range c.await(sent)[1:] {
		delays = append(delays, 1000*committed.Sub(due(n+1)).Seconds())
	}
	return delays
}

func (r *rig) offerBriefly(perSecond float64, consume func(topic string) *consumer) []float64 {
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	return r.offer(ctx, perSecond, consume, func() { time.AfterFunc(time.Duration(scaled(4000))*time.Millisecond, cancel) })
}

func (r *rig) freshness(perSecond float64) []float64 {
	d := r.storeWithKnownJobs()
	defer d.drop()
	delays := r.offerBriefly(perSecond, d.consumeUsually)
	d.expectNewJobs(len(delays)/20 + 1)
	return delays
}

func (r *rig) bareTable() *database {
	d := r.emptyDatabase()
	d.exec(`CREATE TABLE bare (next_offset bigint PRIMARY KEY)`)
	return d
}

// commitBarely commits one row for whatever one poll gives, and returns the next offset.
func (d *database) commitBarely(ctx context.Context, client *kgo.Client) (next int64) {
	fetches := client.PollFetches(ctx)
	if ctx.Err() != nil {
		return 0
	}
	check(fetches.Err())
	fetches.EachRecord(func(record *kgo.Record) { next = record.Offset + 1 })
	d.exec(`INSERT INTO bare VALUES ($1)`, next)
	return next
}

// idleBareFreshness sends one event at a time through an idle broker into an idle table.
func (r *rig) idleBareFreshness() (delays []float64) {
	d, topic := r.bareTable(), r.newTopic()
	defer d.drop()
	producer, consumer := r.newClient(topic), r.newClient(topic, kgo.ConsumeTopics(topic))
	defer producer.Close()
	defer consumer.Close()
	event, count := workload.Usual(0, 0), scaled(2000)+1
	for range count {
		delays = append(delays, 1000*seconds(func() {
			producer.Produce(r.ctx, &kgo.Record{Value: event}, func(_ *kgo.Record, err error) { check(err) })
			d.commitBarely(r.ctx, consumer)
		}))
	}
	expect("bare rows", d.number(`SELECT count(*) FROM bare`), count)
	return delays[1:]
}

// loadedBareFreshness takes the same stream as the pipeline does, and stores nothing of it.
func (r *rig) loadedBareFreshness(perSecond float64) []float64 {
	d := r.bareTable()
	defer d.drop()
	delays := r.offerBriefly(perSecond, func(topic string) *consumer {
		c := newConsumer()
		c.start(r.ctx, func(ctx context.Context) {
			client := r.newClient(topic, kgo.ConsumeTopics(topic))
			defer client.Close()
			for ctx.Err() == nil {
				c.noteCommitted(d.commitBarely(ctx, client))
			}
		})
		return c
	})
	expect("bare offset", d.number(`SELECT max(next_offset) FROM bare`), len(delays)+1)
	return delays
}

func benchFreshness(r *rig) {
	top := r.measureTopLoad()
	against := func(beside string, bare func() []float64) {
		comparison{
			measure: "Freshness, p99, at " + figure(top/4) + " recurring events/s", beside: beside, unit: "ms", atMost: 20,
			ours:   func() float64 { return quantile(r.freshness(top/4), 0.99) },
			theirs: func() float64 { return quantile(bare(), 0.99) },
		}.run()
	}
	against("a bare produce, consume and commit, idle", r.idleBareFreshness)
	against("the same, under that load", func() []float64 { return r.loadedBareFreshness(top / 4) })
	if *plot == "" {
		return
	}
	var points []point
	for _, share := range []float64{0.01, 0.05, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75} {
		// One stall of the disk decides a single run's p99.
		var medians, tails []float64
		for range 3 {
			delays := r.freshness(top * share)
			medians, tails = append(medians, quantile(delays, 0.5)), append(tails, quantile(delays, 0.99))
		}
		points = append(points, point{top * share, quantile(medians, 0.5), quantile(tails, 0.5)})
	}
	check(os.WriteFile(*plot, drawPlot(points), 0o644))
}
