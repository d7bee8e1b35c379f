package scan

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"headwater/history"
)

type metrics struct {
	events, bindings, evictions, blindSpots       prometheus.Counter
	sourceUp, statisticsUp, lastSuccess, duration prometheus.Gauge
	calls, boundCalls, unbound                    prometheus.Gauge
}

func newMetrics(registry prometheus.Registerer) *metrics {
	factory := promauto.With(registry)
	options := func(name, help string) prometheus.Opts {
		return prometheus.Opts{Namespace: "headwater", Subsystem: "scan", Name: name, Help: help}
	}
	counter := func(name, help string) prometheus.Counter {
		return factory.NewCounter(prometheus.CounterOpts(options(name, help)))
	}
	gauge := func(name, help string) prometheus.Gauge {
		return factory.NewGauge(prometheus.GaugeOpts(options(name, help)))
	}
	return &metrics{
		events:       counter("events_total", "Events published."),
		bindings:     counter("bindings_total", "Times that a statement's text was bound."),
		evictions:    counter("evictions_total", "Times that pg_stat_statements made room while scan ran."),
		blindSpots:   counter("blind_spots_total", "Passes that found that statements had been missed."),
		sourceUp:     gauge("source_up", "1 if the last pass succeeded."),
		statisticsUp: gauge("statistics_up", "1 if pg_stat_statements shows the statements of every role."),
		lastSuccess:  gauge("last_success_timestamp_seconds", "When the last pass that succeeded ended."),
		duration:     gauge("duration_seconds", "How long the last pass took."),
		calls:        gauge("calls", "Calls of the queries that scan knows of."),
		boundCalls:   gauge("bound_calls", "Those of the calls whose uses are all known."),
		unbound:      gauge("unbound_statements", "Queries that have a gap."),
	}
}

func (m *metrics) count(event *history.Event) {
	m.events.Inc()
	m.blindSpots.Add(float64(len(event.BlindSpots)))
}

func (m *metrics) observe(started time.Time, summary Summary, err error) {
	m.duration.Set(time.Since(started).Seconds())
	m.sourceUp.Set(toNumber(err == nil))
	if err == nil {
		m.lastSuccess.SetToCurrentTime()
		m.calls.Set(float64(summary.Calls))
		m.boundCalls.Set(float64(summary.BoundCalls))
	}
}

func toNumber(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
