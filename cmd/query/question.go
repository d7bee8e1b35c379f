package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"headwater/internal/answer"
	"headwater/internal/platform/cli"
	"headwater/internal/platform/terminal"
	"headwater/pgstore"
)

var graphFormats = []answer.Format{answer.Tree, answer.Table, answer.JSON, answer.CSV, answer.DOT, answer.Mermaid}

// questionOptions are what every command that prints an answer has.
type questionOptions struct {
	db      *databaseOptions
	format  answer.Format
	timeout time.Duration
}

func questionFlags(cmd *cobra.Command, usual answer.Format, formats ...answer.Format) *questionOptions {
	o := &questionOptions{db: databaseFlags(cmd), format: usual, timeout: 2 * time.Minute}
	choiceFlag(cmd, &o.format, "format", "f", "how to write the answer", formats...)
	cmd.Flags().Var(cli.Period(&o.timeout), "timeout", "how long to wait for the store; 0 is without end")
	return o
}

// ask puts a question to one snapshot of the store. The snapshot ends before the
// answer is written, since a pager may hold the output up.
func ask[A any](cmd *cobra.Command, o *questionOptions, question func(context.Context, *pgstore.Reader) (A, error)) (result A, err error) {
	ctx := cmd.Context()
	if o.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, o.timeout)
		defer cancel()
	}
	err = o.db.read(ctx, func(r *pgstore.Reader) (err error) {
		if err = r.AvoidJIT(ctx); err == nil {
			result, err = question(ctx, r)
		}
		return err
	})
	if read, ok := errors.AsType[*pgstore.ReadError](err); ok {
		// Both may quote names, whose line breaks must not look like ours.
		read.Message, read.Hint = terminal.Safe(read.Message), terminal.Safe(read.Hint)
	}
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		err = fmt.Errorf("the store gave no answer within %s: raise --timeout, or ask for less", o.timeout)
	case errors.Is(err, pgstore.ErrTooManyRows):
		err = errors.New("the walk has more edges than --max-rows allows, and a part of them would mislead: lower --distance or raise --max-rows")
	case errors.Is(err, pgstore.ErrBadArgument):
		err = cli.Usagef("%w", err)
	}
	return result, err
}

// show asks a question and writes its answer.
func show[A interface{ Write(answer.Output) error }](cmd *cobra.Command, o *questionOptions, question func(context.Context, *pgstore.Reader) (A, error)) error {
	result, err := ask(cmd, o, question)
	if err != nil {
		return err
	}
	return result.Write(o.output(cmd))
}

func (o *questionOptions) output(cmd *cobra.Command) answer.Output {
	return answer.Output{Format: o.format, Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr()}
}

// nameFlags adds the flags that narrow down what a name means.
func nameFlags(cmd *cobra.Command, name *answer.Name, prefix, argument string) {
	choiceFlag(cmd, &name.Domain, prefix+"domain", "", "what "+argument+" is, if that is ambiguous", "table", "view", "column", "stage")
	cmd.Flags().StringVar(&name.Namespace, prefix+"namespace", "", "namespace of "+argument+", if several have the name")
}

func boundsFlags(cmd *cobra.Command, bounds *answer.Bounds) {
	bounds.Distance, bounds.MaxRows = pgstore.DefaultDistance, pgstore.DefaultMaxRows
	cmd.Flags().VarP(count{&bounds.Distance, 1}, "distance", "d", "most hops to take")
	cmd.Flags().Var(count{&bounds.MaxRows, 1}, "max-rows", "most edges to read; more is an error, never a silent cut")
	cmd.Flags().BoolVar(&bounds.QueryText, "sql", false, "also show the statement behind each edge")
}

// arguments requires one argument that is not blank for each of the names.
func arguments(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		for i, name := range names {
			if i >= len(args) || strings.TrimSpace(args[i]) == "" {
				return fmt.Errorf("%s is missing", name)
			}
		}
		if len(args) > len(names) {
			return fmt.Errorf("unexpected argument %q", args[len(names)])
		}
		return nil
	}
}
