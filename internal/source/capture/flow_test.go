package capture_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/pgtreetest"
)

// Each marker that arrives must have a walk, and nothing may be a gap. Every other program stands
// in a schema that the reader may not use. Only the log shows its statements then, and the rest may be gaps.
func markersThroughRoutines(t *testing.T, w world) {
	source := capturetest.Installed(t, w.server, w.store)
	source.Admin("GRANT CREATE ON DATABASE " + source.Database + " TO " + capturetest.Writer)
	programs := make([]pgtreetest.MarkedProgram, *randomRuns/3)
	arrived := make([][]string, len(programs))
	isOpen := func(seed int) bool { return seed%2 == 0 }
	for seed := range programs {
		programs[seed] = pgtreetest.NewMarkedProgram(uint64(seed))
		session := capturetest.Connect(t, source.WriterURL())
		session.Run(fmt.Sprint("CREATE SCHEMA p", seed), fmt.Sprint("SET search_path = p", seed), "SELECT setseed(0)")
		if isOpen(seed) {
			session.Run(fmt.Sprintf("GRANT USAGE ON SCHEMA p%d TO PUBLIC", seed))
		}
		session.Run(pgtreetest.MarkerSchema)
		session.Run(programs[seed].Definitions...)
		session.Run(slices.Repeat([]string{programs[seed].Statement}, 5)...)
		arrived[seed] = session.Strings(pgtreetest.ArrivedSQL)
		session.End()
	}
	source.Capture()
	const pairsSQL = `SELECT format('%s.%s -> %s.%s', source, source_column, target, target_column)
		FROM lineage.column_edges WHERE target_namespace = $1`
	all, facts := source.Query(pairsSQL), source.Facts()
	for seed, program := range programs {
		var pairs []string
		for _, pair := range all {
			if prefix := fmt.Sprintf("%s.p%d.", source.Database, seed); strings.HasPrefix(pair, prefix) {
				pairs = append(pairs, strings.ReplaceAll(pair, prefix, ""))
			}
		}
		found := pgtreetest.Reached(pairs)
		missed := slices.DeleteFunc(arrived[seed], func(walk string) bool { return slices.Contains(found, walk) })
		hasGap := slices.ContainsFunc(facts, func(fact string) bool { return strings.HasPrefix(fact, fmt.Sprintf("gap p%d.", seed)) })
		if len(missed) > 0 && !hasGap || hasGap && isOpen(seed) {
			t.Errorf("seed %d: no walk finds %q, with gap %t, after\n%s;\n%s", seed, missed, hasGap,
				strings.Join(program.Definitions, ";\n"), program.Statement)
		}
	}
}
