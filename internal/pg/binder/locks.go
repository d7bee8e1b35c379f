package binder

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
	"headwater/internal/pg/sqltext"
)

// The server's codes for a lock that was not granted in time, and for an object that is not ready.
const lockNotAvailable, notReady = "55P03", "55000"

// PastLocks is a server that refuses a statement whose tables are locked, where another would
// fail the whole routine. A load that is running holds such locks, and its routine is wanted then.
type PastLocks struct {
	routine.Server
	// Refused says that it has, so that what it has bound is worth binding again later.
	Refused bool
	// locked are the names of the tables that were locked then. It waits for none of them again.
	locked []string
}

// Describe implements routine.Server.
func (s *PastLocks) Describe(
	ctx context.Context, searchPath, sql string, parameterTypes []uint32,
) (*pgtree.Tree, *pgconn.StatementDescription, error) {
	locked := &pgconn.PgError{Severity: "ERROR", Code: notReady, Message: "a table is locked"}
	if s.Refused && slices.ContainsFunc(sqltext.PossibleNames(sql), s.isLocked) {
		return nil, nil, locked
	}
	tree, description, err := s.Server.Describe(ctx, searchPath, sql, parameterTypes)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.Code != lockNotAvailable {
		return tree, description, err
	}
	rows, _ := s.Query(ctx, lockedSQL) // CollectRows reports the error
	if s.locked, err = pgx.CollectRows(rows, pgx.RowTo[string]); err != nil {
		return nil, nil, err
	}
	s.Refused = true
	return nil, nil, locked
}

func (s *PastLocks) isLocked(name string) bool { return slices.Contains(s.locked, name) }

// Binding takes at most ROW EXCLUSIVE, which these modes conflict with.
const lockedSQL = `
SELECT DISTINCT relname::text FROM pg_catalog.pg_locks JOIN pg_catalog.pg_class c ON c.oid = relation
WHERE mode IN ('ShareLock', 'ShareRowExclusiveLock', 'ExclusiveLock', 'AccessExclusiveLock')
  AND database = (SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database())`
