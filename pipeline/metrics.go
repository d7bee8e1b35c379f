package pipeline

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"headwater/history"
	"headwater/lineage"
)

// Why a consumer went back in a partition.
const (
	topicRecreated = "topic_recreated"
	logTruncated   = "log_truncated"
	storeBehind    = "store_behind"
)

// What became of an event.
const (
	outcomeStored     = "stored"
	outcomeIgnored    = "ignored"
	outcomeDeadLetter = "dead_letter"
)

// unknownFormat is that of a record which could not be recognised.
const unknownFormat history.Format = "unknown"

type metrics struct {
	events, edges, deadLetters, retries, resets                      *prometheus.CounterVec
	gaps                                                             prometheus.Counter
	lag                                                              *prometheus.GaugeVec
	queueDepth, inFlight, extractedInFlight, workersBusy, lastCommit prometheus.Gauge
	freshness, batchSize, decodeTime, extractTime, writeTime         prometheus.Observer
}

func newMetrics(config Config, health *health) *metrics {
	const prefix = "headwater_"
	factory := promauto.With(config.Metrics)
	// Each series starts at zero, or else increase() would miss its first step.
	counters := func(name, help, label string, values ...string) *prometheus.CounterVec {
		vector := factory.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, []string{label})
		for _, value := range values {
			vector.WithLabelValues(value)
		}
		return vector
	}
	gauge := func(name, help string) prometheus.Gauge {
		return factory.NewGauge(prometheus.GaugeOpts{Name: prefix + name, Help: help})
	}
	histogram := func(name, help string, buckets ...float64) prometheus.Histogram {
		return factory.NewHistogram(prometheus.HistogramOpts{Name: prefix + name, Help: help, Buckets: buckets})
	}
	stages := factory.NewHistogramVec(prometheus.HistogramOpts{
		Name: prefix + "stage_duration_seconds", Help: "Time to decode one record (its extraction included), to extract one plan not seen before, or to write one batch.",
		Buckets: prometheus.ExponentialBucketsRange(10e-6, 30, 18),
	}, []string{"stage"})

	m := &metrics{
		events: factory.NewCounterVec(prometheus.CounterOpts{
			Name: prefix + "events_total", Help: "Records in committed batches.",
		}, []string{"format", "outcome"}),
		gaps: factory.NewCounter(prometheus.CounterOpts{
			Name: prefix + "gaps_total", Help: "Gaps in committed batches, repeats included.",
		}),
		lag: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: prefix + "lag_records", Help: "Offsets not yet stored, in each partition that this consumer is assigned.",
		}, []string{"topic", "partition"}),
		edges: counters("edges_total", "Edges in committed batches, repeats included.", "type", "column", "indirect", "object"),
		deadLetters: counters("dead_letters_total", "Dead letters in committed batches.", "reason",
			string(lineage.Malformed), string(lineage.Invalid), string(lineage.OverLimit), string(lineage.WrongTenant),
			string(lineage.Panicked), string(lineage.Refused), string(lineage.Lost)),
		retries: counters("retries_total", "Calls that failed and will be made again.", "operation", string(database), string(broker)),
		resets: counters("position_resets_total", "Times that reading went back to an earlier offset.", "reason",
			topicRecreated, logTruncated, storeBehind),
		queueDepth:        gauge("queue_depth_records", "Records read and not yet stored."),
		inFlight:          gauge("in_flight_bytes", "Size of the records read and not yet stored."),
		extractedInFlight: gauge("in_flight_extracted_bytes", "Estimated size of the edges extracted and not yet stored."),
		workersBusy:       gauge("workers_busy", "Workers that are decoding or extracting."),
		lastCommit:        gauge("last_commit_timestamp_seconds", "When a batch was last committed, or 0."),
		freshness: histogram("freshness_seconds", "Time from a record's Kafka timestamp to its commit.",
			.0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 300, 900, 3600),
		batchSize:  histogram("batch_size_records", "Records in one transaction.", 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000),
		decodeTime: stages.WithLabelValues("decode"), extractTime: stages.WithLabelValues("extract"),
		writeTime: stages.WithLabelValues("write"),
	}
	for _, format := range []history.Format{
		history.Native, history.Substrait, history.Databend, history.OpenLineage, history.Trino, unknownFormat,
	} {
		for _, outcome := range []string{outcomeStored, outcomeIgnored, outcomeDeadLetter} {
			m.events.WithLabelValues(string(format), outcome)
		}
	}
	gauge("workers", "Size of the worker pool.").Set(float64(config.Workers))
	gauge("in_flight_limit_bytes", "The bound on bytes in flight.").Set(float64(config.MaxBytesInFlight))
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: prefix + "ready", Help: "1 while /readyz succeeds."}, func() float64 {
		if health.ready() != nil {
			return 0
		}
		return 1
	})
	return m
}

func (m *metrics) observeCommit(entries []*entry, started time.Time) {
	now := time.Now()
	m.writeTime.Observe(now.Sub(started).Seconds())
	m.batchSize.Observe(float64(len(entries)))
	m.lastCommit.SetToCurrentTime()

	var columns, indirect, objects, gaps int
	for _, e := range entries {
		outcome := outcomeIgnored
		switch record := &e.record; {
		case record.DeadLetter != nil:
			outcome = outcomeDeadLetter
			m.deadLetters.WithLabelValues(string(record.DeadLetter.Class)).Inc()
		case len(record.Statements) > 0 || record.RunPiece != nil || record.Heartbeat != nil:
			outcome = outcomeStored
			columns, indirect = columns+e.tally.columnEdges, indirect+e.tally.indirectEdges
			objects, gaps = objects+e.tally.objectEdges, gaps+e.tally.gaps
		}
		if e.format != "" {
			m.events.WithLabelValues(string(e.format), outcome).Inc()
		}
		if e.produced.Unix() > 0 {
			m.freshness.Observe(max(0, now.Sub(e.produced).Seconds()))
		}
	}
	m.edges.WithLabelValues("column").Add(float64(columns))
	m.edges.WithLabelValues("indirect").Add(float64(indirect))
	m.edges.WithLabelValues("object").Add(float64(objects))
	m.gaps.Add(float64(gaps))
}

// clearSession forgets what a session that has ended was holding.
func (m *metrics) clearSession() {
	m.queueDepth.Set(0)
	m.inFlight.Set(0)
	m.extractedInFlight.Set(0)
	m.lag.Reset()
}
