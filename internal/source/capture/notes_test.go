package capture_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"headwater/internal/source/capture"
	"headwater/internal/source/capture/replay"
	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/testenv"
)

// Whatever is added to a description must be added to the short way too, or keep an object from it.
func plainNotes(t *testing.T, w world) {
	source := w.bare(t)
	source.Install(capture.InstallOptions{})
	admin := capturetest.Connect(t, source.AdminURL())
	admin.Run("SET headwater.capture = 'top-level'", `
		CREATE TABLE plain_empty (); CREATE TEMP TABLE plain_temporary (a int); CREATE UNLOGGED TABLE plain_unlogged (a int);
		CREATE SCHEMA "O""dd"; CREATE TABLE "O""dd"."plain_""\ é" ("a""\ é" int, gone int, c text); ALTER TABLE "O""dd"."plain_""\ é" DROP gone;
		CREATE TYPE mood AS ENUM ('x');
		CREATE TABLE plain_key (id serial PRIMARY KEY, made date DEFAULT now(), m mood, n int GENERATED ALWAYS AS IDENTITY);
		CREATE TABLE plain_reference (a int REFERENCES plain_key ON DELETE CASCADE, b int REFERENCES plain_key);
		CREATE VIEW plain_view AS SELECT id, 'é' AS "x\y" FROM plain_key;

		CREATE FUNCTION one() RETURNS int LANGUAGE sql AS 'SELECT 1'; CREATE DOMAIN counted int DEFAULT one();
		CREATE FUNCTION fire() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
		CREATE TABLE defaulted (a int DEFAULT one()); CREATE TABLE of_domain (a counted);
		CREATE TABLE generated (a int, b int GENERATED ALWAYS AS (a) STORED);
		CREATE TABLE triggered (a int); CREATE TRIGGER t AFTER DELETE ON triggered FOR EACH ROW EXECUTE FUNCTION fire();
		CREATE TABLE ruled (a int); CREATE RULE r AS ON INSERT TO ruled DO INSTEAD NOTHING;
		CREATE VIEW ruled_view AS SELECT 1 AS a; CREATE RULE r AS ON INSERT TO ruled_view DO INSTEAD NOTHING;
		CREATE TABLE secured (a int); ALTER TABLE secured ENABLE ROW LEVEL SECURITY;
		CREATE TABLE parent (); CREATE TABLE child () INHERITS (parent);
		CREATE TABLE whole (a int) PARTITION BY LIST (a); CREATE TABLE plain_part PARTITION OF whole DEFAULT;
		CREATE TABLE half PARTITION OF whole FOR VALUES IN (1) PARTITION BY LIST (a); CREATE TABLE quarter PARTITION OF half DEFAULT;
		CREATE MATERIALIZED VIEW materialized AS SELECT 1; CREATE EXTENSION pg_buffercache`)

	wantAgreement[replay.Table](t, 8, admin.Strings(`SELECT jsonb_build_object('Name', relname,
			'Short', headwater_capture.plain_note(oid, 'CREATE TABLE', NULL)::jsonb -> 'Tables',
			'Full', headwater_capture.describe_tables(ARRAY[oid]))::text
		FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'p', 'v', 'm')`))

	admin.Run("SET plpgsql.variable_conflict = use_column", `
		CREATE FUNCTION "O""dd"."plain_""\ é"(int, "a""\ é" mood, text[]) RETURNS SETOF plain_key IMMUTABLE SECURITY DEFINER
			LANGUAGE sql AS $$ SELECT * FROM plain_key WHERE '"\ é' <> '' $$;
		CREATE PROCEDURE plain_procedure() LANGUAGE plpgsql AS 'BEGIN END';
		CREATE FUNCTION pg_temp.plain_internal(int, int) RETURNS int LANGUAGE internal AS 'int4pl';

		CREATE FUNCTION atomic() RETURNS int RETURN 1; CREATE AGGREGATE total(int) (sfunc = int4pl, stype = int);
		CREATE FUNCTION with_default(a int = 1) RETURNS int LANGUAGE sql AS 'SELECT a';
		CREATE FUNCTION with_output(OUT a int) LANGUAGE sql AS 'SELECT 1';
		CREATE FUNCTION with_path() RETURNS int LANGUAGE sql SET search_path = public AS 'SELECT 1';
		CREATE FUNCTION member() RETURNS int LANGUAGE sql AS 'SELECT 1'; ALTER EXTENSION pg_buffercache ADD FUNCTION member`,
		"SET search_path = pg_catalog") // as in the trigger
	wantAgreement[replay.Function](t, 5, admin.Strings(`SELECT jsonb_build_object('Name', proname,
			'Short', headwater_capture.plain_routine_note(oid, 'CREATE FUNCTION')::jsonb -> 'Functions',
			'Full', headwater_capture.describe_functions(ARRAY[oid]))::text
		FROM pg_proc WHERE oid >= 16384 AND pronamespace <> 'headwater_capture'::regnamespace`))
}

// wantAgreement compares the two descriptions of each object that takes the short way, or is named as if it should.
func wantAgreement[Object any](t *testing.T, least int, rows []string) {
	t.Helper()
	short := 0
	for _, row := range rows {
		var described struct {
			Name        string
			Short, Full []Object
		}
		if err := json.Unmarshal([]byte(row), &described); err != nil {
			t.Fatal(err)
		}
		if described.Short == nil && !strings.HasPrefix(described.Name, "plain_") {
			continue
		}
		if short++; !reflect.DeepEqual(described.Short, described.Full) {
			t.Errorf("the two differ: %s", row)
		}
	}
	if short < least {
		t.Errorf("only %d objects took the short way", short)
	}
}

// The server reports less than these change. A reconciliation would show what a note lacked.
func wholeNotes(t *testing.T, w world) {
	source := w.source(t)
	source.Write(`CREATE TABLE whole (a int, b int) PARTITION BY LIST (a); CREATE TABLE one (LIKE whole); CREATE TABLE two (LIKE whole);
		CREATE TABLE parent (a int); CREATE TABLE child () INHERITS (parent); CREATE TABLE grandchild () INHERITS (child);
		CREATE TYPE pair AS (a int); CREATE TABLE typed OF pair; CREATE SCHEMA old; CREATE TABLE old.t (a int)`)
	source.Capture()
	for _, statements := range [][]string{
		{"ALTER TABLE whole ATTACH PARTITION one FOR VALUES IN (1)", "ALTER TABLE whole ATTACH PARTITION two FOR VALUES IN (2)",
			"ALTER TABLE whole RENAME b TO c", "ALTER TABLE parent ADD b int", "ALTER TYPE pair ADD ATTRIBUTE b int CASCADE",
			"ALTER SCHEMA old RENAME TO new", "ALTER INDEX t RENAME TO renamed"},
		{"INSERT INTO whole SELECT 1, a FROM s", "ALTER TABLE whole DETACH PARTITION one", "ALTER TABLE parent DROP a",
			"ALTER TABLE whole DETACH PARTITION two CONCURRENTLY"},
	} {
		source.Write(statements...)
		captureMetered(t, source, map[string]float64{"catalog_corrections_total": 0, "missed_log_total": 0})
	}
	source.Expect("s.a -> whole.c", "whole.a -> one.a", "whole.c -> one.c", "whole.a -> two.a", "whole.c -> two.c")
}

func longQuery(t *testing.T, w world) {
	// A superuser can keep the texts from being announced. They then come with each query's end.
	for _, logged := range []string{"none", "all"} {
		source := w.source(t)
		source.Admin("GRANT SET ON PARAMETER log_statement TO " + capturetest.Writer)
		marker := "long_query_" + source.Database
		script := []string{"/* " + marker + strings.Repeat(" é", 8000) + " */ SELECT"}
		script = append(script, slices.Repeat([]string{"INSERT INTO t VALUES (1)"}, 20)...)
		script = append(script, "CREATE TABLE u (v int, c0 int)", "INSERT INTO t SELECT a FROM s", "TRUNCATE t", "INSERT INTO t SELECT b FROM s")

		session := capturetest.Connect(t, source.WriterURL())
		session.Run("SET log_statement = '"+logged+"'", "BEGIN", strings.Join(script, "; "), "SAVEPOINT x; INSERT INTO u (v) SELECT a FROM s")
		if _, err := session.Exec(t.Context(), "INSERT INTO u (v) SELECT a / 0 FROM s"); err == nil {
			t.Fatal("the division did not fail")
		}
		session.Run("ROLLBACK TO x")
		if _, err := session.Exec(t.Context(), "INSERT INTO u (v) SELECT c + $1 FROM s", 1); err != nil {
			t.Fatal(err)
		}
		// Capture stops and starts while this one waits, between its text and its end.
		blocker := capturetest.Connect(t, source.AdminURL())
		blocker.Run("SELECT pg_advisory_lock(1)")
		waiting := session.PgConn().Exec(t.Context(), "INSERT INTO u (c0) SELECT d FROM s, pg_advisory_xact_lock(1)")
		testenv.Eventually(t, func() error {
			if len(blocker.Strings("SELECT mode FROM pg_locks WHERE pid = $1 AND NOT granted", session.PgConn().PID())) == 0 {
				return errors.New("the statement is not waiting yet")
			}
			return nil
		})
		source.Capture()
		blocker.End()
		if err := waiting.Close(); err != nil {
			t.Fatal(err)
		}
		session.Run("COMMIT")
		source.Capture()
		source.Expect("s.b -> t.v", "s.c -> u.v", "s.d -> u.c0")
		source.ExpectBlindSpots()

		texts := source.Query("SELECT coalesce(query_text, '') FROM lineage.uses WHERE namespace = $1 AND kind = 'query'")
		if !slices.Contains(texts, "INSERT INTO u (c0) SELECT d FROM s, pg_advisory_xact_lock(?)") {
			t.Errorf("with log_statement = %s, the queries are %q", logged, texts)
		}
		if copies := strings.Count(readLog(t, w), marker); copies != 1 {
			t.Errorf("the log has %d copies of the long query", copies)
		}
	}
}

// Such statements are known only by the text that was announced before them.
func treesSwitchedOff(t *testing.T, w world) {
	source := w.source(t)
	source.Write("SET debug_print_parse = off; INSERT INTO t SELECT a FROM s")
	source.Capture()
	source.Expect("gap t")
}

// After DDL, a Describe binds its statement anew, and logs that tree with no text.
func describedStatement(t *testing.T, w world) {
	source := w.source(t)
	session := capturetest.Connect(t, source.WriterURL())
	if _, err := session.Prepare(t.Context(), "never", "INSERT INTO t SELECT a FROM s RETURNING v"); err != nil {
		t.Fatal(err)
	}
	session.Run("ALTER TABLE s ADD e int")
	client := session.PgConn().Frontend()
	client.SendDescribe(&pgproto3.Describe{ObjectType: 'S', Name: "never"})
	client.SendSync(&pgproto3.Sync{})
	err := client.Flush()
	for ready := false; err == nil && !ready; {
		var answer pgproto3.BackendMessage
		answer, err = client.Receive()
		_, ready = answer.(*pgproto3.ReadyForQuery)
	}
	if err != nil {
		t.Fatal(err)
	}
	session.Run("INSERT INTO t SELECT b FROM s")
	source.Capture()
	source.Expect("s.b -> t.v")
	source.ExpectBlindSpots()
}
