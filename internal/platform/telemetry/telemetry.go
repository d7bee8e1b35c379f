// Package telemetry holds what every long-running command tells its operator
// alike: the process's metrics, health, and profiles.
package telemetry

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/pprof"
	"runtime"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"headwater/internal/platform/cli"
	"headwater/internal/platform/httpserve"
)

// NewRegistry returns a registry that holds the metrics of the Go runtime, the
// process and the build.
func NewRegistry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	promauto.With(registry).NewGauge(prometheus.GaugeOpts{
		Name: "headwater_build_info", Help: "Always 1; the labels say what is running.",
		ConstLabels: prometheus.Labels{"version": cli.Version(), "go_version": runtime.Version()},
	}).Set(1)
	return registry
}

// Mount adds /metrics, /healthz, which answers while the process lives, and
// /readyz, which fails while ready does. Anyone may read ready's error, so it
// must name no address or user.
func Mount(mux *http.ServeMux, metrics prometheus.Gatherer, ready func() error) {
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := ready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
}

// ServeDuring runs work, and meanwhile serves Mount's routes at address, which is
// the value of --listen. With no address it only runs work.
func ServeDuring(
	ctx context.Context, address string, metrics prometheus.Gatherer, ready func() error,
	work func(context.Context) error,
) error {
	if address == "" {
		return work(ctx)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	mux := http.NewServeMux()
	Mount(mux, metrics, ready)
	return httpserve.During(ctx, listener, mux, httpserve.Timeouts{}, work)
}

// Profiles serves Go's profiles under /debug/pprof/, but not the command line,
// which may hold a password.
func Profiles() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	return mux
}
