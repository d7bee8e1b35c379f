package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// addStatements brings a workload up to a number of statements, each with another list of columns.
func (s *scanned) addStatements(tables, total int) {
	columns := []string{"a", "b", "c", "d", "e", "f", "g", "h"}
	for n := 0; s.statements < total; n++ {
		must(s.conn.Exec(s.ctx, fmt.Sprintf("SELECT %s FROM t%d WHERE id = 1 ORDER BY h",
			strings.Join(columns[:1+n/tables%len(columns)], ", "), n%tables)))
		s.statements++
	}
}

// checking returns a run of the program, from its start to its exit, on a change that breaks a routine.
func (s *scanned) checking(program string) func() float64 {
	return func() float64 {
		cmd := exec.CommandContext(s.ctx, program, "check", "-", "--source", s.url(), "--min-watch", "0", "--format", "json")
		var stdout, stderr bytes.Buffer
		cmd.Env = append(os.Environ(), "HEADWATER_DATABASE_URL=", "HEADWATER_POSTGRES_BIN="+s.server.BinDir())
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("ALTER TABLE t0 RENAME b TO z"), &stdout, &stderr
		took := seconds(func() { _ = cmd.Run() }) // It exits 1, and its output shows why.
		var report struct {
			Findings []struct{ Verdict, Kind string }
		}
		if err := json.Unmarshal(stdout.Bytes(), &report); err != nil {
			check(fmt.Errorf("query check: %s", stderr.String()))
		}
		routines := 0
		for _, f := range report.Findings {
			if f.Verdict == "BREAKS" && f.Kind == "routine" {
				routines++
			}
		}
		expect("broken routines", routines, 1)
		expect("all is bound in "+stdout.String(), strings.Contains(stdout.String(), "100% of their calls"), true)
		return took
	}
}

func benchCheck(r *rig) {
	program, remove := r.build("query")
	defer remove()
	usual, tiny := r.newScanned(scaled(100)), r.newScanned(1)
	defer usual.stop()
	defer tiny.stop()
	usual.addStatements(scaled(100), scaled(500))
	tiny.checking(program)() // The first run makes the cluster that later ones copy.
	comparison{
		measure: "`query check` of 100 tables and 500 statements", beside: "one of each", unit: "s", atMost: 10, under: 3,
		ours: usual.checking(program), theirs: tiny.checking(program),
	}.run()

	large, small := r.newScanned(scaled(10_000)), r.newScanned(scaled(1_000))
	defer large.stop()
	defer small.stop()
	comparison{
		measure: "`query check` of 10,000 tables and 5,000 statements", beside: "a tenth of each", unit: "s",
		atMost: 12, under: 60, rounds: 3, ours: large.checking(program), theirs: small.checking(program),
	}.run()

	d := r.emptyDatabase()
	d.exec(ordersSQL)
	comparison{
		measure: "`query check --dbt` of 2,000 unbuilt models and 2,000 tests", beside: "200 of each", unit: "s",
		atMost: 12, under: 30, rounds: 3,
		ours: checkingProject(program, d.url, scaled(2_000)), theirs: checkingProject(program, d.url, scaled(200)),
	}.run()
}

// checkingProject returns a run of the program on a project in which nothing breaks.
func checkingProject(program, url string, models int) func() float64 {
	return func() float64 {
		folder := must(os.MkdirTemp("", "headwater-bench"))
		defer func() { check(os.RemoveAll(folder)) }()
		check(os.WriteFile(filepath.Join(folder, "manifest.json"), chainedModels(models), 0o600))
		cmd := exec.Command(program, "check", "--dbt", folder, "--source", url)
		cmd.Env, cmd.Stderr = []string{}, os.Stderr
		return seconds(func() {
			expect("nothing is found", bytes.Contains(must(cmd.Output()), []byte("no findings")), true)
		})
	}
}
