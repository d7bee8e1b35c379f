package main

import (
	"log/slog"

	"github.com/spf13/cobra"

	"headwater/internal/dev/demo"
	"headwater/internal/dev/stack"
)

func newDemoCommand() *cobra.Command {
	var options demo.Options
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Print the lineage of an example warehouse, and check an example migration",
		Long: `Start a throwaway PostgreSQL and a broker, build an example warehouse with capture on,
send its events through the broker into the store, and print some answers. Then check a
migration that breaks a second database, and its mended form, and clean up.

It needs PostgreSQL 15 to 18 installed, not running. HEADWATER_POSTGRES_BIN chooses one.`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().BoolVar(&options.Serve, "serve", false, "stay until Ctrl-C, with the explorer and capture running")
	port := cmd.Flags().Uint16("port", uint16(stack.UsualPorts.HTTP), "`port` for the explorer; a free one is taken if it is busy or 0")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options.Port, options.Stdout, options.Stderr = int(*port), cmd.OutOrStdout(), cmd.ErrOrStderr()
		if !cmd.Flags().Changed("log-level") {
			// The demo tells its own story.
			slog.SetDefault(slog.New(slog.NewTextHandler(options.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
		}
		return demo.Run(cmd.Context(), options)
	}
	return cmd
}
