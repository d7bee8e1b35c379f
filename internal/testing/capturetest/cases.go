package capturetest

import (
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
//	-- expect: FACT   one of Lineage.Facts; together they are all of them
//	-- errors: N      that many of its statements fail
//	-- since: N       it needs that major version; the default is 16
//	-- needs: plans   it does not hold under --nested=false
//
// A line "\connect" starts a new session, and $DIR is a folder on the server.
type Case struct {
	Name, Script  string
	Expect        []string
	Errors, Since int
	NeedsPlans    bool
}

// Cases reads them all.
func Cases(t testing.TB) []Case {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(testenv.Root(t), "internal/source/capture/testdata/cases/*.sql"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	var cases []Case
	for _, path := range paths {
		script, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		c := Case{Name: strings.TrimSuffix(filepath.Base(path), ".sql"), Script: string(script), Since: 16}
		for line := range strings.Lines(c.Script) {
			switch key, value, _ := strings.Cut(strings.TrimSpace(line), ": "); key {
			case "-- expect":
				c.Expect = append(c.Expect, value)
			case "-- errors":
				c.Errors, err = strconv.Atoi(value)
			case "-- since":
				c.Since, err = strconv.Atoi(value)
			case "-- needs":
				c.NeedsPlans = true
			}
			if err != nil {
				t.Fatalf("%s: %v", path, err)
			}
		}
		cases = append(cases, c)
	}
	return cases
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
	script := c.Script
	if strings.Contains(script, "$DIR") {
		script = strings.ReplaceAll(script, "$DIR", testenv.SharedDir(s.T))
	}
	if failures := client(s, script); len(failures) != c.Errors {
		s.T.Fatalf("%d statements failed, not %d: %q", len(failures), c.Errors, failures)
	}
	s.Capture()
	if err := s.Differs(c.Expect...); err != nil {
		t.Error(err)
	}
}
