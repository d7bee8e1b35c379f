package scan_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"headwater/internal/pg/pgserver"
	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/scantest"
	"headwater/internal/testing/testenv"
)

func TestViewsWritesAndReads(t *testing.T) {
	onBothEnds(t, func(r *rig) {
		r.Owner(`CREATE TABLE t (a int, b int, c int); CREATE TABLE u (x int); CREATE VIEW v AS SELECT b FROM t;
			CREATE PROCEDURE fill(n int) LANGUAGE sql AS 'DELETE FROM t WHERE c = n'; COMMENT ON COLUMN t.a IS 'The first'`)
		r.App("BEGIN", "SAVEPOINT s", "DECLARE one CURSOR FOR SELECT * FROM v", "FETCH one",
			"DECLARE two CURSOR FOR SELECT * FROM v", "COMMIT", "SELECT 1", "SELECT count(*) FROM pg_stat_statements",
			"INSERT INTO u SELECT a FROM t WHERE a > 1", "INSERT INTO u SELECT a FROM t WHERE a > 2", "CALL fill(1)")
		if summary := r.scan(); summary.Calls != 5 || summary.BoundCalls != 5 {
			r.t.Errorf("got %+v", summary)
		}
		r.Expect("t.b -> v.b", "t.a -> u.x UNVERIFIED")
		r.expect(queried, "t.a READ", "u.x WRITE", "v.b STAR", "fill(integer) READ", "t WRITE", "t.c READ")
		r.expect(gaps)
		r.expect(`SELECT data_type || ' ' || description FROM lineage.columns WHERE namespace = $1 AND description <> ''`,
			"integer The first")

		// Nothing new costs one heartbeat, and a query that ran again is not bound again.
		bindings, events := r.metric("bindings_total"), r.metric("events_total")
		r.scan()
		if r.metric("events_total") != events+1 {
			r.t.Errorf("an idle pass published %q", r.Published()[int(events):])
		}
		r.App("INSERT INTO u SELECT a FROM t WHERE a > 3")
		r.scan()
		if r.metric("bindings_total") != bindings {
			r.t.Errorf("bound %v texts again", r.metric("bindings_total")-bindings)
		}
		r.restart()
		r.scan()
		r.expect(calls+" AND query_text LIKE 'INSERT%'", "INSERT INTO u SELECT a FROM t WHERE a > $1 x3")
		r.expect(`SELECT or_earlier::text FROM lineage.dependents WHERE namespace = $1 AND kind = 'query'`,
			"false", "true", "true")
	})
}

func TestWhatWentIsDroppedWithOrWithoutMemory(t *testing.T) {
	r := newRig(t, scantest.New(t, 0))
	r.Owner("CREATE TABLE t (a int); CREATE VIEW v AS TABLE t; CREATE VIEW w AS TABLE t; CREATE VIEW x AS TABLE t")
	r.scan()
	const users = `SELECT used_by FROM lineage.uses WHERE namespace = $1`
	r.Owner("DROP VIEW v", "ALTER VIEW x RENAME TO y")
	r.scan()
	r.expect(pairs, "t.a -> w.a", "t.a -> y.a")
	r.expect(users, "w", "y")
	r.Owner("DROP VIEW w")
	r.restart()
	r.scan()
	r.expect(pairs, "t.a -> y.a")
	r.expect(users, "y")
}

func TestRenamesAndSwaps(t *testing.T) {
	for _, remembers := range []bool{true, false} {
		onBothEnds(t, func(r *rig) {
			r.Owner("CREATE TABLE t (a int, b int, c int, unused int); CREATE TABLE old (x int)")
			r.App("SELECT a FROM t", "SELECT 1 FROM t WHERE c > 0", "SELECT x FROM old")
			if remembers {
				r.scan()
			}
			r.Owner("ALTER TABLE t RENAME a TO z", "ALTER TABLE t RENAME b TO a", "ALTER TABLE t RENAME z TO b",
				"ALTER TABLE t RENAME c TO d", "ALTER TABLE old RENAME TO new")
			r.App("SELECT b FROM t", "SELECT 1 FROM t WHERE d > 0", "SELECT x FROM new")
			r.scan()
			r.expect(queried, "t.a READ", "t.b READ", "t.d READ", "new.x READ")
			r.expect(gaps)
		})
	}
}

func TestLoadsThroughTablesThatAreGone(t *testing.T) {
	onBothEnds(t, func(r *rig) {
		r.Owner("CREATE TABLE t (a int, b int); CREATE TABLE report (x int)",
			"CREATE TEMP TABLE big AS SELECT a FROM t WHERE a > 0", "INSERT INTO report SELECT sum(a) FROM big")
		// These tables have the names of a column and of a CTE, and are read by neither.
		r.Owner("CREATE TEMP TABLE b AS SELECT x FROM report", "CREATE TEMP TABLE w (n int)", "CREATE TEMP TABLE w2 (n int)",
			"WITH w (n) AS (SELECT 1) SELECT (b), n, extract(day FROM now()) FROM (t JOIN w ON true), w2 AS other (m)")
		build := func(query string) {
			r.Owner("CREATE TABLE m__dbt_tmp AS "+query, "ALTER TABLE IF EXISTS m RENAME TO m__dbt_backup",
				"ALTER TABLE m__dbt_tmp RENAME TO m", "DROP TABLE IF EXISTS m__dbt_backup")
		}
		build("SELECT a AS y FROM t")
		r.scan()
		r.expect(pairs, "t.a -> report.x", "t.a -> m.y")

		// An edited model takes over, and so does a load that empties its table first.
		build("SELECT b AS y FROM t")
		r.Owner("TRUNCATE report", "INSERT INTO report SELECT y FROM m")
		r.scan()
		r.expect(pairs, "t.b -> m.y", "m.y -> report.x")
		r.expect(calls+" AND query_text LIKE 'CREATE TABLE%'", "CREATE TABLE m__dbt_tmp AS SELECT b AS y FROM t x1")
		r.expect(gaps)
	})
}

func TestATableMadeFromAColumnThatWasRenamed(t *testing.T) {
	r := newRig(t, scantest.New(t, 0))
	r.Owner("CREATE TABLE t (a int)", "CREATE TABLE m AS SELECT a FROM t", "ALTER TABLE t RENAME a TO b", "ALTER TABLE t RENAME TO u")
	r.scan()
	r.expect(pairs, "u.b -> m.a")
}

func TestWhatTheTextsCannotShowIsAGap(t *testing.T) {
	r := newRig(t, scantest.New(t, 0))
	r.Owner(`CREATE TABLE t (a int); CREATE TABLE u (a int); CREATE TABLE gone (a int);
		CREATE RULE kept AS ON DELETE TO u DO ALSO INSERT INTO gone VALUES (old.a);
		CREATE FUNCTION largest(c text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN EXECUTE format('SELECT %I FROM t', c); END $$;
		CREATE FUNCTION empty(n text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN EXECUTE 'DELETE FROM ' || n; END $$;
		CREATE FUNCTION tidy(n text) RETURNS void LANGUAGE sql AS 'SELECT empty(n)'`)
	r.App("SELECT largest('a')", "SELECT tidy('t')", "DELETE FROM u WHERE a = 1")
	r.scan()
	r.expect(`SELECT query_text || ' ' || named_tables::text FROM lineage.dependents
		WHERE namespace = $1 AND kind = 'query' AND gaps <> '{}'`, "SELECT tidy($1) {}", "DELETE FROM u WHERE a = $1 {u}")
}

func TestARebuildThatCommitsAfterAPass(t *testing.T) {
	r := newRig(t, scantest.New(t, 0))
	r.Owner("CREATE TABLE t (a int)")
	session := capturetest.Connect(t, r.OwnerURL())
	session.Run("BEGIN", "CREATE TABLE m AS SELECT a FROM t")
	r.scan()
	session.Run("COMMIT")
	r.scan()
	r.expect(pairs, "t.a -> m.a")
}

func TestSearchPathsAndNamesakes(t *testing.T) {
	onBothEnds(t, func(r *rig) {
		r.Owner(`CREATE SCHEMA one; CREATE SCHEMA two; CREATE TABLE public.t (z int, a int); CREATE TABLE one.t (a int);
			CREATE TABLE two.only_here (b int); CREATE TABLE one.twin (c int); CREATE TABLE two.twin (c int);
			CREATE TABLE users (n int, mail text); CREATE TABLE uploads (n int, mail text)`)
		r.Admin("ALTER ROLE app IN DATABASE " + r.Name + " SET search_path = one, public")
		r.App("SELECT a FROM t")
		r.scan()
		r.expect(gaps, "the role scanner may not use the schema one {t}")
		r.expect(queried)

		r.Owner("GRANT USAGE ON SCHEMA one, two TO scanner")
		r.scan()
		r.expect(queried, "one.t.a READ")

		r.App("SELECT c FROM one.twin", "SELECT c FROM two.twin", "SELECT u.mail FROM users u", "SELECT u.mail FROM uploads u",
			"SET search_path = two", "SELECT b FROM only_here")
		r.scan()
		r.expect(gaps + " AND name NOT LIKE 'unrecorded%'")
		used := []string{"one.t.a READ", "two.only_here.b READ", "one.twin.c READ", "two.twin.c READ",
			"users.mail READ", "uploads.mail READ"}
		r.expect(queried, used...)

		// Nothing shows the path that a client gives as it connects.
		r.Owner("CREATE TABLE public.lines (d int, e int); CREATE TABLE two.lines (e int, d int); CREATE TABLE one.lines (e int)")
		r.Run(r.OwnerURL()+"&search_path=two", "SELECT d FROM lines")
		r.scan()
		r.expect(queried, append(used, "lines.d READ", "two.lines.d READ")...)
		r.Owner(`CREATE FUNCTION public.f() RETURNS int RETURN 0; CREATE FUNCTION two.f() RETURNS int RETURN (SELECT e FROM one.lines)`)
		r.Run(r.OwnerURL()+"&search_path=two", "SELECT f()")
		r.scan()
		r.expect(queried+" AND column_name = 'e'", "one.lines.e READ")
	})
}

func TestWhatCannotBeSeenIsAGapUntilItCan(t *testing.T) {
	r := newRig(t, scantest.New(t, 0))
	r.source = r.OwnerURL()
	r.restart()
	r.Owner("CREATE TABLE t (a int, b int); CREATE VIEW v AS SELECT b FROM t")
	r.Admin("DROP EXTENSION pg_stat_statements")
	const seesReaders = `SELECT (readers_since IS NOT NULL)::text FROM lineage.sources WHERE namespace = $1`
	r.scan()
	r.expect(pairs, "t.b -> v.b")
	r.expect(seesReaders, "false")

	r.Admin("CREATE EXTENSION pg_stat_statements")
	r.App("SELECT a FROM t")
	r.scan()
	if got := strings.Join(r.Query(gaps), "\n"); !strings.Contains(got, "app are hidden. Ask an administrator to run: GRANT") {
		t.Errorf("gaps: %s", got)
	}
	r.source = r.ScannerURL()
	r.restart()
	r.scan()
	r.expect(gaps)
	r.expect(seesReaders, "true")
	r.expect(queried, "t.a READ")
}

func TestALockDelaysNobody(t *testing.T) {
	r := newRig(t, scantest.New(t, 0))
	r.Owner("CREATE TABLE t (a int, b int); CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT b FROM t'")
	r.App("SELECT a FROM t")
	session := capturetest.Connect(t, r.OwnerURL())
	session.Run("BEGIN", "ALTER TABLE t ADD c int")
	r.scan()
	const locked = "another session had locked one of its tables, so it has not been bound yet {t}"
	r.expect(gaps, locked, locked)
	session.Run("ROLLBACK")
	r.scan()
	r.expect(gaps)
	r.expect(`SELECT kind || ' ' || column_name FROM lineage.uses WHERE namespace = $1`, "query a", "routine b")
	if held := testenv.Rows(t, r.AdminURL(), `SELECT locktype FROM pg_locks JOIN pg_stat_activity USING (pid)
		WHERE usename = 'scanner' AND datname = current_database()`); len(held) > 0 {
		t.Errorf("locks are held between passes: %q", held)
	}
}

func TestNoLiteralIsPublishedAndNoDumpIsAUse(t *testing.T) {
	onBothEnds(t, func(r *rig) {
		r.Owner("CREATE TABLE t (a text CHECK (a <> 'hush1'), b int DEFAULT 7654321)",
			"CREATE VIEW v AS SELECT 'hush2' || a AS c FROM t",
			"CREATE FUNCTION f() RETURNS text LANGUAGE plpgsql AS $$ BEGIN RETURN 'hush3'::regclass FROM t; END $$",
			"CREATE TABLE u AS SELECT a || 'hush4' AS d FROM t /* hush5 */ WHERE b = 7654321 -- hush6",
			"DO $$ BEGIN UPDATE t SET a = 'hush7'; END $$", "ALTER ROLE owner SET application_name = 'hush8'",
			"COPY (SELECT a FROM t WHERE a = 'hush9') TO STDOUT", "CREATE TABLE dumped (e int)", "ALTER ROLE owner RESET ALL")
		if out, err := exec.Command(filepath.Join(r.Server.BinDir(), "pg_dump"), r.URL(scantest.App)).CombinedOutput(); err != nil {
			r.t.Fatalf("%v: %s", err, out)
		}
		r.scan()
		for _, event := range r.Published() {
			if strings.Contains(event, "hush") || strings.Contains(event, "7654321") {
				r.t.Errorf("a literal is in %s", event)
			}
		}
		r.expect(queried, "t.a READ", "t.a WRITE", "t.b READ", "u WRITE")
	})
}

func TestResetsAndEvictions(t *testing.T) {
	settings := scantest.Settings()
	settings["pg_stat_statements.max"] = "100"
	server := testenv.Postgres(t, pgserver.PostgresOptions{Version: 15, Settings: settings})
	r := newRig(t, scantest.On(t, server))
	r.Owner("CREATE TABLE t (a int, b int)")
	r.App("SELECT a FROM t", "SELECT a FROM t")
	r.scan()
	r.Admin("SELECT pg_stat_statements_reset()")
	r.scan()
	r.App("SELECT a FROM t", "SELECT b FROM t")
	r.scan()
	r.expect(calls, "SELECT a FROM t x3", "SELECT b FROM t x1")

	// Each of these is an entry of its own, and is used more than those above.
	flood := func(from, to int) {
		var statements []string
		for n := from; n < to; n++ {
			statement := fmt.Sprintf("SELECT %s1", strings.Repeat("1, ", n))
			statements = append(statements, statement, statement, statement)
		}
		r.App(statements...)
	}
	flood(0, 400)
	if left := testenv.Rows(t, r.AdminURL(), "SELECT query FROM pg_stat_statements WHERE query LIKE '%FROM t'"); len(left) > 0 {
		t.Fatalf("not evicted: %q", left)
	}
	r.expect(blindSpots)
	r.scan()
	r.expect(blindSpots, "pg_stat_statements evicted statements before scan had read them")
	r.Admin("SELECT pg_stat_statements_reset(userid, dbid, queryid) FROM pg_stat_statements WHERE query LIKE 'SELECT $1%'")
	r.App("SELECT b FROM t")
	r.scan()
	r.expect(calls, "SELECT a FROM t x3", "SELECT b FROM t x2")
	r.expect(queried, "t.a READ", "t.b READ")

	// A text that the server cannot convert is a gap, and stops nothing else.
	r.Admin("CREATE DATABASE bytes ENCODING SQL_ASCII LOCALE 'C' TEMPLATE template0")
	r.Run(server.DatabaseURL("bytes"), "SELECT current_user AS \"ma\xdfe\"")
	r.Owner("CREATE VIEW v AS SELECT a FROM t")
	r.scan()
	r.expect(pairs, "t.a -> v.a")
	if got := strings.Join(r.Query(gaps), "\n"); !strings.Contains(got, "not valid in this database's encoding") {
		t.Errorf("gaps: %s", got)
	}
}

func TestItOutlastsItsConnection(t *testing.T) {
	r := newRig(t, scantest.New(t, 0))
	r.Owner("CREATE TABLE t (a int)")
	r.scan()
	r.Admin(`SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity
		WHERE usename = 'scanner' AND datname = current_database()`)
	r.App("SELECT a FROM t")
	r.scan()
	r.expect(queried, "t.a READ")
}

func TestWhatOnlyASessionKnows(t *testing.T) {
	r := newRig(t, scantest.New(t, 0))
	r.Owner("CREATE TABLE t (a int, b int, c int)", "CREATE TABLE u (d int)")
	r.App("SET synchronize_seqscans TO off", "COPY (SELECT a FROM t) TO stdout",
		"CREATE FUNCTION pg_temp.f() RETURNS int LANGUAGE sql AS 'SELECT d FROM u'",
		"PREPARE p AS SELECT 1", "CREATE TEMP TABLE filled AS EXECUTE p")
	r.Admin("COPY t (b) FROM '/dev/null' WHERE c > 0")
	r.scan()
	r.expect(queried, "t.a READ", "t.b WRITE", "t.c READ")
	r.expect(gaps, "it makes a temporary routine, which the catalog no longer has {u}",
		"it fills a table from a prepared statement, whose text is not recorded {}")
}

func TestWhatALostLiteralMayName(t *testing.T) {
	onBothEnds(t, func(r *rig) {
		r.Owner(`CREATE TABLE drawn (id serial, other int); CREATE TABLE spelled (a int, b int); CREATE TABLE listed (c int);
			CREATE TABLE filled (d int, e int)`)
		r.Admin("CREATE TABLE closed (id serial)")
		r.Owner("SELECT nextval('drawn_id_seq')", "SELECT '(1,2)'::spelled", `SELECT cardinality('{"(1)"}'::listed[])`,
			"SELECT d FROM json_populate_record(NULL::filled, '{}')")
		r.scan()
		r.expect(queried, "drawn.id READ", "spelled.a READ", "spelled.b READ", "listed.c READ", "filled.d READ")
	})
}
