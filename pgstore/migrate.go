package pgstore

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/jackc/pgx/v5"

	"headwater/lineage"
	"headwater/migrations"
)

// A schemaVersion says which SQL has built a store.
type schemaVersion struct {
	migration   int    // the number of the last one; zero where there is no schema
	definitions string // a digest of their text
}

// The digest is kept as the table's comment, which a store of any age has room for.
const schemaVersionSQL = `
	SELECT coalesce(max(version_id), 0), coalesce(obj_description('lineage._migration'::regclass, 'pg_class'), '')
	FROM lineage._migration`

func (v *schemaVersion) scan(row pgx.Row) error { return row.Scan(&v.migration, &v.definitions) }

var ownVersion = sync.OnceValue(func() schemaVersion {
	return schemaVersion{migration: len(migrations.Numbered()), definitions: migrations.Digest()}
})

func isUnmigrated(err error) bool { return hasCode(err, "42P01", "3F000") }

// check returns nil if v is this program's version.
func (v schemaVersion) check() error {
	switch own := ownVersion(); {
	case v.migration > own.migration:
		return fmt.Errorf("%w: it has version %d, and this program knows %d; upgrade Headwater",
			lineage.ErrSchemaTooNew, v.migration, own.migration)
	case v.migration < own.migration:
		return fmt.Errorf("the lineage schema has version %d, and this program needs %d: run 'ingest migrate'",
			v.migration, own.migration)
	case v.definitions != own.definitions:
		return errors.New("the lineage schema's views and functions are not this program's: run 'ingest migrate'")
	}
	return nil
}

// needsNoMigration is also true of a newer schema, which no migration can mend.
func (v schemaVersion) needsNoMigration() bool {
	return v == ownVersion() || v.migration > ownVersion().migration
}

// Migrate creates the schema lineage, or brings it up to date, in one transaction.
// It costs one query if there is nothing to do, and several processes may call it
// at once. It fails with [lineage.ErrSchemaTooNew] if a later release has been there.
func (s *Store) Migrate(ctx context.Context) error {
	var stored schemaVersion
	if err := stored.scan(s.pool.QueryRow(ctx, schemaVersionSQL)); err != nil && !isUnmigrated(err) {
		return fmt.Errorf("read the schema's version: %w", err)
	}
	if stored.needsNoMigration() {
		return stored.check()
	}
	// Readers take no turn, and lock the views in any order, so one may deadlock with us.
	const attempts = 5
	options := pgx.TxOptions{IsoLevel: pgx.ReadCommitted, AccessMode: pgx.ReadWrite}
	for attempt := 1; ; attempt++ {
		err := pgx.BeginTxFunc(ctx, s.pool, options, func(tx pgx.Tx) error { return migrate(ctx, tx) })
		if !hasCode(err, "40P01") || attempt == attempts {
			return err
		}
	}
}

func migrate(ctx context.Context, tx pgx.Tx) error {
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1, $2)`, lockSpace, schemaLock); err != nil {
		return fmt.Errorf("wait for other writers: %w", err)
	}
	if err := prepareDatabase(ctx, tx); err != nil {
		return err
	}
	var stored schemaVersion
	if err := stored.scan(tx.QueryRow(ctx, schemaVersionSQL)); err != nil {
		return fmt.Errorf("read the schema's version: %w", err)
	}
	if stored.needsNoMigration() {
		return stored.check()
	}
	if _, err := tx.Exec(ctx, `SELECT set_config('lineage.own_views', $1::text[]::text, true)`,
		migrations.PublicViews()); err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	for _, script := range scriptsAfter(stored.migration) {
		if _, err := tx.Exec(ctx, script.SQL); err != nil {
			return fmt.Errorf("migrate: %s: %w", script.Name, explainDependents(err))
		}
	}
	if stored.migration > 0 && stored.migration <= migrations.LastWithDefinitions {
		if err := cleanOldStore(ctx, tx); err != nil {
			return err
		}
	}
	return recordVersion(ctx, tx, stored)
}

// scriptsAfter returns all that a store must run whose last migration has the given number.
func scriptsAfter(last int) []migrations.Script {
	numbered := migrations.Numbered()
	tablesOnly := max(last, migrations.LastWithDefinitions)
	var scripts []migrations.Script
	scripts = append(scripts, numbered[last:tablesOnly]...)
	scripts = append(scripts, migrations.Clear())
	scripts = append(scripts, numbered[tablesOnly:]...)
	return append(scripts, migrations.Definitions()...)
}

// explainDependents names what a user has built on our internal views or functions.
func explainDependents(err error) error {
	if server := serverError(err); server != nil && server.Code == "2BP01" {
		return fmt.Errorf("%w: %s; names that begin with an underscore are internal, so drop what rests on them",
			err, server.Detail)
	}
	return err
}

func recordVersion(ctx context.Context, tx pgx.Tx, before schemaVersion) error {
	own := ownVersion()
	var batch pgx.Batch
	batch.Queue(`INSERT INTO lineage._migration (version_id, is_applied)
	             SELECT generate_series($1::integer + 1, $2), true`, before.migration, own.migration)
	batch.Queue(`COMMENT ON TABLE lineage._migration IS '` + own.definitions + `'`)
	if err := send(ctx, tx, &batch); err != nil {
		return fmt.Errorf("record the schema's version: %w", err)
	}
	return nil
}

const createVersionTableSQL = `
	CREATE TABLE lineage._migration (
	  id         integer PRIMARY KEY GENERATED BY DEFAULT AS IDENTITY,
	  version_id bigint NOT NULL,
	  is_applied boolean NOT NULL,
	  tstamp     timestamp NOT NULL DEFAULT now())`

// prepareDatabase leaves the transaction with a schema, a table of its versions, and its owner's role.
func prepareDatabase(ctx context.Context, tx pgx.Tx) error {
	var (
		server    int
		encoding  string
		hasSchema bool
		owner     *string
	)
	// The catalogs are read as tables, since their caches may be older than our wait for the lock.
	if err := tx.QueryRow(ctx, `
		SELECT current_setting('server_version_num')::integer, current_setting('server_encoding'),
		       EXISTS (SELECT FROM pg_namespace WHERE nspname = 'lineage'),
		       (SELECT pg_get_userbyid(c.relowner) FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		        WHERE (n.nspname, c.relname) = ('lineage', '_migration'))`,
	).Scan(&server, &encoding, &hasSchema, &owner); err != nil {
		return fmt.Errorf("inspect the database: %w", err)
	}
	switch {
	case server < 150000:
		return fmt.Errorf("the server is PostgreSQL %d, and the lineage store needs 15 or later", server/10000)
	case encoding != "UTF8":
		return fmt.Errorf("the database's encoding is %s, and the lineage store needs one created with ENCODING 'UTF8'",
			encoding)
	case owner != nil:
		// Whoever owns the functions reads every tenant, so an administrator's migration must not take them over.
		if _, err := tx.Exec(ctx, `SELECT set_config('role', $1, true)`, *owner); err != nil {
			return fmt.Errorf("act as %q, who owns the lineage schema: %w", *owner, err)
		}
		return nil
	}
	// A schema's owner need not be allowed to create schemas, which even IF NOT EXISTS asks.
	if !hasSchema {
		if _, err := tx.Exec(ctx, `CREATE SCHEMA lineage`); err != nil {
			return fmt.Errorf("create the schema lineage: %w", err)
		}
	}
	if _, err := tx.Exec(ctx, createVersionTableSQL); err != nil {
		return fmt.Errorf("create the table of versions: %w", err)
	}
	return nil
}
