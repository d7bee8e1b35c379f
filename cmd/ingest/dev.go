package main

import (
	"time"

	"github.com/spf13/cobra"

	"headwater/internal/dev/stack"
	"headwater/internal/pg/sqltext"
	"headwater/internal/platform/cli"
	"headwater/internal/source/scan"
	"headwater/pipeline"
)

func newDevCommand() *cobra.Command {
	var options stack.Options
	var feed stack.Feed
	cmd := &cobra.Command{
		Use:   "dev --data-dir DIR [--scan DSN [--dbt DIR]]",
		Short: "Run a lasting local stack: broker, PostgreSQL, consumer and explorer",
		Long: `Run a broker, PostgreSQL, the consumer and the explorer on loopback, with their data in DIR.
Once all is ready, DIR/env holds the variables that point ingest and query at them.

With --scan it keeps scanning that database, as ingest scan does. With --dbt it also
reads that project, as ingest dbt does, and again after each dbt compile.

Each port is the one given, or else the last run's, or else the usual one. Where that
is busy, a free one is taken.`,
		Example: `  ingest dev --data-dir ~/headwater --scan postgres://headwater@db/shop

  ingest dev --data-dir ~/headwater &
  set -a; . ~/headwater/env; set +a
  ingest publish --wait events.jsonl`,
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Dir, "data-dir", "", "`folder` that keeps the data; it is created if it is missing")
	httpPort := flags.Uint16("port", 0, "`port` for the explorer, the API, intake and metrics (usually 8080)")
	postgresPort := flags.Uint16("postgres-port", 0, "`port` for PostgreSQL (usually 5432)")
	brokerPort := flags.Uint16("broker-port", 0, "`port` for the broker (usually 9092)")
	flags.StringSliceVar(&options.Service.Consumer.Topics, "topic", []string{pipeline.DefaultTopic}, "`name` of a topic to read; intake publishes to the first")
	flags.StringVar(&feed.Scan.Source, "scan", "", "connection string (`DSN`) of a database to scan")
	flags.StringVar(&feed.DBT, "dbt", "", "`folder` with the manifest.json of that database's dbt project")
	flags.DurationVar(&feed.Scan.Every, "every", scan.DefaultEvery, "`time` between two passes of --scan")
	feed.Scan.QueryText = sqltext.Redacted
	flags.Var(&feed.Scan.QueryText, "query-text", "how much of each statement's text --scan and --dbt keep")
	decode, retention := decodeFlags(cmd), retentionFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if options.Dir == "" {
			return cli.Usagef("no folder is named: give --data-dir or set HEADWATER_DATA_DIR")
		}
		if feed.DBT != "" && feed.Scan.Source == "" {
			return cli.Usagef("--dbt needs a database to bind the project on: give --scan")
		}
		if feed.Scan.Every <= 0 {
			return cli.Usagef("--every must be positive")
		}
		feed.Scan.Namespace, feed.Scan.Progress = decode.namespace, cmd.ErrOrStderr()
		if options.Service.Consumer.Decode, err = decode.options(); err != nil {
			return err
		}
		options.Service.Retention, options.Service.CollectEvery = *retention, 10*time.Minute
		options.Ports = stack.Ports{HTTP: int(*httpPort), Postgres: int(*postgresPort), Broker: int(*brokerPort)}
		return stack.Dev(cmd.Context(), options, feed, cmd.OutOrStdout())
	}
	return cmd
}
