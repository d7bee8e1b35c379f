package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"headwater/internal/pg/sqltext"
	"headwater/internal/platform/cli"
	"headwater/internal/source/bind"
)

func newBindCommand() *cobra.Command {
	printer := bind.Printer{QueryText: sqltext.Redacted}
	cmd := &cobra.Command{
		Use:   "bind --source DSN FILE.sql...",
		Short: "Have PostgreSQL bind SQL without running it, and print events",
		Long: `Have PostgreSQL bind each statement without running it, and print an event for
each relation that it would write. The tables that it reads must exist already.`,
		Example: "  ingest bind --source postgres://localhost/shop nightly.sql | ingest extract -",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if printer.Source == "" {
				return cli.Usagef("--source is required")
			}
			printer.Events, printer.Messages = cmd.OutOrStdout(), cmd.ErrOrStderr()
			for _, path := range paths {
				name, script, err := readScript(path, cmd.InOrStdin())
				if err != nil {
					return err
				}
				if err := printer.Print(cmd.Context(), name, script); err != nil {
					return err
				}
			}
			if printer.Refused > 0 {
				return fmt.Errorf("statements that could not be bound: %d", printer.Refused)
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&printer.Source, "source", "", "PostgreSQL database that binds the statements")
	flags.StringVar(&printer.Namespace, "namespace", "", "namespace of the events (default postgres://host:port)")
	flags.StringVar(&printer.Tenant, "tenant", "", "tenant of the events")
	flags.Var(&printer.QueryText, "query-text", "how much of each statement's text its event holds")
	return cmd
}

func readScript(path string, source io.Reader) (name, script string, err error) {
	name = "stdin"
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return "", "", err
		}
		defer func() { _ = file.Close() }()
		name, source = path, file
	}
	if script, err = sqltext.ReadScript(source); err != nil {
		return "", "", fmt.Errorf("%s: %w", name, err)
	}
	return name, script, nil
}
