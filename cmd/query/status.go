package main

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"headwater/internal/answer"
	"headwater/internal/platform/cli"
	"headwater/internal/platform/kafkaflags"
	"headwater/internal/present/text"
	"headwater/pipeline"
)

// brokerTimeout keeps the rest of the screen from waiting long on a broker that is down.
const brokerTimeout = 10 * time.Second

func newStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show lag, freshness, counts, gaps, dead letters and silent sources",
		Long: `Show on one screen whether the lineage is current and whole. Lag is measured against
Kafka, so it needs --brokers; all else comes from the store. Without --topic, it covers
the topics that have been stored from.`,
		Example: `  query status
  query status --brokers kafka:9092 --check
  query status --format json`,
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	options := questionFlags(cmd, text.Table, text.Table, text.JSON)
	cluster := kafkaflags.Add(cmd)
	check := cmd.Flags().Bool("check", false, "exit 1 if anything needs attention")
	countTimeout := cmd.Flags().Duration("count-timeout", answer.DefaultCountBudget,
		"how long to spend counting edges; 0 is without end")
	maxLag := 10_000
	cmd.Flags().Var(count{&maxLag, 0}, "max-lag", "most records of lag that need no attention")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		var kafka pipeline.Kafka
		if cluster.Given() {
			if kafka, err = cluster.Connection(); err != nil {
				return err
			}
		} else if *check && cmd.Flags().Changed("max-lag") {
			return cli.Usagef("--max-lag cannot be checked without Kafka: give --brokers or set HEADWATER_BROKERS")
		}
		var topics []string
		if cmd.Flags().Changed("topic") {
			if topics, err = cluster.Topics(); err != nil {
				return err
			}
		}
		health, err := ask(cmd, options, answer.Status, *countTimeout)
		if err != nil {
			return err
		}
		if cluster.Given() {
			ctx, cancel := context.WithTimeout(cmd.Context(), brokerTimeout)
			defer cancel()
			health.MeasureLag(ctx, kafka, topics, int64(maxLag))
		}
		if err := options.output(cmd).Write(health); err != nil {
			return err
		}
		if *check && len(health.Problems) > 0 {
			return errors.New("needs attention: " + strings.Join(health.Problems, ", "))
		}
		return nil
	}
	return cmd
}
