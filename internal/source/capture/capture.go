// Package capture follows a PostgreSQL server's log and emits a history event
// for each statement that ran and committed. docs/reference/postgres.md is its manual.
package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/jackc/pgx/v5"
	"github.com/prometheus/client_golang/prometheus"

	"headwater/internal/pg/sqltext"
	"headwater/internal/source"
	"headwater/internal/source/capture/replay"
)

// Defaults of Config.
const (
	DefaultReconcileEvery = 10 * time.Minute
	DefaultHeartbeatEvery = 30 * time.Second
)

// applicationName marks capture's own sessions.
const applicationName = "headwater capture"

// Config says what to follow and where to publish. Source, StateDir, Sink and
// Extract are required.
type Config struct {
	// Source is the connection string of a superuser, or of the installation's reader.
	Source   string
	StateDir string
	Sink     source.Sink
	// Destination names where the Sink leads. Each has its own position in the state
	// folder. It may wait, as for a broker, and is not needed where there is only one.
	Destination func(context.Context) (string, error)
	// Extract is extractor.Extract. It carries flow through temporary tables.
	Extract replay.Extractor

	// Namespace defaults to the state folder's, and in a new one to postgres://host:port.
	Namespace string
	Tenant    string
	QueryText sqltext.Disclosure
	// Once stops when all that had committed at the start is published.
	Once bool
	// CarryOver accepts a source that was restored from a dump or upgraded. It
	// also takes any restart since the last run for a restore.
	CarryOver      bool
	ReconcileEvery time.Duration
	// HeartbeatEvery is negative for no heartbeats.
	HeartbeatEvery time.Duration

	Metrics prometheus.Registerer
	// Progress gets the backfill's progress bar, if it is a terminal.
	Progress io.Writer
	// Ready is told nil when the source is being followed, and an error when it no longer is.
	Ready func(error)
}

// A fatalError is one that trying again cannot mend.
type fatalError struct{ error }

func (e fatalError) Unwrap() error { return e.error }

func fatalf(format string, args ...any) error { return fatalError{fmt.Errorf(format, args...)} }

var errSourceDown = errors.New("the source cannot be followed")

// Run follows the source until ctx ends, or with Once until it has caught up.
// It waits for a source that is down, unless Once is set. Events may be
// published again after a crash, which changes no answer.
func Run(ctx context.Context, config Config) error {
	if config.Sink == nil || config.Extract == nil {
		return errors.New("capture needs a Sink and an Extract function")
	}
	connection, err := parseSource(config.Source)
	if err != nil {
		return err
	}
	config.ReconcileEvery = cmp.Or(config.ReconcileEvery, DefaultReconcileEvery)
	config.HeartbeatEvery = cmp.Or(config.HeartbeatEvery, DefaultHeartbeatEvery)
	if config.Progress == nil {
		config.Progress = io.Discard
	}
	if config.Ready == nil {
		config.Ready = func(error) {}
	}
	folder, err := source.OpenStateFolder(config.StateDir)
	if err != nil {
		return err
	}
	defer folder.Close()

	metrics := newMetrics(config.Metrics)
	if !config.Once {
		// It has a connection of its own, since publishing may wait for a broker for hours.
		guarding, stop := context.WithCancel(ctx)
		var guard sync.WaitGroup
		guard.Go(func() { guardBudget(guarding, connection, metrics) })
		defer guard.Wait()
		defer stop()
	}
	positions, err := positionsFor(ctx, folder, config)
	if err != nil {
		if ctx.Err() != nil && !config.Once {
			return nil
		}
		return err
	}
	return keepFollowing(ctx, config, connection, positions, metrics)
}

func keepFollowing(
	ctx context.Context, config Config, connection *pgx.ConnConfig, positions *positions, metrics *metrics,
) error {
	waits := backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(200*time.Millisecond), backoff.WithMaxInterval(5*time.Second),
		backoff.WithMaxElapsedTime(0))
	for {
		f := &follower{Config: config, positions: positions, metrics: metrics}
		err := f.run(ctx, connection)
		metrics.sourceUp.Set(0)
		config.Ready(errSourceDown)
		switch {
		case ctx.Err() != nil && !config.Once:
			return nil
		case config.Once || errors.As(err, new(fatalError)) || isRefusal(err):
			return err
		case f.followed && f.whole:
			config.CarryOver = false // it speaks of what happened before this run
			waits.Reset()
		}
		slog.Warn("cannot follow the source; trying again", "error", err)
		if source.Pause(ctx, waits.NextBackOff()) != nil {
			return nil
		}
	}
}

func parseSource(dsn string) (*pgx.ConnConfig, error) {
	config, err := source.ParseDSN(dsn, applicationName)
	if err != nil {
		return nil, err
	}
	if config.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // it names no statement, which a pooler would lose
	}
	return config, nil
}
