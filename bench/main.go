// Command bench measures Headwater beside its peers and baselines, and prints
// each ratio with its spread. docs/reference/performance.md describes the method.
package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
)

var (
	only    = flag.String("only", "", "run only the benchmarks whose names match this regular expression")
	rounds  = flag.Int("rounds", 5, "interleaved rounds of each comparison")
	scale   = flag.Float64("scale", 1, "multiply every size by this, as for a quick trial")
	plot    = flag.String("plot", "", "write throughput against freshness to this SVG file")
	profile = flag.String("cpuprofile", "", "write this process's CPU profile to this file")
	release = flag.String("release", "986c057", "the commit of the release to measure the consumer against")
	marquez = flag.String("marquez", "", "a program that starts Marquez on MARQUEZ_PORT, given MARQUEZ_JDBC_URL, MARQUEZ_DB_USER and MARQUEZ_DB_PASSWORD")
)

var benchmarks = []struct {
	name string
	run  func(*rig)
}{
	{"lowering", benchLowering},
	{"writes", benchWrites},
	{"pipeline", benchPipeline},
	{"freshness", benchFreshness},
	{"walks", benchWalks},
	{"clique", benchClique},
	{"rebuilds", benchRebuilds},
	{"scaling", benchScaling},
	{"questions", benchQuestions},
	{"log", benchLogToEdges},
	{"commit", benchCommitToQueryable},
	{"release", benchRelease},
	{"memory", benchMemory},
	{"scan", benchScan},
	{"dbt", benchDbt},
	{"check", benchCheck},
	{"marquez", benchMarquez},
}

func main() {
	flag.Parse()
	slog.SetLogLoggerLevel(slog.LevelWarn)
	chosen := must(regexp.Compile(*only))
	r := newRig(context.Background())
	defer r.stop()
	if *profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}
	fmt.Printf("%s, PostgreSQL %d, %d CPUs, %d rounds, scale %g\n\n", runtime.Version(), r.postgres.Version(), runtime.NumCPU(), *rounds, *scale)
	fmt.Print(tableHeader)
	for _, b := range benchmarks {
		if chosen.MatchString(b.name) {
			b.run(r)
			r.tidy()
		}
	}
	for _, note := range r.notes {
		fmt.Printf("\n%s\n", note)
	}
}

func scaled(n int) int { return max(int(float64(n)**scale), 1) }

// check ends the run. The servers end with this process.
func check(err error) {
	if err != nil {
		fmt.Fprintf(os.Stderr, "bench: %v\n\n%s", err, debug.Stack())
		os.Exit(1)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// expect ends the run if a side's output is wrong.
func expect[T comparable](what string, got, want T) {
	if got != want {
		check(fmt.Errorf("%s: got %v, want %v", what, got, want))
	}
}
