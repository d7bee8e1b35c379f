package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/jackc/pgx/v5"
)

type workload struct {
	name   string
	rounds int
	run    func(ctx context.Context, r rig, url string) error
	// thenRead has capture read the log after it.
	thenRead bool
}

const setupSQL = `
CREATE TABLE customer AS SELECT id, id % 50 AS region, md5(id::text) AS name FROM generate_series(1, 10000) id;
ALTER TABLE customer ADD PRIMARY KEY (id);
CREATE TABLE sale AS SELECT id, 1 + id % 10000 AS customer, id % 997 AS cents, date '2026-01-01' + id % 365 AS day
    FROM generate_series(1, 300000) id;
CREATE TABLE ledger (id int, customer int REFERENCES customer, cents int);
ANALYZE`

var batchJob = []string{
	"CREATE TABLE enriched AS SELECT s.*, c.region, upper(c.name) AS name FROM sale s JOIN customer c ON c.id = s.customer",
	"CREATE TEMP TABLE daily AS SELECT day, region, sum(cents) AS cents, count(*) AS sales FROM enriched GROUP BY 1, 2",
	"CREATE TABLE trend (day date, region int, cents numeric, running numeric)",
	"INSERT INTO trend SELECT day, region, cents, sum(cents) OVER (PARTITION BY region ORDER BY day) FROM daily",
	"UPDATE trend t SET cents = d.cents / d.sales FROM daily d WHERE (d.day, d.region) = (t.day, t.region)",
	"CREATE VIEW best AS SELECT region, max(running) AS cents FROM trend GROUP BY 1",
	"CREATE TABLE ranking AS SELECT name, rank() OVER (ORDER BY sum(cents) DESC) FROM enriched GROUP BY name",
	"DROP TABLE enriched, trend, ranking CASCADE",
}

func workloads(rows int) []workload {
	pgbench := func(protocol string) func(context.Context, rig, string) error {
		return func(ctx context.Context, r rig, url string) error {
			return r.pgbench(ctx, url, "--no-vacuum", "--transactions=1000", "--protocol="+protocol)
		}
	}
	return []workload{
		{name: "batch job: 8 statements on 300,000 rows", rounds: 9, run: func(ctx context.Context, _ rig, url string) error {
			return execute(ctx, url, batchJob...)
		}},
		{name: "pgbench: 1,000 transactions, simple", rounds: 5, run: pgbench("simple")},
		{name: "pgbench: 1,000 transactions, prepared", rounds: 5, run: pgbench("prepared"), thenRead: true},
		{name: fmt.Sprintf("load: %d rows with a foreign key", rows), rounds: 1, run: func(ctx context.Context, _ rig, url string) error {
			return execute(ctx, url, fmt.Sprintf("INSERT INTO ledger SELECT id, 1 + id %% 10000, id FROM generate_series(1, %d) id", rows))
		}},
	}
}

func execute(ctx context.Context, url string, statements ...string) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	for _, statement := range statements {
		if _, err = conn.Exec(ctx, statement); err != nil {
			break
		}
	}
	return errors.Join(err, conn.Close(ctx))
}

func (r rig) pgbench(ctx context.Context, url string, args ...string) error {
	output, err := exec.CommandContext(ctx, filepath.Join(r.server.BinDir(), "pgbench"), append(args, url)...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("pgbench: %w\n%s", err, output)
	}
	return nil
}
