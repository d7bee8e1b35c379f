package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"headwater/internal/answer"
	"headwater/pgstore"
)

func newImpactCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "impact NAME",
		Short: "List what a change to a table or column would affect",
		Long: `List what depends on NAME, nearest first, with who last wrote each and when. Uses in
filters, joins, groupings and sorts count too.

` + nameHelp + `

--fail-if-any exits 1 if anything depends on NAME, and also where that cannot be told: a
gap is within reach, a source of its namespace is silent, it is used by way of a
table since dropped, or NAME is dropped or unknown.
Plain SELECTs, DELETEs, uncaptured roles and uses within one table are never seen.`,
		Example: `  query impact raw.orders.cents
  query impact orders --format tree
  query impact orders.legacy_code --fail-if-any`,
		Args: arguments("NAME"),
	}
	var q answer.ImpactQuestion
	options := questionFlags(cmd, answer.Table, graphFormats...)
	nameFlags(cmd, &q.Name, "", "NAME")
	boundsFlags(cmd, &q.Bounds)
	gate := cmd.Flags().Bool("fail-if-any", false, "exit 1 if anything depends on NAME, or if that cannot be told")
	strict := cmd.Flags().Bool("strict", false, "like --fail-if-any, but any gap, dead letter or silent source of the tenant fails too")
	cmd.ValidArgsFunction = completeNames(options.db, &q.Name)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		q.Name.Text = args[0]
		impact, err := ask(cmd, options, func(ctx context.Context, r *pgstore.Reader) (*answer.Assessment, error) {
			return answer.Impact(ctx, r, q)
		})
		if err != nil {
			return err
		}
		if err := impact.Write(options.output(cmd)); err != nil {
			return err
		}
		if objections := impact.Objections(*strict); (*gate || *strict) && len(objections) > 0 {
			return fmt.Errorf("not clear to change: %s", strings.Join(objections, ", "))
		}
		return nil
	}
	return cmd
}
