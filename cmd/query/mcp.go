package main

import (
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"headwater/internal/platform/cli"
	"headwater/internal/present/api"
	"headwater/internal/present/mcp"
)

// leastMaxBytes leaves room for an answer's notes.
const leastMaxBytes = 4 << 10

func newMCPCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Answer AI agents, on standard input and output",
		Long: `Offer the questions to an AI agent over the Model Context Protocol. Each tool is named as its
command is, and gives the answer of --format json. No tool changes anything.

With --source or --schema it also offers check, which needs no store. The flags that it shares
with 'query check' apply to that tool alone; the others take such settings as arguments.`,
		Example: `  claude mcp add headwater -- query mcp --source postgres://reader@db/shop
  query mcp --database-url "$STORE" --schema migrations`,
		Args: cobra.NoArgs,
	}
	db := databaseFlags(cmd)
	rehearsal := checkFlags(cmd, db)
	options, timeout := mcp.Options{Version: cli.Version()}, api.DefaultTimeout
	cmd.Flags().Var(cli.Period(&timeout), "timeout", "longest time for one question")
	cmd.Flags().IntVar(&options.MaxBytes, "max-bytes", mcp.DefaultMaxBytes, "size past which an answer's lists are cut")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if options.MaxBytes < leastMaxBytes {
			return cli.Usagef("--max-bytes must be at least %d", leastMaxBytes)
		}
		if rehearsal.hasSchema() {
			options.Check = rehearsal.runText
		}
		if db.url != "" || options.Check == nil {
			store, err := db.open(cmd.Context())
			if err != nil {
				return err
			}
			defer store.Close()
			options.Questions = api.NewDirect(cmd.Context(), store, api.Options{Tenant: db.tenant, Timeout: timeout})
		}
		err := mcp.New(options).Run(cmd.Context(), &sdk.StdioTransport{})
		if cmd.Context().Err() != nil {
			return nil // It was asked to stop.
		}
		return err
	}
	return cmd
}
