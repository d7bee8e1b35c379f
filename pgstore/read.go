package pgstore

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// The kinds of failed read, for errors.Is. Each comes inside a *ReadError.
var (
	ErrNotFound    = errors.New("the name was never seen")
	ErrAmbiguous   = errors.New("the name is ambiguous")
	ErrBadArgument = errors.New("an argument is not valid")
	ErrTooManyRows = errors.New("the answer has too many rows")
	ErrForbidden   = errors.New("the role may not read this lineage")
	ErrNotMigrated = errors.New("the database holds no lineage schema")
	ErrUnreachable = errors.New("the database cannot be reached")
)

// A ReadError is a failed read, worded for whoever asked.
type ReadError struct {
	// Kind is one of this package's Err values.
	Kind    error
	Message string
	// Hint says what to try instead. It may be empty.
	Hint string
}

func (e *ReadError) Error() string {
	if e.Hint == "" {
		return e.Message
	}
	return e.Message + "\n" + e.Hint
}

func (e *ReadError) Unwrap() error { return e.Kind }

// A Reader answers from one snapshot of one tenant. It uses only the public
// views and functions, so it works for any granted role and on a replica.
// It is not safe for concurrent use.
type Reader struct {
	tx pgx.Tx
}

// Read calls f with a Reader, which is valid until f returns. The empty tenant
// is the role's default one. A failure that the asker can mend is a *ReadError.
func (s *Store) Read(ctx context.Context, tenant string, f func(*Reader) error) error {
	err := s.read(ctx, tenant, func(tx pgx.Tx) error { return f(&Reader{tx: tx}) })
	return explainRead(err)
}

var readErrorKinds = map[string]error{
	"42P01": ErrNotFound,
	"42P09": ErrAmbiguous,
	"22023": ErrBadArgument,
	"22021": ErrBadArgument, // NUL or invalid UTF-8
	"54000": ErrTooManyRows,
	"42501": ErrForbidden,
}

func explainRead(err error) error {
	if connect, ok := errors.AsType[*pgconn.ConnectError](err); ok && !errors.Is(err, context.Canceled) {
		config := connect.Config
		return &ReadError{Kind: ErrUnreachable, Message: fmt.Sprintf("cannot connect to database %q at %s:%d as %q: %v",
			config.Database, config.Host, config.Port, config.User, rootCause(connect))}
	}
	server, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	// The lineage functions raise 42P01 for a name never seen, and PostgreSQL's
	// parser raises it, with a position, for a view that is missing.
	unknownToParser := server.Position > 0 &&
		(server.Code == "42P01" || server.Code == "42883" || server.Code == "42703")
	switch kind := readErrorKinds[server.Code]; {
	case server.Code == "3F000" || unknownToParser:
		return &ReadError{ErrNotMigrated, "this database has no lineage schema, or an outdated one",
			"Check the database URL, or run 'ingest migrate'."}
	case server.Code == "42501" && server.Hint == "":
		return &ReadError{kind, server.Message,
			"The schema's owner can allow it with 'ingest grant ROLE --tenant TENANT'."}
	case kind != nil:
		return &ReadError{kind, server.Message, server.Hint}
	}
	return err
}

// rootCause returns the innermost error; of several attempts, the last one's.
func rootCause(err error) error {
	for {
		next := errors.Unwrap(err)
		if joined, ok := err.(interface{ Unwrap() []error }); ok {
			attempts := joined.Unwrap()
			next = attempts[len(attempts)-1]
		}
		if next == nil {
			return err
		}
		err = next
	}
}

// selectAll returns a query's rows, whose columns are T's fields in order.
// The slice is never nil, so that it is an array in JSON.
func selectAll[T any](ctx context.Context, r *Reader, sql string, args ...any) ([]T, error) {
	rows, err := r.tx.Query(ctx, sql, args...)
	if err != nil {
		return nil, explainRead(err)
	}
	all, err := pgx.CollectRows(rows, pgx.RowToStructByPos[T])
	return all, explainRead(err)
}
