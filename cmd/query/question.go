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
	"headwater/internal/present/text"
	"headwater/pgstore"
)

var graphFormats = []text.Format{text.Tree, text.Table, text.JSON, text.CSV, text.Markdown, text.DOT, text.Mermaid}

// questionOptions are what every command that prints an answer has.
type questionOptions struct {
	db      *databaseOptions
	format  text.Format
	timeout time.Duration
	// queryText is as in text.Output.
	queryText bool
}

func questionFlags(cmd *cobra.Command, usual text.Format, formats ...text.Format) *questionOptions {
	o := &questionOptions{db: databaseFlags(cmd), format: usual, timeout: 2 * time.Minute}
	choiceFlag(cmd, &o.format, "format", "f", "how to write the answer", formats...)
	cmd.Flags().Var(cli.Period(&o.timeout), "timeout", "how long to wait for the store; 0 is without end")
	return o
}

// An asker is a function of package answer, which puts a question Q to a store.
type asker[Q, A any] = func(context.Context, *pgstore.Reader, Q) (A, error)

// ask puts a question to one snapshot of the store. The snapshot ends before the
// answer is written, since a pager may hold the output up.
func ask[Q, A any](cmd *cobra.Command, o *questionOptions, put asker[Q, A], question Q) (result A, err error) {
	ctx := cmd.Context()
	if o.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, o.timeout)
		defer cancel()
	}
	err = o.db.read(ctx, func(r *pgstore.Reader) (err error) {
		if err = r.AvoidJIT(ctx); err == nil {
			result, err = put(ctx, r, question)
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
		err = errors.New("the answer has more rows than --max-rows allows, and a part of them would mislead: " +
			"lower --distance or raise --max-rows")
	case errors.Is(err, pgstore.ErrBadArgument):
		err = cli.Usagef("%w", err)
	}
	return result, err
}

// show asks a question and writes its answer.
func show[Q, A any](cmd *cobra.Command, o *questionOptions, put asker[Q, A], question Q) error {
	result, err := ask(cmd, o, put, question)
	if err != nil {
		return err
	}
	return o.output(cmd).Write(result)
}

func (o *questionOptions) output(cmd *cobra.Command) text.Output {
	return text.Output{Format: o.format, Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr(), QueryText: o.queryText}
}

// nameFlags adds the flags that narrow down what a name means.
func nameFlags(cmd *cobra.Command, name *answer.Name, prefix, argument string, furtherDomains ...string) {
	domains := append([]string{"table", "view", "column", "stage"}, furtherDomains...)
	choiceFlag(cmd, &name.Domain, prefix+"domain", "", "what "+argument+" is, if that is ambiguous", domains...)
	cmd.Flags().StringVar(&name.Namespace, prefix+"namespace", "",
		"namespace of "+argument+", if several have the name")
}

func boundsFlags(cmd *cobra.Command, bounds *answer.Bounds) {
	bounds.Distance = pgstore.DefaultDistance
	cmd.Flags().VarP(count{&bounds.Distance, 1}, "distance", "d", "most hops to take")
	maxRowsFlag(cmd, &bounds.MaxRows)
	cmd.Flags().BoolVar(&bounds.QueryText, "sql", false, "also show the statement behind each edge")
}

func maxRowsFlag(cmd *cobra.Command, maxRows *int) {
	*maxRows = pgstore.DefaultMaxRows
	cmd.Flags().Var(count{maxRows, 1}, "max-rows", "most edges or uses to read; more is an error, never a silent cut")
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
