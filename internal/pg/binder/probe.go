// Package binder has a live PostgreSQL server bind statements without running them.
package binder

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
)

// A Binder has a server bind statements without running them. It holds one
// connection, and is not for concurrent use.
type Binder struct {
	Identity  catalog.Identity
	Namespace string

	conn *pgx.Conn
	// trees are the texts that the server has sent during a probe.
	trees []string
	made  made
	block block
}

// Connect opens a binder. Its role needs USAGE on schemas, and no other privilege.
func Connect(ctx context.Context, dsn string) (*Binder, error) {
	config, err := pgx.ParseConfig(dsn)
	if err != nil {
		return nil, fmt.Errorf("the source's address: %w", err)
	}
	b := &Binder{Namespace: catalog.Namespace(&config.Config), made: newMade()}
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) {
		if notice.Routine == "elog_node_display" {
			b.trees = append(b.trees, notice.Detail)
		}
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	if b.conn, err = pgx.ConnectConfig(ctx, config); err != nil {
		return nil, fmt.Errorf("connect to the source: %w", err)
	}
	if b.Identity, err = catalog.Identify(ctx, b.conn); err != nil {
		return nil, errors.Join(err, b.Close(ctx))
	}
	return b, nil
}

// User returns the role that the binder connected as.
func (b *Binder) User() string { return b.conn.Config().User }

// Close closes the connection.
func (b *Binder) Close(ctx context.Context) error { return b.conn.Close(ctx) }

// Closed reports whether the connection is gone, so that no later call can succeed.
func (b *Binder) Closed() bool { return b.conn.IsClosed() }

// Binding takes the statement's table locks, so it must not queue behind DDL
// for long, and hold others up in turn. A timeout that the user set is kept.
const beginProbe = `BEGIN READ ONLY;
SELECT pg_catalog.set_config('lock_timeout', '5s', true) WHERE pg_catalog.current_setting('lock_timeout') = '0';
SET LOCAL client_min_messages = log; SET LOCAL debug_pretty_print = off; SET LOCAL debug_print_parse = on`

// Probe returns the tree to which the server binds one statement. It sends only
// Parse, in a read-only transaction.
func (b *Binder) Probe(ctx context.Context, sql string) (*pgtree.Tree, error) {
	conn := b.conn.PgConn()
	if err := conn.Exec(ctx, beginProbe).Close(); err != nil {
		return nil, fmt.Errorf("start a probe: %w", err)
	}
	b.trees = nil
	_, err := conn.Prepare(ctx, "", sql, nil)
	trees := b.trees
	if rollback := conn.Exec(ctx, "ROLLBACK").Close(); err == nil {
		err = rollback
	}
	switch {
	case err != nil:
		return nil, err
	case len(trees) == 0:
		return nil, errors.New("the server sent no tree for the statement")
	}
	// Binding can run other statements, such as those of a domain's check.
	return pgtree.Parse(trees[0])
}
