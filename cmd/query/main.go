// Command query asks the lineage store where data came from and where it goes.
package main

import (
	"github.com/spf13/cobra"

	"headwater/internal/platform/cli"
)

func main() { cli.Main(newRootCommand()) }

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "query",
		Short: "Ask where data came from and where it goes",
		Example: `  export HEADWATER_DATABASE_URL=postgres://localhost/lineage
  query check 0042.sql --source "$DSN"  # what does this migration break?
  query search revenue                  # find a name
  query upstream marts.revenue.total    # where does it come from?
  query impact raw.orders.cents         # what breaks if I change it?
  source <(query completion bash)       # complete commands, flags and names`,
	}
	root.AddCommand(newUpstreamCommand(), newDownstreamCommand(), newImpactCommand(), newPathCommand())
	root.AddCommand(newUsesCommand(), newUnusedCommand(), newGapsCommand(), newTaggedCommand())
	root.AddCommand(newSearchCommand(), newStatusCommand())
	root.AddCommand(newCheckCommand(), newExportCommand(), newServeCommand(), newMCPCommand())
	return root
}
