package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

type workload struct {
	name   string
	rounds int
	run    func(ctx context.Context, r rig, url string) error
	// bound is what the default may cost, as a multiple of the time without capture.
	// It is zero where there is no target.
	bound float64
	// queries is how many it runs, if each may take a millisecond past the bound.
	queries int
	// grows names the workload that is a tenth of this one.
	grows string
	// thenRead has capture read the log after it.
	thenRead bool
}

const setupSQL = `
CREATE TABLE customer AS SELECT id, id % 50 AS region, md5(id::text) AS name FROM generate_series(1, 10000) id;
ALTER TABLE customer ADD PRIMARY KEY (id);
CREATE TABLE sale AS SELECT id, 1 + id % 10000 AS customer, id % 997 AS cents, date '2026-01-01' + id % 365 AS day
    FROM generate_series(1, $SALES) id;
CREATE TABLE ledger (id int, customer int REFERENCES customer, cents int);
CREATE TABLE small AS SELECT id, id % 7 AS kind, id AS v FROM generate_series(1, 100) id;
ANALYZE`

var batchJob = []string{
	"CREATE TABLE enriched AS SELECT s.*, c.region, upper(c.name) AS name " +
		"FROM sale s JOIN customer c ON c.id = s.customer",
	"CREATE TEMP TABLE daily AS SELECT day, region, sum(cents) AS cents, count(*) AS sales FROM enriched GROUP BY 1, 2",
	"CREATE TABLE trend (day date, region int, cents numeric, running numeric)",
	"INSERT INTO trend SELECT day, region, cents, sum(cents) OVER (PARTITION BY region ORDER BY day) FROM daily",
	"UPDATE trend t SET cents = d.cents / d.sales FROM daily d WHERE (d.day, d.region) = (t.day, t.region)",
	"CREATE VIEW best AS SELECT region, max(running) AS cents FROM trend GROUP BY 1",
	"CREATE TABLE ranking AS SELECT name, rank() OVER (ORDER BY sum(cents) DESC) FROM enriched GROUP BY name",
	"DROP TABLE enriched, trend, ranking CASCADE",
}

// These are repeated with a number in place of $N.
var (
	migrationSteps = []string{
		"CREATE TABLE m$N (id bigint PRIMARY KEY, name text NOT NULL, made timestamptz DEFAULT now())",
		"ALTER TABLE m$N ADD COLUMN cents int",
		"CREATE INDEX ON m$N (name)",
		"CREATE VIEW v$N AS SELECT id, name FROM m$N WHERE cents > 0",
		"ALTER TABLE m$N RENAME COLUMN made TO made_at",
	}
	tableSteps     = []string{"CREATE TABLE m$N (a int, b int)"}
	partitionSteps = []string{
		"CREATE TABLE part$N (LIKE whole)",
		"ALTER TABLE whole ATTACH PARTITION part$N FOR VALUES IN ($N)",
	}
	customerSteps = []string{
		"CREATE SCHEMA c$N",
		"CREATE TABLE c$N.orders (cents int)",
		"CREATE FUNCTION c$N.tax(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1 / 5; END'",
		"CREATE FUNCTION c$N.gross(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1 + tax($1); END'",
	}
)

func repeat(steps []string, times int) (statements []string) {
	for n := range times {
		for _, step := range steps {
			statements = append(statements, strings.ReplaceAll(step, "$N", fmt.Sprint(n)))
		}
	}
	return statements
}

// rolledBack leaves the next round the same catalog. A commit would cost both sides the same.
func rolledBack(statements ...string) []string {
	return slices.Concat([]string{"BEGIN"}, statements, []string{"ROLLBACK"})
}

func chainedWindows(length int) string {
	chain := []string{"w0 AS (SELECT * FROM small)"}
	for i := range length {
		chain = append(chain, fmt.Sprintf(
			"w%d AS (SELECT id, kind, v + sum(v) OVER (PARTITION BY kind ORDER BY v) AS v FROM w%d)", i+1, i))
	}
	return fmt.Sprintf("WITH %s SELECT max(v) FROM w%d", strings.Join(chain, ", "), length)
}

// workloads returns them at a share of their full size.
func workloads(share float64) []workload {
	scaled := func(n int) int { return max(1, int(float64(n)*share)) }
	session := func(statements ...string) func(context.Context, rig, string) error {
		return func(ctx context.Context, _ rig, url string) error { return execute(ctx, url, statements...) }
	}
	query := func(name, sql string) workload {
		runs := scaled(200)
		return workload{
			name: fmt.Sprintf("query, %d times: %s", runs, name), rounds: 5, bound: 1.5, queries: runs,
			run: session(rolledBack(slices.Repeat([]string{sql}, runs)...)...),
		}
	}
	migration := func(name string, statements ...string) workload {
		return workload{name: "migration: " + name, rounds: 5, bound: 3, run: session(rolledBack(statements...)...)}
	}
	tenfold := func(what string, n int, first string, steps []string) []workload {
		of := func(n int) workload {
			statements := append([]string{first}, repeat(steps, n)...)
			return workload{name: fmt.Sprintf("%d %s", n, what), rounds: 5, run: session(rolledBack(statements...)...)}
		}
		small, large := of(n), of(10*n)
		large.grows = small.name
		return []workload{small, large}
	}
	pgbench := func(protocol string) workload {
		transactions := fmt.Sprint(scaled(1000))
		return workload{
			name: "pgbench: " + transactions + " transactions, " + protocol, rounds: 5, thenRead: protocol == "prepared",
			run: func(ctx context.Context, r rig, url string) error {
				return r.pgbench(ctx, url, "--no-vacuum", "--transactions="+transactions, "--protocol="+protocol)
			},
		}
	}
	rows, writes, mixed := scaled(1_000_000), scaled(2000), repeat(migrationSteps, scaled(400))
	return slices.Concat(
		[]workload{
			{name: "batch job: 8 statements", rounds: 9, run: session(batchJob...)},
			pgbench("simple"), pgbench("prepared"),
			{name: fmt.Sprintf("load: %d rows with a foreign key", rows), rounds: 3, bound: 1.2, run: session("TRUNCATE ledger",
				fmt.Sprintf("INSERT INTO ledger SELECT id, 1 + id %% 10000, id FROM generate_series(1, %d) id", rows))},
			query("one row by its key", "SELECT name FROM customer WHERE id = 7"),
			query("14 chained CTEs with windows", chainedWindows(14)),
			query("INSERT of 1,000 rows as literals", "INSERT INTO small VALUES (1, 2, 3)"+strings.Repeat(", (1, 2, 3)", 999)),
			{
				name: fmt.Sprintf("script: %d short writes, sent as one query", writes), rounds: 5,
				bound: 1.5, queries: writes,
				run: session(rolledBack(strings.Repeat("INSERT INTO small VALUES (1, 2, 3);\n", writes))...),
			},
			migration(fmt.Sprintf("%d mixed statements", len(mixed)), mixed...),
			migration("the same, sent as one query", strings.Join(mixed, ";\n")),
			migration(fmt.Sprintf("%d bare tables", scaled(2000)), repeat(tableSteps, scaled(2000))...),
		},
		tenfold("partitions, created and attached", scaled(100),
			"CREATE TABLE whole (kind int, v int) PARTITION BY LIST (kind)", partitionSteps),
		tenfold("schemas with the same functions", scaled(100), "SELECT", customerSteps))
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
	program := filepath.Join(r.server.BinDir(), "pgbench")
	output, err := exec.CommandContext(ctx, program, append(args, url)...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("pgbench: %w\n%s", err, output)
	}
	return nil
}
