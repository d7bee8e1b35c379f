// Command overhead measures what capture costs its source. It runs each workload
// in three databases of one server, in turns: without capture, with it, and with
// --nested=false. Each ratio is the median of those within a round.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"headwater/extractor"
	"headwater/internal/pg/pgserver"
	"headwater/internal/platform/cli"
	sources "headwater/internal/source"
	"headwater/internal/source/capture"
)

const role, password = "etl", "overhead"

// The first is the baseline.
var databases = []string{"plain", "nested", "top_level"}

func main() {
	var version, rows int
	cmd := &cobra.Command{
		Use: "overhead", Short: "Measure what capture costs its source", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return run(cmd.Context(), version, rows) },
	}
	cmd.Flags().IntVar(&version, "postgres", 0, "major `version` of PostgreSQL; 0 means the newest installed")
	cmd.Flags().IntVar(&rows, "rows", 1_000_000, "rows in the load; each takes about 2 KB of disk in the log")
	cli.Main(cmd)
}

type rig struct {
	server   *pgserver.Postgres
	stateDir string
}

func run(ctx context.Context, version, rows int) (err error) {
	scratch, err := pgserver.NewScratch()
	if err != nil {
		return err
	}
	settings := capture.ServerSettings()
	settings["log_rotation_size"], settings["max_wal_size"], settings["autovacuum"] = "200MB", "4GB", "off"
	server, err := pgserver.StartPostgres(ctx, pgserver.PostgresOptions{Version: version, Settings: settings})
	if err != nil {
		return errors.Join(err, scratch.Remove())
	}
	defer func() { err = errors.Join(err, server.Stop(), scratch.Remove()) }()
	r := rig{server: server, stateDir: scratch.Dir}
	if err := r.prepare(ctx); err != nil {
		return err
	}

	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "PostgreSQL %d, fsync off\trounds\twithout\tcaptured: time\tCPU\tlog\t--nested=false: time\tCPU\tlog\n", server.Version())
	for _, w := range workloads(rows) {
		fmt.Fprintln(os.Stderr, "running:", w.name)
		costs, err := r.measure(ctx, w)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		plain := costs[0]
		fmt.Fprintf(out, "%s\t%d\t%.2f s", w.name, w.rounds, median(plain.seconds))
		for _, c := range costs[1:] {
			fmt.Fprintf(out, "\t%.2fx\t%.2fx\t%.2f MB", ratio(c.seconds, plain.seconds), ratio(c.cpu, plain.cpu), median(c.logged)/1e6)
		}
		fmt.Fprintln(out)
		if w.thenRead {
			if err := r.read(ctx); err != nil {
				return err
			}
		}
	}
	return out.Flush()
}

func (r rig) prepare(ctx context.Context) error {
	if err := execute(ctx, r.server.URL(), fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s'", role, password)); err != nil {
		return err
	}
	for _, database := range databases {
		url := r.server.RoleURL(role, password, database)
		if err := execute(ctx, r.server.URL(), "CREATE DATABASE "+database+" OWNER "+role); err != nil {
			return err
		}
		if err := errors.Join(execute(ctx, url, setupSQL), r.pgbench(ctx, url, "--initialize")); err != nil {
			return err
		}
	}
	for _, database := range databases[1:] {
		options := capture.InstallOptions{Roles: []string{role}, TopLevelOnly: database == "top_level"}
		if _, err := capture.Install(ctx, r.server.DatabaseURL(database), options); err != nil {
			return err
		}
	}
	return nil
}

// A cost has a value for each round of a workload in one database.
type cost struct{ seconds, cpu, logged []float64 }

func (r rig) measure(ctx context.Context, w workload) ([]cost, error) {
	costs := make([]cost, len(databases))
	for round := range w.rounds {
		for turn := range databases {
			i := (round + turn) % len(databases)
			before, err := r.logBytes(ctx)
			if err != nil {
				return nil, err
			}
			cpu, start := r.serverCPU(), time.Now()
			if err := w.run(ctx, r, r.server.RoleURL(role, password, databases[i])); err != nil {
				return nil, err
			}
			c := &costs[i]
			c.seconds, c.cpu = append(c.seconds, time.Since(start).Seconds()), append(c.cpu, r.serverCPU()-cpu)
			after, err := r.logBytes(ctx)
			if err != nil {
				return nil, err
			}
			c.logged = append(c.logged, float64(after-before))
		}
	}
	return costs, nil
}

func (r rig) logBytes(ctx context.Context) (size int64, err error) {
	conn, err := pgx.Connect(ctx, r.server.URL())
	if err != nil {
		return 0, err
	}
	err = conn.QueryRow(ctx, "SELECT sum(size)::bigint FROM pg_ls_logdir()").Scan(&size)
	return size, errors.Join(err, conn.Close(ctx))
}

// read times capture run over the log so far.
func (r rig) read(ctx context.Context) error {
	size, err := r.logBytes(ctx)
	if err != nil {
		return err
	}
	events, start, own, server := 0, time.Now(), ownCPU(), r.serverCPU()
	err = capture.Run(ctx, capture.Config{
		Source: r.server.DatabaseURL("nested"), StateDir: r.stateDir, Extract: extractor.Extract, Once: true,
		Sink: sources.SinkFunc(func(_ context.Context, _ []byte, batch [][]byte) ([]int, error) {
			events += len(batch)
			return nil, nil
		}),
	})
	fmt.Printf("capture run read %.0f MB of log and made %d events in %.1f s, using %.1f s of its own CPU and %.1f s of the server's\n",
		float64(size)/1e6, events, time.Since(start).Seconds(), ownCPU()-own, r.serverCPU()-server)
	return err
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func ratio(values, baseline []float64) float64 {
	ratios := make([]float64, len(values))
	for round := range values {
		ratios[round] = values[round] / baseline[round]
	}
	return median(ratios)
}
