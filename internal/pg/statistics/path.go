package statistics

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
)

// ReachOf stands in for the search path, which the statistics do not record.
func (r *Resolver) ReachOf(ctx context.Context, role string) (reach *catalog.Reach, err error) {
	if reach = r.reaches[role]; reach == nil {
		reach, err = catalog.LoadReach(ctx, r.querier, role)
		r.reaches[role] = reach
	}
	return reach, err
}

// find returns the relation that has a name now, or 0.
func (b *binding) find(table command.Table) pgtree.OID {
	schemas := b.path
	if table.Schema != "" {
		schemas = []string{table.Schema}
	}
	for _, schema := range schemas {
		if oid := b.named(schema, table.Name); oid != 0 {
			return oid
		}
	}
	return 0
}

func (r *Resolver) named(schema, name string) pgtree.OID {
	return r.byFullName[command.Table{Schema: schema, Name: name}]
}

// findRenamed is find, but where nothing has the name it follows the recorded renames.
func (b *binding) findRenamed(table command.Table) pgtree.OID {
	if oid := b.find(table); oid != 0 {
		return oid
	}
	for _, later := range b.workload.laterTables(table, anyTime) {
		if oid := b.find(later); oid != 0 {
			return oid
		}
	}
	return 0
}

const holdersSQL = `
SELECT nspname::text FROM pg_catalog.pg_namespace
WHERE nspname NOT LIKE 'pg\_%' AND nspname <> 'information_schema' AND oid IN (
  SELECT relnamespace FROM pg_catalog.pg_class WHERE relname = $1::text::name AND $2::bool
  UNION ALL SELECT pronamespace FROM pg_catalog.pg_proc WHERE proname = $1::text::name AND NOT $2::bool
  UNION ALL SELECT typnamespace FROM pg_catalog.pg_type WHERE typname = $1::text::name AND NOT $2::bool)
ORDER BY 1`

// extendPath adds a schema that has a bare name, which the session must have put on its path.
// It reports whether there was one.
func (b *binding) extendPath(ctx context.Context, name string, isRelation bool) bool {
	holders := slices.DeleteFunc(b.names(ctx, holdersSQL, name, isRelation), func(schema string) bool {
		return slices.Contains(b.reach.Closed, schema) || slices.Contains(b.path, schema)
	})
	seen := slices.DeleteFunc(slices.Clone(holders), func(schema string) bool {
		return !slices.Contains(b.workload.paths[b.role], schema)
	})
	if len(seen) > 0 {
		holders = seen
	}
	if len(holders) == 0 {
		return false
	}
	if len(holders) > 1 {
		b.ambiguous = name
	}
	// A session that sets its path most likely puts the schema first.
	b.path = slices.Insert(b.path, 0, holders[0])
	return true
}

const routineNamesSQL = `
SELECT proname::text FROM pg_catalog.pg_proc JOIN pg_catalog.pg_namespace n ON n.oid = pronamespace
WHERE nspname = $1::text::name`

// skippedSchema returns a schema on the path that has one of a text's bare names, and that this connection
// may not use. The server would pass over it without a word, and bind the name to a namesake.
func (b *binding) skippedSchema(ctx context.Context, tokens []sqltext.Token) string {
	for _, schema := range b.path {
		if !slices.Contains(b.reach.ClosedToUs, schema) {
			continue
		}
		routines := b.names(ctx, routineNamesSQL, schema)
		mentions := mentionsIn(tokens)
		for i, token := range tokens {
			if m, ok := mentions[i]; ok && m.table.Schema == "" && b.named(schema, m.table.Name) != 0 {
				return schema
			}
			isCall := i+1 < len(tokens) && tokens[i+1].Is("(") && (i == 0 || !tokens[i-1].Is("."))
			if isCall && slices.Contains(routines, token.Name()) {
				return schema
			}
		}
	}
	return ""
}

// names runs a query for a list of names, and remembers the answer. A failure is left in b.err.
func (b *binding) names(ctx context.Context, sql string, args ...any) []string {
	key := fmt.Sprintf("%q %v", sql, args)
	names, known := b.answers[key]
	if !known && b.err == nil {
		rows, _ := b.querier.Query(ctx, sql, args...) // CollectRows reports the error
		if names, b.err = pgx.CollectRows(rows, pgx.RowTo[string]); b.err == nil {
			b.answers[key] = names
		}
	}
	return slices.Clone(names)
}
