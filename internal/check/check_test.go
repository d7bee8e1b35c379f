package check_test

import (
	"context"
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"headwater/internal/answer/gate"
	"headwater/internal/check"
	"headwater/internal/check/migration"
	"headwater/internal/check/sandbox"
	"headwater/internal/pg/pgserver"
	"headwater/internal/pg/sqltext"
	"headwater/internal/present/text"
	"headwater/internal/testing/scantest"
	"headwater/internal/testing/testenv"
)

var version = flag.Int("postgres", 0, "the major version to test on; 0 is the newest")

func TestMain(m *testing.M) { testenv.Main(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A bench is a source database, and a server on which its changes are rehearsed.
type bench struct {
	*scantest.Database
	server *sandbox.Server
}

const makeReader = `
DO $$ BEGIN CREATE ROLE reader ROLE owner; EXCEPTION WHEN duplicate_object THEN END $$;
ALTER ROLE owner CREATEROLE`

func newBench(t *testing.T, version int) *bench {
	t.Helper()
	b := &bench{Database: scantest.New(t, version)}
	b.Admin(makeReader, "CREATE SCHEMA statistics", "ALTER EXTENSION pg_stat_statements SET SCHEMA statistics",
		"GRANT USAGE ON SCHEMA statistics TO scanner")
	major := b.Server.Version()
	if sandboxServers[major] == nil {
		server, err := sandbox.Start(t.Context(), major)
		must(t, err)
		sandboxServers[major] = server
	}
	b.server = sandboxServers[major]
	return b
}

// sandboxServers are by their major version. They end with the process, and hold one sandbox at a time.
var sandboxServers = map[int]*sandbox.Server{}

// on returns the bench as a subtest uses it: with an empty database and no statistics.
func (b *bench) on(t *testing.T) *bench {
	t.Helper()
	database := *b.Database
	database.T = t
	database.Admin(`DROP OWNED BY owner CASCADE; DROP OWNED BY reader; DROP SCHEMA IF EXISTS public CASCADE;
		CREATE SCHEMA public AUTHORIZATION pg_database_owner; GRANT USAGE ON SCHEMA public TO PUBLIC;
		GRANT ALL ON DATABASE ` + b.Name + ` TO owner; ALTER DATABASE ` + b.Name + ` RESET ALL`)
	fresh := &bench{&database, b.server}
	fresh.forget()
	return fresh
}

func (b *bench) forget() {
	b.T.Helper()
	b.Admin("SELECT statistics.pg_stat_statements_reset()")
}

// play runs a script as the owner, in a new session, and returns its first error.
func (b *bench) play(script string) error { return b.playAs(b.OwnerURL(), script) }

func (b *bench) playAs(url, script string) error {
	ctx := b.T.Context()
	conn, err := pgx.Connect(ctx, url)
	must(b.T, err)
	defer conn.Close(context.WithoutCancel(ctx))
	for _, statement := range sqltext.Split(script) {
		if err := send(ctx, conn, statement.Text); err != nil {
			return fmt.Errorf("%s: %w", statement.Text, err)
		}
	}
	return nil
}

// send gives a COPY FROM the rows that stand in a comment within it, as in COPY t /* 1,2 */ FROM STDIN CSV.
func send(ctx context.Context, conn *pgx.Conn, sql string) error {
	if c := sqltext.NewCursor(sql); c.At("copy") && c.Has("from", "stdin") {
		_, rest, _ := strings.Cut(sql, "/* ")
		rows, _, _ := strings.Cut(rest, " */")
		_, err := conn.PgConn().CopyFrom(ctx, strings.NewReader(rows), sql)
		return err
	}
	return conn.PgConn().Exec(ctx, sql).Close()
}

func (b *bench) request(change string) check.Request {
	return check.Request{
		Change: migration.Parse("change.sql", change), Source: b.ScannerURL(), Server: b.server,
		Policy: gate.Policy{MaxAge: gate.DefaultMaxAge},
	}
}

func run(t testing.TB, request check.Request) *check.Report {
	t.Helper()
	report, err := check.Run(t.Context(), request)
	must(t, err)
	return report
}

// verdictOf returns the worst verdict, or SAFE for a report that passes.
func verdictOf(report *check.Report) string {
	if !report.Fails() {
		return "SAFE"
	}
	return string(report.Worst())
}

func printed(report *check.Report) string {
	var out strings.Builder
	_ = text.Output{Format: text.Table, Stdout: &out}.WriteCheck(report) // A builder takes all.
	return out.String()
}

// expect fails unless a report has a verdict, and prints each of the texts.
func expect(t *testing.T, report *check.Report, verdict string, texts ...string) {
	t.Helper()
	got := printed(report)
	if verdictOf(report) != verdict {
		t.Errorf("got %s, want %s:\n%s", verdictOf(report), verdict, got)
		return
	}
	for _, want := range texts {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%s", want, got)
		}
	}
	if testing.Verbose() {
		t.Log("\n" + got)
	}
}

func otherVersion() int {
	if *version == pgserver.OldestPostgres {
		return pgserver.NewestPostgres
	}
	return pgserver.OldestPostgres
}
