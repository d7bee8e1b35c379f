//go:build interop

// Package explorer runs the tests of web/tests in Chromium, against `query serve`.
package explorer

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"headwater/internal/testing/graphtest"
	"headwater/internal/testing/testenv"
	"headwater/lineage"
	"headwater/pgstore"
)

var (
	serveOnly = flag.Bool("serve", false, "print the variables for `npm test`, and serve the sample graphs until interrupted")
	uses      = flag.Int("uses", 5000, "queries that read the benchmark's busy column")
	columns   = flag.Int("columns", 1600, "columns of the benchmark's wide table")
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestInChromium(t *testing.T) {
	database := graphtest.Database(t)
	tell(t, database, graphtest.NewScene("healthy").Bridged(graphtest.Day), hostile(graphtest.NewScene("troubled").Troubled()))
	open, process := serve(t, database)
	variables := []string{"EXPLORER_URL=" + open}
	for name, args := range map[string][]string{
		"GUARDED":  {"--tenant", "acme", "--token", "open-sesame"},
		"EMPTY":    {"--tenant", "nobody"},
		"CHANGES":  {"--tenant", "changes"},
		"HEALTHY":  {"--tenant", "healthy"},
		"TROUBLED": {"--tenant", "troubled"},
	} {
		url, _ := serve(t, database, args...)
		variables = append(variables, name+"_URL="+url)
	}
	if *serveOnly {
		t.Log("export", strings.Join(append(variables, browser(t)), " "), "HEADWATER_DATABASE_URL='"+database+"'")
		<-process.Done()
		return
	}
	playwright(t, variables, "--project", "tests")
}

// hostile adds texts that a page or a spreadsheet might act on.
func hostile(s *graphtest.Scene) *graphtest.Scene {
	const markup = "<img src=x onerror=alert(1)>"
	s.Query("=cmd|' /c calc'!A0", 0, "SELECT legacy, '"+markup+"' -- \x1b[2J", "READ public.orders legacy").Application = markup
	s.Object(lineage.RoutineDependent, "public."+markup+"()", "READ public.orders legacy").Gaps = []string{markup}
	table := s.Table("public."+markup, markup)
	s.Event(0).Annotations = []lineage.Annotation{{Relation: table, Description: markup, Owner: markup,
		Columns: []lineage.ColumnAnnotation{{Column: markup, DataType: markup, Description: markup, Tags: []string{markup}}}}}
	return s
}

// BenchmarkOpening prints how long the page takes to show a busy column and a wide table.
func BenchmarkOpening(b *testing.B) {
	scene := graphtest.NewScene(lineage.Default)
	scene.Table("public.busy", "id", "read")
	for i := range *uses {
		scene.Query(fmt.Sprint("role", i%20), 0, fmt.Sprintf("SELECT b%d.read FROM busy b%[1]d WHERE b%[1]d.id = $1", i),
			"READ public.busy id read")
	}
	names := make([]string, *columns)
	for i := range names {
		names[i] = fmt.Sprint("feature_", i)
	}
	scene.Table("public.wide", names...)
	scene.Query("app", 0, "SELECT * FROM wide", "STAR public.wide "+strings.Join(names, " "))
	database := testenv.Database(b)
	tell(b, database, scene)
	url, _ := serve(b, database)
	for b.Loop() {
		playwright(b, []string{"EXPLORER_URL=" + url}, "--project", "bench")
	}
}

func tell(t testing.TB, database string, scenes ...*graphtest.Scene) {
	t.Helper()
	store, err := pgstore.Open(t.Context(), database)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	if err := store.Migrate(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, scene := range scenes {
		scene.Store(t, store)
	}
}

func serve(t testing.TB, database string, args ...string) (url string, process *testenv.Process) {
	t.Helper()
	address := testenv.FreeAddress(t)
	process = testenv.Start(t, []string{"HEADWATER_DATABASE_URL=" + database}, testenv.Binary(t, "query"),
		append([]string{"serve", "--listen", address, "--timeout", "1m"}, args...)...)
	process.AwaitOutput("The explorer is at")
	return "http://" + address, process
}

func browser(t testing.TB) (variable string) {
	return "HEADWATER_CHROMIUM=" + filepath.Join(testenv.Tool(t, "chromium"), "chromium")
}

func playwright(t testing.TB, variables []string, args ...string) {
	t.Helper()
	// A copy, since `make check-web` may be reinstalling web/node_modules meanwhile.
	web, work := filepath.Join(testenv.Root(t), "web"), t.TempDir()
	if err := os.CopyFS(filepath.Join(work, "tests"), os.DirFS(filepath.Join(web, "tests"))); err != nil {
		t.Fatal(err)
	}
	run := func(dir, program string, args ...string) []byte {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Env = dir, append(append(os.Environ(), browser(t)), variables...)
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, output)
		}
		return output
	}
	run(web, "cp", ".npmrc", "package.json", "package-lock.json", "playwright.config.ts", "tsconfig.json", work)
	run(work, "npm", "ci", "--ignore-scripts", "--prefer-offline")
	// Not through Log, which cuts a benchmark's output short.
	fmt.Printf("%s", run(work, "npx", append([]string{"playwright", "test"}, args...)...))
}
