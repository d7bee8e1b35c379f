// Package pgserver finds an installed PostgreSQL and runs a server of it on
// loopback, throwaway or lasting. The server ends with this process.
package pgserver

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"

	"headwater/internal/platform/local"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	defaultSuperuser = "postgres"
	// startTimeout bounds a start, which may include crash recovery, or fetching the server.
	startTimeout = 10 * time.Minute
	// startAttempts allows for losing a free port to another process.
	startAttempts = 3
)

// PostgresOptions configures StartPostgres. The zero value is a throwaway
// server of the newest installed version.
type PostgresOptions struct {
	// Dir keeps the cluster, in Dir/data, and the server's output. A base backup
	// of another local server may be put there beforehand. Without Dir, the
	// cluster is removed when the server stops.
	Dir string
	// Version is the major version. Zero means that of an existing cluster, or
	// else FindPostgres's choice.
	Version int
	// Port is used if it is free, and any free port otherwise.
	Port int
	// Settings are written to the configuration file, so ALTER SYSTEM overrides
	// them. Without Dir, fsync is off unless it is set here.
	Settings map[string]string
	// Superuser names the first role, which is otherwise postgres.
	Superuser string
	// FromTemplate unpacks a new cluster from one that is kept in the user's cache
	// folder, which saves the second that initdb takes. Such clusters share a system
	// identifier and a password, so it is only for throwaway servers that nothing watches.
	FromTemplate bool
}

// Postgres is a server on loopback that asks for a random password. Its
// methods are safe for concurrent use.
type Postgres struct {
	installation Installation
	cluster      *cluster
	port         int
	release      func() error

	mu     sync.Mutex
	server *local.Process // nil while down
}

// StartPostgres starts a server, creating its cluster if need be, and returns
// once it takes connections. The context bounds only the start.
func StartPostgres(ctx context.Context, options PostgresOptions) (*Postgres, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	c, err := openCluster(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("start PostgreSQL: %w", err)
	}
	p := &Postgres{installation: c.installation, cluster: c, release: sync.OnceValue(c.close)}
	for range startAttempts {
		if p.port, err = local.FreePort(options.Port); err != nil {
			break
		}
		if err = p.start(ctx); !errors.Is(err, errPortTaken) {
			break
		}
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start PostgreSQL: %w", err), p.release())
	}
	return p, nil
}

var errPortTaken = errors.New("the port is taken")

func (p *Postgres) start(ctx context.Context) error {
	server, err := p.cluster.run(ctx, p.DataDir(), "postgres",
		"-c", "listen_addresses=127.0.0.1", "-c", "port="+strconv.Itoa(p.port), "-c", "unix_socket_directories=")
	if err != nil {
		return err
	}
	for {
		refusal := p.ping(ctx)
		if refusal == nil {
			p.server = server
			return nil
		}
		select {
		case <-server.Done():
			err := fmt.Errorf("the server ended (%v):\n%s", server.Wait(), p.cluster.lastOutput())
			if port, _ := local.FreePort(p.port); port != p.port {
				err = errors.Join(errPortTaken, err)
			}
			return err
		default:
		}
		if err := local.Pause(ctx); err != nil {
			_ = server.End(syscall.SIGQUIT)
			return fmt.Errorf("%w: %w", err, refusal)
		}
	}
}

func (p *Postgres) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	conn, err := pgconn.Connect(ctx, p.URL())
	if err != nil {
		return err
	}
	return conn.Close(ctx)
}

// URL returns the superuser's URL for the database postgres.
func (p *Postgres) URL() string { return p.DatabaseURL("postgres") }

// DatabaseURL returns the superuser's URL for a database.
func (p *Postgres) DatabaseURL(database string) string {
	return p.RoleURL(p.cluster.superuser, p.cluster.password, database)
}

// RoleURL returns another role's URL for a database.
func (p *Postgres) RoleURL(role, password, database string) string {
	u := url.URL{
		Scheme: "postgres", User: url.UserPassword(role, password), Host: local.Address(p.port),
		Path: "/" + database, RawQuery: "sslmode=disable",
	}
	return u.String()
}

// Port returns the port that the server listens on.
func (p *Postgres) Port() int { return p.port }

// BinDir returns the folder of this version's programs, such as pg_dump.
func (p *Postgres) BinDir() string { return p.installation.BinDir }

// Version returns the server's major version.
func (p *Postgres) Version() int { return p.installation.Version }

// DataDir returns the server's data directory.
func (p *Postgres) DataDir() string { return filepath.Join(p.cluster.dir, dataFolder) }

// Crash ends the server without a checkpoint, so that Restart must recover.
func (p *Postgres) Crash() {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.end(syscall.SIGQUIT)
}

// Restart starts the server again on the same port, shutting it down first if
// it is running.
func (p *Postgres) Restart(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.end(syscall.SIGINT); err != nil {
		return err
	}
	if err := p.start(ctx); err != nil {
		return fmt.Errorf("restart PostgreSQL: %w", err)
	}
	return nil
}

// Stop shuts the server down for good and releases its folder. It is safe to repeat.
func (p *Postgres) Stop() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return errors.Join(p.end(p.cluster.stopSignal), p.release())
}

func (p *Postgres) end(signal os.Signal) error {
	server := p.server
	if server == nil {
		return nil
	}
	p.server = nil
	if err := server.End(signal); err != nil {
		return fmt.Errorf("stop PostgreSQL: %w\n%s", err, p.cluster.lastOutput())
	}
	return nil
}
