// Command overhead measures what capture costs its source. It runs each workload in two
// databases of one server, in turns: without capture, and with it at its defaults. Each
// ratio is the median of those within a round.
package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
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

// maxGrowth is how much more capture may add to ten times the objects.
const maxGrowth = 12

// The first is the baseline.
var databases = []string{"plain", "captured"}

type options struct {
	version int
	share   float64
	only    string
	nested  bool
}

func main() {
	var o options
	cmd := &cobra.Command{
		Use: "overhead", Short: "Measure what capture costs its source", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return run(cmd.Context(), o) },
	}
	flags := cmd.Flags()
	flags.IntVar(&o.version, "postgres", 0, "major `version` of PostgreSQL; 0 means the newest installed")
	flags.Float64Var(&o.share, "size", 1, "`share` of each workload's full size")
	flags.StringVar(&o.only, "only", "", "run only the workloads whose names have this `text`")
	flags.BoolVar(&o.nested, "nested", false, "install with --nested, which at full size logs gigabytes")
	cli.Main(cmd)
}

type rig struct {
	server   *pgserver.Postgres
	stateDir string
}

func run(ctx context.Context, o options) (err error) {
	scratch, err := pgserver.NewScratch()
	if err != nil {
		return err
	}
	settings := capture.ServerSettings()
	maps.Copy(settings, map[string]string{
		"log_rotation_size": "200MB", "max_wal_size": "4GB", "autovacuum": "off", "max_locks_per_transaction": "256",
	})
	server, err := pgserver.StartPostgres(ctx, pgserver.PostgresOptions{Version: o.version, Settings: settings})
	if err != nil {
		return errors.Join(err, scratch.Remove())
	}
	defer func() { err = errors.Join(err, server.Stop(), scratch.Remove()) }()
	r := rig{server: server, stateDir: scratch.Dir}
	if err := r.prepare(ctx, o); err != nil {
		return err
	}

	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "PostgreSQL %d, fsync off\trounds\twithout\tcaptured: time\tCPU\tlog\t\n", server.Version())
	measured := map[string][]cost{}
	for _, w := range workloads(o.share) {
		if !strings.Contains(w.name, o.only) {
			continue
		}
		fmt.Fprintln(os.Stderr, "running:", w.name)
		if measured[w.name], err = r.measure(ctx, w); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		plain, captured := measured[w.name][0], measured[w.name][1]
		fmt.Fprintf(out, "%s\t%d\t%.2f s\t%.2fx\t%.2fx\t%.2f MB\t%s\n", w.name, w.rounds, median(plain.seconds),
			ratio(captured.seconds, plain.seconds), ratio(captured.cpu, plain.cpu), median(captured.logged)/1e6,
			verdict(w, measured))
		if w.thenRead {
			if err := r.read(ctx); err != nil {
				return err
			}
		}
	}
	return out.Flush()
}

// verdict compares a workload's cost with its target.
func verdict(w workload, measured map[string][]cost) string {
	plain, captured := measured[w.name][0], measured[w.name][1]
	if tenth := measured[w.grows]; tenth != nil {
		growth := added(captured.seconds, plain.seconds) / added(tenth[1].seconds, tenth[0].seconds)
		return fmt.Sprintf("beside a tenth, capture adds %.1fx the time (%s %dx), %.1fx the CPU and %.1fx the log; "+
			"in all it takes %.1fx, and %.1fx without capture", growth, judge(growth, maxGrowth), maxGrowth,
			added(captured.cpu, plain.cpu)/added(tenth[1].cpu, tenth[0].cpu), ratio(captured.logged, tenth[1].logged),
			ratio(captured.seconds, tenth[1].seconds), ratio(plain.seconds, tenth[0].seconds))
	}
	if w.bound == 0 {
		return ""
	}
	if w.queries == 0 {
		return fmt.Sprintf("%s %gx", judge(ratio(captured.seconds, plain.seconds), w.bound), w.bound)
	}
	each := 1000 / float64(w.queries) // from seconds in all to milliseconds for one
	took, more := median(plain.seconds)*each, added(captured.seconds, plain.seconds)*each
	return fmt.Sprintf("%s %gx and 1 ms: each takes %.3f ms, and capture adds %.3f ms",
		judge(took+more, w.bound*took+1), w.bound, took, more)
}

func judge(value, bound float64) string {
	if value > bound {
		return "OVER"
	}
	return "within"
}

// added returns the median of what each round has beyond its baseline.
func added(values, baseline []float64) float64 {
	differences := make([]float64, len(values))
	for round := range values {
		differences[round] = values[round] - baseline[round]
	}
	return median(differences)
}

func (r rig) prepare(ctx context.Context, o options) error {
	if err := execute(ctx, r.server.URL(), fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s'", role, password)); err != nil {
		return err
	}
	setup := strings.ReplaceAll(setupSQL, "$SALES", fmt.Sprint(int(300_000*o.share)))
	for _, database := range databases {
		url := r.server.RoleURL(role, password, database)
		if err := execute(ctx, r.server.URL(), "CREATE DATABASE "+database+" OWNER "+role); err != nil {
			return err
		}
		if err := errors.Join(execute(ctx, url, setup), r.pgbench(ctx, url, "--initialize")); err != nil {
			return err
		}
	}
	// A pause would make capture look cheap.
	install := capture.InstallOptions{Roles: []string{role}, Nested: o.nested, LogBudget: "1TB"}
	_, err := capture.Install(ctx, r.server.DatabaseURL("captured"), install)
	return err
}

// A cost has a value for each round of a workload in one database.
type cost struct{ seconds, cpu, logged []float64 }

func (r rig) measure(ctx context.Context, w workload) ([]cost, error) {
	costs := make([]cost, len(databases))
	for round := range w.rounds {
		for turn := range databases {
			i := (round + turn) % len(databases)
			// The rows of the last round's DDL would slow down this one's.
			err := execute(ctx, r.server.DatabaseURL(databases[i]), "VACUUM")
			if err != nil {
				return nil, err
			}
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
		Source: r.server.DatabaseURL("captured"), StateDir: r.stateDir, Extract: extractor.Extract, Once: true,
		Sink: sources.SinkFunc(func(_ context.Context, _ []byte, batch [][]byte) ([]int, error) {
			events += len(batch)
			return nil, nil
		}),
	})
	fmt.Printf("capture run read %.0f MB of log and made %d events in %.1f s, "+
		"using %.1f s of its own CPU and %.1f s of the server's\n",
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
