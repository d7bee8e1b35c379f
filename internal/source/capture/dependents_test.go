package capture_test

import (
	"fmt"
	"slices"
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
