package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"headwater/internal/dev/broker"
	"headwater/internal/pg/pgserver"
	"headwater/lineage"
	"headwater/pgstore"
	"headwater/pipeline"
)

// A rig is the servers that every side of every comparison shares.
type rig struct {
	ctx      context.Context
	postgres *pgserver.Postgres
	admin    *pgx.Conn
	broker   *broker.Broker
	names    int
	open     []*database
	// topLoad is in recurring events a second, once it has been measured.
	topLoad float64
	// notes are printed under the table.
	notes []string
}

func newRig(ctx context.Context) *rig {
	r := &rig{ctx: ctx}
	r.postgres = must(pgserver.StartPostgres(ctx, pgserver.PostgresOptions{Settings: map[string]string{
		"fsync": "on", "synchronous_commit": "on", "shared_buffers": "1GB", "min_wal_size": "2GB", "max_wal_size": "8GB",
	}}))
	r.admin = must(pgx.Connect(ctx, r.postgres.URL()))
	r.broker = must(broker.Start(broker.Options{}))
	return r
}

// tidy frees what one benchmark used.
func (r *rig) tidy() {
	for len(r.open) > 0 {
		r.open[0].drop()
	}
	check(r.broker.Stop())
	r.broker = must(broker.Start(broker.Options{}))
}

func (r *rig) stop() {
	check(r.broker.Stop())
	check(r.admin.Close(r.ctx))
	check(r.postgres.Stop())
}

func (r *rig) newName() string {
	r.names++
	return fmt.Sprint("bench_", r.names)
}

func (r *rig) kafka() pipeline.Kafka { return pipeline.Kafka{Brokers: []string{r.broker.Address()}} }

// newTopic has one partition, so that an offset counts events.
func (r *rig) newTopic() string {
	name, admin := r.newName(), must(kadm.NewOptClient(kgo.SeedBrokers(r.broker.Address())))
	defer admin.Close()
	must(admin.CreateTopic(r.ctx, 1, 1, nil, name))
	return name
}

type database struct {
	*rig
	name, url string
	conn      *pgx.Conn
	// store is nil in an empty database.
	store *pgstore.Store
}

func (r *rig) emptyDatabase() *database {
	d := &database{rig: r, name: r.newName()}
	must(r.admin.Exec(r.ctx, "CREATE DATABASE "+d.name))
	d.url = r.postgres.DatabaseURL(d.name)
	d.conn = must(pgx.Connect(r.ctx, d.url))
	r.open = append(r.open, d)
	return d
}

func (r *rig) newStore() *database {
	d := r.emptyDatabase()
	d.store = must(pgstore.Open(r.ctx, d.url))
	check(d.store.Migrate(r.ctx))
	return d
}

func (d *database) drop() {
	if d.store != nil {
		d.store.Close()
	}
	check(d.conn.Close(d.ctx))
	must(d.admin.Exec(d.ctx, "DROP DATABASE "+d.name+" (FORCE)"))
	d.open = slices.DeleteFunc(d.open, func(other *database) bool { return other == d })
}

// write stores statements as a consumer stores a backlog: in batches of its size, each
// of which is prepared while the one before is written.
func (d *database) write(statements []lineage.Statement) {
	batches := make(chan lineage.Batch)
	go func() {
		defer close(batches)
		for chunk := range slices.Chunk(statements, pipeline.DefaultBatchSize) {
			records := []lineage.Record{{Statements: chunk}}
			batches <- lineage.Batch{Records: records, Prepared: d.store.Prepare(records)}
		}
	}()
	for batch := range batches {
		check(d.store.Write(d.ctx, batch))
	}
}

func (d *database) exec(sql string, args ...any) { must(d.conn.Exec(d.ctx, sql, args...)) }

func (d *database) number(sql string, args ...any) (n int) {
	check(d.conn.QueryRow(d.ctx, sql, args...).Scan(&n))
	return n
}

// fetch receives every row of a query, and returns how many there were.
func (d *database) fetch(sql string, args ...any) (count int) {
	rows := must(d.conn.Query(d.ctx, sql, args...))
	for rows.Next() {
		count++
	}
	check(rows.Err())
	return count
}

// storedPairs counts in the table, as the view would take longer than what is measured.
func (d *database) storedPairs() int {
	return d.number(`SELECT coalesce(sum(cardinality(flows)), 0) FROM lineage._edge`)
}
