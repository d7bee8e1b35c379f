package pgstore

import (
	"context"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// adaptToPoolers makes a pool do without named prepared statements once it meets a
// pooler. One in transaction mode gives each transaction to any of its server
// connections, where such a statement may be missing, or be another client's.
//
// A pooler shows itself by making up the process ID that it gives a client.
func adaptToPoolers(config *pgxpool.Config) {
	if config.ConnConfig.DefaultQueryExecMode != pgx.QueryExecModeCacheStatement {
		return // the URL has chosen a mode that names none
	}
	var pooled atomic.Bool
	config.BeforeConnect = func(_ context.Context, config *pgx.ConnConfig) error {
		if pooled.Load() {
			config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
		}
		return nil
	}
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		var process uint32
		if err := conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeExec).Scan(&process); err != nil {
			return err
		}
		if process != conn.PgConn().PID() {
			pooled.Store(true)
		}
		return nil
	}
	// The pool replaces a connection that was made before this was known.
	config.PrepareConn = func(_ context.Context, conn *pgx.Conn) (bool, error) {
		return !pooled.Load() || conn.Config().DefaultQueryExecMode != pgx.QueryExecModeCacheStatement, nil
	}
}
