package main

import (
	"math/rand/v2"
	"sync"

	"headwater/internal/testing/workload"
	"headwater/lineage"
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
	d.expectNewJobs(b.newJobs[d.number(`SELECT next_offset FROM lineage.progress WHERE topic = $1`, b.topic)])
}

func (d *database) expectNewJobs(count int) {
	expect("stored pairs", d.storedPairs(), (knownJobs+count)*workload.UsualPairs)
	expect("dead letters", d.number(`SELECT count(*) FROM lineage.dead_letters`), 0)
}

var knownStatements = sync.OnceValue(func() []lineage.Statement { return usualStatements(knownJobs) })

func (r *rig) storeWithKnownJobs() *database {
	d := r.newStore()
	d.write(knownStatements())
	return d
}
