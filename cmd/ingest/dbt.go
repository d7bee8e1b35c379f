package main

import (
	"log/slog"

	"github.com/spf13/cobra"

	"headwater/internal/source/dbt"
)

func newDBTCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "dbt DIR --source DSN",
		Short: "Publish the lineage and metadata of a compiled dbt project",
		Long: `Have PostgreSQL bind each model, snapshot and test of the project whose manifest.json is in DIR,
and publish their column lineage, uses, descriptions, owners and tags. Run dbt compile first.

Nothing is built, and no model needs to have been. The role needs USAGE on the schemas of
the project's sources, and no access to any table. What cannot be bound is a gap.`,
		Example: "  dbt compile && ingest dbt target --source postgres://headwater@db/shop --brokers kafka:9092",
		Args:    cobra.ExactArgs(1),
	}
	options := sourceFlags(cmd, "connection string (`DSN`) of the database that the project builds in")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return options.run(cmd, func(out sourceOutput) error {
			summary, err := dbt.Run(cmd.Context(), dbt.Config{
				Folder: args[0], Source: options.dsn, Namespace: options.namespace, Tenant: options.tenant,
				QueryText: options.queryText, Sink: out.sink, Progress: cmd.ErrOrStderr(),
			})
			if err == nil {
				slog.Info("published", "project", summary.Project, "nodes", summary.Nodes, "gaps", summary.Gaps)
			}
			return err
		})
	}
	return cmd
}
