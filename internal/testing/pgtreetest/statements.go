package pgtreetest

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"headwater/history/plan"
	"headwater/internal/pg/pgtree"
	"headwater/internal/testing/testenv"
)

// Run runs the whole suite on one major version, or on the default one for 0.
func Run(t *testing.T, version, randomQueries int) {
	t.Run("cases", func(t *testing.T) { RunCases(t, testenv.DatabaseOn(t, version), testenv.SharedDir(t)) })
	t.Run("random queries", func(t *testing.T) { RunRandom(t, testenv.DatabaseOn(t, version), randomQueries) })
	t.Run("random expressions", func(t *testing.T) { RunRandomExpressions(t, testenv.DatabaseOn(t, version), randomQueries) })
	dsn := testenv.DatabaseOn(t, version)
	s, _ := connect(t, dsn)
	s.exec(t, Schema(t))
	t.Run("statements are described", func(t *testing.T) { runStatements(t, dsn) })
	t.Run("expressions", func(t *testing.T) { runExpressionCases(t, s) })
	t.Run("wrapped names are rejoined", func(t *testing.T) { runWrappedNames(t, s) })
	t.Run("built-in readers are gaps", func(t *testing.T) { runBuiltins(t, s) })
	t.Run("long statements stay shallow", func(t *testing.T) { runLongStatements(t, s) })
}

// runBuiltins holds the lowering's list of OIDs against the server's names.
func runBuiltins(t *testing.T, s *session) {
	catalog, into := s.catalog(t), s.oid(t, "t")
	rows, _ := s.conn.Query(t.Context(), `
		SELECT oid, proname ~ '^((table|query|cursor|schema|database)_to_xml(_and_xmlschema)?|ts_stat|pg_read(_binary)?_file|lo_get|loread)$'
		            OR proname = 'ts_rewrite' AND pronargs = 2
		FROM pg_proc WHERE oid < 16384`)
	var oid uint32
	var reads bool
	_, err := pgx.ForEachRow(rows, []any{&oid, &reads}, func() error {
		tree, err := pgtree.Parse(fmt.Sprintf("{QUERY :commandType 1 :targetList ({TARGETENTRY :expr {FUNCEXPR :funcid %d}})}", oid))
		must(t, err)
		writes, err := pgtree.Lower(tree, catalog, pgtree.Options{Into: into})
		must(t, err)
		if isGap := len(extract(t, writes[0].Plan).Targets[0].Gaps) > 0; isGap != reads {
			t.Errorf("function %d: gap = %v, want %v", oid, isGap, reads)
		}
		return nil
	})
	must(t, err)
}

func runStatements(t *testing.T, dsn string) {
	s, binder := connect(t, dsn)
	target, names := s.oid(t, "t"), []pgtree.Name{{Name: "t"}}
	for sql, want := range map[string]pgtree.Statement{
		"SELECT k, p AS x FROM a ORDER BY q":             {Command: pgtree.Select, Columns: []string{"k", "x"}},
		"WITH d AS (DELETE FROM t) SELECT":               {Command: pgtree.Select, Modifies: true},
		"UPDATE t SET x = $1":                            {Command: pgtree.Update, Result: target, Modifies: true},
		"EXPLAIN DELETE FROM t":                          {Command: pgtree.Delete, Result: target, Modifies: true, Explain: true},
		"EXPLAIN ANALYZE INSERT INTO t VALUES (1)":       {Command: pgtree.Insert, Result: target, Modifies: true, Explain: true, Analyze: true},
		"EXPLAIN (ANALYZE 1) EXECUTE job":                {Command: pgtree.Execute, Label: "job", Explain: true, Analyze: true},
		"EXPLAIN (ANALYZE off) SELECT":                   {Command: pgtree.Select, Explain: true},
		"EXPLAIN (ANALYZE 0) SELECT":                     {Command: pgtree.Select, Explain: true},
		"EXPLAIN (ANALYZE false) SELECT":                 {Command: pgtree.Select, Explain: true},
		"SELECT p INTO TEMP x FROM a":                    {Command: pgtree.CreateTableAs, Names: []pgtree.Name{{Name: "x", Temporary: true}}, Columns: []string{"p"}},
		"CREATE TABLE IF NOT EXISTS t AS EXECUTE job":    {Command: pgtree.CreateTableAs, Names: names, Label: "job", IfNotExists: true},
		"CREATE MATERIALIZED VIEW t (x) AS TABLE c":      {Command: pgtree.CreateTableAs, Names: names, Columns: []string{"x", "u"}, Materialized: true},
		"CREATE VIEW t (x) AS SELECT 'secret', NULL, 1.": {Command: pgtree.CreateView, Names: names, Columns: []string{"x"}},
		"REFRESH MATERIALIZED VIEW t":                    {Command: pgtree.Refresh, Names: names},
		"COPY t (k) FROM '/in (1).csv'":                  {Command: pgtree.Copy, Names: names, Columns: []string{"k"}, From: true, File: "/in (1).csv"},
		"COPY (TABLE t) TO PROGRAM 'secret'":             {Command: pgtree.Copy, Program: true},
		`TRUNCATE t, "s 1"."0" CASCADE`:                  {Command: pgtree.Truncate, Names: []pgtree.Name{{Name: "t"}, {Schema: "s 1", Name: "0"}}, Cascade: true},
		"PREPARE job AS SELECT":                          {Command: pgtree.Prepare, Label: "job"},
		"SAVEPOINT here":                                 {Command: pgtree.Savepoint, Label: "here"},
		"RELEASE here":                                   {Command: pgtree.Release, Label: "here"},
		"ROLLBACK TO here":                               {Command: pgtree.RollbackTo, Label: "here"},
		"COMMIT":                                         {Command: pgtree.Transaction},
		"GRANT ALL ON t TO PUBLIC":                       {Command: pgtree.Utility},
	} {
		tree, err := binder.Probe(t.Context(), sql)
		must(t, err)
		if s.identity.Version == 15 && (want.Explain || !want.Modifies && want.Command != pgtree.Select) {
			want = pgtree.Statement{Command: pgtree.Hidden}
		}
		if got := tree.Statement(); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", sql, got, want)
		}
	}
}

// runWrappedNames uses names whose escapes make them longer than a line of the log.
func runWrappedNames(t *testing.T, s *session) {
	random := rand.New(rand.NewPCG(1, 1))
	alphabets := [][]rune{[]rune(`(){}\`), []rune(`({\é語a`), []rune(`() a{:"[<>0`)}
	for round := range 30 {
		var names, list []string
		for range 10 {
			alphabet, name := alphabets[round%len(alphabets)], ""
			for length := 35 + random.IntN(26); len(name) < length; {
				name += string(alphabet[random.IntN(len(alphabet))])
			}
			names, list = append(names, name), append(list, "1 AS "+pgx.Identifier{name}.Sanitize())
		}
		if got := s.treesOf(t, "SELECT "+strings.Join(list, ", "))[0].Statement().Columns; !reflect.DeepEqual(got, names) {
			t.Fatalf("got  %q\nwant %q", got, names)
		}
	}
}

func runLongStatements(t *testing.T, s *session) {
	chain := "WITH w0 AS (SELECT p FROM a)"
	for i := range 600 {
		chain += fmt.Sprintf(", w%d AS MATERIALIZED (SELECT p FROM w%d)", i+1, i)
	}
	for query, want := range map[string][]string{
		"SELECT p" + strings.Repeat(" + q", 2100) + " FROM a":                  {"t.k: f(a.p)", "t.k: f(a.q)"},
		"SELECT p FROM a" + strings.Repeat(" UNION ALL SELECT 1", 2100):        {"t.k: a.p"},
		"VALUES ((SELECT p FROM a))" + strings.Repeat(", (length('x'))", 3000): {"t.k: a.p"},
		chain + " TABLE w600": {"t.k: a.p"},
	} {
		s.exec(t, "SET debug_print_parse = on")
		s.trees = nil
		_, err := s.conn.PgConn().Prepare(t.Context(), "", "INSERT INTO t (k) "+query, nil)
		must(t, err)
		tree, err := pgtree.Parse(s.trees[0])
		must(t, err)
		s.exec(t, "SET debug_print_parse = off")
		writes, err := pgtree.Lower(tree, s.catalog(t), pgtree.Options{})
		must(t, err)
		compare(t, query[:30], Describe(t, []*plan.Plan{writes[0].Plan}, ""), want)
	}
}
