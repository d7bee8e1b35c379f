package scan

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/pg/binder"
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/dependents"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
)

// While we wait for one of a statement's tables, DDL may be waiting for another that we hold.
// After one such wait, a pass waits no more: many statements may name the table that is locked.
const (
	lockTimeout     = 100 * time.Millisecond
	lockTimeoutNext = time.Millisecond
)

// A server is the source, through whichever connection is open.
type server struct {
	config *pgx.ConnConfig
	*binder.Binder
	standby bool
	library *routine.Library
}

// begin readies the server for a pass, and says which database it is now.
func (s *server) begin(ctx context.Context) (identity catalog.Identity, err error) {
	if s.Binder != nil {
		// A connection that went while it was idle is no reason to skip a pass.
		if identity, err = catalog.Identify(ctx, s); err == nil {
			s.LockTimeout = lockTimeout
			return identity, nil
		}
		s.close()
	}
	if s.Binder, err = binder.ConnectConfig(ctx, s.config); err != nil {
		return identity, err
	}
	s.LockTimeout, s.library = lockTimeout, routine.NewLibrary(s)
	rows, _ := s.Query(ctx, "SELECT pg_catalog.pg_is_in_recovery()") // CollectOneRow reports the error
	if s.standby, err = pgx.CollectOneRow(rows, pgx.RowTo[bool]); err != nil {
		return identity, err
	}
	// Otherwise a server that sends no trees would only seem to refuse every statement.
	if _, err := s.probe(ctx, "pg_catalog", "SELECT 1"); err != nil {
		return identity, fmt.Errorf("the source does not show how it binds statements: %w", err)
	}
	return s.Identity, nil
}

func (s *server) close() {
	if s.Binder != nil {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		_ = s.Close(ctx) // Nothing is left to lose.
		s.Binder = nil
	}
}

func (s *server) probe(ctx context.Context, searchPath, sql string) (*pgtree.Tree, error) {
	tree, err := s.ProbeUnrecorded(ctx, searchPath, sql)
	return tree, s.noteFailure(err)
}

// Describe implements routine.Server.
func (s *server) Describe(
	ctx context.Context, searchPath, sql string, parameterTypes []uint32,
) (*pgtree.Tree, *pgconn.StatementDescription, error) {
	tree, description, err := binder.Unrecorded{Binder: s.Binder}.Describe(ctx, searchPath, sql, parameterTypes)
	return tree, description, s.noteFailure(err)
}

// tooComplex is the server's own code for a statement that is past its limits.
const tooComplex = "54001"

// noteFailure makes a tree that cannot be read the fault of its statement, which must not fail every pass.
func (s *server) noteFailure(err error) error {
	switch {
	case dependents.IsLocked(err):
		s.LockTimeout = lockTimeoutNext
	case err != nil && !s.Closed() && !errors.As(err, new(*pgconn.PgError)) && !errors.Is(err, context.Canceled):
		return &pgconn.PgError{Severity: "ERROR", Code: tooComplex, Message: err.Error()}
	}
	return err
}
