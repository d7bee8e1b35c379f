package main

import (
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"headwater/internal/consumer"
	"headwater/internal/platform/cli"
	"headwater/internal/platform/httpguard"
	"headwater/internal/platform/telemetry"
	"headwater/internal/source/intake"
	"headwater/pipeline"
)

func newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Consume events from Kafka into the lineage database",
		Long: `Consume events from Kafka into the lineage database, migrating it first.

Start as many as the topics have partitions, and stop any at any time. Faults of
the broker or the database are waited out. SIGTERM stores what has been read.`,
		Example: "  ingest run --brokers kafka:9092 --database-url postgres://headwater@db/lineage --listen :9464",
		Args:    cobra.NoArgs,
	}
	databaseURL, retention, consumerConfig := databaseFlag(cmd), retentionFlags(cmd), consumerFlags(cmd)
	flags := cmd.Flags()
	collectEvery := flags.Duration("gc-interval", 10*time.Minute, "time between garbage collections; 0 turns them off")
	var guard httpguard.Options
	flags.StringVar(&guard.Listen, "listen", "", "`host:port` for /metrics, /healthz, /readyz and the routes that take events")
	flags.StringVar(&guard.Token, "token", "", "bearer `token` for the routes that take events, and for profiles; required off loopback")
	profiles := flags.Bool("pprof", false, "also serve Go's profiles under /debug/pprof/")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		config, err := consumerConfig()
		switch {
		case err != nil:
			return err
		case *collectEvery < 0:
			return cli.Usagef("--gc-interval is negative")
		case *profiles && guard.Listen == "":
			return cli.Usagef("--pprof needs --listen")
		}
		consumer.LimitMemory(config.MaxBytesInFlight)
		store, err := openStore(ctx, *databaseURL)
		if err != nil {
			return err
		}
		defer store.Close()
		running, err := consumer.New(consumer.Config{Consumer: config, Store: store, Retention: *retention, CollectEvery: *collectEvery})
		if err != nil {
			return err
		}
		if guard.Listen == "" {
			return running.Run(ctx)
		}

		producer, err := pipeline.NewProducer(config.Kafka, config.Topics[0])
		if err != nil {
			return err
		}
		defer producer.Close()
		mux := http.NewServeMux()
		running.Mount(mux)
		intake.Register(mux, producer, intake.Options{Guard: guard, Decode: config.Decode})
		if *profiles {
			mux.Handle("/debug/pprof/", httpguard.Protect(telemetry.Profiles(), guard))
		}
		listener, err := net.Listen("tcp", guard.Listen)
		if err != nil {
			return fmt.Errorf("--listen: %w", err)
		}
		return running.RunServing(ctx, listener, mux)
	}
	return cmd
}

// consumerFlags returns a function that checks the flags, and makes a Config of them.
func consumerFlags(cmd *cobra.Command) func() (pipeline.Config, error) {
	var config pipeline.Config
	kafka, decode, flags := kafkaFlags(cmd), decodeFlags(cmd), cmd.Flags()
	flags.StringVar(&config.Group, "group", pipeline.DefaultGroup, "`name` of the consumer group; one group serves one database")
	flags.IntVar(&config.Workers, "workers", 0, "records to decode at once; 0 means one for each CPU")
	flags.IntVar(&config.BatchSize, "batch-size", pipeline.DefaultBatchSize, "most `records` in one transaction")
	inFlight := flags.Int64("max-in-flight-mib", pipeline.DefaultMaxBytesInFlight>>20, "most `MiB` of records that are read and not yet stored")
	flags.DurationVar(&config.SessionTimeout, "session-timeout", pipeline.DefaultSessionTimeout, "how long the group waits for a consumer that has died")

	return func() (_ pipeline.Config, err error) {
		switch {
		case config.Group == "":
			return config, cli.Usagef("--group is empty")
		case config.Workers < 0 || config.Workers > 1024:
			return config, cli.Usagef("--workers is %d: expected 0 to 1024", config.Workers)
		case config.BatchSize < 1:
			return config, cli.Usagef("--batch-size is %d: expected at least 1", config.BatchSize)
		case *inFlight < 1 || *inFlight > 1<<16:
			return config, cli.Usagef("--max-in-flight-mib is %d: expected 1 to 65536", *inFlight)
		case config.SessionTimeout < time.Second:
			return config, cli.Usagef("--session-timeout is %s: expected at least 1s", config.SessionTimeout)
		}
		config.MaxBytesInFlight = *inFlight << 20
		if config.Decode, err = decode.options(); err != nil {
			return config, err
		}
		if config.Topics, err = kafka.Topics(); err != nil {
			return config, err
		}
		config.Kafka, err = kafka.Connection()
		return config, err
	}
}
