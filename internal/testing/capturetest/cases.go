package capturetest

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"headwater/internal/pg/sqltext"
	"headwater/internal/testing/testenv"
)

// A Case is a script in internal/source/capture/testdata/cases. Its comments say what
// must come of it:
//
//	-- expect: FACT          one of Lineage.Facts; together they are all of them
//	-- with plans: FACT      the same, but only under --nested
//	-- without plans: FACT   the same, but only by default
//	-- reaches: a.x -> c.z   a walk finds it, from either end
//	-- never: a.x -> c.z     no walk does
//	-- indirect: a.x -> b    a row of lineage.indirect_edges
//	-- admin: SQL            a superuser runs it first, with {db} and {port} filled in
//	-- errors: N             that many of its statements fail
//	-- since: N              it needs that major version; the default is 16
//
// A case that expects no fact may have any pairs, but no gap. A line "\connect" starts
// a new session, and $DIR is a folder on the server.
type Case struct {
	Name, Script  string
	Errors, Since int
	// says has the values of its comments, by their key.
	says map[string][]string
}

// Cases reads them all, and the scripts on routines that other sources are tested with too.
func Cases(t testing.TB) []Case {
	t.Helper()
	var paths []string
	for _, folder := range []string{"source/capture/testdata/cases", "testing/pgtreetest/routines/code"} {
		found, err := filepath.Glob(filepath.Join(testenv.Root(t), "internal", folder, "*.sql"))
		if err != nil || len(found) == 0 {
			t.Fatalf("no cases in %s: %v", folder, err)
		}
		paths = append(paths, found...)
	}
	var cases []Case
	for _, path := range paths {
		script, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		c := Case{Script: string(script), Since: 16, says: map[string][]string{}}
		c.Name = strings.TrimSuffix(filepath.Base(path), ".sql")
		for line := range strings.Lines(c.Script) {
			switch key, value, _ := strings.Cut(strings.TrimSpace(line), ": "); key {
			case "-- errors":
				c.Errors, err = strconv.Atoi(value)
			case "-- since":
				c.Since, err = strconv.Atoi(value)
			default:
				if key, isComment := strings.CutPrefix(key, "-- "); isComment {
					c.says[key] = append(c.says[key], value)
				}
			}
			if err != nil {
				t.Fatalf("%s: %v", path, err)
			}
		}
		cases = append(cases, c)
	}
	return cases
}

// DependsOnPlans reports whether its facts differ under --nested.
func (c Case) DependsOnPlans() bool {
	return len(c.says["with plans"])+len(c.says["without plans"]) > 0
}

// A Client runs a script as Writer, and returns the errors of its statements.
type Client func(s *Source, script string) []string

// Psql sends each statement as a simple query.
func Psql(s *Source, script string) []string {
	s.T.Helper()
	cmd := s.Tool("psql", "--no-psqlrc", "--quiet", s.WriterURL())
	cmd.Stdin = strings.NewReader(script)
	output, err := cmd.CombinedOutput()
	if err != nil {
		s.T.Fatalf("psql: %v\n%s", err, output)
	}
	return slices.DeleteFunc(strings.Split(string(output), "\n"), func(line string) bool { return !strings.Contains(line, "ERROR:") })
}

// Extended prepares each distinct statement once in each session, so a repeat
// runs without a new tree.
func Extended(s *Source, script string) (failures []string) {
	s.T.Helper()
	for part := range strings.SplitSeq(script, "\\connect\n") {
		session := Connect(s.T, s.WriterURL())
		conn, names := session.PgConn(), map[string]string{}
		for i, statement := range sqltext.Split(part) {
			var err error
			if names[statement.Text] == "" {
				names[statement.Text] = "statement_" + strconv.Itoa(i)
				_, err = conn.Prepare(s.T.Context(), names[statement.Text], statement.Text, nil)
			}
			if err == nil {
				_, err = conn.ExecPrepared(s.T.Context(), names[statement.Text], nil, nil, nil).Close()
			}
			if err != nil {
				failures = append(failures, err.Error())
			}
		}
		session.End()
	}
	return failures
}

// Check empties the source, runs the case there, and compares its lineage.
// Dropped objects have none, so one source serves for many cases in turn.
func (c Case) Check(t *testing.T, shared *Source, client Client) {
	t.Helper()
	s := new(*shared)
	s.T = t
	s.Admin("DROP OWNED BY " + Writer + " CASCADE")
	address, err := url.Parse(s.AdminURL())
	if err != nil {
		t.Fatal(err)
	}
	for _, sql := range c.says["admin"] {
		s.Admin(strings.NewReplacer("{db}", s.Database, "{port}", address.Port()).Replace(sql))
	}
	script := c.Script
	if strings.Contains(script, "$DIR") {
		script = strings.ReplaceAll(script, "$DIR", testenv.SharedDir(s.T))
	}
	if failures := client(s, script); len(failures) != c.Errors {
		s.T.Fatalf("%d statements failed, not %d: %q", len(failures), c.Errors, failures)
	}
	s.Capture()
	want := slices.Concat(c.says["expect"], c.says["without plans"])
	if s.logsPlans() {
		want = slices.Concat(c.says["expect"], c.says["with plans"])
	}
	if len(want) == 0 {
		want = slices.DeleteFunc(s.Facts(), func(fact string) bool { return strings.HasPrefix(fact, "gap ") })
	}
	if err := s.Differs(want...); err != nil {
		t.Error(err)
	}
	for key, reaches := range map[string]bool{"reaches": true, "never": false} {
		for _, pair := range c.says[key] {
			source, target, _ := strings.Cut(pair, " -> ")
			down, up := s.Walk(source, "DOWNSTREAM"), s.Walk(target, "UPSTREAM")
			if slices.Contains(down, target) != reaches || slices.Contains(up, source) != reaches {
				t.Errorf("%s: %s, but %s leads to %q and %s comes from %q", key, pair, source, down, target, up)
			}
		}
	}
	indirect := s.Query(indirectSQL)
	for _, edge := range c.says["indirect"] {
		if !slices.Contains(indirect, edge) {
			t.Errorf("%s is not among the indirect edges %q", edge, indirect)
		}
	}
}

func (s *Source) logsPlans() bool {
	writer := Connect(s.T, s.WriterURL())
	defer writer.End()
	return strings.Contains(writer.Strings("SELECT current_setting('headwater.capture')")[0], "nested")
}

const indirectSQL = `
SELECT regexp_replace(format('%s.%s -> %s', source, source_column, target), '[a-z0-9_]+\.public\.', '', 'g')
FROM lineage.indirect_edges WHERE target_namespace = $1`

const walkSQL = `
SELECT DISTINCT regexp_replace(
    CASE $3 WHEN 'DOWNSTREAM' THEN target || '.' || target_column ELSE source || '.' || source_column END,
    '^[a-z0-9_]+\.(public\.)?', '')
FROM lineage.trace($2, 'COLUMN', $3, namespace => $1) WHERE source_column IS NOT NULL AND target_column IS NOT NULL`

// Walk returns the columns that a walk from one column finds, spelled as cases spell them.
func (l *Lineage) Walk(column, direction string) []string {
	l.t.Helper()
	return l.Query(walkSQL, column, direction)
}
