// Command query asks the lineage store where data came from and where it goes.
package main

import (
	"github.com/spf13/cobra"

	"headwater/internal/cli"
)

func main() { cli.Main(newRootCommand()) }

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "query",
		Short: "Ask where data came from and where it goes",
	}
	return root
}
