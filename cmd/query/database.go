package main

import (
	"context"

	"github.com/spf13/cobra"

	"headwater/internal/platform/cli"
	"headwater/pgstore"
)

// databaseOptions say which lineage a command reads.
type databaseOptions struct {
	url string
	// tenant is empty for the role's default one.
	tenant string
}

// databaseFlags adds --database-url and --tenant to cmd.
func databaseFlags(cmd *cobra.Command) *databaseOptions {
	var o databaseOptions
	cmd.Flags().StringVar(&o.url, "database-url", "", "PostgreSQL URL of the lineage store")
	cmd.Flags().StringVar(&o.tenant, "tenant", "", `tenant to read; if none, "default" or the role's only one`)
	return &o
}

// open returns the store, which the caller closes.
func (o *databaseOptions) open(ctx context.Context) (*pgstore.Store, error) {
	if o.url == "" {
		return nil, cli.Usagef("no lineage store is named: give --database-url or set HEADWATER_DATABASE_URL.\n" +
			"'ingest dev --data-dir D' starts a local one, and writes its URL to D/env")
	}
	return pgstore.Open(ctx, o.url)
}

// read calls f on one snapshot of the tenant.
func (o *databaseOptions) read(ctx context.Context, f func(*pgstore.Reader) error) error {
	store, err := o.open(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	return store.Read(ctx, o.tenant, f)
}
