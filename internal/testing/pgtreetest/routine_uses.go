package pgtreetest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/pg/binder"
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
	"headwater/internal/pg/sqltext"
	"headwater/internal/testing/testenv"
	"headwater/internal/testing/usestest"
)

// RunRoutineUses binds the routines of routines/uses.sql as a role with no grants.
// That file explains its notation.
func RunRoutineUses(t *testing.T, version int) {
	text, err := files.ReadFile("routines/uses.sql")
	must(t, err)
	blocks := strings.Split(string(text), "-- # ")
	dsn := testenv.DatabaseOn(t, version)
	owner, _ := connect(t, dsn)
	owner.exec(t, blocks[0])
	server := connectWithoutGrants(t, owner, dsn)

	for _, block := range blocks[1:] {
		name, block, _ := strings.Cut(block, "\n")
		t.Run(name, func(t *testing.T) {
			owner.exec(t, "CREATE SCHEMA own; GRANT USAGE ON SCHEMA own TO PUBLIC; SET search_path = own, public")
			defer owner.exec(t, "DROP SCHEMA own CASCADE")
			for _, statement := range sqltext.Split(block) {
				owner.exec(t, statement.Text)
			}
			var want []string
			for line := range strings.Lines(block) {
				if line, ok := strings.CutPrefix(line, "-- "); ok {
					want = append(want, strings.Fields(line)...)
				}
			}
			bound := bindNamed(t, server, "f")
			compareProbes(t, bound, bindNamed(t, binder.Unrecorded{Binder: server}, "f"))
			known := catalog.NewLive(t.Context(), server, server.Identity)
			set := pgtree.NewUseSet(known)
			bound.AddUses(set)
			got := append(strings.Fields(usestest.Describe(set.Uses())), set.Gaps()...)
			got = append(got, describeTrouble(t, bound)...)
			called, err := routine.LoadDefinitions(t.Context(), server, append([]pgtree.OID{}, bound.Calls...))
			must(t, err)
			for _, d := range called {
				got = append(got, d.Schema+"."+d.Name+"()")
			}
			compare(t, "uses", got, want)
		})
	}
}

func connectWithoutGrants(t *testing.T, owner *session, dsn string) *binder.Binder {
	t.Helper()
	config, err := pgx.ParseConfig(dsn)
	must(t, err)
	config.User, config.Password = "no_grants_"+config.Database, "password"
	owner.exec(t, "DO $$ BEGIN CREATE ROLE "+config.User+" LOGIN PASSWORD 'password'; EXCEPTION WHEN duplicate_object THEN END $$")
	server, err := binder.ConnectConfig(t.Context(), config)
	must(t, err)
	t.Cleanup(func() { _ = server.Close(t.Context()) })
	return server
}

// bindNamed binds a routine, for its trigger if it has one.
func bindNamed(t *testing.T, server routine.Server, name string) *routine.Bound {
	t.Helper()
	definitions, err := routine.LoadDefinitions(t.Context(), server, nil)
	must(t, err)
	definition := definitions[slices.IndexFunc(definitions, func(d *routine.Definition) bool { return d.Name == name })]
	triggers, err := routine.LoadTriggers(t.Context(), server, nil)
	must(t, err)
	options := routine.Options{SearchPath: "own, public"}
	if len(triggers) > 0 {
		options.Trigger = &triggers[0]
	}
	bound, err := routine.NewBinder(server).Bind(t.Context(), definition, options)
	must(t, err)
	return bound
}

// compareProbes holds the two ways of having a statement bound against each other.
func compareProbes(t *testing.T, parsed, prepared *routine.Bound) {
	t.Helper()
	describe := func(bound *routine.Bound) (lines []string) {
		for _, s := range bound.Statements {
			line := fmt.Sprint(s.SQL, s.ParameterTypes, s.Results, s.Err, s.Gap)
			if s.Tree != nil {
				line += fmt.Sprint(s.Tree.Names())
			}
			lines = append(lines, line)
		}
		return lines
	}
	compare(t, "prepared", describe(prepared), describe(parsed))
}

func describeTrouble(t *testing.T, bound *routine.Bound) (words []string) {
	t.Helper()
	for _, statement := range bound.Statements {
		if refusal, ok := errors.AsType[*pgconn.PgError](statement.Err); ok {
			t.Logf("line %d: %v", statement.Line, refusal)
			words = append(words, fmt.Sprintf("fails:%d:%s", statement.Line, refusal.Code))
		}
	}
	for _, gap := range bound.Gaps {
		if t.Log(gap); strings.Contains(gap, "secret") {
			t.Errorf("a literal is in the gap %q", gap)
		}
	}
	if len(bound.Gaps) > 0 {
		words = append(words, "gap:"+strings.Join(bound.Named, ","))
	}
	return words
}
