package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"headwater/internal/platform/cli"
	"headwater/pgstore"
)

// retentionFlags adds the flags that say how long collection keeps things.
func retentionFlags(cmd *cobra.Command) *pgstore.Retention {
	r := pgstore.DefaultRetention()
	flags := cmd.Flags()
	flags.Var(cli.Period(&r.Dropped), "dropped-retention", "how long a dropped table can come back with its edges")
	flags.Var(cli.Period(&r.Tombstone), "tombstone-retention", "how long a late or replayed event cannot undo a deletion")
	flags.Var(cli.Period(&r.Run), "run-retention", "how long the events of an OpenLineage run wait for more")
	flags.Var(cli.Period(&r.DeadLetter), "dead-letter-retention", "how long dead letters are kept")
	flags.Var(cli.Period(&r.DML), "dml-retention", "remove DML edges that no statement has repeated for this long; 0 keeps them")
	flags.Var(cli.Period(&r.Query), "query-retention", "how long a query that no longer runs is listed; 0 keeps it")
	return &r
}

func newGCCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Remove what is past its retention",
		Long: `Removes retired and superseded edges, long-dropped tables, and old tombstones, runs,
queries and dead letters. Only --dml-retention changes what depends on a live object.
'ingest run' does the same on a timer.`,
		Example: `  ingest gc --dry-run
  ingest gc --dropped-retention 7d --dml-retention 365d`,
		Args: cobra.NoArgs,
	}
	databaseURL := databaseFlag(cmd)
	retention := retentionFlags(cmd)
	dryRun := cmd.Flags().Bool("dry-run", false, "count what would go, and remove nothing")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		store, err := openStore(cmd.Context(), *databaseURL)
		if err != nil {
			return err
		}
		defer store.Close()
		removed, err := store.Collect(cmd.Context(), *retention, *dryRun)
		if err != nil {
			return err
		}
		report := "Removed:\n"
		if *dryRun {
			report = "Would remove:\n"
		}
		for _, kind := range slices.Sorted(maps.Keys(removed)) {
			report += fmt.Sprintf("%10d %s\n", removed[kind], strings.ReplaceAll(kind, "_", " "))
		}
		_, err = fmt.Fprint(cmd.OutOrStdout(), report)
		return err
	}
	return cmd
}
