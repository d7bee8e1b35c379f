// Package sandbox runs untrusted SQL on a throwaway database.
//
// The SQL runs as a role that may do anything to the database's own objects, but
// is no superuser and cannot become one. So it can reach no file or program.
// Whatever an extension offers for reaching other servers is disarmed as the
// extension is made. A superuser's connection does the set-up and reads the
// catalog, and never evaluates an expression that came from outside.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgserver"
)

// A Server is where sandboxes are made. It holds one at a time.
type Server struct {
	// Version is its major version.
	Version int

	// admin is a superuser's connection to a database that is no sandbox.
	admin *pgx.Conn
	// local is nil for a server that was borrowed.
	local *pgserver.Postgres
}

// localSuperuser leaves the name postgres free for a role of the copy.
const localSuperuser = "headwater_admin"

// localSettings give up all durability for speed, and keep statements out of the log.
var localSettings = map[string]string{
	"autovacuum": "off", "full_page_writes": "off", "synchronous_commit": "off", "wal_init_zero": "off",
	"max_wal_size": "2GB", "checkpoint_timeout": "1d", "max_connections": "20", "max_locks_per_transaction": "4096",
	"log_min_messages": "fatal", "log_min_error_statement": "panic",
}

// Start starts a local server of that major version, or of the newest for 0.
// It ends with this process, however that ends.
func Start(ctx context.Context, version int) (*Server, error) {
	local, err := pgserver.StartPostgres(ctx, pgserver.PostgresOptions{
		Version: version, Settings: localSettings, Superuser: localSuperuser, FromTemplate: true,
	})
	if err != nil {
		return nil, err
	}
	s := &Server{Version: local.Version(), local: local}
	if s.admin, err = connectAsAdmin(ctx, local.DatabaseURL("template1")); err == nil {
		err = s.clearLocal(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("prepare the throwaway server: %w", err), s.Close())
	}
	return s, nil
}

// clearLocal frees the name postgres for a copy. It also removes the roles that reach
// files and programs, since before version 16 whoever may create roles may join them.
func (s *Server) clearLocal(ctx context.Context) error {
	return run(ctx, s.admin, `ALTER DATABASE postgres RENAME TO headwater_unused; DELETE FROM pg_authid
		WHERE rolname IN ('pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program')`)
}

// Borrow uses a running server, as its superuser. Each sandbox takes away what
// it added there, and touches no database or role that was there before.
func Borrow(ctx context.Context, dsn string) (*Server, error) {
	admin, err := connectAsAdmin(ctx, dsn)
	if err != nil {
		return nil, fmt.Errorf("connect to the scratch server: %w", err)
	}
	s := &Server{admin: admin}
	identity, err := catalog.Identify(ctx, admin)
	if err == nil && admin.PgConn().ParameterStatus("is_superuser") != "on" {
		err = errors.New("its role must be a superuser, in order to set up a role that is confined")
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("the scratch server: %w", err), s.Close())
	}
	s.Version = identity.Version
	return s, nil
}

func connectAsAdmin(ctx context.Context, dsn string) (*pgx.Conn, error) {
	config, err := pgx.ParseConfig(dsn)
	if err != nil { // The parser's error may quote a password.
		return nil, errors.New("its connection string is not valid: expected postgres://user@host:port/database")
	}
	// No name in a superuser's statement may resolve to something that the sandbox made.
	config.RuntimeParams["search_path"] = "pg_catalog, pg_temp"
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.RuntimeParams["jit"] = "off"
	return pgx.ConnectConfig(ctx, config)
}

// cleanUpTimeout bounds tidying, which goes on after the caller's context has ended.
const cleanUpTimeout = time.Minute

// Close stops a local server and removes its files.
func (s *Server) Close() (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), cleanUpTimeout)
	defer cancel()
	if s.admin != nil {
		_ = s.admin.Close(ctx) // it may have been cut off already
	}
	if s.local != nil {
		err = s.local.Stop()
	}
	return err
}

// run runs statements of our own, which take no parameters.
func run(ctx context.Context, conn *pgx.Conn, sql string) error {
	return conn.PgConn().Exec(ctx, sql).Close()
}

func quote(name string) string { return pgx.Identifier{name}.Sanitize() }
