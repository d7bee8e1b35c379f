package capture_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"headwater/internal/testing/capturetest"
)

// Each column of a source holds its own name as a marker, and every load copies or joins
// the values that it reads. So a target's rows spell out where they came from.
const (
	markedSources = 3
	markedTargets = 3
	workTables    = 2
)

// A loader writes the statements of random loads. $ stands for the schema.
type loader struct {
	*rand.Rand
	statements []string
	// exists says which work tables there are.
	exists [workTables]bool
}

func (l *loader) say(format string, args ...any) {
	l.statements = append(l.statements, fmt.Sprintf(format, args...))
}

func (l *loader) query(from string) string {
	values := []string{"a", "b", "a || ' ' || b"}
	return fmt.Sprintf("SELECT %s AS a, %s AS b FROM $.%s", values[l.IntN(3)], values[l.IntN(3)], from)
}

// fill gives a work table new rows, in any of the ways in which loads do.
func (l *loader) fill(work int, from string) {
	switch way := l.IntN(4); {
	case !l.exists[work] || way == 0:
		l.say("DROP TABLE IF EXISTS $.w%d", work)
		l.say("CREATE TABLE $.w%d AS %s", work, l.query(from))
	case way == 1:
		l.say("DROP TABLE $.w%d", work)
		l.say("CREATE TABLE $.w%d (a text, b text)", work)
		l.say("INSERT INTO $.w%d %s", work, l.query(from))
	default:
		l.say([]string{"TRUNCATE $.w%d", "DELETE FROM $.w%d"}[way-2], work)
		l.say("INSERT INTO $.w%d %s", work, l.query(from))
	}
	l.exists[work] = true
	if l.IntN(4) == 0 {
		l.say("INSERT INTO $.w%d %s", work, l.query(fmt.Sprint("s", l.IntN(markedSources))))
	}
	if l.IntN(5) == 0 {
		l.say("UPDATE $.w%d SET b = b || ' ' || a", work)
	}
}

// load takes a source through one or two work tables into a target.
func (l *loader) load() []string {
	l.statements = nil
	from, work := fmt.Sprint("s", l.IntN(markedSources)), l.Perm(workTables)[:1+l.IntN(workTables)]
	for _, table := range work {
		l.fill(table, from)
		from = fmt.Sprint("w", table)
	}
	target := l.IntN(markedTargets)
	if l.IntN(4) == 0 {
		l.say([]string{"TRUNCATE $.t%d", "DELETE FROM $.t%d"}[l.IntN(2)], target)
	}
	l.say("INSERT INTO $.t%d %s", target, l.query(from))
	if l.IntN(3) == 0 {
		l.say("DROP TABLE $.w%d", work[0])
		l.exists[work[0]] = false
	}
	switch whole := strings.Join(l.statements, ";\n"); l.IntN(4) {
	case 0:
		return []string{"BEGIN", whole, "COMMIT"}
	case 1:
		return []string{"DO 'BEGIN " + strings.ReplaceAll(whole, "'", "''") + "; END'"}
	}
	return l.statements
}

// Wherever a marker arrives, a walk finds its source, and no walk finds a source whose marker did not arrive.
func markersThroughTables(t *testing.T, w world) {
	source := capturetest.Installed(t, w.server, w.store)
	session := capturetest.Connect(t, source.WriterURL())
	scripts := make([]string, *randomRuns/2)
	for seed := range scripts {
		l := loader{Rand: rand.New(rand.NewPCG(uint64(seed), 2))}
		inSchema := strings.NewReplacer("$", fmt.Sprint("loads", seed))
		session.Run(inSchema.Replace(markedTables))
		for range 2 + l.IntN(4) {
			if l.IntN(2) == 0 {
				session.End()
				session = capturetest.Connect(t, source.WriterURL())
			}
			for _, statement := range l.load() {
				scripts[seed] += statement + ";\n"
				session.Run(inSchema.Replace(statement))
			}
		}
	}
	source.Capture()
	for seed, script := range scripts {
		checkMarkers(t, source, session, fmt.Sprint("loads", seed), script)
	}
	source.Expect(slices.DeleteFunc(source.Facts(), func(fact string) bool { return strings.HasPrefix(fact, "gap ") })...)
}

var markedTables = func() string {
	script := "CREATE SCHEMA $;"
	for i := range markedSources {
		script += fmt.Sprintf("CREATE TABLE $.s%d AS SELECT 's%[1]d.a' AS a, 's%[1]d.b' AS b;", i)
	}
	for i := range markedTargets {
		script += fmt.Sprintf("CREATE TABLE $.t%d (a text, b text);", i)
	}
	return script
}()

// checkMarkers compares the markers in each target's columns with the walks from either end.
func checkMarkers(t *testing.T, source *capturetest.Source, session *capturetest.Session, schema, script string) {
	t.Helper()
	var arrived, upstream, downstream []string
	walk := func(column, direction, table string) (found []string) {
		for _, reached := range source.Walk(schema+"."+column, direction) {
			if reached = strings.TrimPrefix(reached, schema+"."); strings.HasPrefix(reached, table) {
				found = append(found, reached)
			}
		}
		return found
	}
	for _, column := range []string{"a", "b"} {
		for i := range markedTargets {
			target := fmt.Sprintf("t%d.%s", i, column)
			markers := fmt.Sprintf("SELECT DISTINCT string_to_table(%s, ' ') FROM %s.t%d", column, schema, i)
			for _, marker := range session.Strings(markers) {
				arrived = append(arrived, marker+" -> "+target)
			}
			for _, found := range walk(target, "UPSTREAM", "s") {
				upstream = append(upstream, found+" -> "+target)
			}
		}
		for i := range markedSources {
			marker := fmt.Sprintf("s%d.%s", i, column)
			for _, found := range walk(marker, "DOWNSTREAM", "t") {
				downstream = append(downstream, marker+" -> "+found)
			}
		}
	}
	slices.Sort(arrived)
	for direction, found := range map[string][]string{"upstream": upstream, "downstream": downstream} {
		if slices.Sort(found); !slices.Equal(found, arrived) {
			t.Errorf("in %s the rows say\n%q, but %s walks\n%q, after\n%s", schema, arrived, direction, found, script)
		}
	}
}
