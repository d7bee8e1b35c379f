package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"headwater/internal/answer"
	"headwater/internal/answer/gate"
	"headwater/internal/platform/cli"
	"headwater/internal/platform/textfile"
)

const maxAcceptFileBytes = 16 << 20

// gateOptions are the flags that both gates have.
type gateOptions struct {
	filter     answer.UseFilter
	limits     gate.Policy
	acceptFile string
}

func gateFlags(cmd *cobra.Command) *gateOptions {
	o := objectionFlags(cmd)
	cmd.Flags().BoolVar(&o.limits.Strict, "strict", false,
		"fail also for a gap, a dead letter or a silent source anywhere in the tenant")
	return o
}

// objectionFlags adds the flags that say which objections there are.
func objectionFlags(cmd *cobra.Command) *gateOptions {
	o, flags := acceptFlags(cmd), cmd.Flags()
	flags.Var(cli.Period(&o.limits.MaxAge), "max-age",
		"how long ago a PostgreSQL database may last have been read; 0 is no limit")
	flags.Var(cli.Period(&o.limits.MinWatch), "min-watch",
		"how long its readers must have been watched; 0 needs no watch")
	return o
}

func acceptFlags(cmd *cobra.Command) *gateOptions {
	o := &gateOptions{limits: gate.DefaultPolicy()}
	filterFlags(cmd, &o.filter)
	cmd.Flags().StringVar(&o.acceptFile, "accept", "", "file of accepted objections, as lines of ID [TIME] [# reason]")
	return o
}

func filterFlags(cmd *cobra.Command, filter *answer.UseFilter) {
	flags := cmd.Flags()
	flags.Var(moment{&filter.Since}, "since", "count the queries that have run since: 12h or 2026-12-01 (default 35d)")
	flags.StringSliceVar(&filter.IgnoreRoles, "ignore-role", nil, "leave out what this role runs; * is any text")
	flags.StringSliceVar(&filter.IgnoreSchemas, "ignore-schema", nil,
		"leave out what stands in this schema, and the queries that write there; * is any text")
}

// policy reads the file of accepted objections.
func (o *gateOptions) policy() (gate.Policy, error) {
	policy := o.limits
	if o.acceptFile == "" {
		return policy, nil
	}
	lines, err := textfile.ReadFile(o.acceptFile, maxAcceptFileBytes)
	if err != nil {
		return policy, fmt.Errorf("read --accept: %w", err)
	}
	if policy.Accepted, err = gate.ParseAcceptances(lines); err != nil {
		return policy, fmt.Errorf("%s: %w", o.acceptFile, err)
	}
	return policy, nil
}
