package capture_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/source/capture"
	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/testenv"
)

func backfill(t *testing.T, w world) {
	source := w.bare(t)
	source.Write("CREATE TABLE s (a int); CREATE VIEW v AS SELECT a FROM s; CREATE TABLE t (a int); CREATE TABLE old (a int)",
		"INSERT INTO t SELECT a FROM s")
	source.Install(capture.InstallOptions{})
	// By the first run, the table that this reads has been replaced.
	source.Write("INSERT INTO t SELECT a FROM old", "DROP TABLE old", "CREATE TABLE old (a int)")
	source.Capture()
	source.Expect("s.a -> v.a", "old.a -> t.a REPLACED")

	before := len(source.Published())
	source.Capture()
	for _, event := range source.Published()[before:] {
		if !strings.Contains(event, `"heartbeat"`) {
			t.Errorf("a run with nothing new published %s", event)
		}
	}
}

func otherRoles(t *testing.T, w world) {
	source := w.source(t)
	source.Write("INSERT INTO t SELECT a FROM s")
	source.Admin("INSERT INTO t SELECT b FROM s", "CREATE TABLE u AS SELECT c FROM s", "CREATE VIEW v AS SELECT d FROM s",
		"SET session_replication_role = replica", "ALTER TABLE s RENAME TO renamed")
	source.Capture()
	source.Expect("renamed.a -> t.v", "renamed.d -> v.d")
}

func severalStatements(t *testing.T, w world) {
	source := w.source(t)
	session := capturetest.Connect(t, source.WriterURL())
	session.Run("CREATE TABLE e (a int, b int, c int, d int, e int); /* é */ INSERT INTO t SELECT a FROM e; TRUNCATE t; INSERT INTO t SELECT a FROM s; SELECT 1")
	for _, failing := range []string{
		"INSERT INTO t SELECT b FROM e; SELECT nonsense",
		"BEGIN; INSERT INTO t SELECT c FROM e; COMMIT; INSERT INTO t SELECT d FROM nowhere",
		"BEGIN; INSERT INTO t SELECT e FROM e; SAVEPOINT x; SELECT nonsense",
	} {
		if _, err := session.Exec(t.Context(), failing); err == nil {
			t.Fatalf("%s did not fail", failing)
		}
	}
	session.Run("ROLLBACK TO x; COMMIT")
	source.Capture()
	source.Expect("s.a -> t.v", "e.c -> t.v", "e.e -> t.v")
}

func extendedProtocol(t *testing.T, w world) {
	source := w.source(t)
	source.Write("CREATE TABLE e (a int, b int, c int, d int)")
	session := capturetest.Connect(t, source.WriterURL())
	if _, err := session.Prepare(t.Context(), "never", "INSERT INTO t SELECT a FROM e"); err != nil {
		t.Fatal(err)
	}
	// Until Sync, a pipeline is one transaction.
	var pipeline pgconn.Batch
	pipeline.ExecParams("INSERT INTO t SELECT b FROM e", nil, nil, nil, nil)
	pipeline.ExecParams("SELECT 1 / count(*) FROM e", nil, nil, nil, nil)
	if _, err := session.PgConn().ExecBatch(t.Context(), &pipeline).ReadAll(); err == nil {
		t.Fatal("the pipeline did not fail")
	}
	session.Run("CREATE TEMP TABLE scratch (v int)", "INSERT INTO scratch SELECT a FROM s")
	if _, err := session.CopyFrom(t.Context(), pgx.Identifier{"scratch"}, []string{"v"}, pgx.CopyFromRows([][]any{{1}})); err != nil {
		t.Fatal(err)
	}
	// Nothing follows this in the log to say that it committed.
	if _, err := session.Exec(t.Context(), "INSERT INTO t SELECT c + $1 FROM e UNION SELECT v FROM scratch WHERE false", 1); err != nil {
		t.Fatal(err)
	}
	source.Capture()
	source.Expect("e.c -> t.v", "s.a -> t.v")
}

func openWork(t *testing.T, w world) {
	source := w.source(t)
	session := capturetest.Connect(t, source.WriterURL())
	for _, statement := range []string{
		"CREATE TEMP TABLE scratch (v int)", "PREPARE p AS INSERT INTO t SELECT v FROM scratch", "INSERT INTO t SELECT d FROM s", "TRUNCATE t",
		"BEGIN", "INSERT INTO scratch SELECT a FROM s", "CREATE VIEW v AS SELECT b FROM s", "EXECUTE p",
		"SAVEPOINT x", "INSERT INTO t SELECT c FROM s", "DROP VIEW v", "ROLLBACK TO x",
	} {
		session.Run(statement)
		source.Capture()
	}
	source.Expect("s.d -> t.v")
	session.Run("COMMIT")
	source.Capture()
	source.Expect("s.a -> t.v", "s.b -> v.b")

	session.Run("BEGIN", "INSERT INTO t SELECT c FROM s", "PREPARE TRANSACTION 'open work'")
	session.End()
	source.Capture()
	source.Expect("s.a -> t.v", "s.b -> v.b")
	source.Write("COMMIT PREPARED 'open work'")
	source.Capture()
	source.Expect("s.a -> t.v", "s.b -> v.b", "s.c -> t.v")
}

func longTransaction(t *testing.T, w world) {
	source := w.source(t)
	follow(t, source.Config())
	slow := capturetest.Connect(t, source.WriterURL())
	slow.Run("BEGIN", "INSERT INTO t SELECT a FROM s", "CREATE VIEW v AS SELECT c FROM s")
	source.Write("INSERT INTO t SELECT b FROM s")
	await(t, source, "s.b -> t.v")
	slow.Run("COMMIT")
	await(t, source, "s.a -> t.v", "s.b -> t.v", "s.c -> v.c")
	testenv.Eventually(t, func() error {
		if len(source.Query("SELECT source FROM lineage.sources WHERE namespace = $1 AND due_by > now()")) != 1 {
			return fmt.Errorf("no heartbeat of %s is due", source.Namespace)
		}
		return nil
	})
}

func overlappingWriters(t *testing.T, w world) {
	source := w.source(t)
	source.Write("INSERT INTO t SELECT a FROM s", "TRUNCATE t")
	first := capturetest.Connect(t, source.WriterURL())
	first.Run("BEGIN", "INSERT INTO t SELECT b FROM s")
	source.Write("INSERT INTO t SELECT c FROM s")
	first.Run("COMMIT")
	source.Capture()
	source.Expect("s.b -> t.v", "s.c -> t.v")
}

// The load's own TRUNCATE keeps capture from binding its statements.
func routineBehindItsLock(t *testing.T, w world) {
	source := w.source(t)
	source.Write(`CREATE PROCEDURE load() LANGUAGE plpgsql AS $$ DECLARE n int; old t%ROWTYPE; BEGIN
		TRUNCATE t;
		SELECT max(a) INTO n FROM s;
		INSERT INTO t VALUES (n);
		IF EXISTS (SELECT FROM t) THEN INSERT INTO t SELECT b + n FROM s; ELSE DELETE FROM t WHERE v = n; END IF;
	END $$`)
	session := capturetest.Connect(t, source.WriterURL())
	session.Run("BEGIN", "CALL load()")
	source.Capture()
	session.Run("COMMIT")
	source.Capture()
	source.Expect("s.a -> t.v", "s.b -> t.v")
}
