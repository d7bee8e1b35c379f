package main

import (
	"errors"

	"github.com/spf13/cobra"

	"headwater/internal/answer"
	"headwater/internal/answer/gate"
	"headwater/internal/platform/terminal"
	"headwater/internal/present/text"
)

func newTaggedCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tagged TAG [PATTERN]",
		Short: "Show where a tag has spread, and who reads it there",
		Long: `List each place that has TAG, the tagged column that its values came from, and the roles
and publications that read it there.

PATTERN narrows the places to a schema, or to any whole parts of a name, with * for any text.
--fail-if-any exits 1 if there is such a place, or if a gap or a lost event may hide one. With
a PATTERN it also fails if that, or the tag, matches nothing at all, since it may be mistyped.`,
		Example: `  query tagged pii
  query tagged pii 'marts*' --fail-if-any`,
		Args: func(cmd *cobra.Command, args []string) error {
			return arguments([]string{"TAG", "PATTERN"}[:min(2, max(1, len(args)))]...)(cmd, args)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var q answer.TaggedQuestion
	options := questionFlags(cmd, text.Table, listFormats...)
	rules := acceptFlags(cmd)
	maxRowsFlag(cmd, &q.MaxRows)
	failIfAny := cmd.Flags().Bool("fail-if-any", false, "exit 1 if any place has the tag, or if that cannot be told")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		policy, err := rules.policy()
		if err != nil {
			return err
		}
		q.Tag, q.Filter, q.Accepted = args[0], rules.filter, policy.Accepted
		if len(args) > 1 {
			q.Pattern = args[1]
		}
		spread, err := ask(cmd, options, answer.Tagged, q)
		if err != nil {
			return err
		}
		output := options.output(cmd)
		if err := output.Write(spread); err != nil || !*failIfAny {
			return err
		}
		switch {
		case len(spread.Places) > 0:
			places := answer.Unique(answer.Each(spread.Places, answer.Place.Node))
			return errors.New("the tag is in " + terminal.Count(len(places), "place"))
		case q.Pattern != "" && spread.Notes.Has(answer.NoMatch):
			return errors.New("the tag or the pattern matches nothing, so nothing was checked")
		case len(gate.Standing(spread.Objections)) > 0:
			return errors.Join(output.WriteAcceptLines(spread.Objections),
				errors.New("where the tag is cannot be told: "+text.Summary(spread.Objections)))
		}
		return nil
	}
	return cmd
}
