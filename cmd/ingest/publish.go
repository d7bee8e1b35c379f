package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"headwater/internal/platform/cli"
	"headwater/internal/source/files"
	"headwater/pgstore"
	"headwater/pipeline"
)

// publishPatience outlasts a group's wait for a consumer that has died, and the restart of another.
const publishPatience = 45 * time.Second

func newPublishCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "publish FILE...",
		Short: "Send files of events to Kafka",
		Long: `Send each record of the files to Kafka as it is. FILE may be -.

With --wait, return once a consumer has stored the records or made dead letters
of them. Given the database, name the file and line of each dead letter, and
exit with 1 if there is any.

Without --timeout, fail once Kafka or the consumer has got no further for 45
seconds. What was published by then stays in Kafka.`,
		Example: "  ingest publish --wait events.jsonl",
		Args:    cobra.MinimumNArgs(1),
	}
	kafka := kafkaFlags(cmd)
	flags := cmd.Flags()
	wait := flags.Bool("wait", false, "return once a consumer has dealt with every record")
	databaseURL := flags.String("database-url", "", "`URL` of the lineage database, for --wait")
	group := flags.String("group", pipeline.DefaultGroup, "consumer `group` whose offsets --wait follows, without a database")
	timeout := flags.Duration("timeout", 0, "fail after this long, and no sooner; 0 waits without end")

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		ctx := cmd.Context()
		if *timeout < 0 {
			return cli.Usagef("--timeout is negative")
		} else if *timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeoutCause(ctx, *timeout, fmt.Errorf("--timeout of %s has passed", timeout.Round(time.Millisecond)))
			defer cancel()
		}
		producer, err := kafka.producer()
		if err != nil {
			return err
		}
		defer producer.Close()
		var store *pgstore.Store
		if *wait && *databaseURL != "" {
			if store, err = pgstore.Open(ctx, *databaseURL); err != nil {
				return err
			}
			defer store.Close()
		}
		if err := producer.Ping(ctx); err != nil {
			return errors.Join(context.Cause(ctx), err)
		}

		job := files.Publication{Producer: producer, Stdin: cmd.InOrStdin(), Stderr: cmd.ErrOrStderr(), Track: store != nil}
		if !cmd.Flags().Changed("timeout") {
			job.Patience = publishPatience
		}
		if err := job.Send(ctx, paths); err != nil {
			return fmt.Errorf("after %d records: %w", job.Published, err)
		}
		summary := fmt.Sprintf("%s: %d published", producer.Topic(), job.Published)
		if job.Skipped > 0 {
			summary += fmt.Sprintf(", %d skipped", job.Skipped)
		}
		if *wait {
			switch exact, err := job.Wait(ctx, store, *group); {
			case err != nil:
				return fmt.Errorf("%s; %w", summary, err)
			case exact:
				summary += fmt.Sprintf(", %d stored, %d dead-lettered", job.Published-job.DeadLetters, job.DeadLetters)
			default:
				summary += ", each stored or dead-lettered"
			}
		}
		cmd.PrintErrln(summary)
		if job.Skipped+job.DeadLetters > 0 {
			return cli.ErrReported
		}
		return nil
	}
	return cmd
}
