package pgtreetest

import (
	"strings"
	"testing"

	"headwater/history/plan"
	"headwater/internal/pg/binder"
	"headwater/internal/testing/testenv"
)

// RunRoutineFlow binds the statements of routines/flow.sql and routines/json.sql as a role
// with no grants. The first of those files explains their notation.
func RunRoutineFlow(t *testing.T, version int) {
	dsn := testenv.DatabaseOn(t, version)
	owner, _ := connect(t, dsn)
	server := connectWithoutGrants(t, owner, dsn)
	for _, file := range []string{"routines/flow.sql", "routines/json.sql"} {
		text, err := files.ReadFile(file)
		must(t, err)
		schema, _, _ := strings.Cut(string(text), "-- # ")
		owner.exec(t, "SET search_path = public;"+schema)
		for _, c := range casesIn(string(text)) {
			if c.Version > owner.identity.Version {
				continue
			}
			t.Run(c.Name, func(t *testing.T) {
				last := len(c.SQL) - 1
				owner.inOwnSchema(t, c.SQL[:last])
				compare(t, "bound", describeBound(t, bindInOwnSchema(t, server, c.SQL[last])), c.want)
				owner.exec(t, "BEGIN;"+c.SQL[last]+"; ROLLBACK") // So that no case holds SQL that would fail.
			})
		}
	}
}

// inOwnSchema runs statements in a schema that goes when the test ends.
func (s *session) inOwnSchema(t *testing.T, statements []string) {
	t.Helper()
	s.exec(t, "CREATE SCHEMA own; GRANT USAGE ON SCHEMA own TO PUBLIC; SET search_path = own, public")
	t.Cleanup(func() { s.execAfter(t, "ROLLBACK; DROP SCHEMA own CASCADE") })
	for _, statement := range statements {
		s.exec(t, statement)
	}
}

func bindInOwnSchema(t *testing.T, server *binder.Binder, sql string) binder.Bound {
	t.Helper()
	_, err := server.Bind(t.Context(), "SET search_path = own, public")
	must(t, err)
	bound, err := server.Bind(t.Context(), sql)
	must(t, err)
	return bound
}

func describeBound(t *testing.T, bound binder.Bound) []string {
	t.Helper()
	var plans []*plan.Plan
	for _, write := range bound.Writes {
		plans = append(plans, write.Plan)
	}
	lines := Describe(t, plans, "")
	if bound.Unseen != "" {
		t.Log(bound.Unseen)
		lines = append(lines, "elsewhere: ?")
	}
	return lines
}
