//go:build interop

package postgres_test

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"headwater/internal/pg/pgserver"
	"headwater/internal/pg/sqltext"
	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/testenv"
)

const (
	connections = 8
	sharedSQL   = "CREATE TABLE shared (x int); INSERT INTO shared VALUES (1); CREATE TABLE total (n bigint)"
)

//go:embed testdata/work.sql
var workSQL string

const workFacts = `shared.x -> w_N.src.first
shared.x -> w_N.src.b
shared.x -> w_N.src.c
shared.x -> w_N.src.d
w_N.src.first -> w_N.dst.v
w_N.src.d -> w_N.dst.v
w_N.src.c -> total.n
w_N.src.d -> w_N.mart.v
w_N.mart.v -> w_N.report.v REPLACED
w_N.report.v -> w_N.latest.v`

// work returns a script for each of some connections, each in a schema of its
// own, and the lineage of them all.
func work(first, count int) (scripts [][]string, facts []string) {
	for n := first; n < first+count; n++ {
		number := strings.NewReplacer("w_N", fmt.Sprintf("w_%d", n))
		var script []string
		for _, statement := range sqltext.Split(number.Replace(workSQL)) {
			script = append(script, statement.Text)
		}
		scripts, facts = append(scripts, script), append(facts, strings.Split(number.Replace(workFacts), "\n")...)
	}
	return scripts, facts
}

type client func(t *testing.T, source *capturetest.Source, scripts [][]string)

func atOnce(t *testing.T, scripts [][]string, run func([]string) error) {
	var running sync.WaitGroup
	for _, script := range scripts {
		running.Go(func() {
			if err := run(script); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
}

func output(cmd *exec.Cmd) error {
	if text, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, text)
	}
	return nil
}

func psql(terminator string) client {
	return func(t *testing.T, source *capturetest.Source, scripts [][]string) {
		atOnce(t, scripts, func(script []string) error {
			cmd := source.Tool("psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", source.WriterURL())
			cmd.Stdin = strings.NewReader(strings.Join(script, terminator) + terminator)
			return output(cmd)
		})
	}
}

func goClient(mode pgx.QueryExecMode) client {
	return func(t *testing.T, source *capturetest.Source, scripts [][]string) {
		atOnce(t, scripts, func(script []string) error {
			conn, err := pgx.Connect(t.Context(), source.WriterURL())
			if err != nil {
				return err
			}
			defer conn.Close(t.Context())
			for _, statement := range script {
				// Exec would fall back on the simple protocol, as there are no arguments.
				rows, _ := conn.Query(t.Context(), statement, mode)
				if rows.Close(); rows.Err() != nil {
					return fmt.Errorf("%s: %w", statement, rows.Err())
				}
			}
			return nil
		})
	}
}

func psycopg(protocol string) client {
	return func(t *testing.T, source *capturetest.Source, scripts [][]string) {
		python := filepath.Join(testenv.Tool(t, "dbt-postgres"), "bin", "python")
		cmd := exec.CommandContext(t.Context(), python, "testdata/run_psycopg.py", source.WriterURL(), protocol)
		input, err := json.Marshal(scripts)
		if cmd.Stdin = bytes.NewReader(input); err == nil {
			err = output(cmd)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestEveryClientGivesTheSameLineage(t *testing.T) {
	t.Parallel()
	server, store := capturetest.StartServer(t, pgserver.PostgresOptions{Version: 18}), capturetest.NewStore(t)
	for name, send := range map[string]client{
		"psql simple": psql(";\n"), "psql extended": psql(" \\bind \\g\n"),
		"pgx simple": goClient(pgx.QueryExecModeSimpleProtocol), "pgx extended": goClient(pgx.QueryExecModeCacheStatement),
		"psycopg simple": psycopg("simple"), "psycopg extended": psycopg("extended"),
	} {
		t.Run(name, func(t *testing.T) {
			source := capturetest.Installed(t, server, store)
			source.Write(sharedSQL)
			scripts, facts := work(0, connections)
			send(t, source, scripts)
			source.Capture()
			source.Expect(facts...)
		})
	}
}
