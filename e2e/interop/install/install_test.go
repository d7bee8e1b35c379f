//go:build interop

package install_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"headwater/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// A shell runs programs in one folder.
type shell struct {
	*testing.T
	dir string
	env []string
}

func (s shell) expect(code int, program string, args ...string) string {
	s.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = s.dir, s.env
	process := testenv.StartCommand(s.T, cmd)
	if got := process.Wait(); got != code {
		s.Fatalf("%s %q exited with %d, want %d:\n%s", program, args, got, code, process.Stdout())
	}
	return process.Stdout()
}

func (s shell) run(program string, args ...string) string {
	s.Helper()
	return s.expect(0, program, args...)
}

func (s shell) only(pattern string) string {
	s.Helper()
	matches, _ := filepath.Glob(pattern)
	if len(matches) != 1 {
		s.Fatalf("%s matches %q, want one file", pattern, matches)
	}
	return matches[0]
}

// pipInstall installs into a new environment, and returns its folder of programs.
func (s shell) pipInstall(what string) string {
	s.Helper()
	folder := s.TempDir()
	s.run("python3", "-m", "venv", "--without-pip", folder)
	s.run("python3", "-m", "pip", "--python", filepath.Join(folder, "bin", "python"), "install", "--quiet", "--no-index", what)
	return filepath.Join(folder, "bin")
}

// The clone holds only what is committed, and is gone before the programs run.
func TestEachWayOfInstallingGivesProgramsThatRunAnywhere(t *testing.T) {
	tools := t.TempDir() // as private as /root, so the server's account cannot run what is in it
	builder := shell{t, t.TempDir(), append(os.Environ(), "HEADWATER_TOOLS="+tools, "HEADWATER_POSTGRES_BIN=")}
	// A repository of one commit. Ours may be a shallow clone, and pip's partial clone of one of those hangs.
	builder.run("sh", "-ec", `git -C "$0" archive HEAD | tar -x; git init --quiet; git add --force .
		git -c user.name=test -c user.email=test@example.org commit --quiet --message test`, testenv.Root(t))
	builder.run("tools/install", "postgresql-18")

	dist := shell{t, t.TempDir(), builder.env}
	builder.run("go", "run", "./tools/dist", "-host", "-out", dist.dir)
	dist.run("shasum", "--algorithm", "256", "--check", "--strict", "SHA256SUMS")
	dist.run("tar", "-xzf", dist.only(filepath.Join(dist.dir, "*.tar.gz")))
	installed := map[string]string{
		"archive": dist.dir,
		"wheel":   dist.pipInstall(dist.only(filepath.Join(dist.dir, "*.whl"))),
		"git URL": dist.pipInstall("git+file://" + builder.dir),
	}
	if err := os.RemoveAll(builder.dir); err != nil {
		t.Fatal(err)
	}
	for way, bin := range installed {
		t.Run(way, func(t *testing.T) {
			// Nothing is on this PATH but the programs: neither Go nor Python.
			user := shell{t, t.TempDir(), []string{"PATH=" + bin, "HEADWATER_TOOLS=" + tools, "HOME=" + t.TempDir()}}
			user.expectTheDemo(filepath.Join(bin, "ingest"))
			user.expectAVerdict(filepath.Join(bin, "query"))
		})
	}
}

func (s shell) expectTheDemo(ingest string) {
	printed := s.run(ingest, "demo")
	if !regexp.MustCompile(`4 +raw.order_items.unit_price_cents +staging.order_items.amount`).MatchString(printed) {
		s.Errorf("the fourth hop is missing from:\n%s", printed)
	}
	if left, err := os.ReadDir(s.dir); err != nil || len(left) > 0 {
		s.Errorf("the working folder holds %v, %v", left, err)
	}
}

func (s shell) expectAVerdict(query string) {
	for name, text := range map[string]string{
		"schema.sql": `CREATE TABLE orders (id int, cents int);
			CREATE FUNCTION revenue() RETURNS bigint LANGUAGE sql AS 'SELECT sum(cents) FROM orders';`,
		"change.sql": `ALTER TABLE orders DROP COLUMN cents;`,
	} {
		if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600); err != nil {
			s.Fatal(err)
		}
	}
	printed := s.expect(1, query, "check", "change.sql", "--schema", "schema.sql")
	if !strings.Contains(printed, "BREAKS") || !strings.Contains(printed, "revenue") {
		s.Errorf("the verdict does not name the routine:\n%s", printed)
	}
}
