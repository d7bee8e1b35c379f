package main

import (
	"path"
	"strings"

	"github.com/spf13/cobra"

	"headwater/history"
	"headwater/internal/platform/cli"
	"headwater/lineage"
)

type decodeOptions struct {
	tenant, namespace string
	aliases, catalogs []string
	tableSymlinks     bool
}

// decodeFlags adds the flags that give records what they lack.
func decodeFlags(cmd *cobra.Command) *decodeOptions {
	var d decodeOptions
	cmd.Flags().StringVar(&d.tenant, "tenant", "", "tenant of every record; one that names another is rejected")
	cmd.Flags().StringVar(&d.namespace, "namespace", "", `namespace of records that name none (default "default")`)
	cmd.Flags().StringSliceVar(&d.aliases, "namespace-alias", nil, "`FROM=TO`: read the namespace FROM as TO (repeatable)")
	cmd.Flags().BoolVar(&d.tableSymlinks, "table-symlinks", false, "name an OpenLineage location by the table in its symlinks facet")
	cmd.Flags().StringSliceVar(&d.catalogs, "trino-catalog", nil,
		"`CATALOG=postgres://HOST:PORT/DATABASE`: the database that a Trino catalog reads (repeatable)")
	return &d
}

func (d *decodeOptions) options() (history.Options, error) {
	options := history.Options{Tenant: d.tenant, Namespace: d.namespace, NamespaceAliases: map[string]string{}, TableSymlinks: d.tableSymlinks}
	if err := lineage.CheckName(d.tenant); err != nil {
		return options, cli.Usagef("--tenant %s", err)
	}
	if err := lineage.CheckName(d.namespace); err != nil {
		return options, cli.Usagef("--namespace %s", err)
	}
	for _, alias := range d.aliases {
		from, to, _ := strings.Cut(alias, "=")
		if from == "" || to == "" || lineage.CheckName(to) != nil {
			return options, cli.Usagef("--namespace-alias is %q: expected FROM=TO, with two namespaces", alias)
		}
		if other, ok := options.NamespaceAliases[from]; ok && other != to {
			return options, cli.Usagef("--namespace-alias gives %q two meanings: %q and %q", from, other, to)
		}
		options.NamespaceAliases[from] = to
	}
	for from, to := range options.NamespaceAliases {
		if further, ok := options.NamespaceAliases[to]; ok && further != to {
			return options, cli.Usagef("--namespace-alias leads from %q to %q and on to %q: name the stored namespace in each alias", from, to, further)
		}
	}
	var err error
	options.TrinoCatalogs, err = d.trinoCatalogs()
	return options, err
}

func (d *decodeOptions) trinoCatalogs() (map[string]string, error) {
	catalogs := map[string]string{}
	for _, mapping := range d.catalogs {
		catalog, address, _ := strings.Cut(mapping, "=")
		// What is kept goes into dead letters. The value is not repeated, since it may hold a password.
		address, _, _ = strings.Cut(history.CleanNamespace(address), "?")
		namespace, database := path.Split(address)
		if catalog == "" || database == "" || len(namespace) < 2 || strings.HasSuffix(namespace, "//") ||
			lineage.CheckName(address) != nil {
			return nil, cli.Usagef("--trino-catalog takes a catalog and its database, as in shop=postgres://db:5432/shop")
		}
		if other, ok := catalogs[catalog]; ok && other != address {
			return nil, cli.Usagef("--trino-catalog gives %q two databases", catalog)
		}
		catalogs[catalog] = address
	}
	return catalogs, nil
}
