package scan_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"headwater/internal/pg/statistics"
	"headwater/internal/testing/scantest"
)

// flush has a session report its scans before its next statement.
const flush = "SELECT pg_stat_force_next_flush()"

const caveats = `SELECT split_part(unnest(caveats), ' at ', 1) FROM lineage.sources WHERE namespace = $1`

func TestATableThatIsReadUnderAnothersTextHasAGap(t *testing.T) {
	r := newRig(t, scantest.New(t, 18))
	r.Owner(`CREATE TABLE accounts (id int PRIMARY KEY, ssn text); CREATE TABLE users (id int PRIMARY KEY, email text);
		CREATE TABLE dead (id int PRIMARY KEY, note text UNIQUE); CREATE TABLE renamed (x int);
		CREATE TABLE viewed (a int); CREATE VIEW v AS TABLE viewed;
		CREATE TABLE counted (a int); CREATE FUNCTION f() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM counted';
		CREATE TABLE kinds (id int PRIMARY KEY); INSERT INTO kinds VALUES (1);
		CREATE TABLE top (id int PRIMARY KEY, kind int REFERENCES kinds);
		CREATE TABLE middle (id int PRIMARY KEY REFERENCES top ON DELETE CASCADE); CREATE TABLE bottom (id int REFERENCES middle);
		INSERT INTO top VALUES (1, 1); INSERT INTO middle VALUES (1)`, flush)
	r.Reset()
	r.App("SELECT a.ssn FROM accounts a", "SELECT a.email FROM users a", "TABLE v", "SELECT f()", "TABLE renamed",
		"INSERT INTO top VALUES (2, 1)", "DELETE FROM top", flush)
	r.Owner("ALTER TABLE renamed RENAME TO other")
	r.scan()
	r.expect(gaps, statistics.ReasonUnrecorded+" {users}")
	r.expect(caveats, statistics.MergingCaveat)

	// A dump reads every table, and relies on none.
	if out, err := exec.Command(filepath.Join(r.Server.BinDir(), "pg_dump"), r.URL(scantest.App)).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	r.App("COPY public.dead (id, note) TO stdout", "COPY public.dead (id, note) TO stdout", "SELECT id FROM users", flush)
	r.scan()
	r.expect(gaps)
}

func TestATableThatIsReadJustBeforeAResetHasAGap(t *testing.T) {
	r := newRig(t, scantest.New(t, 17))
	r.Owner("CREATE TABLE known (a int); CREATE TABLE nightly (a int)")
	r.App("SELECT a FROM known")
	r.scan()
	r.expect(caveats)
	r.App("SELECT a FROM known", "SELECT a FROM nightly", flush)
	r.Reset()
	r.scan()
	r.scan()
	r.expect(gaps, statistics.ReasonUnrecorded+" {nightly}")
	r.expect(caveats, "a reset")
}

func TestUpkeepThatNamesNoTableIsNoReader(t *testing.T) {
	for _, upkeep := range []string{"REINDEX SCHEMA public", "VACUUM (FULL, ANALYZE)", "REINDEX INDEX idle_pkey"} {
		r := newRig(t, scantest.New(t, 18))
		r.Owner(`CREATE TABLE idle (id int PRIMARY KEY); CREATE TABLE accounts (ssn text);
			CREATE TABLE users (email text PRIMARY KEY)`, flush)
		r.Reset()
		r.Owner(upkeep, flush)
		r.App("SET enable_seqscan = off", "SELECT FROM accounts a WHERE ssn = 'x'", "SELECT FROM users a WHERE email = 'x'", flush)
		r.scan()
		r.expect(gaps, statistics.ReasonUnrecorded+" {users}")
	}
}

func TestADroppedTablesTextMayCountItsSuccessorsCalls(t *testing.T) {
	for version, want := range map[int][]string{15: nil, 18: {"the database has no old now {old,users}"}} {
		r := newRig(t, scantest.New(t, version))
		r.Owner("CREATE TABLE old (id int); CREATE TABLE users (id int)")
		r.Reset()
		r.Owner("SELECT FROM old o JOIN users USING (id)", "DROP TABLE old")
		r.scan()
		r.expect(gaps, want...)
	}
}
