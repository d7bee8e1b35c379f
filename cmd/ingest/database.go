package main

import (
	"context"

	"github.com/spf13/cobra"

	"headwater/internal/platform/cli"
	"headwater/pgstore"
)

// databaseFlag adds --database-url to cmd.
func databaseFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("database-url", "", "PostgreSQL URL of the lineage store")
}

// openStore returns the store that --database-url names, which the caller closes.
func openStore(ctx context.Context, databaseURL string) (*pgstore.Store, error) {
	if databaseURL == "" {
		return nil, cli.Usagef("no lineage store is named: give --database-url or set HEADWATER_DATABASE_URL")
	}
	return pgstore.Open(ctx, databaseURL)
}

// withSchema calls f on the store, once its schema is up to date.
func withSchema(ctx context.Context, databaseURL string, f func(*pgstore.Store) error) error {
	store, err := openStore(ctx, databaseURL)
	if err != nil {
		return err
	}
	defer store.Close()
	if err := store.Migrate(ctx); err != nil {
		return err
	}
	return f(store)
}
