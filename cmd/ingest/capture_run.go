package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"headwater/extractor"
	"headwater/internal/pg/sqltext"
	"headwater/internal/platform/cli"
	"headwater/internal/platform/progress"
	"headwater/internal/platform/telemetry"
	"headwater/internal/source/capture"
	"headwater/lineage"
	"headwater/pipeline"
)

func newCaptureRunCommand() *cobra.Command {
	var (
		config   = capture.Config{Extract: extractor.Extract, QueryText: sqltext.Redacted}
		toStdout bool
		listen   string
	)
	cmd := &cobra.Command{
		Use:   "run --source DSN --state-dir FOLDER",
		Short: "Backfill the catalog, then follow the server's log and publish what commits",
		Long: "The first run starts at the moment of install; later ones resume from the state folder.\n" +
			"Each captured database needs its own process and folder.",
		Example: "  ingest capture run --source postgres://lineage_reader@db/shop --state-dir /var/lib/headwater/shop --brokers kafka:9092",
		Args:    cobra.NoArgs,
	}
	kafka := kafkaFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := checkCaptureConfig(config); err != nil {
			return err
		}
		if !toStdout || !progress.IsTerminal(cmd.OutOrStdout()) {
			config.Progress = cmd.ErrOrStderr()
		}
		if toStdout {
			config.Sink, config.HeartbeatEvery = lineSink(cmd.OutOrStdout()), -1
		} else {
			producer, err := kafka.producer()
			if err != nil {
				return err
			}
			defer producer.Close()
			config.Sink = kafkaSink(producer)
		}
		if listen != "" {
			stop, err := serveCaptureMetrics(listen, &config)
			if err != nil {
				return err
			}
			defer stop()
		}
		return capture.Run(cmd.Context(), config)
	}
	flags := cmd.Flags()
	flags.StringVar(&config.Source, "source", "", "connection string (`DSN`) of the reader role in the captured database")
	flags.StringVar(&config.StateDir, "state-dir", "", "`folder` that keeps capture's place in the log")
	flags.BoolVar(&config.Once, "once", false, "stop when caught up")
	flags.BoolVar(&toStdout, "stdout", false, "print events instead of publishing them; the state folder still moves on")
	flags.StringVar(&config.Namespace, "namespace", "", "`name` of the server in lineage (default: the state folder's, else postgres://host:port)")
	flags.StringVar(&config.Tenant, "tenant", "", "`name` of the tenant that events belong to (default: the consumer's)")
	flags.Var(&config.QueryText, "query-text", "how much of each statement's text to publish")
	flags.BoolVar(&config.CarryOver, "carry-over", false, "accept a source that was restored from a dump or upgraded, and keep its lineage by name")
	flags.DurationVar(&config.ReconcileEvery, "reconcile-every", capture.DefaultReconcileEvery, "how often to compare with the server's catalog")
	flags.DurationVar(&config.HeartbeatEvery, "heartbeat-every", capture.DefaultHeartbeatEvery, "how often to say that the source is alive")
	flags.StringVar(&listen, "listen", "", "`host:port` for /metrics, /healthz and /readyz")
	return cmd
}

func checkCaptureConfig(config capture.Config) error {
	switch {
	case config.Source == "":
		return errNoSource
	case config.StateDir == "":
		return cli.Usagef("no state folder is named: give --state-dir or set HEADWATER_STATE_DIR")
	case config.ReconcileEvery <= 0 || config.HeartbeatEvery <= 0:
		return cli.Usagef("--reconcile-every and --heartbeat-every must be positive")
	case len(config.Namespace) > lineage.MaxNameBytes || len(config.Tenant) > lineage.MaxNameBytes:
		return cli.Usagef("--namespace and --tenant take at most %d bytes", lineage.MaxNameBytes)
	}
	return nil
}

func lineSink(w io.Writer) capture.SinkFunc {
	return func(_ context.Context, _ []byte, events [][]byte) ([]int, error) {
		_, err := w.Write(append(bytes.Join(events, []byte("\n")), '\n'))
		return nil, err
	}
}

func kafkaSink(producer *pipeline.Producer) capture.SinkFunc {
	return func(ctx context.Context, key []byte, events [][]byte) ([]int, error) {
		messages := make([]pipeline.Message, len(events))
		for i, event := range events {
			messages[i] = pipeline.Message{Key: key, Value: event}
		}
		return producer.Publish(ctx, messages)
	}
}

// serveCaptureMetrics connects config to a new listener, and returns what stops that.
func serveCaptureMetrics(address string, config *capture.Config) (stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	var following atomic.Bool
	registry, mux := telemetry.NewRegistry(), http.NewServeMux()
	config.Metrics, config.Ready = registry, func(err error) { following.Store(err == nil) }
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
