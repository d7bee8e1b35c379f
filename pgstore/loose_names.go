package pgstore

// Another engine's name for a table of PostgreSQL is looked up whenever an event gives it.
// Collection does so for those that came before their table. 35_loose_names.sql has the rules.

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/lineage"
)

const meetTablesSQL = `SELECT lineage._meet_tables($1)`

// looseNamesIn returns the addresses of the names that other engines may have given such tables.
func looseNamesIn(c *changes) []key {
	names := map[key]bool{}
	for _, seen := range c.observations {
		switch seen.by.origin {
		case lineage.FromOpenLineage, lineage.FromTrino, lineage.FromSubstrait:
			if !seen.HasIDAddress() && (seen.Database != "" || strings.HasPrefix(seen.namespace, "postgres://")) {
				names[seen.address] = true
			}
		default:
		}
	}
	return sortedKeys(names)
}

const looseNamesPageSQL = `
	SELECT key, tenant FROM lineage._object o
	WHERE key > @after AND id IS NULL
	  AND EXISTS (SELECT FROM lineage._tables_meant(key, tenant, namespace, catalog, database, name))
	  AND EXISTS (SELECT FROM (SELECT origin FROM lineage._job WHERE target = o.key
	                           UNION ALL
	                           SELECT origin FROM lineage._edge JOIN lineage._job USING (target, shape)
	                           WHERE source = o.key) jobs
	              WHERE lineage._names_loosely(origin))
	ORDER BY key LIMIT @size`

func (c *collection) meetTables(ctx context.Context, now time.Time) error {
	c.args["after"] = key{}
	for more := true; more; {
		err := c.inTurn(ctx, func(tx pgx.Tx) (err error) {
			var names []key
			if names, more, err = c.lockPage(ctx, tx, looseNamesPageSQL); err != nil || len(names) == 0 {
				return err
			}
			known, err := loadSynonyms(ctx, tx, names, names)
			if err != nil || len(known) == 0 {
				return err
			}
			return known.moveToPrincipals(ctx, tx, now)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
