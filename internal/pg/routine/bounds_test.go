package routine_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"headwater/extractor"
	"headwater/internal/pg/binder"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
	"headwater/internal/pg/sqltext"
	"headwater/internal/testing/pgtreetest"
	"headwater/internal/testing/testenv"

	"github.com/jackc/pgx/v5"
)

// oneRoutine is a catalog of no tables, in which each function has the same definition.
type oneRoutine struct {
	pgtree.MapCatalog
	definition *routine.Definition
}

func (c *oneRoutine) Definition(pgtree.OID) *routine.Definition { return c.definition }

// FuzzBody takes any text through the parser, the binder with no server, the summary and lowering.
func FuzzBody(f *testing.F) {
	script, err := os.ReadFile("testdata/odd.sql")
	must(f, err)
	texts := []string{string(script)}
	for seed := range uint64(10) {
		texts = append(texts, pgtreetest.NewMarkedProgram(seed).Definitions...)
	}
	for _, token := range sqltext.Tokens(strings.Join(texts, ";")) {
		if strings.HasPrefix(token.Text, "$$") {
			f.Add(token.Value(), uint8(len(token.Text)))
		}
	}
	const integer, record, trigger = 23, 2249, 2279
	f.Fuzz(func(t *testing.T, source string, form uint8) {
		d := &routine.Definition{
			OID: pgtree.FirstUserOID, Name: "f", Kind: "f", Source: source, ReturnsSet: form&1 != 0,
			Language: []string{routine.PLpgSQL, routine.PLpgSQL, routine.PLpgSQL, routine.SQL}[form>>1&3],
			Returns:  []uint32{integer, integer, record, trigger}[form>>3&3],
			Arguments: []routine.Argument{
				{Name: "a", Type: integer, Mode: "i"}, {Name: "b", Type: integer, Mode: "b"},
				{Name: "x", Type: integer, Mode: "o"}, {Name: "y", Type: record, Mode: "o"},
			},
		}
		code := routine.NewLibrary(nil).Over(t.Context(), &oneRoutine{definition: d}, "")
		for _, write := range lowerWhole(t, code.Routine(d.OID, ""), code) {
			if _, err := extractor.Extract(write.Plan); err != nil {
				t.Fatal(err)
			}
		}
	})
}

// Whatever is past a bound must be a gap, and all within them must be followed.
func TestLargeRoutinesAreFollowedOrGiveGaps(t *testing.T) {
	dsn := testenv.Database(t)
	conn, err := pgx.Connect(t.Context(), dsn)
	must(t, err)
	server, err := binder.Connect(t.Context(), dsn)
	must(t, err)
	t.Cleanup(func() { _, _ = conn.Close(t.Context()), server.Close(t.Context()) })
	_, err = conn.Exec(t.Context(), "CREATE TABLE a (p int); CREATE TABLE t (x int)")
	must(t, err)

	function := func(name, body string) string {
		return "CREATE OR REPLACE FUNCTION " + name + "(i int) RETURNS int LANGUAGE plpgsql AS $$ DECLARE j int; o jsonb; BEGIN " +
			body + " RETURN i; END $$;"
	}
	nested := func(levels int) string {
		return function("f", strings.Repeat("LOOP IF found THEN ", levels)+"j := i; i := j;"+strings.Repeat(" EXIT; END IF; END LOOP;", levels))
	}
	chain := func(levels int, call string) string {
		all := function("f0", "")
		for i := range levels {
			all += function(fmt.Sprint("f", i+1), "i := "+strings.ReplaceAll(call, "g", fmt.Sprint("f", i))+";")
		}
		return all + function("f", fmt.Sprintf("i := f%d(i);", levels))
	}
	var keys strings.Builder
	for i := range 20 {
		fmt.Fprintf(&keys, "IF found THEN o := o -> 'k%d'; END IF; ", i)
	}
	for name, c := range map[string]struct {
		definitions string
		isGap       bool
	}{
		"a long chain of variables":  {function("f", strings.Repeat("j := i; IF found THEN i := j; END IF; j := NULL; ", 5000)), false},
		"deep nesting":               {nested(90), false},
		"too deep nesting":           {nested(110), true},
		"too many returns":           {function("f", strings.Repeat("IF i THEN RETURN j; END IF; ", 5000)), true},
		"calls within calls":         {chain(40, "g(i)"), false},
		"too many calls within":      {chain(60, "g(i)"), true},
		"calls that double":          {chain(30, "g(i) + g(i)"), true},
		"a function that never ends": {function("f", "i := i + f(i) + f(i + 1);"), false},
		"keys without end":           {function("f", "o := to_jsonb(i); WHILE found LOOP "+keys.String()+"END LOOP; i := o;"), false},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := conn.Exec(t.Context(), c.definitions)
			must(t, err)
			_, err = server.Bind(t.Context(), "RESET search_path") // It forgets its summaries.
			must(t, err)
			bound, err := server.Bind(t.Context(), "INSERT INTO t SELECT f(p) FROM a")
			must(t, err)
			found, err := extractor.Extract(bound.Writes[0].Plan)
			must(t, err)
			target := found.Targets[0]
			if isGap := len(target.Gaps) > 0; isGap != c.isGap {
				t.Errorf("got the gaps %v", target.Gaps)
			}
			if follows := len(target.Sources[0].Columns) == 1; !follows && !c.isGap {
				t.Errorf("got the sources %v", target.Sources)
			}
		})
	}
}
