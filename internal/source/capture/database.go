package capture

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/internal/source/capture/replay"
	"headwater/internal/source/capture/serverlog"
)

// queryTimeout ends the wait for a server that has gone without closing the connection.
const queryTimeout = 2 * time.Minute

// A database is the connection to the followed database. It is the replayer's
// Server and the cursor's Folder. Each call is one transaction that leaves nothing
// behind in the session, so a pooler may give the next one to another.
type database struct {
	conn     *pgx.Conn
	identity catalog.Identity
	// formerNames says that the log to be read may know the database by another name.
	formerNames bool
	// lines is the buffer of each chunk of the log in turn.
	lines pgtype.PreallocBytes
}

// session is what sessionSQL returns.
type session struct {
	Standby, Installed, Outdated, Captured bool
	Encoding                               string
}

const sessionSQL = `
SELECT pg_catalog.jsonb_build_object(
  'Standby', pg_catalog.pg_is_in_recovery(),
  'Installed', pg_catalog.to_regnamespace('headwater_capture') IS NOT NULL,
  'Outdated', EXISTS (
    SELECT FROM pg_catalog.pg_class
    WHERE relnamespace = pg_catalog.to_regnamespace('headwater_capture') AND relname = 'installation'),
  'Captured', coalesce(pg_catalog.current_setting('headwater.capture', true), '') <> '',
  'Encoding', pg_catalog.current_setting('server_encoding'))`

// quiet keeps a captured superuser's own polling out of the log. These are given at login
// and not with SET, which behind a pooler would silence other clients' statements.
var quiet = map[string]string{
	"headwater.capture": "", "debug_print_parse": "off", "log_statement": "none",
	"log_min_duration_statement": "-1", "auto_explain.log_min_duration": "-1",
}

func connect(ctx context.Context, config *pgx.ConnConfig) (*database, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("connect to the source: %w", err)
	}
	catalog.SpeedUpJSON(conn)
	return &database{conn: conn}, nil
}

// openDatabase connects to a database that can be followed.
func openDatabase(ctx context.Context, config *pgx.ConnConfig) (*database, error) {
	s, err := connect(ctx, config)
	if err != nil {
		return nil, err
	}
	found, err := s.identify(ctx)
	if err == nil && !found.Captured && found.Encoding != "SQL_ASCII" {
		return s, nil
	}
	if s.close(); err != nil {
		return nil, err
	}
	return reopen(ctx, config.Copy(), found)
}

// reopen connects again, with the settings that the first connection lacked.
func reopen(ctx context.Context, config *pgx.ConnConfig, first session) (*database, error) {
	if first.Encoding == "SQL_ASCII" {
		config.RuntimeParams["client_encoding"] = "SQL_ASCII" // or a name that is not UTF-8 fails every query
	}
	if first.Captured {
		maps.Copy(config.RuntimeParams, quiet)
	}
	captured := fatalf("role %q is captured, so reading the log would add to it: "+
		"run capture as the role given to --reader", config.User)
	s, err := connect(ctx, config)
	if hasCode(err, noPrivilege, refusedByPooler) {
		return nil, captured
	} else if err != nil {
		return nil, err
	}
	found, err := s.identify(ctx)
	if err == nil && found.Captured {
		err = captured
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *database) identify(ctx context.Context) (found session, err error) {
	if s.identity, err = catalog.Identify(ctx, s.conn); err != nil {
		if s.identity.Version != 0 {
			err = fatalError{err}
		}
		return found, err
	}
	switch found, err = value[session](ctx, s, sessionSQL); {
	case err != nil:
	case found.Standby:
		err = errors.New("the source is a standby: capture follows the primary, or a standby once it is promoted")
	case !found.Installed:
		err = fatalf("capture is not installed in database %q: run 'ingest capture install' as a superuser. "+
			"If it was restored from a dump or upgraded, then run once with --carry-over", s.identity.Database)
	case found.Outdated:
		err = errOlderInstall
	}
	return found, err
}

func (s *database) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = s.conn.Close(ctx) // nothing was written on it
}

// The server's error codes that matter here.
const (
	badLogin        = "28000"
	badPassword     = "28P01"
	noDatabase      = "3D000"
	noSchema        = "3F000"
	noPrivilege     = "42501"
	noFunction      = "42883"
	refusedByPooler = "08P01"
)

func hasCode(err error, codes ...string) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains(codes, refusal.Code)
}

// isRefusal reports whether the server answered, and only other settings can mend its answer.
func isRefusal(err error) bool {
	return hasCode(err, badLogin, badPassword, noDatabase, noPrivilege, noSchema, noFunction)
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
		return fmt.Errorf("query the source: %w; 'ingest capture install --reader %s' grants what capture needs",
			err, s.conn.Config().User)
	}
	return fmt.Errorf("query the source: %w", err)
}

func (s *database) Files(ctx context.Context) ([]serverlog.File, error) {
	return value[[]serverlog.File](ctx, s, "SELECT jsonb_agg(f) FROM headwater_capture.log_files() f")
}

func (s *database) Read(ctx context.Context, name string, offset, length int64) (serverlog.Chunk, error) {
	var c serverlog.Chunk
	// A buffer that a long record has grown is not kept.
	if s.lines = s.lines[:cap(s.lines)]; len(s.lines) != serverlog.ChunkBytes {
		s.lines = make([]byte, serverlog.ChunkBytes)
	}
	err := s.get(ctx, "SELECT * FROM headwater_capture.read_log($1, $2, $3, $4)",
		[]any{name, offset, length, s.formerNames},
		&s.lines, &c.Read, &c.End, &c.Last.Offset, &c.Last.Stamp)
	c.Lines = s.lines
	return c, err
}

func (s *database) Stamp(ctx context.Context, name string, offset int64) (string, error) {
	return value[string](ctx, s, "SELECT headwater_capture.log_stamp($1, $2)", name, offset)
}

func (s *database) Outcomes(ctx context.Context, xids []uint32) (map[uint32]replay.Outcome, error) {
	return value[map[uint32]replay.Outcome](ctx, s,
		"SELECT jsonb_object_agg(xid, outcome) FROM headwater_capture.outcomes($1)", xids)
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

func (s *database) Links(ctx context.Context, oids []pgtree.OID) ([]catalog.Link, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	return catalog.LoadLinks(ctx, s.conn, oids)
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
