//go:build interop

// Package explorer runs the tests of web/tests in Chromium, against `query serve`.
package explorer

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"headwater/internal/testing/graphtest"
	"headwater/internal/testing/testenv"
)

var serveOnly = flag.Bool("serve", false, "print the variables for `npm test`, and serve the sample graphs until interrupted")

func TestMain(m *testing.M) { testenv.Main(m) }

func TestInChromium(t *testing.T) {
	database := graphtest.Database(t)
	serve := func(args ...string) (url string, process *testenv.Process) {
		address := testenv.FreeAddress(t)
		process = testenv.Start(t, []string{"HEADWATER_DATABASE_URL=" + database}, testenv.Binary(t, "query"),
			append([]string{"serve", "--listen", address, "--timeout", "1m"}, args...)...)
		process.AwaitOutput("The explorer is at")
		return "http://" + address, process
	}
	open, process := serve()
	guarded, _ := serve("--token", "open-sesame", "--tenant", "acme")
	empty, _ := serve("--tenant", "nobody")
	variables := []string{"EXPLORER_URL=" + open, "GUARDED_URL=" + guarded, "EMPTY_URL=" + empty,
		"HEADWATER_CHROMIUM=" + filepath.Join(testenv.Tool(t, "chromium"), "chromium")}
	if *serveOnly {
		t.Log("export", strings.Join(variables, " "), "HEADWATER_DATABASE_URL='"+database+"'")
		<-process.Done()
		return
	}

	// A copy, since `make check-web` may be reinstalling web/node_modules meanwhile.
	web, work := filepath.Join(testenv.Root(t), "web"), t.TempDir()
	if err := os.CopyFS(filepath.Join(work, "tests"), os.DirFS(filepath.Join(web, "tests"))); err != nil {
		t.Fatal(err)
	}
	run := func(dir, program string, args ...string) {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), variables...)
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, output)
		}
		t.Logf("%s", output)
	}
	run(web, "cp", ".npmrc", "package.json", "package-lock.json", "playwright.config.ts", "tsconfig.json", work)
	run(work, "npm", "ci", "--ignore-scripts", "--prefer-offline")
	run(work, "npm", "test")
}
