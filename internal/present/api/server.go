// Package api is the HTTP API over the lineage store, and serves the explorer.
package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"headwater/internal/platform/httpguard"
	"headwater/internal/present/text"
	"headwater/pgstore"
)

// The bounds of a server whose Options state none.
const (
	DefaultTimeout = 15 * time.Second
	DefaultMaxRows = 20_000
)

// MostMaxRows is the greatest Options.MaxRows. An answer is built in memory.
const MostMaxRows = 1_000_000

// Options configure New.
type Options struct {
	// Guard says where the server listens and who may call it.
	Guard httpguard.Options
	// Tenant is read by the callers whom Guard admits. Empty means the database
	// role's default tenant.
	Tenant string
	// Tokens maps further bearer tokens to the one tenant that each may read.
	// If there are any, no caller gets in without a token.
	Tokens map[string]string
	// Registry receives the server's metrics, and is served at /metrics. Nil
	// means a new one.
	Registry *prometheus.Registry
	// Timeout bounds one request, the wait for a connection included.
	Timeout time.Duration
	// MaxRows bounds the edges of one walk.
	MaxRows int
}

type server struct {
	store   *pgstore.Store
	timeout time.Duration
	maxRows int
	surveys *surveyor
}

func newServer(ctx context.Context, store *pgstore.Store, options Options) *server {
	return &server{
		store: store, surveys: &surveyor{store: store, life: ctx},
		timeout: cmp.Or(options.Timeout, DefaultTimeout), maxRows: cmp.Or(options.MaxRows, DefaultMaxRows),
	}
}

const apiPrefix = "/api/v1/"

// New returns the handler for the API, the explorer, /metrics, /healthz and
// /readyz. It does its own guarding, and expects to be mounted at the root.
// Work that outlasts its request ends with ctx.
func New(ctx context.Context, store *pgstore.Store, options Options) http.Handler {
	registry := cmp.Or(options.Registry, prometheus.NewRegistry())
	s, metrics := newServer(ctx, store, options), newMetrics(registry)
	access := newAccess(options)

	mux := http.NewServeMux()
	for name, parse := range routes {
		mux.Handle(apiPrefix+name, metrics.observe(name, access.private(onlyGet(s.answer(parse)))))
	}
	mux.Handle("/api/", access.private(http.HandlerFunc(unknownRoute)))
	mux.Handle("/api/openapi.json", access.public(onlyGet(http.HandlerFunc(serveOpenAPI))))
	mux.Handle("/metrics", access.private(promhttp.HandlerFor(registry, promhttp.HandlerOpts{})))
	mux.HandleFunc("/healthz", func(w http.ResponseWriter, _ *http.Request) { writeStatus(w, true) })
	mux.HandleFunc("/readyz", func(w http.ResponseWriter, r *http.Request) {
		writeStatus(w, probe(r.Context(), store, access.anyTenant(), s.timeout) == nil)
	})
	mux.Handle("/", access.public(onlyGet(newPage())))
	return gzhttp.GzipHandler(mux)
}

// answer runs a route on one snapshot of the caller's tenant.
func (s *server) answer(parse func(*server, *parameters) question) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p := newParameters(r.URL.RawQuery)
		ask := parse(s, p)
		if err := p.check(); err != nil {
			writeJSON(w, http.StatusBadRequest, problem{Error: err.Error(), Code: "bad_request"})
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), s.timeout)
		defer cancel()
		body, err := s.put(ctx, tenantOf(ctx), ask)
		if err != nil {
			status, why := s.explain(ctx, r.URL.Path, err)
			writeJSON(w, status, why)
			return
		}
		writeJSON(w, http.StatusOK, body)
	})
}

// put returns the worded answer to a question.
func (s *server) put(ctx context.Context, tenant string, ask question) (body any, err error) {
	err = s.store.Read(ctx, tenant, func(reader *pgstore.Reader) (err error) {
		if err = reader.AvoidJIT(ctx); err == nil {
			body, err = ask(ctx, reader)
		}
		return err
	})
	if await, isPending := body.(pending); isPending && err == nil {
		body, err = await()
	}
	if err != nil {
		return nil, err
	}
	text.Word(body)
	return body, nil
}
