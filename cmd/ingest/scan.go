package main

import (
	"github.com/spf13/cobra"

	"headwater/internal/platform/cli"
	"headwater/internal/source/scan"
)

func newScanCommand() *cobra.Command {
	var config scan.Config
	cmd := &cobra.Command{
		Use:   "scan --source DSN",
		Short: "Read a database's catalog and pg_stat_statements as an ordinary role, and publish",
		Long: `Publish a PostgreSQL database's tables, its views' lineage, and all that names each column:
queries, routines, triggers, policies, publications and the like. Nothing is installed or changed.

The role needs pg_read_all_stats and USAGE on the schemas, and no access to any table.
Where something is missing, scan does what it can and says what to ask an administrator for.`,
		Example: "  ingest scan --source postgres://headwater@db/shop --brokers kafka:9092",
		Args:    cobra.NoArgs,
	}
	options := sourceFlags(cmd, "connection string (`DSN`) of the database to scan")
	options.listenFlag(cmd)
	cmd.Flags().BoolVar(&config.Once, "once", false, "stop after one pass")
	cmd.Flags().DurationVar(&config.Every, "every", scan.DefaultEvery, "`time` between two passes")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if config.Every <= 0 {
			return cli.Usagef("--every must be positive")
		}
		return options.run(cmd, func(out sourceOutput) error {
			config.Source, config.Namespace, config.Tenant = options.dsn, options.namespace, options.tenant
			config.QueryText = options.queryText
			config.Sink, config.Progress, config.Metrics, config.Ready = out.sink, out.progress, out.metrics, out.ready
			return scan.Run(cmd.Context(), config)
		})
	}
	return cmd
}
