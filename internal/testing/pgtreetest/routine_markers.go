package pgtreetest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"headwater/internal/pg/binder"
	"headwater/internal/testing/testenv"
)

// RunMarkedPrograms runs random routines on the server, and holds their lineage against the markers that arrive.
func RunMarkedPrograms(t *testing.T, version, programs int) {
	dsn := testenv.DatabaseOn(t, version)
	owner, _ := connect(t, dsn)
	server := connectWithoutGrants(t, owner, dsn)
	for seed := range uint64(programs) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			program := NewMarkedProgram(seed)
			owner.inOwnSchema(t, append([]string{MarkerSchema}, program.Definitions...))
			found := Reached(wholePairs(t, bindInOwnSchema(t, server, program.Statement)))
			arrived := owner.runUntilArrived(t, program, len(found))
			if missed := without(arrived, found); len(missed) > 0 {
				t.Errorf("no walk finds %q", missed)
			}
			if invented := without(found, arrived); len(invented) > 0 && program.Exact {
				t.Errorf("no marker took the way of %q", invented)
			}
			if t.Failed() {
				t.Log(strings.Join(append(program.Definitions, program.Statement), ";\n"))
			}
		})
	}
}

// wholePairs returns the pairs of a statement that must have no gap, as in "a.x -> b.y".
func wholePairs(t *testing.T, bound binder.Bound) (pairs []string) {
	t.Helper()
	if bound.Unseen != "" {
		t.Errorf("unseen: %s", bound.Unseen)
	}
	for _, write := range bound.Writes {
		for _, target := range extract(t, write.Plan).Targets {
			if len(target.Gaps) > 0 {
				t.Errorf("gaps: %v", target.Gaps)
			}
			for _, source := range target.Sources {
				for _, edge := range source.Columns {
					pairs = append(pairs, fmt.Sprintf("%s.%s -> %s.%s", source.Relation.Name, edge.Source, target.Relation.Name, edge.Target))
				}
			}
		}
	}
	return pairs
}

// runUntilArrived runs a program often, and more often still while fewer markers have arrived than expected.
func (s *session) runUntilArrived(t *testing.T, program MarkedProgram, expected int) (arrived []string) {
	t.Helper()
	s.exec(t, "SELECT setseed(0)")
	for runs := 40; runs < 20_000; runs *= 4 {
		s.exec(t, fmt.Sprintf("DO $all$ BEGIN FOR i IN 1 .. %d LOOP %s; END LOOP; END $all$", runs, program.Statement))
		rows, _ := s.conn.Query(t.Context(), ArrivedSQL, pgx.QueryExecModeSimpleProtocol) // CollectRows reports the error
		var err error
		arrived, err = pgx.CollectRows(rows, pgx.RowTo[string])
		if must(t, err); len(arrived) >= expected || !program.Exact {
			break
		}
	}
	return arrived
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(item string) bool { return slices.Contains(some, item) })
}
