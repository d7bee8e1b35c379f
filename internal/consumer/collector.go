package consumer

import (
	"context"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"headwater/pgstore"
)

// A collector removes what retention no longer keeps. The store lets only one
// work at a time, so every consumer may have its own.
type collector struct {
	store     *pgstore.Store
	retention pgstore.Retention
	interval  time.Duration

	succeeded, failed prometheus.Counter
	removed           *prometheus.CounterVec
	duration          prometheus.Observer
	lastSuccess       prometheus.Gauge
}

func newCollector(config Config, registry prometheus.Registerer) *collector {
	factory := promauto.With(registry)
	runs := factory.NewCounterVec(prometheus.CounterOpts{
		Name: "headwater_collection_runs_total", Help: "Garbage collections.",
	}, []string{"outcome"})
	return &collector{
		store: config.Store, retention: config.Retention, interval: config.CollectEvery,
		succeeded: runs.WithLabelValues("ok"), failed: runs.WithLabelValues("error"),
		removed: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "headwater_collection_removed_rows_total", Help: "Rows that garbage collection removed.",
		}, []string{"kind"}),
		duration: factory.NewHistogram(prometheus.HistogramOpts{
			Name: "headwater_collection_duration_seconds", Help: "Time that one garbage collection took.",
			Buckets: prometheus.ExponentialBuckets(0.01, 4, 10),
		}),
		lastSuccess: factory.NewGauge(prometheus.GaugeOpts{
			Name: "headwater_collection_last_success_timestamp_seconds", Help: "When a garbage collection last finished, or 0.",
		}),
	}
}

func (c *collector) collect(ctx context.Context) {
	started := time.Now()
	removed, err := c.store.Collect(ctx, c.retention, false)
	var total int64
	for kind, rows := range removed {
		c.removed.WithLabelValues(kind).Add(float64(rows))
		total += rows
	}
	switch {
	case ctx.Err() != nil:
	case err != nil:
		c.failed.Inc()
		slog.Warn("garbage collection failed", "error", err, "next_in", c.interval)
	default:
		c.succeeded.Inc()
		c.duration.Observe(time.Since(started).Seconds())
		c.lastSuccess.SetToCurrentTime()
		if total > 0 {
			slog.Info("collected garbage", "rows", removed)
		}
	}
}
