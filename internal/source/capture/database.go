package capture

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/internal/source/capture/replay"
	"headwater/internal/source/capture/serverlog"
)

// queryTimeout ends the wait for a server that has gone without closing the connection.
const queryTimeout = 2 * time.Minute

// A database is the connection to the followed database. It is the replayer's
// Server and the cursor's Folder.
type database struct {
	conn     *pgx.Conn
	identity catalog.Identity
}

// A status is what headwater_capture.status() returns.
type status struct {
	installation
	incarnation
	Now                time.Time
	TimeZone, Encoding string
	// Roles gives each captured role's mode.
	Roles map[string]string
	// Missing are the settings and triggers of the installation that are gone.
	Missing []string
}

type installation struct {
	Version     int
	Token       string
	InstalledAt time.Time
	LogFile     string
	LogOffset   int64
}

// An incarnation tells whether a server has gone on from where it was last seen.
type incarnation struct {
	Started  time.Time
	Timeline string
	// Flushed is the end of the durable WAL. Only a restore moves it back.
	Flushed uint64
}

const sessionSQL = `
SELECT pg_catalog.pg_is_in_recovery(), pg_catalog.to_regnamespace('headwater_capture') IS NOT NULL,
       coalesce(pg_catalog.current_setting('headwater.capture', true), '') <> '',
       pg_catalog.current_setting('server_encoding')`

// quietSQL keeps a captured superuser's own polling out of the log.
const quietSQL = `SET debug_print_parse = off; SET log_min_duration_statement = -1; SET auto_explain.log_min_duration = -1`

func openDatabase(ctx context.Context, config *pgx.ConnConfig) (_ *database, err error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("connect to the source: %w", err)
	}
	s := &database{conn: conn}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	if s.identity, err = catalog.Identify(ctx, conn); err != nil {
		if s.identity.Version != 0 {
			err = fatalError{err}
		}
		return nil, err
	}
	var standby, installed, captured bool
	var encoding string
	if err := s.get(ctx, sessionSQL, nil, &standby, &installed, &captured, &encoding); err != nil {
		return nil, err
	}
	switch {
	case standby:
		return nil, errors.New("the source is a standby: capture follows the primary, or a standby once it is promoted")
	case !installed:
		return nil, fatalf("capture is not installed in database %q: run 'ingest capture install' as a superuser", s.identity.Database)
	case captured:
		if _, err := conn.Exec(ctx, quietSQL); err != nil {
			return nil, fatalf("role %q is captured, so reading the log would add to it: run capture as the role given to --reader", config.User)
		}
	}
	if encoding == "SQL_ASCII" {
		_, err = conn.Exec(ctx, "SET client_encoding = SQL_ASCII") // or a name that is not UTF-8 fails every query
	}
	return s, err
}

func (s *database) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = s.conn.Close(ctx) // nothing was written on it
}

// isRefusal reports whether the server answered, and only other settings can mend its answer.
func isRefusal(err error) bool {
	const badLogin, badPassword, noDatabase, noPrivilege, noSchema, noFunction = "28000", "28P01", "3D000", "42501", "3F000", "42883"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch refusal.Code {
		case badLogin, badPassword, noDatabase, noPrivilege, noSchema, noFunction:
			return true
		}
	}
	return false
}

// get runs a query that returns one row.
func (s *database) get(ctx context.Context, sql string, args []any, into ...any) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	err := s.conn.QueryRow(ctx, sql, args...).Scan(into...)
	if err == nil {
		return nil
	}
	if isRefusal(err) {
		return fmt.Errorf("query the source: %w; 'ingest capture install --reader %s' grants what capture needs", err, s.conn.Config().User)
	}
	return fmt.Errorf("query the source: %w", err)
}

func (s *database) status(ctx context.Context) (*status, error) {
	var st *status
	if err := s.get(ctx, "SELECT headwater_capture.status()", nil, &st); err != nil {
		return nil, err
	}
	switch {
	case st == nil:
		return nil, fatalf("the installation's own table is empty: run 'ingest capture install' again")
	case st.Version > installVersion:
		return nil, fatalf("capture was installed in the source by a newer Headwater: run that version or a later one")
	case st.Version < installVersion:
		return nil, fatalf("capture was installed in the source by an older Headwater: run 'ingest capture install' again")
	}
	return st, nil
}

func (s *database) Files(ctx context.Context) ([]serverlog.File, error) {
	return value[[]serverlog.File](ctx, s, "SELECT jsonb_agg(f) FROM headwater_capture.log_files() f")
}

func (s *database) Read(ctx context.Context, name string, offset, length int64) (serverlog.Chunk, error) {
	var c serverlog.Chunk
	err := s.get(ctx, "SELECT * FROM headwater_capture.read_log($1, $2, $3)", []any{name, offset, length},
		&c.Lines, &c.Read, &c.End, &c.Last.Offset, &c.Last.Stamp)
	return c, err
}

func (s *database) Stamp(ctx context.Context, name string, offset int64) (string, error) {
	return value[string](ctx, s, "SELECT headwater_capture.log_stamp($1, $2)", name, offset)
}

func (s *database) Outcomes(ctx context.Context, xids []uint32) (map[uint32]replay.Outcome, error) {
	return value[map[uint32]replay.Outcome](ctx, s, "SELECT jsonb_object_agg(xid, outcome) FROM headwater_capture.outcomes($1)", xids)
}

func (s *database) relations(ctx context.Context) ([]pgtree.OID, error) {
	return value[[]pgtree.OID](ctx, s, "SELECT to_jsonb(headwater_capture.relations()::bigint[])")
}

func (s *database) routines(ctx context.Context) ([]pgtree.OID, error) {
	return value[[]pgtree.OID](ctx, s, "SELECT to_jsonb(headwater_capture.routines()::bigint[])")
}

func (s *database) Tables(ctx context.Context, oids []pgtree.OID) ([]*replay.Table, error) {
	return value[[]*replay.Table](ctx, s, "SELECT headwater_capture.describe_tables($1::bigint[]::oid[])", oids)
}

func (s *database) Functions(ctx context.Context, oids []pgtree.OID) ([]*replay.Function, error) {
	return value[[]*replay.Function](ctx, s, "SELECT headwater_capture.describe_functions($1::bigint[]::oid[])", oids)
}

// mark has the server log which sessions and transactions are over. With a
// token it logs even if none is.
func (s *database) mark(ctx context.Context, token *string, sessions, transactions []string) error {
	return s.get(ctx, "SELECT headwater_capture.mark($1, $2, $3)", []any{token, sessions, transactions}, nil)
}

func value[T any](ctx context.Context, s *database, sql string, args ...any) (T, error) {
	var v T
	err := s.get(ctx, sql, args, &v)
	return v, err
}
