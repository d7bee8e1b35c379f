// Package demo builds the example warehouse on a throwaway PostgreSQL, captures
// it live, sends it through the broker into the store, and shows the answers.
// It then checks a migration of a second database.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"time"

	"headwater/extractor"
	"headwater/internal/dev/stack"
	"headwater/internal/pg/pgserver"
	sources "headwater/internal/source"
	"headwater/internal/source/capture"
	"headwater/pipeline"
)

// Options configure Run.
type Options struct {
	// Serve keeps the explorer and capture running until the context ends.
	Serve bool
	// Port is the one preferred for the explorer.
	Port int
	// Stdout takes the answers, and Stderr the progress.
	Stdout, Stderr io.Writer
}

// Run runs the demo, and leaves no process or file behind.
func Run(ctx context.Context, options Options) error {
	d := demo{Options: options, started: time.Now()}
	var ports stack.Ports
	if options.Serve {
		ports.HTTP = options.Port
	}
	err := stack.Run(ctx, stack.Options{Ports: ports, Settings: statisticsSettings}, d.run)
	if err != nil && ctx.Err() != nil {
		return errors.New("interrupted")
	}
	return err
}

type demo struct {
	Options
	started time.Time
}

func (d demo) done(format string, args ...any) {
	_, _ = fmt.Fprintf(d.Stderr, "%5.1fs  %s\n", time.Since(d.started).Seconds(), fmt.Sprintf(format, args...))
}

func (d demo) run(ctx context.Context, s *stack.Stack) (err error) {
	d.done("Started PostgreSQL %d, a Kafka-protocol broker and the consumer", s.Postgres.Version())
	source, err := newWarehouse(ctx, s.Postgres)
	if err != nil {
		return err
	}
	statements, err := source.build(ctx)
	if err != nil {
		return err
	}
	d.done("Ran the %d statements of the example warehouse, with capture installed", statements)

	state, err := pgserver.NewScratch()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, state.Remove()) }()
	published := 0
	config := capture.Config{
		Source: source.adminURL, StateDir: state.Dir, Namespace: "example", Extract: extractor.Extract,
		Once: true, HeartbeatEvery: -1, // or else every answer would say that the source has stopped
		Sink: sources.SinkFunc(func(ctx context.Context, key []byte, events [][]byte) ([]int, error) {
			messages := make([]pipeline.Message, len(events))
			for i, event := range events {
				messages[i] = pipeline.Message{Key: key, Value: event}
			}
			published += len(events)
			return s.Producer.Publish(ctx, messages)
		}),
	}
	if err := capture.Run(ctx, config); err != nil {
		return fmt.Errorf("capture the warehouse: %w", err)
	}
	d.done("Published %d events, made from the trees that the server itself bound", published)
	if err := s.Producer.WaitStored(ctx, s.Store, nil); err != nil {
		return err
	}
	d.done("Stored their lineage")

	helpDeskURL, err := newHelpDesk(ctx, s.Postgres)
	if err != nil {
		return fmt.Errorf("build the help desk: %w", err)
	}
	d.done("Ran the workload of a second database, a help desk, with only pg_stat_statements watching")

	if err := d.showAnswers(ctx, s); err != nil {
		return err
	}
	if s.Postgres.Version() < 16 {
		_, _ = fmt.Fprintln(d.Stdout, "\nThe gaps are those of marts.mailing_list: PostgreSQL 15 logs no tree for CREATE TABLE AS. Later versions do.")
	}
	if err := d.showChecks(ctx, helpDeskURL); err != nil {
		return err
	}
	if !d.Serve {
		_, _ = fmt.Fprintln(d.Stderr, "\nTo explore it in a browser: ingest demo --serve (in a clone, make demo ARGS=--serve)")
		return nil
	}
	page := s.URL() + "/?" + url.Values{"name": {tracedObject}, "column": {tracedColumn}}.Encode()
	_, _ = fmt.Fprintf(d.Stdout, serveMessage, page, source.jobURL, s.DatabaseURL())
	config.Once, config.HeartbeatEvery, config.Metrics = false, capture.DefaultHeartbeatEvery, s.Registry
	if err := capture.Run(ctx, config); err != nil && ctx.Err() == nil {
		return fmt.Errorf("follow the warehouse: %w", err)
	}
	return nil
}

const serveMessage = `
The explorer is at %s

Capture is still running. Change the warehouse, and the lineage follows:
  psql '%s'
Ask from another terminal:
  export HEADWATER_DATABASE_URL='%s'
  query downstream raw.orders

Ctrl-C stops everything and removes the data.
`
