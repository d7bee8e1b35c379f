package check_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"headwater/internal/testing/testenv"
)

// A changeCase is a schema, a workload and a change. testdata/README.md has the format.
type changeCase struct {
	name                     string
	schema, workload, change string
	verdict, silent          string
	prints                   []string
	// mayWork says that the workload's own values happen to survive, though others would not.
	mayWork bool
}

var (
	sectionLine = regexp.MustCompile(`^-- (schema|workload|change)$`)
	fieldLine   = regexp.MustCompile(`^-- (case|verdict|silent|prints|may work):? ?(.*)$`)
)

// readCases gives a case that has no schema or no workload that of the one before it.
func readCases(t *testing.T, pattern string) (cases []*changeCase) {
	t.Helper()
	files, err := filepath.Glob(pattern)
	must(t, err)
	for _, file := range files {
		content, err := os.ReadFile(file)
		must(t, err)
		kind := strings.TrimSuffix(filepath.Base(file), ".sql")
		c, section := &changeCase{name: kind}, new(string)
		for line := range strings.Lines(string(content)) {
			if match := sectionLine.FindStringSubmatch(strings.TrimSpace(line)); match != nil {
				section = map[string]*string{"schema": &c.schema, "workload": &c.workload, "change": &c.change}[match[1]]
				*section = ""
				continue
			}
			switch field := fieldLine.FindStringSubmatch(strings.TrimSpace(line)); {
			case field == nil:
				*section += line
			case field[1] == "case":
				c, section = &changeCase{name: kind + "/" + field[2], schema: c.schema, workload: c.workload}, new(string)
			case field[1] == "verdict":
				c.verdict, cases = field[2], append(cases, c)
			case field[1] == "silent":
				c.silent = field[2]
			case field[1] == "prints":
				c.prints = append(c.prints, field[2])
			default:
				c.mayWork = true
			}
		}
	}
	if len(cases) == 0 {
		t.Fatalf("%s holds no case", pattern)
	}
	return cases
}

// load builds a case's schema, and runs its workload.
func (b *bench) load(c *changeCase) {
	b.T.Helper()
	must(b.T, b.play(c.schema))
	b.forget()
	must(b.T, b.play(c.workload))
}

// confirm runs the change on the real server, and fails unless that bears the case out.
func (b *bench) confirm(c *changeCase) {
	b.T.Helper()
	observe := func() []string {
		if c.silent == "" {
			return nil
		}
		return testenv.Rows(b.T, b.OwnerURL(), "SELECT observed::text FROM ("+c.silent+") AS observed")
	}
	before := observe()
	err := b.play(c.change)
	if err == nil {
		err = b.play(c.workload)
	}
	switch {
	case c.verdict == "SAFE" || c.silent != "" || c.mayWork:
		must(b.T, err)
		if c.silent != "" && slices.Equal(before, observe()) {
			b.T.Errorf("on the real server, the change does not alter %s", c.silent)
		}
	case err == nil:
		b.T.Error("on the real server, neither the change nor the workload fails")
	}
}

var allCases = flag.Bool("all-cases", false, "run every case of testdata/kinds, and not a sample")

// testCases runs one case in every so many, unless all are asked for.
func testCases(t *testing.T, version int, pattern string, every int) {
	t.Helper()
	shared := newBench(t, version)
	for i, c := range readCases(t, pattern) {
		if i%every != 0 && !*allCases {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			b := shared.on(t)
			b.load(c)
			expect(t, run(t, b.request(c.change)), c.verdict, c.prints...)
			b.confirm(c)
		})
	}
}

func TestCases(t *testing.T) { testCases(t, *version, "testdata/cases/*.sql", 1) }

func TestCasesOnAnotherVersion(t *testing.T) {
	testCases(t, otherVersion(), "testdata/cases/*.sql", 3)
}

func TestKinds(t *testing.T) { testCases(t, *version, "testdata/kinds/*.sql", 5) }
