// Package cli holds what both programs do alike: flags bound to variables,
// signals, logging and exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
)

// Exit codes of both programs.
const (
	exitFailure = 1
	exitUsage   = 2
)

// ErrReported fails a command that has already told the user why.
var ErrReported = errors.New("failure already reported")

type usageError struct{ error }

// Usagef returns an error that exits with the code for wrong usage.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Version returns the version that the Go toolchain stamped on this binary.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// Main runs root and exits. The first SIGINT or SIGTERM cancels the command's
// context, and a second ends the process at once.
func Main(root *cobra.Command) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(Run(ctx, root, os.Args[1:]))
}

// Run runs root with the given arguments and returns the exit code. Commands
// use RunE, and leave the PersistentPreRun hooks to Run.
func Run(ctx context.Context, root *cobra.Command, args []string) int {
	root.Version = Version()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetArgs(args)
	logging := addLogFlags(root)
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := applyVariables(cmd.Flags()); err != nil {
			return err
		}
		return logging.install(cmd.ErrOrStderr())
	}
	started := false
	root.InitDefaultCompletionCmd() // now, so that a mistyped shell is wrong usage too
	prepare(root, &started)
	refuseUnknownHelp(root)

	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, ErrReported):
		return exitFailure
	case !started || errors.As(err, new(usageError)):
		cmd.PrintErrf("%s: %s\nRun '%s --help' for usage.\n", root.Name(), printable(err.Error()), cmd.CommandPath())
		return exitUsage
	default:
		cmd.PrintErrf("%s: %s\n", root.Name(), printable(err.Error()))
		return exitFailure
	}
}

// prepare gives flags what they all have in common, and notes when a command
// starts: any error before that is one of usage.
func prepare(cmd *cobra.Command, started *bool) {
	documentVariables(cmd.LocalFlags())
	acceptDays(cmd.LocalFlags())
	run := cmd.RunE
	if run == nil {
		run = requireSubcommand
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		*started = true
		return run(cmd, args)
	}
	for _, child := range cmd.Commands() {
		prepare(child, started)
	}
}

// refuseUnknownHelp is needed because cobra's help succeeds on any topic.
func refuseUnknownHelp(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Args = func(_ *cobra.Command, topic []string) error {
		if _, unknown, _ := root.Find(topic); len(unknown) > 0 {
			return Usagef("unknown command %q", unknown[0])
		}
		return nil
	}
}

func requireSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return Usagef("unknown command %q", args[0])
	}
	cmd.PrintErrln(cmd.UsageString())
	return Usagef("a command is required")
}
