package main

import (
	"log/slog"

	"github.com/spf13/cobra"

	"headwater/pgstore"
)

func newMigrateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Create the schema lineage, or bring it up to date",
		Long: `Creates the schema lineage, or brings it up to date. 'ingest run' does the same on start.

The role must own the schema, or be allowed to create it. A schema that a later
release has migrated is refused.`,
		Example: "  ingest migrate --database-url postgres://headwater@localhost/lineage",
		Args:    cobra.NoArgs,
	}
	databaseURL := databaseFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return withSchema(cmd.Context(), *databaseURL, func(*pgstore.Store) error {
			slog.Info("the lineage schema is up to date")
			return nil
		})
	}
	return cmd
}
