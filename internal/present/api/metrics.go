package api

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

type metrics struct {
	duration *prometheus.HistogramVec
	requests *prometheus.CounterVec
	inFlight prometheus.Gauge
}

func newMetrics(registry prometheus.Registerer) metrics {
	with := promauto.With(registry)
	return metrics{
		duration: with.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "headwater_query_duration_seconds",
			Help:    "Time taken to answer an API request.",
			Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 15},
		}, []string{"route"}),
		requests: with.NewCounterVec(prometheus.CounterOpts{
			Name: "headwater_query_requests_total",
			Help: "API requests answered, by route and HTTP status.",
		}, []string{"route", "code"}),
		inFlight: with.NewGauge(prometheus.GaugeOpts{
			Name: "headwater_query_requests_in_flight",
			Help: "API requests being answered.",
		}),
	}
}

func (m metrics) observe(route string, next http.Handler) http.Handler {
	// The series exist from the start, so that a rate sees the first request.
	m.duration.WithLabelValues(route)
	m.requests.WithLabelValues(route, "200")
	labels := prometheus.Labels{"route": route}
	next = promhttp.InstrumentHandlerCounter(m.requests.MustCurryWith(labels), next)
	next = promhttp.InstrumentHandlerDuration(m.duration.MustCurryWith(labels), next)
	return promhttp.InstrumentHandlerInFlight(m.inFlight, next)
}
