// Package catalog reads who a PostgreSQL database is and what its catalog holds.
// It needs no privilege, and locks no user's table.
package catalog

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/pg/pgtree"
	"headwater/lineage"
)

// The major versions whose node trees are known. The format is internal, so a
// later one could change a field's meaning without changing its name.
const (
	OldestVersion = 15
	NewestVersion = 18
)

// A Querier is a connection, a pool or a transaction.
type Querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// An Identity names one database of one cluster. A standby has its primary's,
// and a restored dump has a new one.
type Identity struct {
	// System is the cluster's system identifier.
	System      string
	DatabaseOID pgtree.OID
	Database    string
	// Version is the major version.
	Version int
}

const identitySQL = `
SELECT (SELECT system_identifier::text FROM pg_catalog.pg_control_system()), oid, datname::text,
       pg_catalog.current_setting('server_version_num')::int / 10000
FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database()`

// Identify returns the identity of q's database. It refuses an unknown major version.
func Identify(ctx context.Context, q Querier) (Identity, error) {
	rows, _ := q.Query(ctx, identitySQL) // CollectOneRow reports the error
	identity, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Identity])
	if err != nil {
		return Identity{}, fmt.Errorf("identify the source database: %w", err)
	}
	return identity, checkVersion(identity.Version)
}

func checkVersion(major int) error {
	if major < OldestVersion || major > NewestVersion {
		return fmt.Errorf("the source runs PostgreSQL %d; only %d to %d are supported", major, OldestVersion, NewestVersion)
	}
	return nil
}

// ID returns a relation's ID. An OID alone repeats between databases and clusters.
func (i Identity) ID(oid pgtree.OID) lineage.ID {
	return lineage.ID(fmt.Sprintf("%s/%d/%d", i.System, i.DatabaseOID, oid))
}

// Namespace returns a server's default namespace, as OpenLineage names it.
// A Unix socket counts as localhost.
func Namespace(config *pgconn.Config) string {
	host := config.Host
	if isSocket(host) {
		host = "localhost"
	}
	return namespaceOf(host, strconv.Itoa(int(config.Port)))
}

func isSocket(host string) bool { return strings.HasPrefix(host, "/") || strings.HasPrefix(host, "@") }

func namespaceOf(host, port string) string {
	return "postgres://" + net.JoinHostPort(strings.ToLower(host), port)
}
