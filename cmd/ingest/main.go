// Command ingest gets query history into the lineage store.
package main

import (
	"github.com/spf13/cobra"

	"headwater/internal/platform/cli"
)

func main() { cli.Main(newRootCommand()) }

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "ingest",
		Short: "Get query history into the lineage store",
	}
	root.AddCommand(newRunCommand(), newPublishCommand(), newDeadLettersCommand())
	root.AddCommand(newExtractCommand())
	root.AddCommand(newBindCommand())
	root.AddCommand(newScanCommand(), newDBTCommand(), newCaptureCommand())
	root.AddCommand(newMigrateCommand(), newGCCommand(), newForgetCommand(), newGrantCommand(), newTagCommand())
	root.AddCommand(newDemoCommand(), newDevCommand())
	return root
}
