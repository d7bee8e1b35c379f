//go:build interop

package guides_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"headwater/internal/testing/scantest"
	"headwater/internal/testing/testenv"
)

// A reader follows one guide, in a folder and a database of its own.
type reader struct {
	*testing.T
	db  *scantest.Database
	dir string
	env []string
	// prelude holds the lines that set variables, which every later command needs.
	prelude string
}

var (
	// A comment before a block says why it cannot be run.
	block = regexp.MustCompile("(?s)(<!-- not run: [^>]*-->\n)?```(sh|sql|console)\n(.*?)```")
	// The guides' examples name servers that stand for the reader's own.
	exampleSource = regexp.MustCompile(`postgres://headwater@db/\w+`)
	keepsRunning  = regexp.MustCompile(`^ingest (dev|scan .*--listen) `)
)

// follow runs the blocks of a guide in order. SQL runs as an administrator, and a command
// must succeed unless its comment says "exits 1". In a console block, which shows a
// failing gate, the command must print each line that follows it.
func (r *reader) follow(guide string) {
	text, err := os.ReadFile(filepath.Join(testenv.Root(r), "docs", "guides", guide))
	if err != nil {
		r.Fatal(err)
	}
	ran := 0
	for _, match := range block.FindAllStringSubmatch(string(text), -1) {
		switch body := match[3]; {
		case match[1] != "":
			continue
		case match[2] == "sql":
			r.db.Admin(strings.ReplaceAll(body, "headwater", r.role()))
		case match[2] == "console":
			command, printed, _ := strings.Cut(strings.TrimPrefix(body, "$ "), "\n")
			r.run(command+" # exits 1", printed)
		default:
			for line := range strings.Lines(strings.ReplaceAll(body, "\\\n", "")) {
				r.run(strings.TrimSpace(line), "")
			}
		}
		ran++
	}
	if ran == 0 {
		r.Errorf("%s has no command to run", guide)
	}
}

// role takes the place of the guides' own, since the readers share a server.
func (r *reader) role() string { return "headwater_" + r.db.Name }

func (r *reader) sourceURL() string { return r.db.Server.RoleURL(r.role(), "change me", r.db.Name) }

func (r *reader) start(line string) *testenv.Process {
	line = exampleSource.ReplaceAllLiteralString(line, "'"+r.sourceURL()+"'")
	line = strings.NewReplacer("kafka:9092", `"$HEADWATER_BROKERS"`, "--listen :9466", "--listen 127.0.0.1:0").Replace(line)
	cmd := exec.Command("bash", "-c", r.prelude+line)
	cmd.Dir, cmd.Env = r.dir, r.env
	return testenv.StartCommand(r.T, cmd)
}

func (r *reader) run(line, printed string) {
	switch {
	case strings.HasPrefix(line, "set -a"):
		r.prelude += line + "\n"
	case keepsRunning.MatchString(line):
		r.background(line)
	case r.prelude == "":
		if err := r.try(line, printed); err != nil {
			r.Fatal(err)
		}
	default:
		// An event takes a moment to reach the store, so a command may be early.
		testenv.Eventually(r, func() error { return r.try(line, printed) })
	}
}

func (r *reader) try(line, printed string) error {
	process, want := r.start(line), 0
	if strings.Contains(line, "# exits 1") {
		want = 1
	}
	if code := process.Wait(); code != want || want == 1 && process.Stdout() == "" {
		return fmt.Errorf("%s exited with %d:\n%s%s", line, code, process.Stdout(), process.Stderr())
	}
	for shown := range strings.Lines(printed) {
		if shown = strings.ReplaceAll(strings.TrimSpace(shown), "helpdesk", r.db.Name); !strings.Contains(process.Stdout(), shown) {
			return fmt.Errorf("%s did not print %q:\n%s", line, shown, process.Stdout())
		}
	}
	return nil
}

// background starts a command that keeps running, and waits until it is at work.
func (r *reader) background(line string) {
	process := r.start("exec " + line)
	r.Cleanup(func() {
		if code := process.Stop(); code != 0 {
			r.Errorf("%s exited with %d: %s", line, code, process.Stderr())
		}
	})
	if strings.HasPrefix(line, "ingest scan") {
		process.AwaitOutput("bound_calls")
		return
	}
	process.Await(func() error {
		_, err := os.Stat(filepath.Join(r.dir, "headwater", "env"))
		return err
	})
}
