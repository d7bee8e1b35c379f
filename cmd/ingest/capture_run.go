package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"headwater/extractor"
	"headwater/internal/platform/cli"
	"headwater/internal/platform/heap"
	"headwater/internal/source/capture"
)

func newCaptureRunCommand() *cobra.Command {
	config := capture.Config{Extract: extractor.Extract}
	cmd := &cobra.Command{
		Use:   "run --source DSN --state-dir FOLDER",
		Short: "Backfill the catalog, then follow the server's log and publish what commits",
		Long: "The first run starts at the moment of install; later ones resume from the state folder,\n" +
			"which also keeps the namespace. Each captured database needs its own process and folder.",
		Example: "  ingest capture run --source postgres://lineage_reader@db/shop " +
			"--state-dir /var/lib/headwater/shop --brokers kafka:9092",
		Args: cobra.NoArgs,
	}
	options := sourceFlags(cmd, "connection string (`DSN`) of the reader role in the captured database")
	options.listenFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return options.run(cmd, func(out sourceOutput) error {
			if err := checkCaptureConfig(config); err != nil {
				return err
			}
			config.Source, config.Namespace, config.Tenant = options.dsn, options.namespace, options.tenant
			config.QueryText = options.queryText
			config.Sink, config.Progress, config.Metrics, config.Ready = out.sink, out.progress, out.metrics, out.ready
			config.Destination = out.destination
			if options.toStdout {
				config.HeartbeatEvery = -1
			}
			heap.CollectLessOften()
			return capture.Run(cmd.Context(), config)
		})
	}
	flags := cmd.Flags()
	flags.StringVar(&config.StateDir, "state-dir", "", "`folder` that keeps capture's place in the log, for each destination")
	flags.BoolVar(&config.Once, "once", false, "stop when caught up")
	flags.BoolVar(&config.CarryOver, "carry-over", false,
		"accept a source that was restored from a dump or upgraded, and keep its lineage by name")
	flags.DurationVar(&config.ReconcileEvery, "reconcile-every", capture.DefaultReconcileEvery,
		"how often to compare with the server's catalog")
	flags.DurationVar(&config.HeartbeatEvery, "heartbeat-every", capture.DefaultHeartbeatEvery,
		"how often to say that the source is alive")
	return cmd
}

// destination names where events go. A topic goes by its ID and not by its brokers, which may move.
func (out sourceOutput) destination(ctx context.Context) (string, error) {
	if out.producer == nil {
		return capture.Stdout, nil
	}
	id, err := out.producer.TopicID(ctx)
	return fmt.Sprintf("topic %s (%x)", out.producer.Topic(), id), err
}

func checkCaptureConfig(config capture.Config) error {
	switch {
	case config.StateDir == "":
		return cli.Usagef("no state folder is named: give --state-dir or set HEADWATER_STATE_DIR")
	case config.ReconcileEvery <= 0 || config.HeartbeatEvery <= 0:
		return cli.Usagef("--reconcile-every and --heartbeat-every must be positive")
	}
	return nil
}
