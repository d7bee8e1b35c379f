package capture

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"headwater/history"
	"headwater/internal/source/capture/replay"
)

type metrics struct {
	statements, catalog, heartbeats, gaps, read, missed, corrections prometheus.Counter
	lagBytes, lagSeconds, logBytes, open, missing, sourceUp          prometheus.Gauge
	// registered says that someone can see them.
	registered bool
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
	events := factory.NewCounterVec(prometheus.CounterOpts{Name: prefix + "events_total", Help: "Events published."}, []string{"kind"})
	return &metrics{
		registered:  registry != nil,
		statements:  events.WithLabelValues("statement"),
		catalog:     events.WithLabelValues("catalog"),
		heartbeats:  events.WithLabelValues("heartbeat"),
		gaps:        counter("gaps_total", "Gaps in the events published."),
		read:        counter("read_bytes_total", "Bytes of the source's log read, other databases' included."),
		missed:      counter("missed_log_total", "Stretches of log that were removed, damaged or never written."),
		corrections: counter("catalog_corrections_total", "Events that reconciliation published for changes that the log lacked."),
		lagBytes:    gauge("lag_bytes", "Bytes of log not yet read."),
		lagSeconds:  gauge("lag_seconds", "Age of the last record read, or 0 at the end of the log."),
		logBytes:    gauge("log_bytes", "Size of the JSON log on the source's disk."),
		open:        gauge("open_transactions", "Transactions whose writes wait for their outcome."),
		missing:     gauge("missing_settings", "Settings and event triggers that capture needs and someone has removed."),
		sourceUp:    gauge("source_up", "1 while the source is being followed."),
	}
}

func (m *metrics) observe(read int64, s *state) {
	unread, total := s.Cursor.Sizes()
	m.read.Add(float64(read))
	m.lagBytes.Set(float64(unread))
	m.logBytes.Set(float64(total))
	m.open.Set(float64(s.Replay.Waiting()))
	if last := time.UnixMicro(s.Replay.Clock); unread > 0 && s.Replay.Clock != 0 {
		m.lagSeconds.Set(max(0, time.Since(last).Seconds()))
	} else {
		m.lagSeconds.Set(0)
	}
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
