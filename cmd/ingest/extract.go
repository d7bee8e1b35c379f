package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"headwater/internal/platform/cli"
	"headwater/internal/platform/heap"
	"headwater/internal/source/files"
)

func newExtractCommand() *cobra.Command {
	var job files.Extraction
	cmd := &cobra.Command{
		Use:   "extract FILE...",
		Short: "Print the edges in files of events, without Kafka or a database",
		Long: `Print the edges of each statement in files of native events, Substrait events,
Databend lineage logs or OpenLineage events. FILE may be - for standard input.

Names are those that each statement used: later renames and drops are not applied.
Gaps and bad records are reported on standard error, and the rest is still read.`,
		Example: `  ingest extract events.jsonl
  ingest bind --source "$DSN" job.sql | ingest extract - --indirect --format json`,
		Args: cobra.MinimumNArgs(1),
	}
	cmd.Flags().StringVar(&job.Format, "format", "table", "form of the output: "+strings.Join(files.Formats, ", "))
	cmd.Flags().BoolVar(&job.Indirect, "indirect", false, "also print the columns that decide rows: filters, joins, grouping and sorting")
	decode := decodeFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		if !slices.Contains(files.Formats, job.Format) {
			return cli.Usagef("--format is %q: expected one of %s", job.Format, strings.Join(files.Formats, ", "))
		}
		if job.Decode, err = decode.options(); err != nil {
			return err
		}
		heap.CollectLessOften()
		job.Paths, job.Stdin, job.Stdout, job.Stderr = paths, cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
		if err = job.Run(cmd.Context()); errors.Is(err, files.ErrRejected) {
			return cli.ErrReported
		}
		return err
	}
	return cmd
}
