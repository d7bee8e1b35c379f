// Package stack runs all of Headwater in one process, on loopback: a broker,
// PostgreSQL, the consumer, the intake routes and the explorer.
package stack

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/client_golang/prometheus"

	"headwater/internal/consumer"
	"headwater/internal/dev/broker"
	"headwater/internal/pg/pgserver"
	"headwater/internal/platform/httpguard"
	"headwater/internal/platform/local"
	"headwater/internal/platform/telemetry"
	"headwater/internal/present/api"
	"headwater/internal/source/capture"
	"headwater/internal/source/intake"
	"headwater/pgstore"
	"headwater/pipeline"
)

const (
	database = "headwater"
	// sessionTimeout is short, since a start after kill -9 waits that long for
	// its partitions.
	sessionTimeout = 4 * time.Second
	readyTimeout   = 2 * time.Minute
)

// Ports are preferences: a free port is taken for one that is zero or busy.
type Ports struct {
	HTTP     int `json:"http"`
	Postgres int `json:"postgres"`
	Broker   int `json:"broker"`
}

// Options configure Run.
type Options struct {
	// Dir keeps the lineage and the broker's records. Without it nothing is kept.
	Dir   string
	Ports Ports
	// Settings are further ones for PostgreSQL.
	Settings map[string]string
	// Service takes its store, broker and registry from the stack.
	Service consumer.Config
}

// A Stack is the running whole.
type Stack struct {
	// Postgres holds the lineage, and has the settings to be a source of capture too.
	Postgres *pgserver.Postgres
	Store    *pgstore.Store
	// Producer publishes to Topic, the consumer's first.
	Producer *pipeline.Producer
	Topic    string
	Registry *prometheus.Registry
	// Ports are those that were taken.
	Ports Ports
}

// DatabaseURL returns the superuser's URL for the lineage database.
func (s *Stack) DatabaseURL() string { return s.Postgres.DatabaseURL(database) }

// Broker returns the broker's host and port.
func (s *Stack) Broker() string { return local.Address(s.Ports.Broker) }

// URL returns the address of the explorer, the API, the intake routes and /metrics.
func (s *Stack) URL() string { return "http://" + local.Address(s.Ports.HTTP) }

// Run starts a stack, calls use once the consumer is ready, and stops everything
// when use returns. The context of use also ends if the consumer fails.
func Run(ctx context.Context, options Options, use func(context.Context, *Stack) error) (err error) {
	within := func(name string) string {
		if options.Dir == "" {
			return ""
		}
		return filepath.Join(options.Dir, name)
	}
	s := &Stack{Registry: telemetry.NewRegistry()}

	settings := capture.ServerSettings()
	maps.Copy(settings, options.Settings)
	s.Postgres, err = pgserver.StartPostgres(ctx, pgserver.PostgresOptions{
		Dir: within("postgres"), Port: options.Ports.Postgres, Settings: settings,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Postgres.Stop()) }()
	if err := createDatabase(ctx, s.Postgres.URL()); err != nil {
		return fmt.Errorf("create the lineage database: %w", err)
	}
	if s.Store, err = pgstore.Open(ctx, s.DatabaseURL()); err != nil {
		return err
	}
	defer s.Store.Close()

	broker, err := broker.Start(broker.Options{Dir: within("kafka"), Port: options.Ports.Broker})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, broker.Stop()) }()

	listener, err := local.Listen(options.Ports.HTTP)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	s.Ports = Ports{HTTP: local.PortOf(listener), Postgres: s.Postgres.Port(), Broker: broker.Port()}
	return s.serve(ctx, listener, options.Service, use)
}

func createDatabase(ctx context.Context, serverURL string) error {
	conn, err := pgx.Connect(ctx, serverURL)
	if err != nil {
		return err
	}
	var exists bool
	err = conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1)", database).Scan(&exists)
	if err == nil && !exists {
		_, err = conn.Exec(ctx, "CREATE DATABASE "+database)
	}
	return errors.Join(err, conn.Close(ctx))
}

func (s *Stack) serve(ctx context.Context, listener net.Listener, config consumer.Config, use func(context.Context, *Stack) error) error {
	config.Store, config.Registry = s.Store, s.Registry
	config.Consumer.Kafka = pipeline.Kafka{Brokers: []string{s.Broker()}}
	config.Consumer.SessionTimeout = sessionTimeout
	consumer, err := consumer.New(config)
	if err != nil {
		return err
	}
	s.Topic = pipeline.DefaultTopic
	if len(config.Consumer.Topics) > 0 {
		s.Topic = config.Consumer.Topics[0]
	}
	if s.Producer, err = pipeline.NewProducer(config.Consumer.Kafka, s.Topic); err != nil {
		return err
	}
	defer s.Producer.Close()

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	guard := httpguard.Options{Listen: listener.Addr().String()}
	mux := http.NewServeMux()
	mux.Handle("/", api.New(ctx, s.Store, api.Options{Guard: guard, Tenant: config.Consumer.Decode.Tenant, Registry: s.Registry}))
	intake.Register(mux, s.Producer, intake.Options{Guard: guard, Decode: config.Consumer.Decode})

	ended := make(chan error, 1)
	go func() {
		ended <- consumer.RunServing(ctx, listener, mux)
		stop()
	}()
	if err = awaitReady(ctx, consumer); err == nil {
		err = use(ctx, s)
	}
	stop()
	if failure := <-ended; failure != nil {
		return failure // what use saw of it was only an ended context
	}
	return err
}

func awaitReady(ctx context.Context, consumer *consumer.Service) error {
	timeout := time.After(readyTimeout)
	for consumer.Ready() != nil {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-timeout:
			return fmt.Errorf("the consumer is not ready after %s: %w", readyTimeout, consumer.Ready())
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}
