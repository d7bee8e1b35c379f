package main

import (
	"bufio"
	"cmp"

	"github.com/spf13/cobra"

	"headwater/history/openlineage"
	"headwater/internal/platform/cli"
	"headwater/lineage"
	"headwater/pgstore"
)

func newExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Print the whole graph as OpenLineage events",
		Long: `Print the whole graph as OpenLineage events, one a line and one for each live
object, from one snapshot of the store.`,
		Example: `  query export --format openlineage > lineage.jsonl
  query export | ingest publish - --brokers other-kafka:9092`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	database := databaseFlags(cmd)
	format := cmd.Flags().String("format", "openlineage", "format of the output: openlineage")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *format != "openlineage" {
			return cli.Usagef("cannot export as %q: the only format is openlineage", *format)
		}
		ctx, out := cmd.Context(), bufio.NewWriter(cmd.OutOrStdout())
		err := database.read(ctx, func(r *pgstore.Reader) error {
			now, err := r.Now(ctx)
			if err != nil {
				return err
			}
			return r.Export(ctx, func(target *lineage.Target) error {
				event, err := openlineage.Encode(target, now)
				if err == nil {
					_, err = out.Write(append(event, '\n'))
				}
				return err
			})
		})
		return cmp.Or(err, out.Flush())
	}
	return cmd
}
