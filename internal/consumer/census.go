package consumer

import (
	"context"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"headwater/pgstore"
)

const censusInterval = 5 * time.Second

// A census shows the store's state as metrics. It asks on a timer, so that a
// scrape never waits for the database.
type census struct {
	store                      *pgstore.Store
	alive, silent, deadLetters prometheus.Gauge
	blindSpots, coverage       prometheus.Gauge
}

func newCensus(store *pgstore.Store, registry prometheus.Registerer) *census {
	factory := promauto.With(registry)
	connections := func(name, help string, labels prometheus.Labels, pick func(pgstore.Connections) int) {
		factory.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: labels},
			func() float64 { return float64(pick(store.Connections())) })
	}
	const open, openHelp = "headwater_database_connections", "Open connections to the lineage database."
	connections(open, openHelp, prometheus.Labels{"state": "busy"}, func(c pgstore.Connections) int { return c.Busy })
	connections(open, openHelp, prometheus.Labels{"state": "idle"}, func(c pgstore.Connections) int { return c.Idle })
	connections(open+"_limit", "Size of the connection pool.", nil, func(c pgstore.Connections) int { return c.Limit })

	sources := factory.NewGaugeVec(prometheus.GaugeOpts{
		Name: "headwater_sources", Help: "Producers that send heartbeats, in the whole store.",
	}, []string{"state"})
	coverage := factory.NewGauge(prometheus.GaugeOpts{
		Name: "headwater_lowest_coverage_ratio", Help: "The least share of its calls that any source could bind.",
	})
	coverage.Set(1)
	return &census{
		coverage: coverage,
		blindSpots: factory.NewGauge(prometheus.GaugeOpts{
			Name: "headwater_blind_spots", Help: "Stretches of missed history that fail a gate, in the whole store.",
		}),
		store: store, alive: sources.WithLabelValues("alive"), silent: sources.WithLabelValues("silent"),
		deadLetters: factory.NewGauge(prometheus.GaugeOpts{
			Name: "headwater_dead_letters_kept", Help: "Dead letters in the whole store, counted up to 100,000.",
		}),
	}
}

func (c *census) take(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*censusInterval)
	defer cancel()
	// The consumer reports a database that is down.
	if alive, silent, err := c.store.CountSources(ctx); err != nil {
		slog.Debug("cannot count sources", "error", err)
	} else {
		c.alive.Set(float64(alive))
		c.silent.Set(float64(silent))
	}
	if sight, err := c.store.Sight(ctx); err != nil {
		slog.Debug("cannot count blind spots", "error", err)
	} else {
		c.blindSpots.Set(float64(sight.BlindSpots))
		c.coverage.Set(sight.LowestCoverage)
	}
	if kept, err := c.store.CountDeadLetters(ctx, 100_000); err != nil {
		slog.Debug("cannot count dead letters", "error", err)
	} else {
		c.deadLetters.Set(float64(kept))
	}
}
