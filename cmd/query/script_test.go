package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"headwater/internal/platform/cli"
	"headwater/internal/testing/graphtest"
	"headwater/internal/testing/testenv"
	"headwater/lineage"
	"headwater/pgstore"
)

var rewrite = flag.Bool("rewrite", false, "replace the expected output in testdata by the actual one")

// The times of a scene move with the clock, so their digits become zeros.
var (
	clockTime = regexp.MustCompile(`\d{4}-\d\d-\d\d[ T][\d:]+`)
	digit     = regexp.MustCompile(`\d`)
)

// TestScripts runs each "$ query ..." line of testdata/*.txt on the stories, and
// expects the lines below it: the output, then the errors behind "! ", then any
// exit code. Lines that start with # are comments.
func TestScripts(t *testing.T) {
	store, url := newStore(t)
	for tenant := range stories {
		tell(t, store, tenant)
	}
	graphtest.NewScene("healthy").Store(t, store)
	graphtest.NewScene("troubled").Troubled().Store(t, store)
	graphtest.NewScene("bridged").Bridged(graphtest.Day).Store(t, store)
	scripts, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(scripts) == 0 {
		t.Fatalf("no scripts: %v", err)
	}
	for _, script := range scripts {
		t.Run(filepath.Base(script), func(t *testing.T) {
			text, err := os.ReadFile(script)
			noError(t, err)
			var all strings.Builder
			for _, step := range splitScript(string(text)) {
				got := transcript(runQuery(t, url, strings.Fields(step.command)...))
				if filepath.Base(script) == "watched.txt" {
					got = clockTime.ReplaceAllStringFunc(got, func(s string) string { return digit.ReplaceAllString(s, "0") })
				}
				if got != step.want && !*rewrite {
					t.Errorf("$ query %s\ngot:\n%swant:\n%s", step.command, got, step.want)
				}
				all.WriteString(step.comments + "$ query " + step.command + "\n" + got)
			}
			if *rewrite {
				noError(t, os.WriteFile(script, []byte(all.String()), 0o644))
			}
		})
	}
}

type scriptStep struct{ comments, command, want string }

func splitScript(text string) []scriptStep {
	var steps []scriptStep
	var comments string
	for line := range strings.Lines(text) {
		if command, found := strings.CutPrefix(line, "$ query "); found {
			steps, comments = append(steps, scriptStep{comments: comments, command: strings.TrimSpace(command)}), ""
		} else if strings.HasPrefix(line, "#") {
			comments += line
		} else if len(steps) > 0 {
			steps[len(steps)-1].want += line
		}
	}
	return steps
}

func transcript(result testenv.Result) string {
	text := result.Stdout
	for line := range strings.Lines(result.Stderr) {
		text += "! " + line
	}
	if result.Code != 0 {
		text += fmt.Sprintf("[exit %d]\n", result.Code)
	}
	return text + "\n"
}

// runQuery runs the program within the test's process.
func runQuery(t *testing.T, url string, args ...string) testenv.Result {
	t.Helper()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "HEADWATER_") && name != "HEADWATER_TOOLS" && name != "HEADWATER_POSTGRES_BIN" {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HEADWATER_DATABASE_URL", url)
	var stdout, stderr strings.Builder
	root := newRootCommand()
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	code := cli.Run(t.Context(), root, args)
	return testenv.Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: code}
}

func newStore(t *testing.T) (store *pgstore.Store, url string) {
	t.Helper()
	url = testenv.Database(t)
	store, err := pgstore.Open(t.Context(), url)
	noError(t, err)
	t.Cleanup(store.Close)
	noError(t, store.Migrate(t.Context()))
	return store, url
}

func tell(t *testing.T, store *pgstore.Store, tenant string) {
	t.Helper()
	s := &story{tenant: tenant, relations: map[string]lineage.Relation{}}
	stories[tenant](s)
	noError(t, store.Write(t.Context(), lineage.Batch{Records: []lineage.Record{{Statements: s.statements}}}))
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// requireOutput checks the exit code, and that each part was printed, however it was aligned.
func requireOutput(t *testing.T, result testenv.Result, code int, parts ...string) {
	t.Helper()
	text := strings.Join(strings.Fields(result.Stdout+result.Stderr), " ")
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, transcript(result))
		}
	}
	if result.Code != code {
		t.Errorf("want exit code %d, got:\n%s", code, transcript(result))
	}
}
