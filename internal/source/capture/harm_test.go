package capture_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"headwater/internal/source/capture"
	"headwater/internal/testing/capturetest"
)

var assortedDDL = []string{
	"CREATE TABLE slow (n int, m int) PARTITION BY LIST (n)", "CREATE TABLE part (LIKE slow)",
	"ALTER TABLE slow ATTACH PARTITION part DEFAULT", "CREATE VIEW v AS SELECT n FROM slow", "DROP VIEW v",
	"ALTER TABLE slow DROP m", "CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 1'",
}

// A lock on a catalog counts too: VACUUM FULL would queue for it, and everyone behind that.
func noLocks(t *testing.T, w world) {
	source := w.source(t)
	open := capturetest.Connect(t, source.WriterURL())
	open.Run("BEGIN")
	open.Run(assortedDDL...)
	admin := capturetest.Connect(t, source.AdminURL())
	held := admin.Strings(`SELECT relation::regclass::text FROM pg_locks JOIN pg_class c ON c.oid = relation
		WHERE pid = $1 AND relnamespace <> 'public'::regnamespace`, open.PgConn().PID())
	if len(held) > 0 {
		t.Errorf("the open transaction holds locks on %q", held)
	}
	admin.Run("SET lock_timeout = '20s'", "VACUUM FULL pg_class, pg_attribute, pg_description", "REINDEX SCHEMA headwater_capture")
	source.Install(capture.InstallOptions{})
	if err := capture.Uninstall(t.Context(), source.AdminURL()); err != nil {
		t.Error(err)
	}
	open.Run("CREATE TABLE later ()", "COMMIT")
}

// More than 64 in one transaction would slow down every other session.
func noSubtransactions(t *testing.T, w world) {
	source := w.source(t)
	open := capturetest.Connect(t, source.WriterURL())
	open.Run("BEGIN")
	open.Run(assortedDDL...)
	const countSQL = "SELECT subxact_count::text FROM pg_stat_get_backend_idset() id, pg_stat_get_backend_subxact(id) " +
		"WHERE pg_stat_get_backend_pid(id) = pg_backend_pid()"
	if w.server.Version() >= 16 && open.Strings(countSQL)[0] != "0" {
		t.Errorf("the transaction has %s subtransactions", open.Strings(countSQL))
	}
	// And yet capture knows which DDL was undone.
	open.Run("CREATE VIEW kept AS SELECT a FROM s", "INSERT INTO t SELECT b FROM s", "SAVEPOINT x",
		"DROP VIEW kept", "ALTER TABLE s RENAME b TO undone", "ALTER TABLE t DROP v", "ALTER SCHEMA public RENAME TO undone",
		"ROLLBACK TO x", "DO $$ BEGIN DROP TABLE t; RAISE 'undo'; EXCEPTION WHEN OTHERS THEN END $$", "COMMIT")
	captureMetered(t, source, map[string]float64{"missed_log_total": 0})
	source.Expect("s.a -> kept.a", "s.b -> t.v")
	if published := strings.Join(source.Published(), "\n"); strings.Contains(published, "undone") {
		t.Errorf("undone DDL was published:\n%s", published)
	}
}

func dumpRestores(t *testing.T, w world) {
	source, restored := w.source(t), w.bare(t)
	source.Install(capture.InstallOptions{})
	dump, err := source.Tool("pg_dump", source.WriterURL()).Output()
	if err != nil || bytes.Contains(dump, []byte("headwater")) || bytes.Contains(dump, []byte(capturetest.Reader)) {
		t.Fatalf("the dump failed, or has something of capture's: %v\n%s", err, dump)
	}
	restore := source.Tool("psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", restored.WriterURL())
	restore.Stdin = bytes.NewReader(dump)
	if output, err := restore.CombinedOutput(); err != nil {
		t.Errorf("the owner cannot restore the dump: %v\n%s", err, output)
	}
	restored.Write("SELECT a FROM s")

	// This is the dump that pg_upgrade restores, and it fails on a privilege without its object.
	dump, err = source.Tool("pg_dump", "--binary-upgrade", "--schema-only", source.AdminURL()).Output()
	if err != nil || bytes.Contains(dump, []byte("headwater")) {
		t.Errorf("the dump for an upgrade failed, or has something of capture's: %v\n%s", err, dump)
	}
}

func otherRolesStayOutOfTheLog(t *testing.T, w world) {
	source := w.bare(t)
	const secret = "hunter2_of_another"
	define := func(suffix string) {
		source.Admin(strings.NewReplacer("$S", secret, "$N", suffix).Replace(`
			CREATE TABLE s$N (a text, b text DEFAULT '$S', c text GENERATED ALWAYS AS (a || '$S') STORED);
			CREATE VIEW v$N AS SELECT a FROM s$N WHERE b = '$S';
			CREATE FUNCTION f$N() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
				PERFORM FROM s$N WHERE b = '$S'; RETURN NEW; END $$;
			CREATE TRIGGER t$N BEFORE INSERT ON s$N FOR EACH ROW EXECUTE FUNCTION f$N('$S');
			DO $$ BEGIN CREATE VIEW nested$N AS SELECT b FROM s$N WHERE a = '$S'; END $$`))
	}
	define("1")
	source.Install(capture.InstallOptions{})
	define("2")
	source.Capture()
	for _, fact := range []string{"s1.a -> v1.a", "s1.b -> nested1.b", "s2.a -> v2.a", "s2.b -> nested2.b"} {
		if facts := source.Facts(); !slices.Contains(facts, fact) || strings.Contains(strings.Join(facts, ""), "gap") {
			t.Errorf("wanted %s and no gap, and got %q", fact, facts)
		}
	}
	source.ExpectBlindSpots()

	// A tree spells a literal as the numbers of its bytes, and may break the line at any.
	numbers := strings.Trim(fmt.Sprintf("%d", []byte(secret)), "[]")
	for line := range strings.Lines(strings.ReplaceAll(readLog(t, w), `\n`, " ")) {
		if strings.Contains(line, secret) || strings.Contains(line, numbers) {
			t.Fatalf("the log has another role's secret: %s", line)
		}
	}
}

// readLog returns all the files of the server's log.
func readLog(t *testing.T, w world) string {
	paths, _ := filepath.Glob(filepath.Join(w.server.DataDir(), "log", "*"))
	var all strings.Builder
	for _, path := range paths {
		log, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all.Write(log)
	}
	if all.Len() == 0 {
		t.Fatal("there is no log")
	}
	return all.String()
}

func triggerMeetsLock(t *testing.T, w world) {
	source := w.source(t)
	writer, admin := capturetest.Connect(t, source.WriterURL()), capturetest.Connect(t, source.AdminURL())
	// Of the two, only the trigger reads this catalog.
	admin.Run("BEGIN", "LOCK pg_inherits")
	writer.Run("SET lock_timeout = 50", "CREATE TABLE u AS SELECT a FROM s")
	admin.Run("COMMIT")
	source.Capture()
	source.ExpectBlindSpots()
	source.Expect("gap u")
	if got := source.Query("SELECT DISTINCT unnest(named_tables) FROM lineage.gaps WHERE target_namespace = $1"); !slices.Equal(got, []string{"s"}) {
		t.Errorf("the gap holds for %q", got)
	}
}

func capturedSuperuser(t *testing.T, w world) {
	source := w.source(t)
	role, url := newRole(source, "admin")
	source.Admin("ALTER ROLE " + role + " SUPERUSER")
	if _, err := capture.Install(t.Context(), url, capture.InstallOptions{Roles: []string{role}}); err != nil {
		t.Fatal(err)
	}
	capturetest.Exec(t, url, "INSERT INTO t SELECT a FROM s")
	config := source.Config()
	config.Source = url
	for range 2 {
		if err := capture.Run(t.Context(), config); err != nil {
			t.Fatal(err)
		}
	}
	source.Expect("s.a -> t.v")
	source.ExpectBlindSpots()
}
