package main

import (
	"github.com/spf13/cobra"

	"headwater/internal/answer"
	"headwater/internal/present/text"
)

func newPathCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "path FROM TO",
		Short: "Show how one table or column reaches another",
		Long: `Show the shortest routes on which data gets from FROM to TO. Either may be a table or
a column. Where there is none, it says whether an indirect or a reversed one exists.`,
		Example: `  query path raw.orders.cents marts.revenue.total
  query path raw.orders revenue --all --format mermaid
  query path orders.paid revenue.total --indirect --sql`,
		Args: arguments("FROM", "TO"),
	}
	var q answer.PathQuestion
	options := questionFlags(cmd, text.Tree, graphFormats...)
	nameFlags(cmd, &q.From, "", "FROM")
	nameFlags(cmd, &q.To, "to-", "TO")
	boundsFlags(cmd, &q.Bounds)
	indirectFlag(cmd, &q.Indirect)
	cmd.Flags().BoolVar(&q.All, "all", false, "show every route, not only the shortest")
	cmd.ValidArgsFunction = completeNames(options.db, &q.From, &q.To)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		q.From.Text, q.To.Text = args[0], args[1]
		return show(cmd, options, answer.Path, q)
	}
	return cmd
}
