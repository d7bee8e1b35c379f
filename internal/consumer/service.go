// Package consumer is all that `ingest run` does: the consumer, collection on a
// timer, and the metrics of both.
package consumer

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"headwater/internal/platform/telemetry"
	"headwater/pgstore"
	"headwater/pipeline"
)

// A Config describes a Service.
type Config struct {
	// Consumer takes its Store and Metrics from the fields below.
	Consumer  pipeline.Config
	Store     *pgstore.Store
	Retention pgstore.Retention
	// CollectEvery is the time between collections. Zero means that there are none.
	CollectEvery time.Duration
	// Registry is nil for a new one.
	Registry *prometheus.Registry
}

// A Service keeps one lineage store up to date.
type Service struct {
	consumer  *pipeline.Consumer
	collector *collector
	census    *census
	registry  *prometheus.Registry
}

// New returns a Service that has not yet connected to anything.
func New(config Config) (*Service, error) {
	registry := config.Registry
	if registry == nil {
		registry = telemetry.NewRegistry()
	}
	config.Consumer.Store, config.Consumer.Metrics = config.Store, registry
	consumer, err := pipeline.NewConsumer(config.Consumer)
	if err != nil {
		return nil, err
	}
	return &Service{
		consumer: consumer, registry: registry,
		collector: newCollector(config, registry), census: newCensus(config.Store, registry),
	}, nil
}

// Mount adds /metrics, /healthz and /readyz.
func (s *Service) Mount(mux *http.ServeMux) { telemetry.Mount(mux, s.registry, s.Ready) }

// Ready returns nil while the consumer can make progress.
func (s *Service) Ready() error { return s.consumer.Ready() }

// Run runs until ctx ends or the consumer fails.
func (s *Service) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	var timers sync.WaitGroup
	defer timers.Wait()
	defer stop()
	if s.collector.interval > 0 {
		timers.Go(func() { s.repeat(ctx, s.collector.interval, s.collector.collect) })
	}
	timers.Go(func() { s.repeat(ctx, censusInterval, s.census.take) })
	return s.consumer.Run(ctx)
}

// repeat runs task as soon as the consumer is ready, and then after each pause.
// Ready implies a migrated schema.
func (s *Service) repeat(ctx context.Context, pause time.Duration, task func(context.Context)) {
	for {
		wait := 250 * time.Millisecond
		if s.Ready() == nil {
			task(ctx)
			wait = pause
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
	}
}
