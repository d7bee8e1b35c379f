package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5"

	"headwater/internal/pg/pgserver"
	"headwater/internal/platform/local"
	"headwater/internal/source"
	"headwater/internal/source/dbt"
	"headwater/internal/source/scan"
)

// A scanned is a server of its own, whose statistics hold only the workload of one database.
type scanned struct {
	*rig
	server     *pgserver.Postgres
	conn       *pgx.Conn
	statements int
}

// newScanned makes tables of ten columns and a key, a view for every tenth, a routine for
// every fiftieth, and a statement for every second: look-ups, joins, reports and loads.
func (r *rig) newScanned(tables int) *scanned {
	s := &scanned{rig: r, statements: max(tables/2, 1)}
	s.server = must(pgserver.StartPostgres(r.ctx, pgserver.PostgresOptions{Settings: map[string]string{
		"shared_preload_libraries": "pg_stat_statements", "pg_stat_statements.max": "10000", "fsync": "off",
	}}))
	s.conn = must(pgx.Connect(r.ctx, s.server.URL()))
	exec := func(format string, args ...any) { must(s.conn.Exec(r.ctx, fmt.Sprintf(format, args...))) }
	exec("CREATE EXTENSION pg_stat_statements; CREATE ROLE scanner LOGIN PASSWORD 'bench' IN ROLE pg_read_all_stats")
	for n := range tables {
		exec(`CREATE TABLE t%[1]d (id int PRIMARY KEY, own%[1]d int, a int, b int, c numeric, d numeric, e text, f text,
			g date, h timestamptz)`, n)
		if n%10 == 0 {
			exec("CREATE VIEW v%[1]d AS SELECT id, a + b AS total, e FROM t%[1]d WHERE c > 0", n)
		}
		if n%50 == 0 {
			exec(`CREATE FUNCTION f%[1]d(k int) RETURNS int LANGUAGE plpgsql AS $$ DECLARE x int; BEGIN
				SELECT a INTO x FROM t%[1]d WHERE id = k; UPDATE t%[1]d SET b = x WHERE id = k; RETURN x + 1; END $$`, n)
		}
	}
	exec("SELECT pg_stat_statements_reset()")
	for n := range s.statements {
		exec([]string{
			"SELECT id, a, e, f, h FROM t%[1]d WHERE id = 1 AND %[2]d > 0 LIMIT 20",
			"SELECT x.own%[1]d, y.own%[2]d FROM t%[1]d x JOIN t%[2]d y ON y.id = x.a WHERE x.e IN ('a', 'b')",
			"SELECT g, sum(CASE WHEN a > %[2]d THEN 1 ELSE 0 END) FROM t%[1]d WHERE h > now() - interval '1 day' GROUP BY 1",
			"INSERT INTO t%[1]d (id, c, e) SELECT id, c * d, lower(e) FROM t%[2]d WHERE b = 1",
		}[n%4], n, tables-1-n)
	}
	return s
}

func (s *scanned) url() string { return s.server.RoleURL("scanner", "bench", "postgres") }

func (s *scanned) stop() {
	check(s.conn.Close(s.ctx))
	check(s.server.Stop())
}

// firstPass runs the program until it has scanned once, and returns the seconds and the MiB that it took.
func (s *scanned) firstPass(program string) (took, mebibytes float64) {
	cmd := exec.Command(program, "scan", "--source", s.url(), "--stdout")
	reader, writer, err := os.Pipe()
	check(err)
	cmd.Env, cmd.Stderr = []string{}, writer
	var process *local.Process
	var line string
	took = seconds(func() {
		process = must(local.StartProcess(cmd, syscall.SIGTERM))
		check(writer.Close())
		line = must(bufio.NewReader(reader).ReadString('\n'))
	})
	mebibytes = peakResident(process.Pid())
	check(process.End(syscall.SIGTERM))
	check(reader.Close())
	expect("all is bound in "+line, strings.Contains(line, fmt.Sprintf("bound_calls=%d", s.statements)), true)
	return took, mebibytes
}

// idleShare returns the percentage of a core that the server spends on passes that find nothing new.
func (s *scanned) idleShare() func() float64 {
	scanner := must(scan.New(scan.Config{Source: s.url(), Sink: source.LineSink(io.Discard)}))
	must(scanner.Pass(s.ctx))
	must(scanner.Pass(s.ctx))
	backendSeconds := func() (total float64) {
		var pid int
		check(s.conn.QueryRow(s.ctx, "SELECT pid FROM pg_stat_activity WHERE usename = 'scanner'").Scan(&pid))
		must(fmt.Sscan(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/schedstat", pid)))), &total))
		return total / 1e9
	}
	return func() float64 {
		before := backendSeconds()
		must(scanner.Pass(s.ctx))
		return 100 * (backendSeconds() - before) / scan.DefaultEvery.Seconds()
	}
}

func benchScan(r *rig) {
	program, remove := r.build("ingest")
	defer remove()
	large, small := r.newScanned(scaled(10_000)), r.newScanned(scaled(1_000))
	defer large.stop()
	defer small.stop()
	var peaks [2]float64
	first := func(i int, s *scanned) func() float64 {
		return func() float64 {
			took, mebibytes := s.firstPass(program)
			peaks[i] = max(peaks[i], mebibytes)
			return took
		}
	}
	const beside = "a tenth of each"
	comparison{
		measure: "First scan of 10,000 tables and 5,000 statements", beside: beside, unit: "s", atMost: 12, under: 60, rounds: 3,
		ours: first(0, large), theirs: first(1, small),
	}.run()
	comparison{
		measure: "Its peak memory", beside: beside, unit: "MiB", atMost: 12, under: 476, rounds: 1,
		ours: func() float64 { return peaks[0] }, theirs: func() float64 { return peaks[1] },
	}.run()
	comparison{
		measure: "The server's CPU for scans that find nothing new", beside: beside, unit: "% of a core", atMost: 12, under: 1,
		ours: large.idleShare(), theirs: small.idleShare(),
	}.run()
}

// chainedModels returns the manifest of a project on one table: chains of ten models, each with a join and a test.
func chainedModels(models int) []byte {
	nodes := map[string]any{}
	for n := range models {
		name, parent := fmt.Sprint("m", n), fmt.Sprint("m", n-1)
		if n%10 == 0 {
			parent = "orders"
		}
		node := func(kind, parent, sql string) {
			nodes[kind+".p."+name] = map[string]any{
				"resource_type": kind, "name": name, "schema": "public", "compiled_code": sql,
				"depends_on": map[string]any{"nodes": []string{"model.p." + parent}},
			}
		}
		node("model", parent, `with parent as (select * from "public"."`+parent+`")
				select p.id, p.a + o.a as a, p.b, p.c * 2 as c, p.d, lower(p.e) as e, p.f, p.g
				from parent p left join public.orders o using (id) where p.b > 0`)
		node("test", name, `select id from "public"."`+name+`" where id is null`)
	}
	return must(json.Marshal(map[string]any{"nodes": nodes, "metadata": map[string]string{
		"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json", "adapter_type": "postgres",
	}}))
}

const ordersSQL = "CREATE TABLE orders (id int, a int, b int, c numeric, d numeric, e text, f text, g date)"

// benchDbt publishes a project that has not been built.
func benchDbt(r *rig) {
	d := r.emptyDatabase()
	d.exec(ordersSQL)
	run := func(models int) func() float64 {
		manifest := chainedModels(models)
		return func() float64 {
			folder := must(os.MkdirTemp("", "headwater-bench"))
			defer func() { check(os.RemoveAll(folder)) }()
			check(os.WriteFile(filepath.Join(folder, "manifest.json"), manifest, 0o600))
			return seconds(func() {
				summary := must(dbt.Run(r.ctx, dbt.Config{Folder: folder, Source: d.url, Sink: source.LineSink(io.Discard)}))
				expect("nodes and gaps", [2]int{summary.Nodes, summary.Gaps}, [2]int{2 * models, 0})
			})
		}
	}
	comparison{
		measure: "`ingest dbt` of 2,000 models and 2,000 tests", beside: "200 of each", unit: "s", atMost: 12, under: 30, rounds: 3,
		ours: run(scaled(2_000)), theirs: run(scaled(200)),
	}.run()
}
