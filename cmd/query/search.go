package main

import (
	"strings"

	"github.com/spf13/cobra"

	"headwater/internal/answer"
	"headwater/internal/present/text"
)

func newSearchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "search TEXT",
		Short: "Find tables and columns by a part of their name, or by their description",
		Example: `  query search email
  query search orders cents
  query search marts.rev --limit 100 --format csv`,
		Args: func(cmd *cobra.Command, words []string) error {
			return arguments("TEXT")(cmd, []string{strings.Join(words, " ")})
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	options := questionFlags(cmd, text.Table, text.Table, text.JSON, text.CSV)
	q := answer.SearchQuestion{Limit: 20}
	cmd.Flags().Var(count{&q.Limit, 1}, "limit", "most matches to show")
	cmd.Flags().Var(count{&q.Skip, 0}, "skip", "matches to pass over first")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		q.Text = strings.Join(args, " ")
		return show(cmd, options, answer.Search, q)
	}
	return cmd
}
