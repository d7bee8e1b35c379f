package capture_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/testenv"
)

func usesOfS(source *capturetest.Source) []string {
	return source.Query(`SELECT DISTINCT kind || ' ' || column_name FROM lineage.uses
		WHERE namespace = $1 AND object LIKE '%.s' AND column_name IS NOT NULL AND kind <> 'query'`)
}

func catalogDependents(t *testing.T, w world) {
	source := w.source(t)
	source.Admin("CREATE POLICY p ON s USING (a > 0)", "CREATE INDEX i ON s (b)",
		"CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT c FROM s); END'")
	source.Capture()
	if got, want := usesOfS(source), []string{"index b", "policy a", "routine c"}; !slices.Equal(got, want) {
		t.Errorf("the uses are %q, not %q", got, want)
	}

	// The first goes while capture is stopped, and the rest changes while it follows.
	source.Admin("DROP POLICY p ON s")
	follow(t, source.Config())
	awaitUses := func(want ...string) {
		t.Helper()
		testenv.Eventually(t, func() error {
			if got := usesOfS(source); !slices.Equal(got, want) {
				return fmt.Errorf("the uses are %q, not %q", got, want)
			}
			return nil
		})
	}
	awaitUses("index b", "routine c")
	source.Admin("DROP INDEX i", "DO $$ BEGIN CREATE VIEW v AS SELECT d FROM s WHERE 'logs no note' <> ''; END $$")
	awaitUses("routine c", "view d")
	await(t, source, "s.d -> v.d")
}

func dynamicSQLThatRan(t *testing.T, w world) {
	source := w.source(t)
	create := `CREATE OR REPLACE PROCEDURE load(c text) LANGUAGE plpgsql AS $$ BEGIN EXECUTE
		format('INSERT INTO t SELECT %I FROM s', c); END $$`
	source.Write(create)
	follow(t, source.Config())
	awaitGaps := func(want string) {
		t.Helper()
		testenv.Eventually(t, func() error {
			got := source.Query(`SELECT cardinality(gaps)::text FROM lineage.dependents WHERE namespace = $1 AND kind = 'routine'`)
			if !slices.Equal(got, []string{want}) {
				return fmt.Errorf("the routine has %q gaps, not %s", got, want)
			}
			return nil
		})
	}
	awaitGaps("1")
	source.Write("CALL load('b')")
	awaitGaps("0")
	if got := source.Query(`SELECT column_name FROM lineage.uses
		WHERE namespace = $1 AND object LIKE '%.s' AND kind = 'query' AND how = 'READ'`); !slices.Equal(got, []string{"b"}) {
		t.Errorf("the statement that ran reads %q", got)
	}
	source.Write(strings.Replace(create, "FROM s", "FROM s WHERE true", 1))
	awaitGaps("1")
}

// The server runs the text on behalf of compiled code, so no statement of the client's names s.a.
func queryWithinAText(t *testing.T, w world) {
	source := w.source(t)
	source.Admin("CREATE EXTENSION tablefunc")
	source.Write("SELECT * FROM crosstab('SELECT a, b, c FROM s') AS pivot(name int, first int)")
	source.Capture()
	got := source.Query(`SELECT unnest(gaps) FROM lineage.dependents WHERE namespace = $1 AND kind = 'query'`)
	if want := []string{"function crosstab reads data that the statement does not show"}; !slices.Equal(got, want) {
		t.Errorf("the gaps of queries are %q, not %q", got, want)
	}
}
