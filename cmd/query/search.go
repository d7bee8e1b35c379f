package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"headwater/internal/answer"
	"headwater/pgstore"
)

func newSearchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "search TEXT",
		Short: "Find tables and columns by a part of their name",
		Example: `  query search email
  query search orders cents
  query search marts.rev --limit 100 --format csv`,
		Args: func(cmd *cobra.Command, words []string) error {
			return arguments("TEXT")(cmd, []string{strings.Join(words, " ")})
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	options := questionFlags(cmd, answer.Table, answer.Table, answer.JSON, answer.CSV)
	limit, skip := 20, 0
	cmd.Flags().Var(count{&limit, 1}, "limit", "most matches to show")
	cmd.Flags().Var(count{&skip, 0}, "skip", "matches to pass over first")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return show(cmd, options, func(ctx context.Context, r *pgstore.Reader) (*answer.Matches, error) {
			return answer.Search(ctx, r, strings.Join(args, " "), limit, skip)
		})
	}
	return cmd
}
