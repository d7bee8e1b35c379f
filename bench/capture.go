package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/bench/internal/lowering"
	"headwater/internal/pg/pgserver"
	"headwater/internal/platform/local"
)

// A capturedServer is a server of its own, on which the role etl can be captured.
type capturedServer struct {
	*rig
	server  *pgserver.Postgres
	program string
}

func (r *rig) newCaptured(program string) *capturedServer {
	c := &capturedServer{rig: r, program: program}
	c.server = must(pgserver.StartPostgres(r.ctx, pgserver.PostgresOptions{Settings: map[string]string{
		"logging_collector": "on", "log_destination": "jsonlog",
	}}))
	c.session(c.server.URL(), "CREATE ROLE etl LOGIN PASSWORD 'bench' IN ROLE pg_read_all_data, pg_write_all_data")
	return c
}

func (c *capturedServer) etlURL() string { return c.server.RoleURL("etl", "bench", "postgres") }

func (c *capturedServer) session(url string, statements ...string) {
	conn := must(pgx.Connect(c.ctx, url))
	for _, statement := range statements {
		must(conn.Exec(c.ctx, statement))
	}
	check(conn.Close(c.ctx))
}

// ingest runs the program to its end, and returns what it printed and the CPU time that it took.
func (c *capturedServer) ingest(input []byte, args ...string) (output []byte, cpu time.Duration) {
	cmd := exec.CommandContext(c.ctx, c.program, append(args, "--log-level", "error")...)
	var complaints strings.Builder
	cmd.Env, cmd.Stdin, cmd.Stderr = []string{"HEADWATER_SOURCE=" + c.server.URL()}, bytes.NewReader(input), &complaints
	output, err := cmd.Output()
	if err != nil {
		check(fmt.Errorf("%w: %s", err, &complaints))
	}
	return output, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

func benchLogToEdges(r *rig) {
	program, remove := r.build("ingest")
	defer remove()
	c := r.newCaptured(program)
	defer func() { check(c.server.Stop()) }()
	suite, copies := must(lowering.Prepare(r.ctx, c.server.URL())), 2*scaled(10)
	tables, loads, pairs := suite.Loads(copies)
	c.session(c.server.URL(), tables...)
	c.ingest(nil, "capture", "install", "--role", "etl")
	c.session(c.etlURL(), loads...)
	comparison{
		measure: "The server's log to edges, whole processes", beside: "sqlglot", unit: "queries/CPU-s", atLeast: 25, rounds: 3,
		ours: func() float64 {
			state := must(os.MkdirTemp("", "headwater-bench"))
			defer func() { check(os.RemoveAll(state)) }()
			events, capturing := c.ingest(nil, "capture", "run", "--once", "--stdout", "--state-dir", state)
			edges, extracting := c.ingest(events, "extract", "-", "--format", "csv")
			expect("pairs", strings.Count(string(edges), ",DML,"), pairs)
			return float64(len(loads)) / (capturing + extracting).Seconds()
		},
		theirs: func() float64 { return must(suite.SqlglotProcess(copies)) },
	}.run()
}

// benchCommitToQueryable times writes on the source until their edges can be queried,
// while capture also follows a steady load of repeated statements.
func benchCommitToQueryable(r *rig) {
	const repeatsPerSecond, betweenProbes = 500, 10
	program, remove := r.build("ingest")
	defer remove()
	c, probes := r.newCaptured(program), max(scaled(200), 10)
	defer func() { check(c.server.Stop()) }()
	tables := []string{"CREATE TABLE source (n int)", "CREATE TABLE busy (n int)"}
	for n := range probes * *rounds {
		tables = append(tables, fmt.Sprintf("CREATE TABLE probe%d (n int)", n))
	}
	c.session(c.server.URL(), tables...)
	c.ingest(nil, "capture", "install", "--role", "etl")

	d, topic, state := r.newStore(), r.newTopic(), must(os.MkdirTemp("", "headwater-bench"))
	defer func() { check(os.RemoveAll(state)) }()
	defer d.consumeUsually(topic).stop()
	cmd := exec.Command(program, "capture", "run", "--source", c.server.URL(), "--state-dir", state,
		"--brokers", r.broker.Address(), "--topic", topic, "--log-level", "error")
	cmd.Env, cmd.Stderr = []string{}, os.Stderr
	process := must(local.StartProcess(cmd, syscall.SIGTERM))
	defer func() { check(process.End(syscall.SIGTERM)) }()
	for d.number(`SELECT count(*) FROM lineage.objects`) < len(tables) {
		time.Sleep(10 * time.Millisecond)
	}

	etl, next := must(pgx.Connect(r.ctx, c.etlURL())), 0
	defer func() { check(etl.Close(r.ctx)) }()
	p99 := func(repeats int) func() float64 {
		return func() float64 {
			committed, first := make(chan time.Time, probes), next
			next += probes
			go func() {
				pace := time.NewTicker(time.Second * betweenProbes / repeatsPerSecond)
				defer pace.Stop()
				for n := range probes {
					<-pace.C
					for range repeats {
						must(etl.Exec(r.ctx, "INSERT INTO busy SELECT n + 1 FROM source"))
					}
					must(etl.Exec(r.ctx, fmt.Sprintf("INSERT INTO probe%d SELECT n FROM source", first+n)))
					committed <- time.Now()
				}
			}()
			return quantile(d.awaitProbes(first, probes, committed), 0.99)
		}
	}
	// Each side has tables of its own, so that every probe gives a new edge.
	probes /= 2
	comparison{
		measure: fmt.Sprintf("A commit on the source to queryable, p99, at %d statements/s", repeatsPerSecond),
		beside:  "at a tenth of that", unit: "ms", atMost: 3, under: 1000, ours: p99(betweenProbes - 1), theirs: p99(0),
	}.run()
}

// awaitProbes returns the milliseconds from each probe's commit until its edge was seen.
func (d *database) awaitProbes(first, count int, committed <-chan time.Time) (waits []float64) {
	for n := first; n < first+count; n++ {
		at := <-committed
		for d.number(`SELECT count(*) FROM lineage._job WHERE target_name = $1`, fmt.Sprint("postgres.public.probe", n)) == 0 {
			time.Sleep(5 * time.Millisecond)
		}
		waits = append(waits, 1000*time.Since(at).Seconds())
	}
	return waits
}
