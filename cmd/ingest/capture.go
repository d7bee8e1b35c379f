package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"headwater/internal/platform/cli"
	"headwater/internal/source/capture"
)

func newCaptureCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "capture",
		Short: "Turn a running PostgreSQL database into a source of lineage",
	}
	cmd.AddCommand(newCaptureInstallCommand(), newCaptureUninstallCommand(), newCaptureRunCommand())
	return cmd
}

func newCaptureInstallCommand() *cobra.Command {
	var (
		source   string
		options  capture.InstallOptions
		onlyShow bool
	)
	cmd := &cobra.Command{
		Use:   "install --source DSN --role ROLE",
		Short: "Set a database up for capture, as a superuser",
		Long: "Adds event triggers and the schema headwater_capture to the database, and has the\n" +
			"named roles log their bound statements there. It is safe to repeat, and adds to the\n" +
			"roles that are captured already.",
		Example: "  ingest capture install --source postgres://postgres@db/shop --role etl --reader lineage_reader",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := options.Check(); err != nil {
				return cli.Usagef("%w", err)
			}
			if onlyShow {
				_, err := fmt.Fprint(cmd.OutOrStdout(), capture.InstallSQL(options))
				return err
			}
			if source == "" {
				return errNoSource
			}
			report, err := capture.Install(cmd.Context(), source, options)
			if err != nil {
				return err
			}
			for _, advice := range report.Advice {
				cmd.PrintErrln(advice + "\n")
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Capture is installed in database %q, for new sessions of %s.\n",
				report.Database, strings.Join(options.Roles, ", "))
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&source, "source", "", "connection string (`DSN`) of a superuser in the database to capture")
	flags.StringSliceVar(&options.Roles, "role", nil, "a login `role` to capture; may be repeated")
	flags.StringVar(&options.Reader, "reader", "", "the `role` that 'capture run' will use, unless that is a superuser")
	flags.BoolVar(&options.Nested, "nested", false,
		"also log a plan for each run of each statement, which gives row counts and makes bulk loads slow")
	flags.StringVar(&options.LogBudget, "log-budget", "",
		"`size` of the log directory, as in 20GB, at which the roles stop logging (default: as before, or 4GB more than now)")
	flags.BoolVar(&onlyShow, "print", false, "only show the SQL")
	return cmd
}

func newCaptureUninstallCommand() *cobra.Command {
	var source string
	var onlyShow bool
	cmd := &cobra.Command{
		Use:   "uninstall --source DSN",
		Short: "Remove all that install added, as a superuser",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if onlyShow {
				_, err := fmt.Fprint(cmd.OutOrStdout(), capture.UninstallSQL())
				return err
			}
			if source == "" {
				return errNoSource
			}
			if err := capture.Uninstall(cmd.Context(), source); err != nil {
				return err
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "Capture is not installed now. Sessions that are open keep logging until they reconnect.")
			return err
		},
	}
	cmd.Flags().StringVar(&source, "source", "", "connection string (`DSN`) of a superuser in the captured database")
	cmd.Flags().BoolVar(&onlyShow, "print", false, "only show the SQL")
	return cmd
}
