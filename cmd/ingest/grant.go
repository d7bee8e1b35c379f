package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"headwater/internal/platform/cli"
	"headwater/lineage"
	"headwater/pgstore"
)

func newGrantCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "grant ROLE",
		Short: "Let a database role read one tenant's lineage",
		Long: `Lets an existing database role, and the roles that inherit from it, read one
tenant through the views and functions of the schema lineage, and nothing else.`,
		Example: `  ingest grant analyst --tenant finance
  ingest grant analyst --tenant finance --revoke`,
		Args: cobra.ExactArgs(1),
	}
	databaseURL := databaseFlag(cmd)
	tenant := cmd.Flags().String("tenant", lineage.Default, "tenant that the role may read")
	revoke := cmd.Flags().Bool("revoke", false, "take the tenant away again")
	cli.Deletes(cmd.Flags(), "revoke")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *tenant == "" {
			return cli.Usagef("--tenant is empty")
		}
		return withSchema(cmd.Context(), *databaseURL, func(store *pgstore.Store) error {
			change, outcome := store.Grant, "may"
			if *revoke {
				change, outcome = store.Revoke, "may no longer"
			}
			if err := change(cmd.Context(), args[0], *tenant); err != nil {
				return err
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "Role %q %s read tenant %q.\n", args[0], outcome, *tenant)
			return err
		})
	}
	return cmd
}
