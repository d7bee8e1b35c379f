package main

import (
	"github.com/spf13/cobra"

	"headwater/internal/answer"
	"headwater/internal/present/text"
)

const routineHelp = `It may also be a routine: total, or
total(integer) for one of its overloads.`

var listFormats = []text.Format{text.Table, text.JSON, text.CSV, text.Markdown}

// subjectFlags adds the flags that narrow down names which may be those of routines.
func subjectFlags(cmd *cobra.Command, db *databaseOptions) *answer.Name {
	var like answer.Name
	nameFlags(cmd, &like, "", "NAME", "routine")
	cmd.ValidArgsFunction = func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return completeNames(db, &like)(cmd, nil, typed)
	}
	return &like
}

func namesLike(like answer.Name, texts []string) []answer.Name {
	return answer.Each(texts, func(text string) answer.Name {
		like.Text = text
		return like
	})
}

func newUsesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "uses NAME",
		Short: "List the queries, routines and others that name a table, column or routine",
		Long: `List everything that names NAME, whether or not values flow: queries with their role,
calls and last run; views, routines, triggers, policies, indexes and publications; and dbt's nodes.

` + nameHelp + " " + routineHelp,
		Example: `  query uses customers.email
  query uses orders --since 7d --ignore-role 'analyst_*'
  query uses 'archive(integer)' --sql`,
		Args: arguments("NAME"),
	}
	var q answer.UsesQuestion
	options := questionFlags(cmd, text.Table, listFormats...)
	like := subjectFlags(cmd, options.db)
	filterFlags(cmd, &q.Filter)
	maxRowsFlag(cmd, &q.MaxRows)
	cmd.Flags().BoolVar(&options.queryText, "sql", false, "also show the whole text of each")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		q.Name = namesLike(*like, args)[0]
		return show(cmd, options, answer.Uses, q)
	}
	return cmd
}

func newUnusedCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "unused [PATTERN]",
		Short: "List the tables and columns that nothing reads",
		Long: `List what has no use but writes, and feeds nothing that has. Apart, as candidates: what
is only ever fetched along with all of its table's columns, as an ORM does.

PATTERN is one or more whole parts of a name, with * for any text.`,
		Example: `  query unused
  query unused public.orders
  query unused 'legacy_*' --since 90d --format csv`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var q answer.UnusedQuestion
	options := questionFlags(cmd, text.Table, listFormats...)
	filterFlags(cmd, &q.Filter)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			q.Pattern = args[0]
		}
		return show(cmd, options, answer.FindUnused, q)
	}
	return cmd
}

func newGapsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gaps [NAME...]",
		Short: "List where the lineage is blind",
		Long: `List all that a gate would object to beside real dependents: gaps, dead letters, blind spots,
silent sources, and databases that were not read lately or not watched for long enough.
Each has the ID that --accept takes, and the tables for which it holds.`,
		Example: `  query gaps
  query gaps orders --accept accepted.txt`,
	}
	options := questionFlags(cmd, text.Table, listFormats...)
	like := subjectFlags(cmd, options.db)
	rules := objectionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		policy, err := rules.policy()
		if err != nil {
			return err
		}
		q := answer.GapsQuestion{Names: namesLike(*like, args), Filter: rules.filter, Policy: policy}
		return show(cmd, options, answer.FindGaps, q)
	}
	return cmd
}
