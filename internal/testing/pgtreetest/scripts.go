package pgtreetest

import (
	"slices"
	"strings"
	"testing"

	"headwater/internal/pg/sqltext"
	"headwater/internal/testing/testenv"
)

// A Script makes some tables and routines under names of its own, and uses them.
// Every source must find the same column pairs in it, and no gap.
type Script struct {
	Name       string
	Statements []string
	// Pairs are all those between different tables, as in "a.x -> b.y".
	Pairs []string
}

// Scripts returns those of routines/code.
func Scripts(t testing.TB) (scripts []Script) {
	entries, err := files.ReadDir("routines/code")
	must(t, err)
	for _, entry := range entries {
		text, err := files.ReadFile("routines/code/" + entry.Name())
		must(t, err)
		script := Script{Name: strings.TrimSuffix(entry.Name(), ".sql")}
		for _, statement := range sqltext.Split(string(text)) {
			script.Statements = append(script.Statements, statement.Text)
		}
		for line := range strings.Lines(string(text)) {
			if pair, ok := strings.CutPrefix(strings.TrimSpace(line), "-- expect: "); ok {
				script.Pairs = append(script.Pairs, pair)
			}
		}
		scripts = append(scripts, script)
	}
	return scripts
}

// BindScripts binds each statement of each script before it runs, as a role with no grants.
func BindScripts(t *testing.T, version int) {
	dsn := testenv.DatabaseOn(t, version)
	owner, _ := connect(t, dsn)
	for _, script := range Scripts(t) {
		t.Run(script.Name, func(t *testing.T) {
			owner.inOwnSchema(t, nil)
			server := connectWithoutGrants(t, owner, dsn)
			var pairs []string
			for _, statement := range script.Statements {
				pairs = append(pairs, wholePairs(t, bindInOwnSchema(t, server, statement))...)
				if owner.exec(t, statement); sqltext.NewCursor(statement).At("create", "view") {
					server = connectWithoutGrants(t, owner, dsn) // One that has bound a view refuses to write through it.
				}
			}
			slices.Sort(pairs)
			compare(t, "bound", slices.Compact(pairs), script.Pairs)
		})
	}
}
