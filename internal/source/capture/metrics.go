package capture

import (
	"cmp"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"headwater/history"
	"headwater/internal/source/capture/replay"
)

type metrics struct {
	statements, catalog, heartbeats, gaps, read, missed, corrections prometheus.Counter
	logBytes, logBudget, paused, open, missing, sourceUp             prometheus.Gauge
	// registered says that someone can see them.
	registered bool

	// The lag is worked out when it is asked for, so that it rises while publishing waits.
	mu sync.Mutex
	// size is that of the JSON log when it was last listed, and done how much of that was read.
	size, done int64
	// behindSince is the time of the last record read while more are unread, and waitingSince
	// when a publication began that has not ended. Each is otherwise zero.
	behindSince, waitingSince time.Time
}

func newMetrics(registry prometheus.Registerer) *metrics {
	const prefix = "headwater_capture_"
	factory := promauto.With(registry)
	counter := func(name, help string) prometheus.Counter {
		return factory.NewCounter(prometheus.CounterOpts{Name: prefix + name, Help: help})
	}
	gauge := func(name, help string) prometheus.Gauge {
		return factory.NewGauge(prometheus.GaugeOpts{Name: prefix + name, Help: help})
	}
	events := factory.NewCounterVec(
		prometheus.CounterOpts{Name: prefix + "events_total", Help: "Events published."}, []string{"kind"})
	m := &metrics{
		registered:  registry != nil,
		statements:  events.WithLabelValues("statement"),
		catalog:     events.WithLabelValues("catalog"),
		heartbeats:  events.WithLabelValues("heartbeat"),
		gaps:        counter("gaps_total", "Gaps in the events published."),
		read:        counter("read_bytes_total", "Bytes of the source's log read, other databases' included."),
		missed:      counter("missed_log_total", "Stretches of log that were removed, damaged or never written."),
		corrections: counter("catalog_corrections_total", "Events for catalog changes that the log lacked."),
		logBudget:   gauge("log_budget_bytes", "Size of the log directory at which the captured roles stop logging."),
		paused:      gauge("paused", "1 while the captured roles log nothing, because the log is past its budget."),
		logBytes:    gauge("log_bytes", "Size of the JSON log on the source's disk."),
		open:        gauge("open_transactions", "Transactions whose writes wait for their outcome."),
		missing:     gauge("missing_settings", "Settings and event triggers that capture needs and someone has removed."),
		sourceUp:    gauge("source_up", "1 while the source is being followed."),
	}
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: prefix + "lag_bytes", Help: "Bytes of log not yet read."}, m.lagBytes)
	factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: prefix + "lag_seconds", Help: "Age of the oldest work not yet published, or 0 if there is none.",
	}, m.lagSeconds)
	return m
}

func (m *metrics) lagBytes() float64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return float64(max(0, m.size-m.done))
}

func (m *metrics) lagSeconds() float64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	if since := cmp.Or(m.behindSince, m.waitingSince); !since.IsZero() {
		return max(0, time.Since(since).Seconds())
	}
	return 0
}

// publishing starts a wait for the Sink, and returns what ends it.
func (m *metrics) publishing() (done func()) {
	set := func(since time.Time) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.waitingSince = since
	}
	set(time.Now())
	return func() { set(time.Time{}) }
}

func (m *metrics) observe(read int64, s *state) {
	unread, total := s.Cursor.Sizes()
	m.read.Add(float64(read))
	m.logBytes.Set(float64(total))
	m.open.Set(float64(s.Replay.Waiting()))
	m.mu.Lock()
	defer m.mu.Unlock()
	m.size, m.done, m.behindSince = total, total-unread, time.Time{}
	if unread > 0 {
		m.behindSince = latest(s.LogRead, time.UnixMicro(s.Replay.Clock))
	}
}

func (m *metrics) observeBudget(b budget) {
	m.logBudget.Set(float64(b.Budget))
	m.logBytes.Set(float64(b.JSONSize))
	if b.Paused {
		m.paused.Set(1)
	} else {
		m.paused.Set(0)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.size = b.JSONSize
}

func (m *metrics) count(event *history.Event, extract replay.Extractor) {
	switch {
	case event.Heartbeat != nil:
		m.heartbeats.Inc()
	case event.Plan == nil:
		m.catalog.Inc()
	default:
		m.statements.Inc()
	}
	if event.Plan == nil || !m.registered {
		return
	}
	if extracted, err := extract(event.Plan); err == nil {
		for _, target := range extracted.Targets {
			m.gaps.Add(float64(len(target.Gaps)))
		}
	}
}
