package sandbox

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/check/schema"
)

// A Sandbox is a database with no rows, and the roles that go with it. It is not
// for concurrent use.
type Sandbox struct {
	server *Server
	// suffix makes our names unlike anyone else's on a server that is shared.
	suffix string
	// original is the name of the database that it stands for, and database its own.
	original, database string
	// worker is the one role that can log in. It is a member of all the others.
	worker, password string
	roles            roles
	admin            *pgx.Conn
}

//go:embed confine.sql
var confineSQL string

// The server's own errors.
const (
	insufficientPrivilege = "42501"
	duplicateDatabase     = "42P04"
	duplicateObject       = "42710"
	uniqueViolation       = "23505"
	undefinedObject       = "42704"
)

func hasCode(err error, codes ...string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return false
	}
	for _, code := range codes {
		if strings.HasPrefix(failure.Code, code) {
			return true
		}
	}
	return false
}

// Open makes an empty sandbox with the name, the owner and the roles of like.
func (s *Server) Open(ctx context.Context, like *schema.Schema) (*Sandbox, error) {
	suffix := strings.ToLower(rand.Text()[:8])
	b := &Sandbox{server: s, suffix: suffix, original: like.Database, worker: "headwater_" + suffix, password: rand.Text()}
	if err := b.open(ctx, like); err != nil {
		return nil, errors.Join(fmt.Errorf("make a throwaway database: %w", err), b.Close(true))
	}
	return b, nil
}

func (b *Sandbox) open(ctx context.Context, like *schema.Schema) error {
	// An interruption in the middle of one of these would leave us unsure of what to remove.
	setUp, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
	defer cancel()
	if err := b.createRoles(setUp, like); err != nil {
		return err
	}
	if err := b.createDatabase(setUp, like.Owner); err != nil {
		return err
	}
	config := b.server.admin.Config()
	config.Database = b.database
	var err error
	if b.admin, err = pgx.ConnectConfig(ctx, config); err != nil {
		return err
	}
	return run(ctx, b.admin, confineSQL)
}

// lastingSettings are those that only a superuser can change.
var lastingSettings = []string{
	"temp_file_limit = '1GB'", "lc_messages = 'C'", "deadlock_timeout = '100ms'",
	"log_min_messages = fatal", "log_statement = none", "pg_stat_statements.track = none",
}

// createDatabase keeps the original's name where it is free, since a statement may qualify a table with it.
func (b *Sandbox) createDatabase(ctx context.Context, owner string) error {
	const options = "TEMPLATE template0 ENCODING UTF8 LOCALE_PROVIDER libc LOCALE 'C'"
	var err error
	for _, name := range []string{b.original, "headwater_check_" + b.suffix} {
		err = run(ctx, b.server.admin, fmt.Sprintf("CREATE DATABASE %s OWNER %s %s", quote(name), quote(b.Role(owner)),
			options))
		if err == nil {
			b.database = name
		}
		if !hasCode(err, duplicateDatabase, uniqueViolation) {
			break
		}
	}
	if err != nil {
		return err
	}
	var sql strings.Builder
	fmt.Fprintf(&sql, "GRANT CONNECT ON DATABASE %s TO %s;", quote(b.database), quote(b.worker))
	for _, setting := range lastingSettings {
		fmt.Fprintf(&sql, "ALTER ROLE %s SET %s;", quote(b.worker), setting)
	}
	return run(ctx, b.server.admin, sql.String())
}

// Version returns its server's major version.
func (b *Sandbox) Version() int { return b.server.Version }

// Catalog returns a superuser's connection, which is only for reading the catalog.
func (b *Sandbox) Catalog() *pgx.Conn { return b.admin }

// WorkerConfig returns the means to connect as the confined role.
func (b *Sandbox) WorkerConfig() *pgx.ConnConfig {
	config := b.server.admin.Config()
	config.User, config.Password, config.Database = b.worker, b.password, b.database
	config.RuntimeParams = map[string]string{"client_encoding": "UTF8", "jit": "off"}
	if b.server.Version >= 16 {
		config.RuntimeParams["createrole_self_grant"] = "set, inherit"
	}
	return config
}

// Close ends the sandbox's sessions. It removes the database and the roles from a borrowed
// server, or from one that goes on. A local server that stops takes them with it, which is faster.
func (b *Sandbox) Close(serverGoesOn bool) error {
	ctx, cancel := context.WithTimeout(context.Background(), cleanUpTimeout)
	defer cancel()
	if b.admin != nil {
		_ = b.admin.Close(ctx) // it may have been cut off already
	}
	if b.server.local != nil && !serverGoesOn {
		return nil
	}
	return b.remove(ctx)
}

func (b *Sandbox) remove(ctx context.Context) error {
	// An interruption may have cut the server's own connection off.
	admin, err := pgx.ConnectConfig(ctx, b.server.admin.Config())
	if err != nil {
		return fmt.Errorf("remove the throwaway database %s: %w", b.database, err)
	}
	defer func() { _ = admin.Close(ctx) }()
	// The change may have renamed the database, but it can give it only to one of these roles.
	const databasesSQL = `SELECT format('DROP DATABASE %I WITH (FORCE)', datname) FROM pg_database
		WHERE datdba IN (` + ownRolesSQL + `)`
	const rolesSQL = `SELECT format('DROP ROLE %s', oid::regrole) FROM (` + ownRolesSQL + `) AS own
		ORDER BY pg_get_userbyid(oid) = $1`
	for _, query := range []string{databasesSQL, rolesSQL} {
		rows, _ := admin.Query(ctx, query, b.worker, b.roles.created) // CollectRows reports the error
		drops, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if err != nil {
			return err
		}
		if err := runInAnyOrder(ctx, admin, drops); err != nil {
			return fmt.Errorf("remove the throwaway database %s and its roles: %w", b.database, err)
		}
	}
	return nil
}

// runInAnyOrder tries again what failed, since a role that granted something goes after its grantee.
func runInAnyOrder(ctx context.Context, conn *pgx.Conn, statements []string) error {
	for len(statements) > 0 {
		var failed []string
		var last error
		for _, statement := range statements {
			if err := run(ctx, conn, statement); err != nil {
				failed, last = append(failed, statement), err
			}
		}
		if len(failed) == len(statements) {
			return last
		}
		statements = failed
	}
	return nil
}
