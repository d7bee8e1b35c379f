package scan_test

import (
	"testing"

	"headwater/internal/testing/scantest"
)

func TestDDLIsAUseOnlyWhereAJobRepeatsIt(t *testing.T) {
	onBothEnds(t, func(r *rig) {
		r.Owner(`CREATE TABLE t (viewed int, indexed int, filter int, checked int, lifted int, counted int, key int, once int);
			CREATE TABLE report (x int); CREATE TABLE u (id int PRIMARY KEY)`)
		job := []string{
			"CREATE VIEW step AS SELECT viewed FROM t", "INSERT INTO report SELECT viewed FROM step", "DROP VIEW step",
			"CREATE INDEX i ON t (indexed) WHERE filter > 0", "DROP INDEX i",
			"ALTER TABLE t ADD CONSTRAINT c FOREIGN KEY (checked) REFERENCES u (id)", "ALTER TABLE t DROP CONSTRAINT c",
			"ALTER TABLE t ALTER lifted SET NOT NULL", "ALTER TABLE t ALTER lifted DROP NOT NULL",
			"CREATE STATISTICS s ON counted, indexed FROM t", "DROP STATISTICS s",
			"CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT id FROM u'", "DROP FUNCTION f",
		}
		r.Owner(job...)
		// A migration is rolled back, and then tried again.
		for _, end := range []string{"ROLLBACK", "COMMIT"} {
			r.Owner("BEGIN", "CREATE INDEX m ON t (once)", "ALTER TABLE t ALTER once SET DEFAULT 1",
				"CREATE VIEW mv AS SELECT once FROM t", end)
		}
		r.Owner("DROP VIEW mv", "DROP INDEX m")
		r.scan()
		r.expect(queried)

		r.Owner(job...)
		r.scan()
		r.expect(queried, "t.viewed READ", "report.x WRITE", "t.indexed READ", "t.filter READ", "t.checked READ",
			"u.id READ", "t.lifted READ", "t.counted READ")
		r.expect(pairs, "t.viewed -> report.x")
		r.expect(gaps, "it makes a temporary routine, which the catalog no longer has {u}")
	})
}

func TestAJobsViewIsItsOwnUseWhileItLasts(t *testing.T) {
	r := newRig(t, scantest.New(t, 0))
	r.Owner("CREATE TABLE t (a int)", "CREATE VIEW v AS TABLE t", "DROP VIEW v", "CREATE VIEW v AS TABLE t", "DROP VIEW v",
		"CREATE VIEW v AS TABLE t")
	r.scan()
	r.expect(queried)
	r.Owner("DROP VIEW v")
	r.scan()
	r.expect(queried, "t.a READ")
}

func TestAMigrationOfEachTenantIsNoJob(t *testing.T) {
	r := newRig(t, scantest.New(t, 0))
	for _, tenant := range []string{"public", "one", "two"} {
		r.Owner("CREATE SCHEMA IF NOT EXISTS "+tenant, "GRANT USAGE ON SCHEMA "+tenant+" TO scanner", "SET search_path = "+tenant,
			"CREATE TABLE t (a int)", "CREATE INDEX i ON t (a)", "DROP INDEX i", "CREATE INDEX IF NOT EXISTS j ON t (a)")
	}
	r.scan()
	r.expect(queried)
}

func TestARoutineThatMigrationsEditAndDropIsNoJobs(t *testing.T) {
	onBothEnds(t, func(r *rig) {
		const replaced = "CREATE OR REPLACE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT a FROM t'"
		r.Owner("CREATE TABLE t (a int, b int)", replaced, replaced, "DROP FUNCTION f")
		for _, column := range []string{"a", "b"} {
			r.Owner("DROP FUNCTION IF EXISTS g", "CREATE FUNCTION g() RETURNS int LANGUAGE sql AS 'SELECT "+column+" FROM t'")
		}
		r.Owner("DROP FUNCTION g")
		r.scan()
		r.expect(gaps)
	})
}

func TestATextThatAMigrationHasOutdatedIsNoGap(t *testing.T) {
	onBothEnds(t, func(r *rig) {
		r.Owner(`CREATE TABLE t (id int, nick text, loaded text); CREATE TABLE old (id int);
			CREATE TABLE u (id int); CREATE TABLE v (id int, spare int);
			CREATE FUNCTION f(int) RETURNS int LANGUAGE sql RETURN 1;
			CREATE PROCEDURE widen() LANGUAGE sql AS 'ALTER TABLE v ADD spare int'`)
		r.Reset()
		r.Owner("SELECT id, nick FROM t", "INSERT INTO t (id, nick) VALUES (1, 'a')", "SELECT FROM t JOIN old USING (id)",
			"SELECT f(id) FROM t", "ALTER TABLE t DROP nick, DROP COLUMN IF EXISTS loaded", "DROP TABLE old", "DROP FUNCTION f")
		// These may be jobs, since something brings their columns back.
		r.Owner("ALTER TABLE u ADD rank int", "UPDATE u SET rank = id", "ALTER TABLE u DROP rank",
			"UPDATE v SET spare = id", "ALTER TABLE v DROP spare")
		r.scan()
		r.expect(gaps, "the database has no rank now {u}", "the database has no spare now {v}")
		r.expect(queried)
	})
}
