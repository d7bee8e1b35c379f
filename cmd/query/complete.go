package main

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"

	"headwater/internal/answer"
	"headwater/pgstore"
)

// completionTimeout bounds how long a key press can hold the shell up.
const completionTimeout = 3 * time.Second

// completeNames offers names from the store, for one argument after the other.
func completeNames(db *databaseOptions, names ...*answer.Name) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) >= len(names) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		// The command does not run, so its variables have not been applied.
		db.url = cmp.Or(db.url, os.Getenv("HEADWATER_DATABASE_URL"))
		db.tenant = cmp.Or(db.tenant, os.Getenv("HEADWATER_TENANT"))
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		var offered []string
		err := db.read(ctx, func(r *pgstore.Reader) (err error) {
			offered, err = answer.Complete(ctx, r, answer.Name{Text: typed, Namespace: names[len(args)].Namespace})
			return err
		})
		if err != nil {
			cobra.CompDebugln(err.Error(), false)
		}
		// No space follows, since a table's name may go on to a column's.
		return offered, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
}
