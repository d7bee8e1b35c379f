package pgserver_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"headwater/internal/pg/pgserver"
	"headwater/internal/platform/local"
	"headwater/internal/testing/testenv"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ask runs statements and returns the first value of the last one.
func ask(t *testing.T, url, sql string) string {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	check(t, err)
	results, err := conn.PgConn().Exec(t.Context(), sql).ReadAll()
	check(t, errors.Join(err, conn.Close(t.Context())))
	if rows := results[len(results)-1].Rows; len(rows) > 0 {
		return string(rows[0][0])
	}
	return ""
}

func expect(t *testing.T, url, sql, want string) {
	t.Helper()
	if got := ask(t, url, sql); got != want {
		t.Errorf("%s gave %q, want %q", sql, got, want)
	}
}

// The folder is private, so under root the server's account cannot reach it by name.
func TestLastingServer(t *testing.T) {
	t.Parallel()
	busy, err := local.Listen(0)
	check(t, err)
	defer func() { _ = busy.Close() }()
	options := pgserver.PostgresOptions{
		Dir:      filepath.Join(t.TempDir(), "it's a folder"),
		Port:     local.PortOf(busy),
		Settings: map[string]string{"cluster_name": `it's \ named`},
	}
	check(t, os.MkdirAll(filepath.Join(options.Dir, "data.new", "left-by-a-kill"), 0o700))
	server := testenv.Postgres(t, options)
	expect(t, server.URL(), "CREATE TABLE kept AS SELECT 7 AS n; SHOW cluster_name", `it's \ named`)

	if _, err := pgx.Connect(t.Context(), server.RoleURL("postgres", "wrong", "postgres")); err == nil || !strings.Contains(err.Error(), "28P01") {
		t.Errorf("a wrong password gave %v", err)
	}
	if _, err := pgserver.StartPostgres(t.Context(), options); !errors.Is(err, local.ErrInUse) {
		t.Errorf("a second server on the folder gave %v", err)
	}

	url := server.URL()
	ask(t, url, "ALTER SYSTEM SET cluster_name = 'altered'")
	ask(t, url, "CREATE UNLOGGED TABLE lost AS SELECT 1")
	server.Crash()
	check(t, server.Restart(t.Context()))
	expect(t, url, "SELECT count(*) FROM lost", "0")
	expect(t, url, "SHOW cluster_name", "altered")
	check(t, server.Stop())

	options.Version = server.Version() - 1
	if _, err := pgserver.StartPostgres(t.Context(), options); err == nil || !strings.Contains(err.Error(), "holds a cluster of version") {
		t.Errorf("another version gave %v", err)
	}
	options.Version = 0
	expect(t, testenv.Postgres(t, options).URL(), "SELECT n FROM kept", "7")
}

func TestFailedStartSaysWhy(t *testing.T) {
	t.Parallel()
	_, err := pgserver.StartPostgres(t.Context(), pgserver.PostgresOptions{Settings: map[string]string{"no_such_setting": "1"}})
	if err == nil || !strings.Contains(err.Error(), "no_such_setting") {
		t.Errorf("got %v, want the server's own complaint", err)
	}
}

func TestMissingServerSaysWhatToInstall(t *testing.T) {
	if _, err := pgserver.FindPostgres(14); !errors.Is(err, pgserver.ErrNoPostgres) || !strings.Contains(err.Error(), "apt-get install") {
		t.Errorf("a version that is not supported gave %v", err)
	}
	t.Setenv("HEADWATER_POSTGRES_BIN", t.TempDir())
	if _, err := pgserver.FindPostgres(0); err == nil || !strings.Contains(err.Error(), "HEADWATER_POSTGRES_BIN") {
		t.Errorf("an override without a server gave %v", err)
	}
}
