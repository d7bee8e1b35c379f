package dependents_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"headwater/internal/pg/binder"
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/dependents"
	"headwater/internal/testing/scantest"
	"headwater/internal/testing/testenv"
	"headwater/internal/testing/usestest"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const schema = `
CREATE FUNCTION next_code() RETURNS int LANGUAGE sql AS 'SELECT 1';
CREATE TABLE t (id int PRIMARY KEY, a int CHECK (a > 0), b int DEFAULT next_code(), c int, d text,
                twice int GENERATED ALWAYS AS (c * 2) STORED, words tsvector);
CREATE TABLE u (id int REFERENCES t, e int, f int);
CREATE UNIQUE INDEX u_e ON u ((e + 1)) INCLUDE (f) WHERE id > 0;
CREATE STATISTICS t_ab ON a, b FROM t;
CREATE POLICY mine ON u USING (EXISTS (SELECT FROM t WHERE t.a = u.e));
CREATE RULE noted AS ON UPDATE TO u WHERE new.f > 0 DO ALSO UPDATE t SET d = old.e;
CREATE VIEW v AS SELECT d FROM t WHERE b > 0;
CREATE TABLE p (k int, x int) PARTITION BY RANGE (k);
CREATE TABLE p1 PARTITION OF p DEFAULT;
CREATE INDEX p_x ON p (x);
CREATE TABLE base (shared int);
CREATE TABLE heir (own int) INHERITS (base);
CREATE DOMAIN whole_base AS base;
CREATE VIEW field AS SELECT (NULL::whole_base).shared;
CREATE FUNCTION total(n int) RETURNS bigint LANGUAGE sql AS 'SELECT sum(e) + next_code() FROM u WHERE f = n';
CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.d := total(NEW.a); RETURN NEW; END';
CREATE TRIGGER stamped BEFORE UPDATE OF b ON t FOR EACH ROW WHEN (NEW.c > 0) EXECUTE FUNCTION stamp();
CREATE TRIGGER indexed BEFORE INSERT ON t FOR EACH ROW
  EXECUTE FUNCTION tsvector_update_trigger(words, 'pg_catalog.simple', d);
CREATE PUBLICATION listed FOR TABLE t (id, d) WHERE (a > 1);
CREATE PUBLICATION whole FOR TABLE u`

func describe(database string, update *dependents.Update) (lines []string) {
	for _, d := range update.Dependents {
		line := fmt.Sprintf("%s %s: %s %s %s", d.Kind, d.Name, usestest.Describe(d.Uses),
			strings.Join(d.Routines, " "), strings.Join(d.Gaps, " "))
		if d.Ended {
			line += " ended"
		}
		lines = append(lines, strings.Join(strings.Fields(strings.ReplaceAll(line, database+".public.", "")), " "))
	}
	return lines
}

func TestTracker(t *testing.T) {
	for _, version := range []int{catalog.OldestVersion, catalog.NewestVersion} {
		db := scantest.New(t, version)
		db.Owner(schema)
		b, err := binder.Connect(t.Context(), db.ScannerURL())
		if err != nil {
			t.Fatal(err)
		}
		defer b.Close(t.Context())
		tracker := dependents.NewTracker(b, b.Identity, dependents.Options{})
		expect := func(want ...string) {
			t.Helper()
			update, err := tracker.Update(t.Context())
			if err != nil || (update == nil) != (want == nil) {
				t.Fatalf("PostgreSQL %d: %v, %v", version, update, err)
			}
			if update != nil && !slices.Equal(describe(db.Name, update), want) {
				t.Errorf("PostgreSQL %d:\n%s", version, strings.Join(describe(db.Name, update), "\n"))
			}
		}
		expect(
			"view field: base.shared",
			"constraint heir.inherits: heir.shared",
			"routine next_code():",
			"index p.p_x: p.x",
			"partition_key p.partition_key: p.k",
			"routine stamp():",
			"generated t.b: next_code()",
			"trigger t.indexed: t.d t.words",
			"publication t.listed: t.a t.d t.id",
			"trigger t.stamped: t.a t.b t.c t.d= stamp() total(integer)",
			"constraint t.t_a_check: t.a",
			"statistics t.t_ab: t.a t.b",
			"constraint t.t_pkey: t.id",
			"generated t.twice: t.c",
			"routine total(integer): u.e u.f next_code()",
			"policy u.mine: t.a u.e",
			"rule u.noted: t.d= u.e u.f",
			"index u.u_e: u.e u.f u.f u.id",
			"constraint u.u_id_fkey: t.id u.id",
			"publication u.whole: u.e* u.f* u.id*",
			"view v: t.b t.d")

		db.Owner("CREATE TEMP TABLE scratch (a int PRIMARY KEY)", "TRUNCATE p1")
		expect()

		db.Owner("DROP VIEW v", "ALTER TABLE p RENAME x TO y",
			"CREATE OR REPLACE FUNCTION next_code() RETURNS int LANGUAGE sql AS 'SELECT max(k) FROM p'")
		expect("routine next_code(): p.k", "index p.p_x: p.y", "view v: ended")
	}
}
