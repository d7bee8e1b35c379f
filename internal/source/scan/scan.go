// Package scan is the source that reads a database's catalog and pg_stat_statements,
// as an ordinary role. It installs nothing, and keeps nothing between runs.
//
// Each pass does the same, and pays only for what is new:
//
//  1. Read the statistics' counts, and the texts of the entries not seen before.
//  2. Read the catalog, if it has changed. It is then at least as new as every text.
//  3. Publish the objects, views' lineage and catalog dependents that differ.
//  4. Have the server bind each new text, and publish each query whose count rose.
//  5. Publish a heartbeat, which says how much has been seen.
package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"headwater/history"
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/dependents"
	"headwater/internal/pg/sqltext"
	"headwater/internal/pg/statistics"
	"headwater/internal/platform/progress"
	"headwater/internal/source"
	"headwater/lineage"
)

// DefaultEvery is the time between two passes.
const DefaultEvery = time.Minute

// Config configures a Scanner. Only Source and Sink are needed.
type Config struct {
	Source string
	Sink   source.Sink
	// Namespace defaults to the source's, and Tenant to the consumer's.
	Namespace, Tenant string
	QueryText         sqltext.Disclosure
	// Once stops after one pass.
	Once  bool
	Every time.Duration

	// Progress takes the bars of the first pass.
	Progress io.Writer
	Metrics  prometheus.Registerer
	// Ready is told nil after each pass, and otherwise why there was none.
	Ready func(error)
}

// A Summary says what a pass has seen.
type Summary struct {
	Database        string
	Tables, Queries int
	// Calls and BoundCalls are as in a heartbeat.
	Calls, BoundCalls int64
}

// A Scanner scans one database. It is not for concurrent use.
type Scanner struct {
	config  Config
	server  *server
	metrics *metrics
	// warned holds what has been said, and still holds.
	warned map[string]bool
	bar    *progress.Bar
	*memory
}

// memory is all that a scanner knows of one database. It starts anew when another takes its address.
type memory struct {
	identity  catalog.Identity
	publisher *source.Publisher
	tracker   *dependents.Tracker
	objects   objects
	queries   *queries
	watch     watch
	// unrecorded holds the scans that the store was last told of, for each table that nothing known reads.
	unrecorded map[string]int64
}

// New returns a scanner, which connects at its first pass. Close it.
func New(config Config) (*Scanner, error) {
	connection, err := source.ParseDSN(config.Source, "headwater scan")
	if err != nil {
		return nil, err
	}
	config.Every = cmp.Or(config.Every, DefaultEvery)
	if config.Progress == nil {
		config.Progress = io.Discard
	}
	if config.Ready == nil {
		config.Ready = func(error) {}
	}
	return &Scanner{config: config, server: &server{config: connection}, metrics: newMetrics(config.Metrics)}, nil
}

// Close closes the connection.
func (s *Scanner) Close() { s.server.close() }

// Run makes a scanner, and passes until ctx ends, or once.
func Run(ctx context.Context, config Config) error {
	s, err := New(config)
	if err != nil {
		return err
	}
	defer s.Close()
	// A first pass that fails most likely shows a wrong address or password.
	summary, err := s.Pass(ctx)
	switch {
	case err != nil && (config.Once || ctx.Err() == nil):
		return err
	case err == nil:
		slog.Info("scanned", "database", summary.Database, "tables", summary.Tables, "queries", summary.Queries,
			"calls", summary.Calls, "bound_calls", summary.BoundCalls)
	}
	if config.Once {
		return nil
	}
	return s.Repeat(ctx)
}

// Repeat makes a pass after each pause, until ctx ends. It outlasts the source's failures, but not the sink's.
func (s *Scanner) Repeat(ctx context.Context) error {
	for source.Pause(ctx, s.config.Every) == nil {
		switch _, err := s.Pass(ctx); {
		case err == nil || ctx.Err() != nil:
		case errors.As(err, new(sinkError)):
			return err
		default:
			slog.Warn("cannot scan the source; trying again", "error", err, "in", s.config.Every)
		}
	}
	return nil
}

type sinkError struct{ error }

func (e sinkError) Unwrap() error { return e.error }

var errNotScanned = errors.New("the last scan failed")

// Pass publishes what has changed since the last one. What a failed pass left undone, the next does.
func (s *Scanner) Pass(ctx context.Context) (Summary, error) {
	started := time.Now()
	summary, err := s.pass(ctx)
	s.endBar()
	s.metrics.observe(started, summary, err)
	if err != nil {
		s.server.close()
		s.config.Ready(errNotScanned)
		return summary, err
	}
	s.config.Ready(nil)
	return summary, nil
}

func (s *Scanner) pass(ctx context.Context) (Summary, error) {
	if err := s.connect(ctx); err != nil {
		return Summary{}, err
	}
	scans, err := s.readScans(ctx)
	if err != nil {
		return Summary{}, err
	}
	reading, err := statistics.ReadCounts(ctx, s.server)
	if err == nil {
		err = reading.LoadTexts(ctx, s.server, s.queries.isNew)
	}
	if err != nil {
		return Summary{}, err
	}
	missed := s.watch.observe(reading)
	s.metrics.evictions.Add(float64(s.watch.newEvictions))
	s.queries.count(reading)
	if err := s.publish(ctx, missed); err != nil {
		return Summary{}, err
	}

	update, err := s.tracker.Update(ctx)
	s.endBar()
	if err != nil {
		return Summary{}, err
	}
	if update != nil {
		s.server.library.ForgetIf(func(names []string) bool { return update.AccessChanged || update.Touches(names) })
		s.objects.note(update)
		s.queries.noteUpdate(update)
	}
	events, err := s.objects.events(ctx, s.server, s.publisher.Namespace)
	if err == nil {
		err = s.publish(ctx, events)
	}
	if err == nil {
		err = s.publishQueries(ctx, reading.Time)
	}
	if err == nil {
		err = s.publishUnrecorded(ctx, scans, reading)
	}
	if err != nil {
		return Summary{}, err
	}
	return s.report(ctx, reading)
}

// connect also notices another database at the address. Behind a pooler, that needs no new connection.
func (s *Scanner) connect(ctx context.Context) error {
	identity, err := s.server.begin(ctx)
	if err != nil || s.memory != nil && identity == s.identity {
		return err
	}
	publisher := &source.Publisher{
		Sink: s.config.Sink, Tenant: s.config.Tenant, Origin: lineage.FromScan, FollowValues: true,
		Namespace: cmp.Or(s.config.Namespace, s.server.Namespace), Database: identity.Database,
		Sent: s.metrics.count,
	}
	options := dependents.Options{
		QueryText: s.config.QueryText, Bound: func(total int) { s.advance("Binding routines", total) },
	}
	s.memory = &memory{
		identity: identity, publisher: publisher, tracker: dependents.NewTracker(s.server, identity, options),
		queries: newQueries(s.server, s.config.QueryText, publisher.Namespace),
	}
	s.watch.name, s.watch.database = "scan:"+identity.Database, identity.Database
	if s.server.standby { // Each server has statistics of its own.
		s.watch.name += fmt.Sprintf("@%s:%d", s.server.config.Host, s.server.config.Port)
	}
	return nil
}

func (s *Scanner) publish(ctx context.Context, events []*history.Event) error {
	for _, event := range events {
		event.FollowValues = true
	}
	if err := s.publisher.Publish(ctx, events); err != nil {
		return sinkError{err}
	}
	return nil
}

// queriesAtOnce bounds the events that are held before they are sent.
const queriesAtOnce = 500

func (s *Scanner) publishQueries(ctx context.Context, now time.Time) error {
	due := s.queries.due(now)
	for some := range slices.Chunk(due, queriesAtOnce) {
		for _, q := range some {
			bound, err := s.queries.refresh(ctx, q)
			if err != nil {
				return err
			}
			s.metrics.bindings.Add(toNumber(bound))
			s.advance("Binding statements", len(due))
		}
		events, err := s.queries.events(ctx, some, now)
		if err == nil {
			err = s.publish(ctx, events)
		}
		if err != nil {
			return err
		}
		for _, q := range some {
			q.published()
		}
	}
	return nil
}

// report ends a pass: it says what cannot be seen, to the operator and to the store, and then what has been.
func (s *Scanner) report(ctx context.Context, reading *statistics.Reading) (Summary, error) {
	tally := s.queries.tally()
	summary := Summary{
		Database: s.identity.Database, Tables: s.objects.count(), Queries: tally.queries,
		Calls: tally.calls + reading.HiddenCalls, BoundCalls: tally.boundCalls,
	}
	unseen := unseenIn(reading, s.queries.lostTexts)
	s.metrics.unbound.Set(float64(tally.unbound))
	s.metrics.statisticsUp.Set(toNumber(reading.Missing == "" && len(unseen) == 0))
	s.warn(slices.Concat([]string{reading.Missing}, unseen, s.objects.asks, tally.asks))

	beat := s.watch.heartbeat(reading, summary, s.identity.Version)
	if !s.config.Once {
		// A pass may take longer than a short pause.
		beat.Interval = max(s.config.Every, DefaultEvery/2)
	}
	if err := s.publish(ctx, s.watch.stateUnseen(reading.Time, unseen)); err != nil {
		return summary, err
	}
	if err := s.publisher.Heartbeat(ctx, beat); err != nil {
		return summary, sinkError{err}
	}
	return summary, nil
}

// warn says each thing once for as long as it holds.
func (s *Scanner) warn(warnings []string) {
	holding := map[string]bool{}
	for _, warning := range warnings {
		if warning != "" && !s.warned[warning] && !holding[warning] {
			slog.Warn(warning)
		}
		holding[warning] = true
	}
	s.warned = holding
}

// advance moves a bar on, during the first pass.
func (s *Scanner) advance(label string, total int) {
	if s.warned != nil {
		return
	}
	if s.bar == nil {
		s.bar = progress.New(s.config.Progress, label, int64(total))
	}
	s.bar.Add(1)
}

func (s *Scanner) endBar() {
	if s.bar != nil {
		s.bar.Close()
		s.bar = nil
	}
}
