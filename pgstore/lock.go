package pgstore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Advisory locks are (lockSpace, n). The schema's is taken first, and the others in
// rising order of n. Each ends with its transaction, so none is left in a pooler.
const (
	lockSpace       = 0x48574452 // "HWDR"
	collectorLock   = 0
	schemaLock      = 1 // shared by writers, and held alone by a migration
	firstTenantLock = 2
	// Tenants share this many locks, which bounds how many a transaction holds.
	tenantLocks = 64
)

// stallLimit is how long a writer may hold its locks without a word.
const stallLimit = "15s"

// Every statement of a change finds its rows by key. Its plan is kept for the
// session, so it must not depend on how small the tables were at first.
const beginChangeSQL = `
	BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE;
	SET LOCAL idle_in_transaction_session_timeout = '` + stallLimit + `';
	SET LOCAL lock_timeout = '` + stallLimit + `';
	SET LOCAL plan_cache_mode = force_generic_plan;
	SET LOCAL jit = off; SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off;
	SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off;
	SET LOCAL enable_material = off; SET LOCAL enable_memoize = off`

// No timeout ends a session that froze in the middle of a message.
const evictStalledSQL = `
	SELECT pg_terminate_backend(a.pid)
	FROM pg_locks l JOIN pg_stat_activity a USING (pid)
	WHERE l.locktype = 'advisory' AND (l.classid, l.objid, l.objsubid) = ($1, $2, 2) AND l.mode = 'ShareLock'
	  AND a.datname = current_database() AND a.wait_event_type = 'Client'
	  AND a.state_change < now() - interval '` + stallLimit + `'`

// change runs f in a transaction during which the schema is this program's.
func (s *Store) change(ctx context.Context, f func(pgx.Tx) error) error {
	err := pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{BeginQuery: beginChangeSQL}, func(tx pgx.Tx) error {
		var (
			batch   pgx.Batch
			version schemaVersion
		)
		batch.Queue(`SELECT pg_advisory_xact_lock_shared($1, $2)`, lockSpace, schemaLock)
		batch.Queue(schemaVersionSQL).QueryRow(version.scan)
		if err := send(ctx, tx, &batch); err != nil && !isUnmigrated(err) {
			return fmt.Errorf("read the schema's version: %w", err)
		}
		if err := version.check(); err != nil {
			return err
		}
		return f(tx)
	})
	if hasCode(err, "55P03") {
		_, evictErr := s.pool.Exec(ctx, evictStalledSQL, lockSpace, schemaLock)
		return errors.Join(err, evictErr)
	}
	return err
}

// changeUnless is change, but undoes what f did if dryRun is set.
func (s *Store) changeUnless(ctx context.Context, dryRun bool, f func(pgx.Tx) error) error {
	err := s.change(ctx, func(tx pgx.Tx) error {
		if err := f(tx); err != nil || !dryRun {
			return err
		}
		return errDryRun
	})
	if errors.Is(err, errDryRun) {
		return nil
	}
	return err
}

// lockTenants waits for the tenants' other writers, and returns the database's time.
func lockTenants(ctx context.Context, tx pgx.Tx, tenants map[string]bool) (now time.Time, err error) {
	locks := map[int32]bool{}
	for tenant := range tenants {
		locks[firstTenantLock+int32(keyOf(tenant)[0]%tenantLocks)] = true
	}
	if err := tx.QueryRow(ctx, `SELECT now(), count(pg_advisory_xact_lock($1, n)::text) FROM unnest($2::integer[]) n`,
		lockSpace, slices.Sorted(maps.Keys(locks))).Scan(&now, nil); err != nil {
		return now, fmt.Errorf("wait for other writers: %w", err)
	}
	return now, nil
}

// serverError returns nil for an error that PostgreSQL did not raise.
func serverError(err error) *pgconn.PgError {
	server, _ := errors.AsType[*pgconn.PgError](err)
	return server
}

func hasCode(err error, codes ...string) bool {
	server := serverError(err)
	return server != nil && slices.Contains(codes, server.Code)
}
