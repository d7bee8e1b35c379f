package bind_test

import (
	"strings"
	"testing"

	"headwater/internal/source/bind"
)

// Each script is held against what it would write if psql ran it.
func TestScripts(t *testing.T) {
	dsn, conn := source(t)
	_, err := conn.Exec(t.Context(), `
		CREATE SCHEMA nobody; CREATE ROLE other; GRANT USAGE ON SCHEMA other TO other;
		CREATE TABLE ruled (p int); CREATE RULE keep AS ON DELETE TO ruled DO ALSO INSERT INTO t VALUES (old.p);
		CREATE TABLE audited (p int); CREATE VIEW door AS SELECT x FROM t;
		CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO t VALUES (NEW.p); RETURN NULL; END';
		CREATE TRIGGER audit AFTER INSERT ON audited FOR EACH ROW EXECUTE FUNCTION audit()`)
	must(t, err)
	const (
		insert     = "INSERT INTO t SELECT p FROM a;"
		fromPublic = "public.a.p -> public.t.x"
		fromOther  = "other.a.p -> public.t.x"
	)
	for name, c := range map[string]struct {
		script, message string
		refused         int
		pairs           []string
	}{
		"set_config": {
			script: "SELECT pg_catalog.set_config('search_path', 'other, public', false);" + insert, pairs: []string{fromOther},
		},
		"local set_config": {
			script: "BEGIN; SELECT set_config('search_path', 'other, public', true);" + insert + "COMMIT;" + insert, pairs: []string{fromOther, fromPublic},
		},
		"computed path": {
			script: "SELECT set_config('search_path', q, false) FROM a;" + insert, refused: 1, message: "no later name",
		},
		"SET that is rolled back": {
			script: "BEGIN; SET search_path = other, public;" + insert + "ROLLBACK;" + insert, pairs: []string{fromOther, fromPublic},
		},
		"SET after SET LOCAL": {
			script: "BEGIN; SET LOCAL search_path = public; SET search_path = other, public; COMMIT;" + insert, pairs: []string{fromOther},
		},
		"local role": {
			script: "BEGIN; SET LOCAL ROLE other;" + insert + "COMMIT;" + insert, pairs: []string{fromOther, fromPublic},
		},
		"session authorization": {
			script: "SET SESSION AUTHORIZATION other;" + insert + "RESET SESSION AUTHORIZATION;" + insert, pairs: []string{fromOther, fromPublic},
		},
		"role that is refused": {script: "SET ROLE nobody;" + insert, refused: 1, message: "no later name"},
		"DISCARD ALL": {
			script: "SET search_path = other, public; CREATE TEMP TABLE a (p int); DISCARD ALL;" + insert, pairs: []string{fromPublic},
		},
		"IF NOT EXISTS, and it does": {script: "CREATE TABLE IF NOT EXISTS t AS SELECT p AS x FROM a"},
		"IF NOT EXISTS after DROP": {
			script: "DROP TABLE IF EXISTS v1, t; CREATE TABLE IF NOT EXISTS t AS SELECT p AS x FROM a", pairs: []string{fromPublic},
		},
		"new table that is earlier on the path": {
			script:  "SET search_path = other, public; CREATE TABLE t (x int); INSERT INTO t SELECT p FROM a; INSERT INTO public.t SELECT p FROM a",
			refused: 1, message: "t may mean", pairs: []string{fromOther},
		},
		"table that is made again": {
			script: "DROP TABLE t; CREATE TABLE t (y text, x int); INSERT INTO t SELECT NULL, p FROM a", refused: 1, message: "t may mean",
		},
		"table that is made again alike": {
			script: "DROP TABLE t; CREATE TABLE t (x int PRIMARY KEY, y text[] DEFAULT ARRAY['a', 'b'], CHECK (x IN (1, 2)));" + insert, pairs: []string{fromPublic},
		},
		"qualified name beside a temporary one": {
			script: "CREATE TEMP TABLE a (p int); INSERT INTO t SELECT a.p FROM public.a; DROP TABLE a;" + insert, pairs: []string{fromPublic, fromPublic},
		},
		"write through a replaced view": {
			script:  "CREATE OR REPLACE VIEW door AS SELECT p AS x FROM audited; INSERT INTO door SELECT p FROM a",
			refused: 1, message: "would replace", pairs: []string{"public.audited.p -> public.door.x"},
		},
		"refused role without a schema": {script: "SET ROLE stranger;" + insert, refused: 1, message: "stranger", pairs: []string{fromPublic}},
		"view in CREATE SCHEMA":         {script: "CREATE SCHEMA z CREATE VIEW w AS SELECT p FROM a", message: "not bound"},
		"rule on DELETE":                {script: "DELETE FROM ruled", message: "rule keep"},
		"trigger that writes": {
			script: "INSERT INTO audited SELECT p FROM a",
			pairs:  []string{"public.a.p -> public.audited.p", "public.audited.p -> public.t.x"},
		},
		"rows of psql's copy":          {script: "\\copy a from stdin\n1\tit's\n\\.\n" + insert, message: `\copy`, pairs: []string{fromPublic}},
		"query after psql's separator": {script: `SELECT 1 \; ` + insert, pairs: []string{fromPublic}},
	} {
		t.Run(name, func(t *testing.T) {
			got := run(t, bind.Printer{Source: dsn}, c.script)
			got.expect(t, c.refused, c.pairs...)
			if !strings.Contains(got.messages, c.message) || c.message == "" && got.messages != "" {
				t.Errorf("got messages %q, want %q", got.messages, c.message)
			}
		})
	}
}
