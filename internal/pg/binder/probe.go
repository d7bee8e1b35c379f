// Package binder has a live PostgreSQL server bind statements without running them.
//
// It leaves nothing behind in a server's session: no setting, no prepared statement
// and no lock outlasts one transaction. So it works behind a pooler in transaction
// mode, where the next transaction may be another client's.
package binder

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
)

const defaultLockTimeout = 5 * time.Second

// A Binder has a server bind statements without running them. It holds one
// connection, and is not for concurrent use.
type Binder struct {
	Identity  catalog.Identity
	Namespace string
	// LockTimeout bounds the wait for a statement's table locks, during which others
	// may queue behind the binder. It starts as the session's own, or else 5 seconds.
	LockTimeout time.Duration

	conn *pgx.Conn
	// mayMuteLog says that the role may keep its probes, and their literals, out of the server's log.
	mayMuteLog bool
	// mayMuteStatistics says the same of pg_stat_statements, where they take room from other entries.
	mayMuteStatistics bool
	// trees are the texts that the server has sent during a probe.
	trees []string

	// The rest is what the statements given to Bind would have done so far.
	names nameSettings
	block block
	made  made
	held  pgtree.Held

	library *routine.Library
}

// Connect opens a binder. Its role needs USAGE on schemas, and no other privilege.
func Connect(ctx context.Context, dsn string) (*Binder, error) {
	config, err := pgx.ParseConfig(dsn)
	if err != nil {
		return nil, fmt.Errorf("the source's address: %w", err)
	}
	return ConnectConfig(ctx, config)
}

const sessionSQL = `
SELECT pg_catalog.has_parameter_privilege('log_min_messages', 'SET'),
       pg_catalog.has_parameter_privilege('pg_stat_statements.track', 'SET'),
       EXTRACT(epoch FROM pg_catalog.current_setting('lock_timeout')::interval)::float8`

// ConnectConfig is Connect for a parsed address, which it leaves as it is.
func ConnectConfig(ctx context.Context, config *pgx.ConnConfig) (*Binder, error) {
	b := &Binder{Namespace: catalog.Namespace(&config.Config), LockTimeout: defaultLockTimeout, made: newMade()}
	b.library, config = routine.NewLibrary(b), config.Copy()
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) {
		if notice.Routine == "elog_node_display" {
			b.trees = append(b.trees, notice.Detail)
		}
	}
	// In a database with no encoding, a name that is not UTF-8 would otherwise fail every query.
	if config.RuntimeParams["client_encoding"] != "SQL_ASCII" {
		config.RuntimeParams["client_encoding"] = "UTF8"
	}
	if config.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // it names no statement on the server
	}
	var err error
	if b.conn, err = pgx.ConnectConfig(ctx, config); err != nil {
		return nil, fmt.Errorf("connect to the source: %w", err)
	}
	catalog.SpeedUpJSON(b.conn)
	if b.Identity, err = catalog.Identify(ctx, b.conn); err != nil {
		return nil, errors.Join(err, b.Close(ctx))
	}
	var seconds float64
	if err := b.conn.QueryRow(ctx, sessionSQL).Scan(&b.mayMuteLog, &b.mayMuteStatistics, &seconds); err != nil {
		return nil, errors.Join(fmt.Errorf("read the source's settings: %w", err), b.Close(ctx))
	}
	if seconds > 0 {
		b.LockTimeout = time.Duration(seconds * float64(time.Second))
	}
	return b, nil
}

// User returns the role that the binder connected as.
func (b *Binder) User() string { return b.conn.Config().User }

// Close closes the connection.
func (b *Binder) Close(ctx context.Context) error { return b.conn.Close(ctx) }

// Closed reports whether the connection is gone, so that no later call can succeed.
func (b *Binder) Closed() bool { return b.conn.IsClosed() }

// Query runs a query of the catalog, under the connection's own role and search path.
func (b *Binder) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	return b.conn.Query(ctx, sql+"\n"+OwnMark, args...)
}

// OwnMark is in the text of our own statements, so that they are taken for nobody's use.
const OwnMark = "/* headwater's own */"

// Probe returns the tree to which the server binds one statement. It sends only
// Parse, in a read-only transaction.
func (b *Binder) Probe(ctx context.Context, sql string) (*pgtree.Tree, error) {
	tree, _, err := b.Describe(ctx, "", sql, nil)
	return tree, err
}

// Describe is Probe under a search path, unless that is empty, and with the types
// of the parameters. It also returns the types of the result.
func (b *Binder) Describe(
	ctx context.Context, searchPath, sql string, parameterTypes []uint32,
) (*pgtree.Tree, *pgconn.StatementDescription, error) {
	names := b.names
	if searchPath != "" {
		names.searchPath = &searchPath
	}
	settings := append(names.list(),
		setting{"client_min_messages", "log"}, setting{"debug_pretty_print", "off"}, setting{"debug_print_parse", "on"})
	var description *pgconn.StatementDescription
	var trees []string
	err := b.under(ctx, settings, func() (err error) {
		b.trees = nil
		description, err = b.conn.PgConn().Prepare(ctx, "", sql, parameterTypes)
		trees = b.trees
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	if len(trees) == 0 {
		return nil, nil, errors.New("the server sent no tree for the statement")
	}
	// Binding can run other statements, such as those of a domain's check.
	tree, err := pgtree.Parse(trees[0])
	return tree, description, err
}

type setting struct{ name, value string }

// under calls work in a read-only transaction that has the settings, and rolls that back.
func (b *Binder) under(ctx context.Context, settings []setting, work func() error) error {
	own := []setting{{"lock_timeout", strconv.FormatInt(max(b.LockTimeout.Milliseconds(), 1), 10)}}
	if b.mayMuteLog {
		own = append(own, setting{"log_min_messages", "fatal"}) // first, since another role may not
	}
	if b.mayMuteStatistics {
		own = append(own, setting{"pg_stat_statements.track", "none"})
	}
	var calls []string
	var arguments [][]byte
	for i, s := range append(own, settings...) {
		calls = append(calls, fmt.Sprintf("pg_catalog.set_config($%d, $%d, true)", 2*i+1, 2*i+2))
		arguments = append(arguments, []byte(s.name), []byte(s.value))
	}
	var begin pgconn.Batch
	begin.ExecParams("BEGIN READ ONLY", nil, nil, nil, nil)
	begin.ExecParams("SELECT "+strings.Join(calls, ", "), arguments, nil, nil, nil)

	conn := b.conn.PgConn()
	err := conn.ExecBatch(ctx, &begin).Close()
	if err == nil {
		err = work()
	}
	if rollback := conn.Exec(ctx, "ROLLBACK").Close(); err == nil {
		err = rollback
	}
	return err
}

// queryRow reads one row, with names meaning what they would in the script.
func (b *Binder) queryRow(ctx context.Context, sql string, arguments []any, into ...any) error {
	return b.under(ctx, b.names.list(), func() error { return b.conn.QueryRow(ctx, sql, arguments...).Scan(into...) })
}
