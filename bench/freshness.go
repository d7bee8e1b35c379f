package main

import (
	"context"
	"os"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"headwater/internal/workload"
)

func (r *rig) newClient(topic string, options ...kgo.Opt) *kgo.Client {
	return must(kgo.NewClient(append(options, kgo.SeedBrokers(r.broker.Address()), kgo.DefaultProduceTopic(topic), kgo.ProducerLinger(0))...))
}

// offer produces recurring events at a steady rate, and stores them, until ctx
// ends. It returns each one's milliseconds from when it was due to when it was
// queryable, so a producer that falls behind counts against the result.
func (d *database) offer(ctx context.Context, perSecond float64, started func()) (delays []float64) {
	topic, events := d.newTopic(), recurring()
	client := d.newClient(topic)
	defer client.Close()
	check(client.ProduceSync(d.ctx, &kgo.Record{Value: events.event(0)}).FirstErr())
	c := d.consume(topic, 0)
	defer c.stop()
	c.await(1)
	started()

	start, sent := time.Now(), 1
	due := func(n int) time.Time { return start.Add(time.Duration(float64(n) / perSecond * float64(time.Second))) }
	for ; ctx.Err() == nil; sent++ {
		time.Sleep(time.Until(due(sent)))
		client.Produce(d.ctx, &kgo.Record{Value: events.event(sent)}, func(_ *kgo.Record, err error) { check(err) })
	}
	for n, committed := range c.await(sent)[1:] {
		delays = append(delays, 1000*committed.Sub(due(n+1)).Seconds())
	}
	expect("dead letters", d.number(`SELECT count(*) FROM lineage.dead_letters`), 0)
	return delays
}

func (r *rig) freshness(perSecond float64) []float64 {
	d := r.storeWithKnownJobs()
	defer d.drop()
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	delays := d.offer(ctx, perSecond, func() { time.AfterFunc(time.Duration(scaled(4000))*time.Millisecond, cancel) })
	expect("stored pairs", d.storedPairs(), (knownJobs+len(delays)/20+1)*workload.UsualPairs)
	return delays
}

// bareFreshness sends one event at a time through an idle broker into an idle table.
func (r *rig) bareFreshness() (delays []float64) {
	d, topic := r.emptyDatabase(), r.newTopic()
	defer d.drop()
	d.exec(`CREATE TABLE bare (n bigint PRIMARY KEY)`)
	producer, consumer := r.newClient(topic), r.newClient(topic, kgo.ConsumeTopics(topic))
	defer producer.Close()
	defer consumer.Close()
	event, count := workload.Usual(0, 0), scaled(2000)+1
	for range count {
		delays = append(delays, 1000*seconds(func() {
			producer.Produce(r.ctx, &kgo.Record{Value: event}, func(_ *kgo.Record, err error) { check(err) })
			fetches := consumer.PollFetches(r.ctx)
			check(fetches.Err())
			d.exec(`INSERT INTO bare VALUES ($1)`, fetches.Records()[0].Offset)
		}))
	}
	expect("bare rows", d.number(`SELECT count(*) FROM bare`), count)
	return delays[1:]
}

func benchFreshness(r *rig) {
	top := r.measureTopLoad()
	comparison{
		measure: "Freshness, p99, at " + figure(top/4) + " recurring events/s", unit: "ms", atMost: 20,
		beside: "a bare produce, consume and commit",
		ours:   func() float64 { return quantile(r.freshness(top/4), 0.99) },
		theirs: func() float64 { return quantile(r.bareFreshness(), 0.99) },
	}.run()
	if *plot == "" {
		return
	}
	var points []point
	for _, share := range []float64{0.01, 0.05, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75} {
		delays := r.freshness(top * share)
		points = append(points, point{top * share, quantile(delays, 0.5), quantile(delays, 0.99)})
	}
	check(os.WriteFile(*plot, drawPlot(points), 0o644))
}
