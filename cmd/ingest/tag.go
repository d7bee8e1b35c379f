package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"headwater/internal/platform/cli"
	"headwater/internal/platform/terminal"
	"headwater/pgstore"
)

func newTagCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tag NAME TAG...",
		Short: "Tag a column or an object",
		Long: `Tags a column or an object, and returns once that is stored. Every column that takes
its values inherits the tag, which 'query tagged' then lists. A tag follows its column
through renames and rebuilds.`,
		Example: `  ingest tag customers.email pii
  ingest tag mailing.email_hash pii --stop
  ingest tag customers.email pii --remove`,
		Args: cobra.MinimumNArgs(2),
	}
	var tagging pgstore.Tagging
	databaseURL, flags := databaseFlag(cmd), cmd.Flags()
	flags.StringVar(&tagging.Tenant, "tenant", "", "whose lineage to tag (default \"default\")")
	flags.StringVar(&tagging.Namespace, "namespace", "", "look for NAME in this namespace only")
	stop := flags.Bool("stop", false, "end inheritance here, as at a hashed or aggregated column")
	remove := flags.Bool("remove", false, "take back a tag, or a stop, that was given by hand")
	cli.Deletes(flags, "stop", "remove")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		tagging.Name, tagging.Tags = args[0], args[1:]
		report := "Tagged %s with %s."
		switch {
		case *stop && *remove:
			return cli.Usagef("give --stop or --remove, not both: --remove takes a stop back too")
		case *stop:
			tagging.Action, report = pgstore.StopTag, "%s no longer has or passes on %s."
		case *remove:
			tagging.Action, report = pgstore.RemoveTag, "Took back from %s what was said of %s."
		}
		store, err := openStore(cmd.Context(), *databaseURL)
		if err != nil {
			return err
		}
		defer store.Close()
		name, err := store.Tag(cmd.Context(), tagging)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), terminal.Safe(fmt.Sprintf(report, name, strings.Join(tagging.Tags, ", "))))
		return err
	}
	return cmd
}
