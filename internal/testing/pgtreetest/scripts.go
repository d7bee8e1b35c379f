package pgtreetest

import (
	"strings"
	"testing"

	"headwater/internal/pg/sqltext"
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
