package main

// throughput returns a side that drains a backlog of its own.
func (r *rig) throughput(l load, events, batchSize int) func() float64 {
	b := r.newBacklog(l, events)
	return func() float64 { return float64(events) / r.drain(b, batchSize) }
}

func benchPipeline(r *rig) {
	const beside = "one transaction per event"
	comparison{
		measure: "Kafka to queryable, new", beside: beside, unit: "events/s", atLeast: 8,
		ours: r.throughput(allNew, scaled(20_000), 0), theirs: r.throughput(allNew, scaled(1000), 1),
	}.run()
	r.topLoad = comparison{
		measure: "Kafka to queryable, recurring", beside: beside, unit: "events/s", atLeast: 20,
		ours: r.throughput(recurring(), scaled(60_000), 0), theirs: r.throughput(recurring(), scaled(1000), 1),
	}.run()
}

func (r *rig) measureTopLoad() float64 {
	if r.topLoad == 0 {
		r.topLoad = r.throughput(recurring(), scaled(60_000), 0)()
	}
	return r.topLoad
}
