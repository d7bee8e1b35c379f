package testenv

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// With one server connection, every client gets what the one before it left behind.
const poolerSettings = `
[databases]
* = host=%s port=%d
[pgbouncer]
listen_addr = %s
listen_port = %s
unix_socket_dir =
auth_type = trust
auth_file = %s
pool_mode = transaction
default_pool_size = 1
log_connections = 0
log_disconnections = 0
`

// Pooler starts PgBouncer in transaction mode, and returns the URL that reaches the
// same database as the same role through it. It keeps one server connection.
// Only tests under the tag interop should use it.
func Pooler(t testing.TB, databaseURL string) string {
	t.Helper()
	server, err := pgconn.ParseConfig(databaseURL)
	must(t, err)
	dir, address := SharedDir(t), FreeAddress(t)
	host, port, err := net.SplitHostPort(address)
	must(t, err)
	users, settings := filepath.Join(dir, "users.txt"), filepath.Join(dir, "pgbouncer.ini")
	must(t, os.WriteFile(users, fmt.Appendf(nil, "%q %q\n", server.User, server.Password), 0o644))
	must(t, os.WriteFile(settings, fmt.Appendf(nil, poolerSettings, server.Host, server.Port, host, port, users), 0o644))

	arguments := []string{settings}
	if os.Geteuid() == 0 {
		arguments = append(arguments, "--user=nobody") // it refuses to run as root
	}
	pooler := Start(t, nil, filepath.Join(Tool(t, "pgbouncer"), "bin", "pgbouncer"), arguments...)
	pooled := url.URL{
		Scheme: "postgres", User: url.UserPassword(server.User, server.Password), Host: address, Path: server.Database,
	}
	pooler.Await(func() error {
		conn, err := pgconn.Connect(t.Context(), pooled.String())
		if err != nil {
			return err
		}
		return conn.Close(context.WithoutCancel(t.Context()))
	})
	return pooled.String()
}
