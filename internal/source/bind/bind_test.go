package bind_test

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"headwater/extractor"
	"headwater/history"
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgserver"
	"headwater/internal/pg/sqltext"
	"headwater/internal/source/bind"
	"headwater/internal/testing/testenv"
	"headwater/lineage"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func source(t *testing.T) (string, *pgx.Conn) {
	t.Helper()
	dsn := testenv.Database(t)
	conn, err := pgx.Connect(t.Context(), dsn)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close(t.Context()) })
	_, err = conn.Exec(t.Context(), `
		CREATE TABLE a (p int, q text); CREATE TABLE t (x int, y text); INSERT INTO a VALUES (1, 'one');
		CREATE SCHEMA other; CREATE TABLE other.a (p int); CREATE VIEW v AS SELECT p FROM a;
		CREATE FUNCTION load() RETURNS void LANGUAGE sql AS 'INSERT INTO t SELECT p FROM a'`)
	must(t, err)
	return dsn, conn
}

type outcome struct {
	events   []*history.Event
	pairs    []string
	output   string
	messages string
	refused  int
}

func run(t *testing.T, printer bind.Printer, script string) outcome {
	t.Helper()
	var events, messages bytes.Buffer
	printer.Events, printer.Messages = &events, &messages
	must(t, printer.Print(t.Context(), "job.sql", script))
	result := outcome{output: events.String(), messages: messages.String(), refused: printer.Refused}
	for line := range bytes.Lines(events.Bytes()) {
		record, err := history.Decode(line, history.Options{})
		must(t, err)
		flow, err := extractor.Extract(record.Event.Plan)
		must(t, err)
		result.events = append(result.events, record.Event)
		for _, source := range flow.Targets[0].Sources {
			from, to := source.Relation, flow.Targets[0].Relation
			for _, edge := range source.Columns {
				result.pairs = append(result.pairs, from.Database+"."+from.Name+"."+edge.Source+" -> "+to.Database+"."+to.Name+"."+edge.Target)
			}
		}
	}
	return result
}

func (o outcome) expect(t *testing.T, refused int, pairs ...string) {
	t.Helper()
	if !slices.Equal(o.pairs, pairs) || o.refused != refused {
		t.Errorf("got %q and %d refused, want %q and %d\n%s", o.pairs, o.refused, pairs, refused, o.messages)
	}
}

func TestBindRunsNothing(t *testing.T) {
	dsn, conn := source(t)
	got := run(t, bind.Printer{Source: dsn, Tenant: "acme"}, `
		INSERT INTO t SELECT p, 'secret' FROM a WHERE p > $1; -- secret
		CREATE TABLE "Made" AS SELECT q FROM a;
		CREATE OR REPLACE VIEW v AS SELECT x AS p FROM t;
		CREATE RECURSIVE VIEW other.up (n) AS SELECT p FROM a UNION SELECT n + 1 FROM up;
		SELECT p INTO temp FROM a;
		EXPLAIN INSERT INTO t (y) SELECT q FROM a;
		DELETE FROM a; TRUNCATE a; DROP TABLE a CASCADE; COMMIT`)
	got.expect(t, 0, "public.a.p -> public.t.x", "public.a.q -> public.Made.q", "public.t.x -> public.v.p",
		"public.a.p -> other.up.n", "public.a.p -> public.temp.p")
	var untouched bool
	must(t, conn.QueryRow(t.Context(), `SELECT (SELECT count(*) FROM a) = 1 AND NOT EXISTS (TABLE t) AND to_regclass('"Made"') IS NULL`).Scan(&untouched))
	if !untouched {
		t.Error("a statement ran")
	}
	first := got.events[0]
	if first.Origin != lineage.FromBind || !first.FollowValues {
		t.Errorf("got %s", got.output)
	}
	if first.Evidence != lineage.Unexecuted || first.QueryID != "bind:job.sql:2" || first.Tenant != "acme" ||
		first.Namespace != catalog.Namespace(&conn.Config().Config) || strings.Contains(got.output, "secret") {
		t.Errorf("got %s", got.output)
	}
	target := func(e *history.Event) lineage.Relation { return e.Plan.Relations[e.Plan.Writes[0].Relation] }
	if made, view := target(got.events[1]), target(got.events[2]); made.ID != "" || made.Columns[0].ID != "" || view.ID == "" {
		t.Errorf("a new table has no ID, and a replaced view keeps its own: got %+v and %+v", made, view)
	}
}

func TestForeignTablesAreLinked(t *testing.T) {
	dsn, conn := source(t)
	_, err := conn.Exec(t.Context(), `
		CREATE EXTENSION postgres_fdw;
		CREATE SERVER peer FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host 'Warehouse.invalid', dbname 'dw');
		CREATE FOREIGN TABLE far (n int OPTIONS (column_name 'total')) SERVER peer OPTIONS (schema_name 'mart', table_name 'sums')`)
	must(t, err)
	got := run(t, bind.Printer{Source: dsn}, "INSERT INTO far SELECT p FROM a")
	got.expect(t, 0, "public.a.p -> public.far.n", "mart.sums.total -> public.far.n", "public.a.p -> mart.sums.total")
	if !strings.Contains(got.output, `"namespace":"postgres://warehouse.invalid:5432"`) {
		t.Errorf("got %s", got.output)
	}
}

func TestProbesLogNoLiteral(t *testing.T) {
	server := testenv.Postgres(t, pgserver.PostgresOptions{Settings: map[string]string{
		"logging_collector": "on", "log_filename": "all.log", "log_statement": "all",
	}})
	testenv.Rows(t, server.URL(), "CREATE TABLE t (y text)")
	got := run(t, bind.Printer{Source: server.URL()}, "INSERT INTO t VALUES ('secret'); INSERT INTO nowhere VALUES ('secret')")
	if len(got.events) != 1 || got.refused != 1 {
		t.Fatalf("got %s%s", got.output, got.messages)
	}
	testenv.Rows(t, server.URL(), "SELECT 'the end'")
	var log []byte
	testenv.Eventually(t, func() (err error) {
		if log, err = os.ReadFile(server.DataDir() + "/log/all.log"); err == nil && !bytes.Contains(log, []byte("the end")) {
			err = errors.New("the log is not written yet")
		}
		return err
	})
	if bytes.Contains(log, []byte("secret")) || bytes.Contains(log, []byte("{QUERY")) {
		t.Errorf("the server logged\n%s", log)
	}
}

func TestQueryText(t *testing.T) {
	dsn, _ := source(t)
	for level, want := range map[sqltext.Disclosure]string{
		sqltext.Redacted: "UPDATE t SET y = ?", sqltext.Full: "UPDATE t SET y = 'z'", sqltext.None: "",
	} {
		if got := run(t, bind.Printer{Source: dsn, QueryText: level}, "UPDATE t SET y = 'z'").events[0].QueryText; got != want {
			t.Errorf("%s: got %q", level, got)
		}
	}
}

func TestSearchPathIsFollowed(t *testing.T) {
	dsn, _ := source(t)
	const insert = "INSERT INTO t SELECT p FROM a;"
	run(t, bind.Printer{Source: dsn}, "SET search_path = other, public;"+insert+"CREATE VIEW w AS TABLE a; RESET search_path;"+insert+
		"BEGIN; SET LOCAL search_path TO other, public;"+insert+"COMMIT;"+insert).
		expect(t, 0, "other.a.p -> public.t.x", "other.a.p -> other.w.p", "public.a.p -> public.t.x", "other.a.p -> public.t.x", "public.a.p -> public.t.x")
}

func TestRefusalsNameTheLineAndTheRestGoesOn(t *testing.T) {
	dsn, _ := source(t)
	got := run(t, bind.Printer{Source: dsn}, `CREATE VIEW "é" AS
SELECT p,
nothing FROM a;
INSERT INTO missing VALUES (1);
SELECT load();
DO $$ BEGIN EXECUTE 'TRUNCATE ' || 't'; END $$;
\i more.sql
INSERT INTO t SELECT p FROM a;
CREATE TEMP TABLE a AS SELECT p FROM other.a;
INSERT INTO t SELECT p FROM a;
CREATE VIEW twice AS SELECT x, x FROM t;
\connect elsewhere
INSERT INTO t SELECT p FROM v`)
	got.expect(t, 5, "public.a.p -> public.t.x", "public.a.p -> public.t.x")
	for _, want := range []string{
		`job.sql:3: column "nothing" does not exist`,
		`job.sql:4: relation "missing" does not exist (SQLSTATE 42P01). Bind runs nothing`,
		"job.sql:6: only running it shows all that it writes: DO, line 1: it runs dynamic SQL",
		`job.sql:7: \i: not bound`, "job.sql:10: a may mean the temporary", "job.sql:11: column \"x\"", `job.sql:12: \connect`,
	} {
		if !strings.Contains(got.messages, want) {
			t.Errorf("no %q in:\n%s", want, got.messages)
		}
	}
}

func TestNoBreakSpaceIsNamed(t *testing.T) {
	dsn, _ := source(t)
	if got := run(t, bind.Printer{Source: dsn}, "UPDATE\u00a0t SET x = 1"); !strings.Contains(got.messages, "no-break") {
		t.Errorf("got %s", got.messages)
	}
}

func TestNoPrivilegeOnTablesIsNeeded(t *testing.T) {
	dsn, conn := source(t)
	_, err := conn.Exec(t.Context(), "CREATE ROLE onlooker LOGIN PASSWORD 'x'")
	must(t, err)
	printer := bind.Printer{Source: withParameter(dsn, "user=onlooker&password=x")}
	run(t, printer, "INSERT INTO t SELECT p FROM v").expect(t, 0, "public.v.p -> public.t.x")

	// The server would pass over the schema, and bind to public.a.
	got := run(t, printer, "SET search_path = other, public; INSERT INTO t SELECT p FROM a")
	if got.expect(t, 1); !strings.Contains(got.messages, "lacks USAGE on schema other") {
		t.Errorf("got messages %q", got.messages)
	}
}

func withParameter(dsn, parameter string) string {
	if strings.Contains(dsn, "?") {
		return dsn + "&" + parameter
	}
	return dsn + "?" + parameter
}

func TestLockedTableIsGivenUp(t *testing.T) {
	dsn, conn := source(t)
	_, err := conn.Exec(t.Context(), "BEGIN; LOCK other.a")
	must(t, err)
	got := run(t, bind.Printer{Source: withParameter(dsn, "lock_timeout=200")}, "INSERT INTO t SELECT p FROM other.a; INSERT INTO t SELECT p FROM a")
	got.expect(t, 1, "public.a.p -> public.t.x")
	if !strings.Contains(got.messages, "Another session holds a lock") {
		t.Errorf("got %s", got.messages)
	}
}

func TestIDsDifferBetweenDatabases(t *testing.T) {
	var ids []lineage.ID
	for range 2 {
		_, conn := source(t)
		identity, err := catalog.Identify(t.Context(), conn)
		must(t, err)
		var want lineage.ID
		must(t, conn.QueryRow(t.Context(), `SELECT system_identifier || '/' || oid || '/20000'
			FROM pg_control_system(), pg_database WHERE datname = current_database()`).Scan(&want))
		if ids = append(ids, identity.ID(20000)); identity.ID(20000) != want {
			t.Errorf("got %s, want %s", identity.ID(20000), want)
		}
	}
	if ids[0] == ids[1] {
		t.Errorf("both are %s", ids[0])
	}
}

func TestNamespace(t *testing.T) {
	for dsn, want := range map[string]string{
		"postgres://u:secret@DB.example.com:5432/shop": "postgres://db.example.com:5432",
		"postgres://[::1]:6000/shop":                   "postgres://[::1]:6000",
		"host=/run/postgresql port=5433":               "postgres://localhost:5433",
	} {
		config, err := pgconn.ParseConfig(dsn)
		must(t, err)
		if got := catalog.Namespace(config); got != want {
			t.Errorf("%s: got %s", dsn, got)
		}
	}
}
