package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"headwater/internal/answer"
	"headwater/internal/present/text"
)

func newImpactCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "impact NAME...",
		Short: "List what a change to tables, columns or routines would affect",
		Long: `List what depends on each NAME, nearest first: what takes its values or its rows from it,
and the queries, routines, triggers and others that name it or anything downstream.

` + nameHelp + " " + routineHelp + `

--fail-if-any exits 1 if anything depends on a NAME, and also where that cannot be told:
a gap, a dead letter, a blind spot or a silent source holds for it, or its database has not
been read within --max-age or watched for --min-watch. It prints a line for each objection.
Put those that you accept in a file, and name that with --accept. --strict implies it.`,
		Example: `  query impact raw.orders.cents
  query impact orders --format tree
  query impact orders.legacy_code 'archive(integer)' --fail-if-any --accept accepted.txt`,
		Args: func(cmd *cobra.Command, args []string) error {
			return arguments(slices.Repeat([]string{"NAME"}, max(1, len(args)))...)(cmd, args)
		},
	}
	var q answer.ImpactQuestion
	options := questionFlags(cmd, text.Table, graphFormats...)
	like := subjectFlags(cmd, options.db)
	boundsFlags(cmd, &q.Bounds)
	rules := gateFlags(cmd)
	failIfAny := cmd.Flags().Bool("fail-if-any", false,
		"exit 1 if anything depends on a NAME, or if that cannot be told")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		policy, err := rules.policy()
		if err != nil {
			return err
		}
		q.Names, q.Filter, q.Policy = namesLike(*like, args), rules.filter, &policy
		impact, err := ask(cmd, options, answer.Impact, q)
		if err != nil {
			return err
		}
		options.queryText = q.QueryText
		output := options.output(cmd)
		if err := output.Write(impact); err != nil {
			return err
		}
		if impact.Passes() || !*failIfAny && !policy.Strict {
			return nil
		}
		if err := output.WriteAcceptLines(impact.Objections); err != nil {
			return err
		}
		return errors.New("not clear to change: " + text.Summary(impact.Objections))
	}
	return cmd
}
