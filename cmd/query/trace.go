package main

import (
	"github.com/spf13/cobra"

	"headwater/internal/answer"
	"headwater/internal/present/text"
	"headwater/pgstore"
)

const nameHelp = `NAME is any unambiguous tail of catalog.database.table[.column], or @stage. A part in
double quotes matches exactly.`

const treeHelp = `The tree gives each edge's flow, and marks:
  (repeat)           shown in full elsewhere in the tree
  (cycle)            leads back to where it came from
  (source replaced)  the source was dropped, and another object now has its name
  (through ...)      a bridge: the values passed a table that no longer holds them
  (gap: ...)         some of its sources are unknown
  (masked)           a masked column
  (more)             the walk could go on past --distance`

func newUpstreamCommand() *cobra.Command {
	return traceCommand(pgstore.Upstream, &cobra.Command{
		Use:   "upstream NAME",
		Short: "Show where a table or column comes from",
		Example: `  query upstream marts.revenue.total
  query upstream revenue --distance 1 --indirect
  query upstream revenue.total --sql
  query upstream revenue --format dot | dot -Tsvg > revenue.svg`,
	})
}

func newDownstreamCommand() *cobra.Command {
	return traceCommand(pgstore.Downstream, &cobra.Command{
		Use:   "downstream NAME",
		Short: "Show where the values of a table or column go",
		Example: `  query downstream raw.customers.email
  query downstream orders --since 30d --format table
  query downstream '"Order Lines".price' --format mermaid`,
	})
}

func traceCommand(direction pgstore.Direction, cmd *cobra.Command) *cobra.Command {
	cmd.Long = cmd.Short + ".\n\n" + nameHelp + "\n\n" + treeHelp
	cmd.Args = arguments("NAME")
	q := answer.TraceQuestion{Direction: direction}
	options := questionFlags(cmd, text.Tree, graphFormats...)
	nameFlags(cmd, &q.Name, "", "NAME")
	boundsFlags(cmd, &q.Bounds)
	indirectFlag(cmd, &q.Indirect)
	cmd.Flags().Var(moment{&q.Since}, "since", "leave out edges last seen before this: 30d, 12h or 2026-12-01")
	cmd.ValidArgsFunction = completeNames(options.db, &q.Name)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		q.Name.Text = args[0]
		return show(cmd, options, answer.Trace, q)
	}
	return cmd
}

func indirectFlag(cmd *cobra.Command, indirect *bool) {
	cmd.Flags().BoolVarP(indirect, "indirect", "i", false, "also follow columns that only filter, join, group or sort")
}
