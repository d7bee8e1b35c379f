// Package pgstore holds every statement that is sent to the lineage database.
package pgstore

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// A Store is a pool of connections to one lineage database. It is safe for
// concurrent use.
type Store struct {
	pool *pgxpool.Pool
}

// Open returns a Store for a PostgreSQL URL or keyword string. It connects on
// first use, so that a consumer can start while the database is down.
func Open(ctx context.Context, databaseURL string) (*Store, error) {
	config, err := pgxpool.ParseConfig(databaseURL)
	if err != nil {
		// pgx's own message may quote a password that it could not recognise.
		return nil, errors.New("the database URL is not valid: expected postgres://user:password@host:port/database")
	}
	if _, named := config.ConnConfig.RuntimeParams["application_name"]; !named {
		config.ConnConfig.RuntimeParams["application_name"] = "headwater"
	}
	adaptToPoolers(config)
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("open the lineage database: %w", err)
	}
	return &Store{pool: pool}, nil
}

// Close waits for running calls and closes every connection.
func (s *Store) Close() { s.pool.Close() }

// read runs f on one read-only snapshot of a tenant. The empty tenant is the
// role's default one.
func (s *Store) read(ctx context.Context, tenant string, f func(pgx.Tx) error) error {
	options := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	return pgx.BeginTxFunc(ctx, s.pool, options, func(tx pgx.Tx) error {
		if tenant != "" {
			if _, err := tx.Exec(ctx, `SELECT set_config('lineage.tenant', $1, true)`, tenant); err != nil {
				return fmt.Errorf("choose tenant: %w", err)
			}
		}
		return f(tx)
	})
}
