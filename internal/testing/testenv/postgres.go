package testenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync/atomic"
	"testing"

	"headwater/internal/pg/pgserver"

	"github.com/jackc/pgx/v5"
)

var (
	sharedServers memo[string, *pgserver.Postgres]
	databases     atomic.Int64
)

// Database returns the superuser's URL for a new, empty database on a server
// that the tests of this process share. Roles are shared too.
func Database(t testing.TB) string {
	t.Helper()
	return DatabaseOn(t, 0)
}

// DatabaseOn is Database on a given major version, which is installed if it is missing.
func DatabaseOn(t testing.TB, version int) string {
	t.Helper()
	server := SharedPostgres(t, version, nil)
	conn, err := pgx.Connect(t.Context(), server.URL())
	must(t, err)
	name := fmt.Sprintf("test_%d", databases.Add(1))
	_, err = conn.Exec(t.Context(), "CREATE DATABASE "+name)
	must(t, errors.Join(err, conn.Close(t.Context())))
	return server.DatabaseURL(name)
}

// SharedPostgres returns the server that the tests of this process share, if they ask for the same version and settings.
func SharedPostgres(t testing.TB, version int, settings map[string]string) *pgserver.Postgres {
	t.Helper()
	server, err := sharedServers.get(fmt.Sprint(version, settings), func() (*pgserver.Postgres, error) {
		server, err := startPostgres(pgserver.PostgresOptions{Version: version, Settings: settings})
		if err == nil {
			stopAtExit(server.Stop)
		}
		return server, err
	})
	must(t, err)
	return server
}

// Postgres starts a server for this test alone, to configure, crash or restart.
// A missing version is installed. Unless options say otherwise, fsync is off.
func Postgres(t testing.TB, options pgserver.PostgresOptions) *pgserver.Postgres {
	t.Helper()
	server, err := startPostgres(options)
	must(t, err)
	cleanUp(t, server.Stop)
	return server
}

func startPostgres(options pgserver.PostgresOptions) (*pgserver.Postgres, error) {
	settings := map[string]string{"fsync": "off", "max_connections": "300"}
	maps.Copy(settings, options.Settings)
	options.Settings = settings
	if _, err := findPostgres(options.Version); err != nil {
		return nil, err
	}
	return pgserver.StartPostgres(context.Background(), options)
}

// PostgresBin returns the folder of a major version's programs, which are
// installed if they are missing. Zero means the version that Database uses.
func PostgresBin(t testing.TB, version int) string {
	t.Helper()
	found, err := findPostgres(version)
	must(t, err)
	return found.BinDir
}

func findPostgres(version int) (pgserver.Installation, error) {
	found, err := pgserver.FindPostgres(version)
	if !errors.Is(err, pgserver.ErrNoPostgres) {
		return found, err
	}
	if _, err := install(fmt.Sprintf("postgresql-%d", cmp.Or(version, pgserver.NewestPostgres))); err != nil {
		return found, err
	}
	return pgserver.FindPostgres(version)
}
