package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"headwater/internal/consumer/deadletters"
	"headwater/internal/platform/cli"
	"headwater/internal/platform/terminal"
	"headwater/lineage"
	"headwater/pgstore"
)

func newDeadLettersCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "dead-letters", Short: "List, retry or discard the records that could not be stored"}
	cmd.AddCommand(newListLettersCommand(), newRetryLettersCommand(), newDiscardLettersCommand())
	return cmd
}

// onLetters makes cmd act on the dead letters that its arguments and flags select.
func onLetters(cmd *cobra.Command, act func(*pgstore.Store, pgstore.DeadLetterFilter) error) *cobra.Command {
	var filter pgstore.DeadLetterFilter
	databaseURL := databaseFlag(cmd)
	class := cmd.Flags().String("class", "", "only the letters of this `class`")
	cmd.Flags().StringVar(&filter.Topic, "from-topic", "", "only the letters from this `topic`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if filter.Class = lineage.RejectClass(*class); filter.Class != "" && !slices.Contains(deadletters.Classes, filter.Class) {
			return cli.Usagef("--class is %q: expected one of %v", *class, deadletters.Classes)
		}
		for _, arg := range args {
			id, err := strconv.ParseInt(arg, 10, 64)
			if err != nil {
				return cli.Usagef("%q is not a dead letter's ID: 'ingest dead-letters list' shows them", arg)
			}
			filter.IDs = append(filter.IDs, id)
		}
		store, err := openStore(cmd.Context(), *databaseURL)
		if err != nil {
			return err
		}
		defer store.Close()
		if err := deadletters.RequireIDs(cmd.Context(), store, filter.IDs); err != nil {
			return err
		}
		return act(store, filter)
	}
	return cmd
}

func newListLettersCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list [ID...]", Short: "Show dead letters, oldest first"}
	format := cmd.Flags().String("format", "table", "table, or json for an object on each line, with the payload")
	limit := cmd.Flags().Int("limit", 1000, "most letters to show; 0 shows all")
	return onLetters(cmd, func(store *pgstore.Store, filter pgstore.DeadLetterFilter) error {
		write := deadletters.WriteTable
		switch {
		case *format == "json":
			write = deadletters.WriteJSON
		case *format != "table":
			return cli.Usagef("--format is %q: expected table or json", *format)
		}
		if *limit < 0 {
			return cli.Usagef("--limit is negative")
		} else if *limit == 0 {
			*limit = math.MaxInt
		}
		shown, more, err := write(cmd.Context(), cmd.OutOrStdout(), store, filter, *limit)
		if more {
			cmd.PrintErrf("there are more than these %d: raise --limit\n", shown)
		} else if shown == 0 && err == nil {
			cmd.PrintErrln("no dead letters")
		}
		return err
	})
}

func newRetryLettersCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "retry [ID...]",
		Short: "Store the dead letters that can be stored now",
		Long: `Read dead letters again, all of them unless some are named, and delete those
that are stored. Each keeps the tenant and namespace settings of the consumer
that rejected it, unless a flag replaces them. Kafka is needed only for records
over 1 MiB. Exit with 1 if any letter is rejected again.`,
	}
	kafka, decode := kafkaFlags(cmd), decodeFlags(cmd)
	cmd.Flag("tenant").Usage = "admit the wrong_tenant letters that name this tenant"
	_ = cmd.Flags().MarkHidden("topic") // each letter names its own
	return onLetters(cmd, func(store *pgstore.Store, filter pgstore.DeadLetterFilter) (err error) {
		retry := deadletters.Retry{Store: store, Failed: func(letter pgstore.KeptDeadLetter, reason string) {
			cmd.PrintErrf("%d (%s): %s\n", letter.ID, deadletters.Position(letter), terminal.Safe(reason))
		}}
		if retry.Override, err = decode.options(); err != nil {
			return err
		}
		if kafka.Given() {
			cluster, err := kafka.Connection()
			if err != nil {
				return err
			}
			retry.Kafka = &cluster
		}
		err = retry.Run(cmd.Context(), filter)
		_, _ = fmt.Fprintf(cmd.OutOrStdout(), "%d stored, %d still rejected\n", retry.Stored, retry.Kept)
		if err == nil && retry.Kept > 0 {
			return cli.ErrReported
		}
		return err
	})
}

func newDiscardLettersCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "discard [ID...]", Short: "Delete dead letters for good"}
	all := cmd.Flags().Bool("all", false, "every letter that the other flags select")
	cli.Deletes(cmd.Flags(), "all")
	return onLetters(cmd, func(store *pgstore.Store, filter pgstore.DeadLetterFilter) error {
		if *all == (len(filter.IDs) > 0) {
			return cli.Usagef("give either IDs or --all")
		}
		deleted, err := store.DeleteDeadLetters(cmd.Context(), filter)
		if err == nil {
			_, _ = fmt.Fprintf(cmd.OutOrStdout(), "%d discarded\n", deleted)
		}
		return err
	})
}
