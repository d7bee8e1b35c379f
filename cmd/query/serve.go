package main

import (
	"fmt"
	"net"
	"os"

	"github.com/spf13/cobra"

	"headwater/internal/platform/cli"
	"headwater/internal/platform/httpguard"
	"headwater/internal/platform/telemetry"
	"headwater/internal/present/api"
)

func newServeCommand() *cobra.Command {
	var options api.Options
	var tokensFile string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the explorer and the HTTP API",
		Long: `Serve the explorer at /, the JSON API at /api/v1 and its description at /api/openapi.json,
with /metrics, /healthz and /readyz.

On loopback no token is needed. Any other address needs one, and each token reads one tenant.`,
		Example: `  query serve
  HEADWATER_TOKEN=$(openssl rand -hex 24) query serve --listen :8080 --tenant acme
  query serve --listen :8080 --tokens-file tokens.txt`,
		Args: cobra.NoArgs,
	}
	db := databaseFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&options.Guard.Listen, "listen", "127.0.0.1:8080", "address to serve on, as host:port")
	flags.StringVar(&options.Guard.Token, "token", "", "bearer token that reads --tenant")
	flags.StringVar(&tokensFile, "tokens-file", "",
		"file with a line for each further token: the token, a space and its tenant")
	flags.DurationVar(&options.Timeout, "timeout", api.DefaultTimeout, "longest time for one request")
	flags.IntVar(&options.MaxRows, "max-rows", api.DefaultMaxRows, "most edges in one walk")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := checkServeOptions(options, tokensFile); err != nil {
			return err
		}
		if tokensFile != "" {
			file, err := os.Open(tokensFile)
			if err != nil {
				return fmt.Errorf("read --tokens-file: %w", err)
			}
			options.Tokens, err = api.ParseTokens(file)
			_ = file.Close()
			if err != nil {
				return fmt.Errorf("%s: %w", tokensFile, err)
			}
			if _, twice := options.Tokens[options.Guard.Token]; twice {
				return cli.Usagef("--token is also in %s: a token reads one tenant", tokensFile)
			}
		}
		store, err := db.open(cmd.Context())
		if err != nil {
			return err
		}
		defer store.Close()
		listener, err := new(net.ListenConfig).Listen(cmd.Context(), "tcp", options.Guard.Listen)
		if err != nil {
			return fmt.Errorf("%w; choose another address with --listen", err)
		}
		options.Tenant, options.Registry = db.tenant, telemetry.NewRegistry()
		_, _ = fmt.Fprintf(cmd.OutOrStdout(), "The explorer is at %s\n", api.URL(listener))
		return api.Serve(cmd.Context(), listener, store, options)
	}
	return cmd
}

func checkServeOptions(options api.Options, tokensFile string) error {
	_, _, malformed := net.SplitHostPort(options.Guard.Listen)
	switch {
	case malformed != nil:
		return cli.Usagef("--listen is %q: expected host:port, such as 127.0.0.1:8080", options.Guard.Listen)
	case options.Timeout <= 0:
		return cli.Usagef("--timeout must be more than zero")
	case options.MaxRows < 1 || options.MaxRows > api.MostMaxRows:
		return cli.Usagef("--max-rows must be from 1 to %d", api.MostMaxRows)
	case options.Guard.Token != "":
		if err := api.CheckToken(options.Guard.Token); err != nil {
			return cli.Usagef("--token: %w", err)
		}
	case tokensFile == "" && !httpguard.Loopback(options.Guard.Listen):
		return cli.Usagef("--listen %s is open to other machines, so it needs a token: set HEADWATER_TOKEN or --tokens-file", options.Guard.Listen)
	}
	return nil
}
