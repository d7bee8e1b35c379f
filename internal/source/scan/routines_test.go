package scan_test

import (
	"strings"
	"testing"

	"headwater/internal/testing/pgtreetest"
	"headwater/internal/testing/scantest"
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
