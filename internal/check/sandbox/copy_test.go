package sandbox_test

import (
	"flag"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"headwater/internal/check/sandbox"
	"headwater/internal/check/schema"
	"headwater/internal/pg/sqltext"
	"headwater/internal/testing/testenv"
)

var (
	version    = flag.Int("postgres", 0, "the major version to test on; 0 is the newest")
	schemaFile = flag.String("schema", "testdata/everything.sql", "the schema that TestCopyDumpsAsTheOriginalDoes copies")
)

func TestMain(m *testing.M) { testenv.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, dsn string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), dsn)
	check(t, err)
	t.Cleanup(func() { _ = conn.Close(t.Context()) })
	return conn
}

// readAsStranger reads a database's schema as a role that has no grant in it.
func readAsStranger(t *testing.T, dsn string) *schema.Schema {
	t.Helper()
	const stranger = `DO $$ BEGIN CREATE ROLE stranger LOGIN PASSWORD 'x'; EXCEPTION WHEN duplicate_object THEN END $$`
	check(t, connect(t, dsn).PgConn().Exec(t.Context(), stranger).Close())
	address, err := url.Parse(dsn)
	check(t, err)
	address.User = url.UserPassword("stranger", "x")
	read, err := schema.Read(t.Context(), connect(t, address.String()))
	check(t, err)
	return read
}

func startSandbox(t *testing.T, like *schema.Schema) *sandbox.Sandbox {
	t.Helper()
	server, err := sandbox.Start(t.Context(), like.Version)
	check(t, err)
	t.Cleanup(func() { check(t, server.Close()) })
	box, err := server.Open(t.Context(), like)
	check(t, err)
	t.Cleanup(func() { check(t, box.Close(false)) })
	return box
}

// Each dump has a random key, and an event trigger must stay with the sandbox's superuser.
var meantToDiffer = regexp.MustCompile(`(?m)^(\\(un)?restrict .*|ALTER EVENT TRIGGER \w+ OWNER TO .*|-- .*EVENT TRIGGER.*)$`)

func dump(t *testing.T, config *pgx.ConnConfig) []string {
	t.Helper()
	cmd := exec.Command(filepath.Join(testenv.PostgresBin(t, *version), "pg_dump"), "--schema-only",
		"--host", config.Host, "--port", strconv.Itoa(int(config.Port)), "--username", config.User, config.Database)
	cmd.Env, cmd.Stderr = append(os.Environ(), "PGPASSWORD="+config.Password), os.Stderr
	out, err := cmd.Output()
	check(t, err)
	return strings.Split(meantToDiffer.ReplaceAllString(string(out), ""), "\n")
}

func TestCopyDumpsAsTheOriginalDoes(t *testing.T) {
	dsn := testenv.DatabaseOn(t, *version)
	original := connect(t, dsn)
	script, err := os.ReadFile(*schemaFile)
	check(t, err)
	check(t, original.PgConn().Exec(t.Context(), `CREATE ROLE copy_owner; CREATE ROLE "Copy Reader"`).Close())
	for _, statement := range sqltext.Split(string(script)) {
		if err := original.PgConn().Exec(t.Context(), statement.Text).Close(); err != nil {
			t.Fatalf("line %d: %v", statement.Line, err)
		}
	}

	read := readAsStranger(t, dsn)
	box := startSandbox(t, read)
	lacks, err := box.Load(t.Context(), read)
	check(t, err)
	for _, lack := range lacks {
		t.Errorf("the copy lacks %s %s: %s\n%s", lack.Kind, lack.Name, lack.Reason, lack.Text)
	}
	want, got := dump(t, original.Config()), dump(t, box.Catalog().Config())
	for i := range max(len(want), len(got)) {
		if i >= len(want) || i >= len(got) || want[i] != got[i] {
			around := func(lines []string) string {
				return strings.Join(lines[min(max(i-8, 0), len(lines)):min(i+8, len(lines))], "\n")
			}
			t.Fatalf("the dumps differ at line %d. The original's:\n%s\n\nThe copy's:\n%s", i+1, around(want), around(got))
		}
	}
	t.Logf("%d lines are the same", len(want))
}
