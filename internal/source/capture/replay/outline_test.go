package replay

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
)

func TestOutlineCountsCalls(t *testing.T) {
	for source, want := range map[string]int{
		"CALL etl.F(now())":                            1,
		`PERFORM "f"(extract(day FROM now()));`:        1,
		"SELECT * FROM f(1) AS r":                      1,
		"n := f(); RAISE NOTICE 'f() ran'; -- f()":     1,
		"EXECUTE 'SELECT f()'":                         1,
		"FOR r IN SELECT f() LOOP g(); END LOOP":       1,
		"LOOP EXIT; END LOOP; CALL f()":                1,
		"INSERT INTO s.f (v) VALUES (1)":               0,
		"DROP FUNCTION IF EXISTS f()":                  0,
		"CALL f(); CALL f()":                           many,
		"LOOP LOOP EXIT; END LOOP; CALL f(); END LOOP": many,
		"LOOP EXECUTE 'CALL f()'; END LOOP":            many,
		"WHILE (SELECT f()) LOOP END LOOP":             many,
		"SELECT f(t) INTO n FROM names":                many,
		"SELECT (SELECT f(t)) FROM names":              many,
		"SELECT f(unnest(names))":                      many,
		"UPDATE t SET v = f()":                         many,
	} {
		if got := outlineOf(source).Calls["f"]; got != want {
			t.Errorf("%s calls f %d times, not %d", source, got, want)
		}
		for end := range source {
			outlineOfSQLFunction(source[:end]) // with check_function_bodies off, a source may be anything
		}
	}
}

func TestOutlineFindsLoopsAndBranches(t *testing.T) {
	o := outlineOf(`BEGIN TRUNCATE before; -- loop
		FOR i IN 1 .. 2 LOOP IF i = 1 THEN TRUNCATE ONLY s.first, "Second";
		ELSE RAISE NOTICE 'end loop'; EXECUTE 'TRUNCATE logged';
		  TRUNCATE third;
		END IF; END LOOP;
		TRUNCATE after; END`)
	if want := []string{"first", "Second", "third"}; !slices.Equal(o.Looped, want) {
		t.Errorf("looped: %q, not %q", o.Looped, want)
	}
	if want := []int{3, 5, 5}; !slices.Equal(o.Joins, want) {
		t.Errorf("joins: %v, not %v", o.Joins, want)
	}
	if want := []int{2, 2}; !slices.Equal(o.Forks, want) {
		t.Errorf("forks: %v, not %v", o.Forks, want)
	}
}

func TestTimesCalled(t *testing.T) {
	state := NewState(catalog.Identity{})
	for name, source := range map[string]string{
		"wipe": "TRUNCATE t", "left": "CALL wipe()", "right": "CALL wipe()", "both": "CALL left(); CALL right()",
		"ping": "CALL pong()", "pong": "CALL wipe(); CALL ping()", "spin": "CALL spin()",
	} {
		state.Functions[pgtree.OID(len(state.Functions))] = &Function{BareName: name, outline: outlineOf(source)}
	}
	r := New(state, Options{})
	for statement, want := range map[string]int{
		"CALL left()": 1, "CALL both()": many, "CALL ping()": many, "CALL spin()": 0, "DO 'BEGIN CALL spin(); CALL right(); END'": 1,
		"COMMENT ON PROCEDURE left() IS 'CALL wipe()'": 0, "EXPLAIN SELECT wipe()": 0,
	} {
		if got := r.timesCalled(outlineOfStatement(statement), "wipe"); got != want {
			t.Errorf("%s calls wipe %d times, not %d", statement, got, want)
		}
	}
}

// A difference would make every reconciliation replace the function.
func TestFunctionIsTheSameOnceSaved(t *testing.T) {
	var described, loaded Function
	if err := json.Unmarshal([]byte(`{"OID": 1, "Language": "sql", "Source": "SELECT f(); TRUNCATE t"}`), &described); err != nil {
		t.Fatal(err)
	}
	saved, err := json.Marshal(&described)
	if err == nil {
		err = json.Unmarshal(saved, &loaded)
	}
	if err != nil || loaded.Utilities[2] != "TRUNCATE t" || !reflect.DeepEqual(described, loaded) {
		t.Errorf("%+v came back as %+v: %v", described, loaded, err)
	}
}
