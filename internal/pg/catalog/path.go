package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"headwater/internal/pg/sqltext"
	"headwater/lineage"
)

// A Reach is where a role's bare names lead.
type Reach struct {
	Role string
	// Path is the search path that the role's sessions start with.
	Path string
	// Closed are the schemas that the role may not use, and ClosedToUs those that this connection may not.
	Closed, ClosedToUs []string
	// We is the role of this connection.
	We string
	// HasOwnPath says that the role has a setting of its own.
	HasOwnPath bool
}

// The server's own default is hidden where this session's role or database overrides it. It is rarely changed.
const reachSQL = `
SELECT $1::text,
       COALESCE(
         (SELECT pg_catalog.substr(setting, pg_catalog.length('search_path=') + 1)
          FROM pg_catalog.pg_db_role_setting, pg_catalog.unnest(setconfig) setting
          WHERE setting LIKE 'search\_path=%' AND setrole IN (0, r.oid) AND setdatabase IN (0, d.oid)
          ORDER BY setrole DESC, setdatabase DESC LIMIT 1),
         (SELECT CASE WHEN source IN ('configuration file', 'command line') THEN reset_val ELSE boot_val END
          FROM pg_catalog.pg_settings WHERE name = 'search_path')),
       ARRAY(SELECT nspname::text FROM pg_catalog.pg_namespace n
             WHERE nspname NOT LIKE 'pg\_%' AND NOT pg_catalog.has_schema_privilege(r.oid, n.oid, 'USAGE') ORDER BY 1),
       ARRAY(SELECT nspname::text FROM pg_catalog.pg_namespace n
             WHERE nspname NOT LIKE 'pg\_%' AND NOT pg_catalog.has_schema_privilege(n.oid, 'USAGE') ORDER BY 1),
       current_user::text,
       EXISTS (SELECT FROM pg_catalog.pg_db_role_setting, pg_catalog.unnest(setconfig) setting
               WHERE setting LIKE 'search\_path=%' AND setrole = r.oid AND setdatabase IN (0, d.oid))
FROM pg_catalog.pg_database d LEFT JOIN pg_catalog.pg_roles r ON rolname = $1::text
WHERE datname = pg_catalog.current_database()`

// LoadReach returns a role's reach. A role that does not exist has the database's path.
func LoadReach(ctx context.Context, q Querier, role string) (*Reach, error) {
	rows, _ := q.Query(ctx, reachSQL, role) // CollectOneRow reports the error
	reach, err := pgx.CollectOneRow(rows, pgx.RowToAddrOfStructByPos[Reach])
	if err != nil {
		return nil, fmt.Errorf("read a role's search path: %w", err)
	}
	return reach, nil
}

// Schemas returns the path as the role's sessions follow it.
func (r *Reach) Schemas() []string {
	var schemas []string
	for _, schema := range SplitPath(r.Path) {
		if schema == "$user" {
			schema = r.Role
		}
		if schema != "" && !slices.Contains(r.Closed, schema) {
			schemas = append(schemas, schema)
		}
	}
	return schemas
}

// SplitPath returns the schemas of a search path.
func SplitPath(path string) []string {
	var schemas []string
	for _, item := range sqltext.NewCursor(path).List() {
		if len(item.Rest()) == 1 {
			schemas = append(schemas, item.Name())
		} else { // A setting needs no quotes around $user or my-schema.
			schemas = append(schemas, strings.ToLower(item.Text()))
		}
	}
	return schemas
}

// JoinPath is the reverse of SplitPath. It is never empty, which would mean the session's own path.
func JoinPath(schemas []string) string {
	if len(schemas) == 0 {
		return `""`
	}
	quoted := make([]string, len(schemas))
	for i, schema := range schemas {
		quoted[i] = pgx.Identifier{schema}.Sanitize()
	}
	return strings.Join(quoted, ", ")
}

// LacksUsage is the reason for a gap where this connection may not use a schema.
func (r *Reach) LacksUsage(schema string) string {
	return "the role " + lineage.QuoteName(r.We) + " may not use the schema " + lineage.QuoteName(schema)
}
