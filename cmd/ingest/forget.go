package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"headwater/internal/platform/cli"
	"headwater/internal/platform/terminal"
	"headwater/lineage"
	"headwater/pgstore"
)

// forgetOptions hold one of three requests: a blind spot, a source, or edges.
type forgetOptions struct {
	pgstore.Forgetting
	blindSpot, source string
}

func newForgetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "forget [NAME]",
		Short: "Remove edges and gaps that no longer hold, a blind spot, or a source",
		Long: `Removes the stored edges and gaps into an object or a column, and returns once they are
gone. A replay does not bring them back; a later statement does.

With --origin and no NAME, it removes all the edges, gaps and uses of that origin.`,
		Example: `  ingest forget marts.revenue --from raw.old_orders --dry-run
  ingest forget --origin bind
  ingest forget --blind-spot 3f2a9c0e51d7b684
  ingest forget --retire-source shop`,
		Args: cobra.MaximumNArgs(1),
	}
	var o forgetOptions
	databaseURL, flags := databaseFlag(cmd), cmd.Flags()
	flags.StringVar(&o.Tenant, "tenant", "", "whose lineage to change (default \"default\")")
	flags.StringVar(&o.Namespace, "namespace", "", "look for NAME, the origin or the source in this namespace only")
	flags.StringVar(&o.From, "from", "", "only the edges from this `name`, and no gaps")
	flags.StringVar(&o.FromNamespace, "from-namespace", "", "look for --from in this `namespace` only")
	origin := flags.String("origin", "", fmt.Sprintf("only what this `origin` gave: one of %v", lineage.Origins))
	flags.StringVar(&o.blindSpot, "blind-spot", "", "clear the blind spot of this `ID`, which 'query gaps' lists")
	flags.StringVar(&o.source, "retire-source", "",
		"expect no more heartbeats from the `source` that 'query status' calls so")
	flags.BoolVar(&o.DryRun, "dry-run", false, "say what would go, and remove nothing")
	cli.Deletes(flags, "from", "from-namespace", "origin", "blind-spot", "retire-source")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if o.Origin = lineage.Origin(*origin); len(args) > 0 {
			o.Name = args[0]
		}
		if err := o.check(cmd, args); err != nil {
			return err
		}
		store, err := openStore(cmd.Context(), *databaseURL)
		if err != nil {
			return err
		}
		defer store.Close()
		what, err := o.forget(cmd.Context(), store)
		if err != nil {
			return err
		}
		report := "Forgot %s."
		if o.DryRun {
			report = "Would forget %s."
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), terminal.Safe(fmt.Sprintf(report, what)))
		return err
	}
	return cmd
}

func (o *forgetOptions) check(cmd *cobra.Command, args []string) error {
	requests := 0
	for _, request := range []string{o.Name + string(o.Origin), o.blindSpot, o.source} {
		if request != "" {
			requests++
		}
	}
	// An unset shell variable must not widen what is removed.
	isEmpty := func(flag, value string) bool { return cmd.Flags().Changed(flag) && value == "" }
	switch {
	case len(args) > 0 && o.Name == "", isEmpty("from", o.From), isEmpty("origin", string(o.Origin)):
		return cli.Usagef("NAME, --from and --origin cannot be empty")
	case requests != 1:
		return cli.Usagef("give NAME or --origin, or else one of --blind-spot and --retire-source")
	case o.From != "" && o.Name == "":
		return cli.Usagef("--from needs the NAME that the edges lead into")
	case o.Origin != "" && !o.Origin.Known():
		return cli.Usagef("--origin is %q: expected one of %v", o.Origin, lineage.Origins)
	}
	return nil
}

// forget returns words for what went.
func (o *forgetOptions) forget(ctx context.Context, store *pgstore.Store) (string, error) {
	switch {
	case o.blindSpot != "":
		found, err := store.ClearBlindSpot(ctx, o.Tenant, o.blindSpot, o.DryRun)
		if err == nil && !found {
			err = fmt.Errorf("no blind spot has the ID %q; lineage.blind_spots and 'query gaps' list them", o.blindSpot)
		}
		return "the blind spot " + o.blindSpot, err
	case o.source != "":
		count, err := store.RetireSource(ctx, o.Tenant, o.Namespace, o.source, o.DryRun)
		if err == nil && count == 0 {
			err = fmt.Errorf("no source is named %q; 'query status' lists them", o.source)
		}
		return fmt.Sprintf("%s named %s", counted(count, "source"), o.source), err
	}
	removed, err := store.Forget(ctx, o.Forgetting)
	edges, gaps := counted(removed.Edges, "edge"), counted(removed.Gaps, "gap")
	switch {
	case err != nil:
		return "", err
	case o.From != "":
		return fmt.Sprintf("%s from %s into %s", edges, removed.From, removed.Name), nil
	case o.Name != "":
		return fmt.Sprintf("%s and %s into %s", edges, gaps, removed.Name), nil
	}
	dependents, err := store.ForgetDependents(ctx, o.Tenant, o.Namespace, o.Origin, o.DryRun)
	uses := "the uses of " + counted(dependents, "dependent")
	return fmt.Sprintf("%s, %s and %s from %s", edges, gaps, uses, o.Origin), err
}

func counted(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
