package scan_test

import (
	"fmt"
	"strings"
	"testing"

	"headwater/internal/pg/pgserver"
	"headwater/internal/pg/routine"
	"headwater/internal/testing/pgtreetest"
	"headwater/internal/testing/scantest"
	"headwater/internal/testing/testenv"
)

func TestValuesAreFollowedThroughRoutines(t *testing.T) {
	r := newRig(t, scantest.New(t, 0))
	var want []string
	for _, script := range pgtreetest.Scripts(t) {
		if script.Name != "json-of-row" { // The statistics keep no literal, and so no key.
			r.Owner(script.Statements...)
			want = append(want, script.Pairs...)
		}
	}
	r.scan()
	r.expect(pairs, want...)
	r.expect(gaps)
}

func TestAChangedRoutineChangesWhatCallsIt(t *testing.T) {
	r := newRig(t, scantest.New(t, 0))
	r.Owner(`CREATE TABLE t (a int, b int); CREATE TABLE u (x int);
		CREATE FUNCTION inner_most() RETURNS int LANGUAGE sql AS 'SELECT a FROM t';
		CREATE FUNCTION outer_most() RETURNS int LANGUAGE sql AS 'SELECT inner_most()';
		CREATE PROCEDURE fill() LANGUAGE sql AS 'INSERT INTO u VALUES (outer_most())';
		CREATE VIEW v AS SELECT outer_most() AS y`, "CALL fill()")
	r.scan()
	r.expect(pairs, "t.a -> u.x", "t.a -> v.y")

	r.Owner("CREATE OR REPLACE FUNCTION inner_most() RETURNS int LANGUAGE sql AS 'SELECT b FROM t'", "CALL fill()")
	r.scan()
	r.expect(pairs, "t.a -> u.x", "t.b -> u.x", "t.b -> v.y")
	if !strings.Contains(strings.Join(r.Published(), ""), `"routine":"public.fill()"`) {
		t.Error("no event names the routine that wrote")
	}
}

func TestBindingRoutinesEvictsNoStatistics(t *testing.T) {
	settings := scantest.Settings()
	settings["pg_stat_statements.max"] = "120"
	r := newRig(t, scantest.On(t, testenv.Postgres(t, pgserver.PostgresOptions{Settings: settings})))
	var body strings.Builder
	for length := range 150 { // Each would be an entry of its own.
		body.WriteString("PERFORM " + strings.Repeat("n, ", length) + "a FROM t WHERE b > 1;")
	}
	r.Owner("CREATE TABLE t (a int, b int); CREATE PROCEDURE p(n int) LANGUAGE plpgsql AS 'BEGIN " + body.String() + " END'")
	r.scan()
	r.expect(`SELECT column_name FROM lineage.uses WHERE namespace = $1 AND kind = 'routine' AND column_name <> ''`, "a", "b")
	if evictions := testenv.Rows(t, r.AdminURL(), "SELECT dealloc::text FROM pg_stat_statements_info"); evictions[0] != "0" {
		t.Errorf("%s evictions", evictions[0])
	}
}

func TestOnlyAColumnsValueInASettingOrASequenceIsAGap(t *testing.T) {
	r := newRig(t, scantest.New(t, 0))
	r.Owner("CREATE TABLE t (id serial, who text DEFAULT current_setting('app.user')); CREATE TABLE u (a int); CREATE TABLE v (b text)",
		"SELECT set_config('app.user', 'me', false)", "INSERT INTO t DEFAULT VALUES", "SELECT setval('t_id_seq', max(id)) FROM t",
		"SELECT setval('t_id_seq', max(a)) FROM u", "SELECT set_config('app.user', b, false) FROM v")
	r.scan()
	r.expect(gaps, routine.ReasonSequence+" {u}", routine.ReasonSetting+" {v}")
}

func TestARoutineUsesWhatItsCallersSearchPathGivesIt(t *testing.T) {
	r := newRig(t, scantest.New(t, 0))
	r.Owner(`CREATE SCHEMA other; GRANT USAGE ON SCHEMA other TO PUBLIC; CREATE TABLE t (a int); CREATE TABLE other.t (a int);
		CREATE FUNCTION inner_most() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT a FROM t); END';
		CREATE FUNCTION middle() RETURNS int LANGUAGE sql AS 'SELECT public.inner_most()'`)
	const used = `SELECT object FROM lineage.uses WHERE namespace = $1 AND used_by LIKE '%inner_most()' AND column_name = 'a'`
	r.scan()
	r.expect(used, "t")
	r.Owner("CREATE FUNCTION outer_most() RETURNS int LANGUAGE sql SET search_path = other, public AS 'SELECT middle()'")
	r.scan()
	r.expect(used, "t", "other.t")
	r.expect(gaps)
}

func TestATriggerUsesWhatItsWritersSearchPathGivesIt(t *testing.T) {
	r := newRig(t, scantest.New(t, 0))
	r.Owner(`CREATE SCHEMA other; GRANT USAGE ON SCHEMA other TO PUBLIC; CREATE TABLE t (a int); CREATE TABLE other.t (a int);
		CREATE TABLE written (v int);
		CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.v := (SELECT a FROM t); RETURN NEW; END';
		CREATE TRIGGER fill BEFORE INSERT ON written FOR EACH ROW EXECUTE FUNCTION fill()`)
	const used = `SELECT object FROM lineage.uses WHERE namespace = $1 AND kind = 'trigger' AND column_name = 'a'`
	r.scan()
	r.expect(used, "t")
	r.Owner("CREATE PROCEDURE load() LANGUAGE sql SET search_path = other AS 'INSERT INTO public.written VALUES (1)'")
	r.scan()
	r.expect(used, "t", "other.t")
	r.expect(gaps)
}

func TestARoutineThatTooManyRolesPathsMayDecideIsAGap(t *testing.T) {
	r := newRig(t, scantest.New(t, 0))
	for i := range 9 {
		tenant := fmt.Sprint(r.Name, "_", i)
		r.Admin(strings.ReplaceAll(`CREATE ROLE tenant; CREATE SCHEMA tenant; GRANT USAGE ON SCHEMA tenant TO PUBLIC;
			CREATE TABLE tenant.t (a int); CREATE TABLE tenant.u (a int);
			CREATE FUNCTION tenant.own() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT a FROM u); END';
			ALTER ROLE tenant IN DATABASE `+r.Name+` SET search_path = tenant`, "tenant", tenant))
	}
	r.Owner("CREATE FUNCTION exact() RETURNS int LANGUAGE sql AS 'SELECT a FROM " + r.Name + "_0.u'")
	r.scan()
	r.expect(gaps)
	r.Owner("CREATE FUNCTION shared() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT a FROM t); END'")
	r.scan()
	r.expect(gaps, "it is called under too many search paths to be bound under each {t}")
}
