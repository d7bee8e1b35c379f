//go:build !interop

package safety_test

// Statements that are in the log, and must reach the answer.

import (
	"strings"
	"testing"

	"headwater/internal/testing/capturetest"
)

func releasedRole(t *testing.T, on server) {
	w := watch(t, on)
	role, url := w.newWriter()
	capturetest.Exec(t, url, useOfA)
	w.source.Admin("SELECT headwater_capture.release_role('" + role + "')")
	w.capture()
	w.wantObjection("s.a", "dependent", "t.v")
	w.wantPass("s.b")
}

func droppedRole(t *testing.T, on server) {
	w := watch(t, on)
	role, url := w.newWriter()
	capturetest.Exec(t, url, useOfA)
	w.source.Admin("DROP ROLE " + role)
	w.install(capturetest.Writer) // as a deployment repeats it
	w.capture()
	w.wantObjection("s.a", "dependent", "t.v")
	w.wantPass("s.b")
}

func renamedDatabase(t *testing.T, on server) {
	w := watch(t, on)
	name := w.source.Database
	w.source.Rename(name + "_for_now")
	w.source.Write(useOfA)
	w.source.Rename(name)
	w.capture()
	w.wantObjection("s.a", "dependent", "t.v")
	w.wantPass("s.b")
}

// wantGapOnlyForS checks what a CTAS from s gives when its tree is unknown.
func (w watched) wantGapOnlyForS() {
	w.T.Helper()
	w.capture()
	w.wantObjection("s.a", "gap", ".u")
	w.wantPass("t.v")
}

func TestCTASOnPostgreSQL15(t *testing.T) {
	t.Parallel()
	w := watch(t, startServer(t, 15))
	w.source.Write("CREATE TABLE u AS SELECT a FROM s")
	w.wantGapOnlyForS()
}

func ctasUnderLockTimeout(t *testing.T, on server) {
	w := watch(t, on)
	writer, admin := capturetest.Connect(t, w.source.WriterURL()), capturetest.Connect(t, w.source.AdminURL())
	// The trigger reads this catalog, and the statement does not.
	admin.Run("BEGIN", "LOCK pg_inherits")
	writer.Run("SET lock_timeout = 50", "CREATE TABLE u AS SELECT a FROM s")
	admin.Run("COMMIT")
	w.wantGapOnlyForS()
}

func reloadFromDump(t *testing.T, on server) {
	w := watch(t, on)
	w.source.Write("INSERT INTO s (a) VALUES (1)", useOfA)
	dump, err := w.source.Tool("pg_dump", "--data-only", "--table=t", w.source.AdminURL()).Output()
	must(t, err)
	wantLines(t, capturetest.Psql(w.source, "TRUNCATE t;\n"+string(dump)))
	w.capture()
	w.wantObjection("s.a", "use", useOfA)
}

func stdoutUsesNothingUp(t *testing.T, on server) {
	w := watch(t, on)
	w.source.Write(useOfA)
	if printed := w.MustIngest(w.runArguments("--once", "--stdout")...).Stdout; !strings.Contains(printed, useOfA) {
		t.Fatalf("the write was not printed:\n%s", printed)
	}
	w.capture()
	w.wantObjection("s.a", "dependent", "t.v")
}

// bind publishes what a script would do.
func (w watched) bind(script string) {
	w.T.Helper()
	w.publish(w.MustIngest("bind", "--source", w.source.AdminURL(), w.File([]byte(script))).Stdout)
}

func bindLeavesEvidence(t *testing.T, on server) {
	w := watch(t, on)
	w.source.Write(useOfA)
	w.capture()
	w.bind(useOfA)
	wantLines(t, w.Rows("SELECT process ->> 'evidence' FROM lineage.column_edges"), "committed")
}

func bindRetiresNothing(t *testing.T, on server) {
	w := watch(t, on)
	w.source.Write("CREATE VIEW live AS SELECT a AS x FROM s")
	w.capture()
	w.bind("CREATE OR REPLACE VIEW live AS SELECT b AS x FROM s")
	w.wantObjection("s.a", "dependent", "live.x")
}

func mergeIntoPartitions(t *testing.T, on server) {
	w := watch(t, on)
	w.source.Write("INSERT INTO s (a, b) VALUES (1, 2)",
		`CREATE TABLE stock (k int, v int) PARTITION BY LIST (k);
		CREATE TABLE one PARTITION OF stock FOR VALUES IN (1); CREATE TABLE rest PARTITION OF stock DEFAULT`,
		`CREATE PROCEDURE load() LANGUAGE plpgsql AS $$ BEGIN
			MERGE INTO stock USING s ON k = a WHEN NOT MATCHED THEN INSERT VALUES (a, b);
		EXCEPTION WHEN OTHERS THEN RAISE WARNING 'load failed';
		END $$`,
		"CALL load()")
	if said := w.MustIngest(w.runArguments("--once")...).Stderr; strings.Contains(said, "WARN") {
		t.Errorf("capture warns without cause:\n%s", said)
	}
	w.settle()
	wantLines(t, w.pairs(), "s.a -> stock.k", "s.b -> stock.v")
	w.wantPass("s.c", "--strict")
}

func mergeThatDeletes(t *testing.T, on server) {
	w := watch(t, on)
	w.source.Write(useOfA, "MERGE INTO t USING s ON v = b WHEN MATCHED THEN DELETE")
	w.capture()
	wantLines(t, w.pairs(), "s.a -> t.v")
	wantLines(t, w.Rows("SELECT reason FROM lineage.gaps"))
}

func quotedSetting(t *testing.T, on server) {
	w := watch(t, on)
	w.source.Write("CREATE SCHEMA east CREATE TABLE t (v int); CREATE SCHEMA west CREATE TABLE t (v int)",
		"INSERT INTO east.t SELECT a FROM s", "INSERT INTO west.t SELECT a FROM s",
		"SET search_path = east", `SET "search_path" = west`, "TRUNCATE t",
		"INSERT INTO t SELECT b FROM public.s", "INSERT INTO east.t SELECT c FROM public.s")
	w.capture()
	wantLines(t, w.pairs(), "s.a -> east.t.v", "s.c -> east.t.v", "s.b -> west.t.v")
}
