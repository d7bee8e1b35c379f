package pgstore

import (
	"context"
	"fmt"
	"io/fs"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"headwater/lineage"
	"headwater/migrations"
)

const schemaVersionSQL = `SELECT coalesce(max(version_id), 0) FROM lineage._migration`

// ownVersion is the number of this program's last migration. They count from 1.
var ownVersion = sync.OnceValue(func() int64 {
	files, _ := fs.Glob(migrations.Files, "*.sql") // fails only on a bad pattern
	return int64(len(files))
})

func isUnmigrated(err error) bool { return hasCode(err, "42P01", "3F000") }

func checkVersion(version int64) error {
	switch {
	case version > ownVersion():
		return fmt.Errorf("%w: it has version %d, and this program knows %d; upgrade Headwater",
			lineage.ErrSchemaTooNew, version, ownVersion())
	case version < ownVersion():
		return fmt.Errorf("the lineage schema has version %d, and this program needs %d: run 'ingest migrate'", version, ownVersion())
	}
	return nil
}

// Migrate creates the schema lineage, or brings it up to date. It costs one query
// if there is nothing to do, and several processes may call it at once. It fails
// with [lineage.ErrSchemaTooNew] if a later release has been there.
func (s *Store) Migrate(ctx context.Context) error {
	var version int64
	err := s.pool.QueryRow(ctx, schemaVersionSQL).Scan(&version)
	if err != nil && !isUnmigrated(err) {
		return fmt.Errorf("read the schema's version: %w", err)
	}
	if version >= ownVersion() {
		return checkVersion(version)
	}
	return s.holding(ctx, schemaLock, func(conn *pgx.Conn) error {
		if err := prepareDatabase(ctx, conn); err != nil {
			return err
		}
		db := stdlib.OpenDB(*conn.Config())
		defer func() { _ = db.Close() }()
		provider, err := goose.NewProvider(goose.DialectPostgres, db, migrations.Files,
			goose.WithTableName("lineage._migration"), goose.WithDisableGlobalRegistry(true))
		if err != nil {
			return fmt.Errorf("read migrations: %w", err)
		}
		if _, err := provider.Up(ctx); err != nil {
			return fmt.Errorf("migrate: %w", err)
		}
		if err := conn.QueryRow(ctx, schemaVersionSQL).Scan(&version); err != nil {
			return fmt.Errorf("read the schema's version: %w", err)
		}
		return checkVersion(version)
	})
}

func prepareDatabase(ctx context.Context, conn *pgx.Conn) error {
	var (
		server    int
		encoding  string
		hasSchema bool
	)
	if err := conn.QueryRow(ctx, `
		SELECT current_setting('server_version_num')::integer, current_setting('server_encoding'),
		       to_regnamespace('lineage') IS NOT NULL`).Scan(&server, &encoding, &hasSchema); err != nil {
		return fmt.Errorf("inspect the database: %w", err)
	}
	switch {
	case server < 150000:
		return fmt.Errorf("the server is PostgreSQL %d, and the lineage store needs 15 or later", server/10000)
	case encoding != "UTF8":
		return fmt.Errorf("the database's encoding is %s, and the lineage store needs one created with ENCODING 'UTF8'", encoding)
	case hasSchema:
		// Its owner need not be allowed to create schemas, which even IF NOT EXISTS asks.
		return nil
	}
	if _, err := conn.Exec(ctx, `CREATE SCHEMA lineage`); err != nil {
		return fmt.Errorf("create the schema lineage: %w", err)
	}
	return nil
}
