// Package scantest sets up databases whose statements pg_stat_statements records.
package scantest

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"headwater/internal/pg/pgserver"
	"headwater/internal/testing/testenv"
)

// The roles of every server. None is a superuser. App may read and write all that Owner
// makes, and Scanner may read the statistics and no table.
const (
	Owner    = "owner"
	App      = "app"
	Scanner  = "scanner"
	password = "test"
)

// Settings returns those of a server that records statements.
func Settings() map[string]string {
	return map[string]string{"shared_preload_libraries": "pg_stat_statements"}
}

var (
	databases atomic.Int64
	withRoles sync.Map
)

// A Database belongs to Owner, and has the extension.
type Database struct {
	T      testing.TB
	Server *pgserver.Postgres
	Name   string
}

// New returns a database on a server that the tests of this process share. Zero is the default version.
func New(t testing.TB, version int) *Database {
	t.Helper()
	return On(t, testenv.SharedPostgres(t, version, Settings()))
}

// On returns a new database on a server that has the Settings.
func On(t testing.TB, server *pgserver.Postgres) *Database {
	t.Helper()
	d := &Database{T: t, Server: server, Name: fmt.Sprintf("scanned_%d", databases.Add(1))}
	once, _ := withRoles.LoadOrStore(server, new(sync.Once))
	once.(*sync.Once).Do(func() {
		d.Run(server.URL(), fmt.Sprintf(`
			CREATE ROLE %s LOGIN PASSWORD '%[4]s';
			CREATE ROLE %[2]s LOGIN PASSWORD '%[4]s' IN ROLE pg_read_all_data, pg_write_all_data;
			CREATE ROLE %[3]s LOGIN PASSWORD '%[4]s' IN ROLE pg_read_all_stats`, Owner, App, Scanner, password))
	})
	d.Run(server.URL(), "CREATE DATABASE "+d.Name+" OWNER "+Owner)
	d.Admin("CREATE EXTENSION pg_stat_statements")
	return d
}

// URL returns that of one of the roles.
func (d *Database) URL(role string) string { return d.Server.RoleURL(role, password, d.Name) }

// AdminURL is the superuser's.
func (d *Database) AdminURL() string { return d.Server.DatabaseURL(d.Name) }

// OwnerURL is Owner's.
func (d *Database) OwnerURL() string { return d.URL(Owner) }

// ScannerURL is Scanner's.
func (d *Database) ScannerURL() string { return d.URL(Scanner) }

// Admin runs statements in a new session of the superuser.
func (d *Database) Admin(statements ...string) { d.T.Helper(); d.Run(d.AdminURL(), statements...) }

// Owner is Admin for Owner.
func (d *Database) Owner(statements ...string) { d.T.Helper(); d.Run(d.OwnerURL(), statements...) }

// App is Admin for App.
func (d *Database) App(statements ...string) { d.T.Helper(); d.Run(d.URL(App), statements...) }

// Reset removes the entries of this database, and leaves those of other tests.
func (d *Database) Reset() {
	d.T.Helper()
	d.Admin("SELECT pg_stat_statements_reset(0, oid, 0) FROM pg_database WHERE datname = current_database()")
}

// Run sends each statement as a simple query, in one new session.
func (d *Database) Run(url string, statements ...string) {
	d.T.Helper()
	conn, err := pgx.Connect(d.T.Context(), url)
	if err != nil {
		d.T.Fatal(err)
	}
	defer conn.Close(context.WithoutCancel(d.T.Context()))
	for _, statement := range statements {
		if _, err := conn.Exec(d.T.Context(), statement); err != nil {
			d.T.Fatalf("%s: %v", statement, err)
		}
	}
}
