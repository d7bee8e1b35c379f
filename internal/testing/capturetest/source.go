// Package capturetest sets up captured databases for tests, and reads back the
// lineage that capture gives them.
package capturetest

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"headwater/extractor"
	"headwater/internal/pg/pgserver"
	"headwater/internal/source/capture"
	"headwater/internal/testing/testenv"
)

// The roles of every server. Neither is a superuser.
const (
	Writer   = "etl"
	Reader   = "lineage_reader"
	password = "test"
)

var databases atomic.Int64

// Settings are those of a server that StartServer starts.
func Settings() map[string]string {
	settings := capture.ServerSettings()
	settings["max_prepared_transactions"] = "10"
	return settings
}

// StartServer starts a server that writes the log that capture needs.
func StartServer(t testing.TB, options pgserver.PostgresOptions) *pgserver.Postgres {
	t.Helper()
	settings := Settings()
	maps.Copy(settings, options.Settings)
	options.Settings = settings
	server := testenv.Postgres(t, options)
	Exec(t, server.URL(), fmt.Sprintf(`
		CREATE ROLE %s LOGIN PASSWORD '%[3]s' IN ROLE pg_read_server_files, pg_write_server_files, pg_execute_server_program;
		CREATE ROLE %[2]s LOGIN PASSWORD '%[3]s'`, Writer, Reader, password))
	return server
}

// A Source is a database of Writer's, and the state of capturing it.
type Source struct {
	T        testing.TB
	Server   *pgserver.Postgres
	Database string
	StateDir string
	// Lineage is where Capture publishes to.
	*Lineage
}

// NewSource creates an empty database, in which capture is not yet installed.
func NewSource(t testing.TB, server *pgserver.Postgres, store *Store, createOptions ...string) *Source {
	t.Helper()
	name := fmt.Sprintf("source_%d", databases.Add(1))
	Exec(t, server.URL(), "CREATE DATABASE "+name+" OWNER "+Writer+" "+strings.Join(createOptions, " "))
	return &Source{T: t, Server: server, Database: name, StateDir: t.TempDir(), Lineage: store.Lineage(t, name)}
}

// Installed is NewSource followed by Install.
func Installed(t testing.TB, server *pgserver.Postgres, store *Store) *Source {
	t.Helper()
	s := NewSource(t, server, store)
	s.Install(capture.InstallOptions{})
	return s
}

// Install installs capture for Writer and Reader.
func (s *Source) Install(options capture.InstallOptions) {
	s.T.Helper()
	options.Roles, options.Reader = append(options.Roles, Writer), Reader
	if _, err := capture.Install(s.T.Context(), s.AdminURL(), options); err != nil {
		s.T.Fatal(err)
	}
}

// AdminURL is the superuser's, whose statements are not captured.
func (s *Source) AdminURL() string { return s.Server.DatabaseURL(s.Database) }

// WriterURL is the captured role's.
func (s *Source) WriterURL() string { return s.Server.RoleURL(Writer, password, s.Database) }

// ReaderURL is the one that capture runs with.
func (s *Source) ReaderURL() string { return s.Server.RoleURL(Reader, password, s.Database) }

// Config returns the configuration of one run that catches up and stops.
func (s *Source) Config() capture.Config {
	return capture.Config{
		Source: s.ReaderURL(), StateDir: s.StateDir, Namespace: s.Namespace,
		Sink: s.Lineage, Extract: extractor.Extract, Once: true,
	}
}

// Capture publishes all that has committed.
func (s *Source) Capture() {
	s.T.Helper()
	if err := capture.Run(s.T.Context(), s.Config()); err != nil {
		s.T.Fatal(err)
	}
}

// Write runs statements in a new session of Writer, each as a query of its own.
func (s *Source) Write(statements ...string) {
	s.T.Helper()
	Exec(s.T, s.WriterURL(), statements...)
}

// Admin is Write for the superuser.
func (s *Source) Admin(statements ...string) {
	s.T.Helper()
	Exec(s.T, s.AdminURL(), statements...)
}

// Tool returns a command that runs one of the server's client programs.
func (s *Source) Tool(name string, args ...string) *exec.Cmd {
	return exec.CommandContext(s.T.Context(), filepath.Join(s.Server.BinDir(), name), args...)
}

// A Session is a connection that ends with its test.
type Session struct {
	*pgx.Conn
	t testing.TB
}

// Connect opens a Session.
func Connect(t testing.TB, url string) *Session {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	s := &Session{Conn: conn, t: t}
	t.Cleanup(s.End)
	return s
}

// Run sends each statement as a simple query.
func (s *Session) Run(statements ...string) {
	s.t.Helper()
	for _, statement := range statements {
		if _, err := s.Exec(s.t.Context(), statement); err != nil {
			s.t.Fatalf("%s: %v", statement, err)
		}
	}
}

// Strings returns the one column of a query.
func (s *Session) Strings(query string, args ...any) []string {
	s.t.Helper()
	rows, _ := s.Query(s.t.Context(), query, args...) // CollectRows returns the error
	values, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		s.t.Fatalf("%s: %v", query, err)
	}
	return values
}

// End disconnects.
func (s *Session) End() { _ = s.Close(context.Background()) }

// Exec runs statements in a session of their own.
func Exec(t testing.TB, url string, statements ...string) {
	t.Helper()
	s := Connect(t, url)
	defer s.End()
	s.Run(statements...)
}

// RotateLog has the server go on in the log file NAME.json.
func (s *Source) RotateLog(name string) {
	s.T.Helper()
	admin := Connect(s.T, s.AdminURL())
	defer admin.End()
	admin.Run("ALTER SYSTEM SET log_filename = '"+name+".log'", "SELECT pg_reload_conf()")
	testenv.Eventually(s.T, func() error {
		if current := admin.Strings("SELECT coalesce(pg_current_logfile('jsonlog'), '')")[0]; current != "log/"+name+".json" {
			return fmt.Errorf("the log is still %s", current)
		}
		return nil
	})
}

// Rename renames the database, to which no session may be connected.
func (s *Source) Rename(name string) {
	s.T.Helper()
	Exec(s.T, s.Server.URL(), "ALTER DATABASE "+s.Database+" RENAME TO "+name)
	s.Database = name
}

// Reload changes a setting of the server, and returns once new sessions have it.
func (s *Source) Reload(setting, value string) {
	s.T.Helper()
	s.Admin(fmt.Sprintf("ALTER SYSTEM SET %s = '%s'", setting, value), "SELECT pg_reload_conf()")
	testenv.Eventually(s.T, func() error {
		admin := Connect(s.T, s.AdminURL())
		defer admin.End()
		if now := admin.Strings("SELECT current_setting($1)", setting)[0]; now != value {
			return fmt.Errorf("%s is still %s", setting, now)
		}
		return nil
	})
}
