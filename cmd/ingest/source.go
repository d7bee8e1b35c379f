package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/cobra"

	"headwater/internal/pg/sqltext"
	"headwater/internal/platform/cli"
	"headwater/internal/platform/progress"
	"headwater/internal/platform/telemetry"
	"headwater/internal/source"
	"headwater/lineage"
	"headwater/pipeline"
)

var errNoSource = cli.Usagef("no source database is named: give --source or set HEADWATER_SOURCE")

// sourceOptions are the flags of every command that makes events from a PostgreSQL database.
type sourceOptions struct {
	dsn, namespace, tenant string
	queryText              sqltext.Disclosure
	toStdout               bool
	listen                 string
	kafka                  kafkaOptions
}

// sourceFlags adds --source, --stdout, --namespace, --tenant, --query-text and Kafka's flags to cmd.
func sourceFlags(cmd *cobra.Command, sourceUsage string) *sourceOptions {
	o := &sourceOptions{queryText: sqltext.Redacted, kafka: kafkaFlags(cmd)}
	flags := cmd.Flags()
	flags.StringVar(&o.dsn, "source", "", sourceUsage)
	flags.BoolVar(&o.toStdout, "stdout", false, "print events instead of publishing them")
	flags.StringVar(&o.namespace, "namespace", "", "`name` of the server in lineage (default: postgres://host:port)")
	flags.StringVar(&o.tenant, "tenant", "", "`name` of the tenant that events belong to (default: the consumer's)")
	flags.Var(&o.queryText, "query-text", "how much of each statement's text to publish")
	return o
}

// listenFlag adds --listen, for a source that keeps running.
func (o *sourceOptions) listenFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.listen, "listen", "", "`host:port` for /metrics, /healthz and /readyz")
}

// A sourceOutput is everything that a source reports to.
type sourceOutput struct {
	sink source.Sink
	// producer is behind the sink, unless events are printed.
	producer *pipeline.Producer
	// progress is for progress bars.
	progress io.Writer
	// metrics is nil without --listen.
	metrics prometheus.Registerer
	// ready is to be told nil while the database is being read, and otherwise why not.
	ready func(error)
}

// run checks the flags, and calls f with the outputs that they ask for.
func (o *sourceOptions) run(cmd *cobra.Command, f func(sourceOutput) error) error {
	if o.dsn == "" {
		return errNoSource
	}
	if len(o.namespace) > lineage.MaxNameBytes || len(o.tenant) > lineage.MaxNameBytes {
		return cli.Usagef("--namespace and --tenant take at most %d bytes", lineage.MaxNameBytes)
	}
	out := sourceOutput{progress: cmd.ErrOrStderr(), ready: func(error) {}}
	if o.toStdout {
		out.sink = source.LineSink(cmd.OutOrStdout())
		if progress.IsTerminal(cmd.OutOrStdout()) {
			out.progress = io.Discard // a bar would be drawn through the events
		}
	} else {
		producer, err := o.kafka.producer()
		if err != nil {
			return err
		}
		defer producer.Close()
		out.sink, out.producer = source.KafkaSink(producer), producer
	}
	if o.listen != "" {
		stop, err := serveSourceMetrics(o.listen, &out)
		if err != nil {
			return err
		}
		defer stop()
	}
	return f(out)
}

// serveSourceMetrics connects out to a new listener, and returns what stops that.
func serveSourceMetrics(address string, out *sourceOutput) (stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	var following atomic.Bool
	registry, mux := telemetry.NewRegistry(), http.NewServeMux()
	out.metrics = registry
	out.ready = func(err error) { following.Store(err == nil) }
	telemetry.Mount(mux, registry, func() error {
		if !following.Load() {
			return errors.New("the source is not being followed")
		}
		return nil
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			slog.Error("cannot serve metrics", "error", err)
		}
	}()
	return func() {
		_ = server.Close()
		<-done
	}, nil
}
