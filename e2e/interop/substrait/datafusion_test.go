//go:build interop

// Package substrait_test holds the lineage of real DataFusion plans against
// that of the same SQL bound by PostgreSQL.
package substrait_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"headwater/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// unwritable lists the queries that DataFusion cannot write as Substrait: it has
// no form for USING, DISTINCT ON or an outer reference until its optimizer has
// removed them.
var unwritable = map[string][]string{
	"logical":   {"using_join", "correlated_scalar", "exists_filter", "exists_value", "distinct_on"},
	"optimized": {"exists_value"},
}

func TestDataFusionAgreesWithPostgreSQL(t *testing.T) {
	names, bound := bindInPostgreSQL(t)
	want := pairsByTarget(t, bound)
	// The one difference: the optimizer turns DISTINCT ON into first_value(… ORDER BY key).
	want["distinct_on"] = []string{
		"orders.customer > customer AGGREGATION", "orders.customer > status AGGREGATION", "orders.status > status AGGREGATION",
	}
	for _, stage := range []string{"logical", "optimized"} {
		for _, encoding := range []string{"json", "protobuf"} {
			t.Run(stage+"/"+encoding, func(t *testing.T) {
				events := produce(t, stage, encoding)
				got := pairsByTarget(t, events)
				for _, name := range names {
					written := strings.Contains(events, fmt.Sprintf(`"query_id": %q`, name))
					if written == slices.Contains(unwritable[stage], name) {
						t.Errorf("%s: DataFusion wrote a plan: %v", name, written)
					} else if written && (len(want[name]) == 0 || !slices.Equal(got[name], want[name])) {
						t.Errorf("%s:\nDataFusion gives %q\nPostgreSQL gives %q", name, got[name], want[name])
					}
				}
			})
		}
	}
}

func produce(t *testing.T, stage, encoding string) string {
	t.Helper()
	python := filepath.Join(testenv.Tool(t, "datafusion"), "bin", "python")
	return mustRun(t, python, "testdata/produce.py", "testdata/schema.sql", "testdata/queries.sql", stage, encoding)
}

// bindInPostgreSQL returns the queries' names, and an event for each as a CTAS of that name.
func bindInPostgreSQL(t *testing.T) (names []string, events string) {
	t.Helper()
	source := testenv.Database(t)
	conn, err := pgx.Connect(t.Context(), source)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(t.Context()) }()
	if _, err := conn.Exec(t.Context(), testenv.FileText(t, "testdata/schema.sql")); err != nil {
		t.Fatal(err)
	}
	heading, queries := regexp.MustCompile(`-- (\w+)\n`), testenv.FileText(t, "testdata/queries.sql")
	for _, match := range heading.FindAllStringSubmatch(queries, -1) {
		names = append(names, match[1])
	}
	script := testenv.FileWith(t, heading.ReplaceAllString(queries, "CREATE TABLE $1 AS "))
	return names, mustRun(t, testenv.Binary(t, "ingest"), "bind", "--source", source, script)
}

// pairsByTarget gives each table's direct pairs with their flows, without catalog or schema.
func pairsByTarget(t *testing.T, events string) map[string][]string {
	t.Helper()
	bare := func(name string) string { return name[strings.LastIndex(name, ".")+1:] }
	pairs := map[string][]string{}
	for line := range strings.Lines(mustRun(t, testenv.Binary(t, "ingest"), "extract", "--format", "json", testenv.FileWith(t, events))) {
		var edge map[string]string
		if err := json.Unmarshal([]byte(line), &edge); err != nil {
			t.Fatal(err)
		}
		target := bare(edge["target"])
		pairs[target] = append(pairs[target], fmt.Sprintf("%s.%s > %s %s", bare(edge["source"]), edge["source_column"], edge["target_column"], edge["flow"]))
		slices.Sort(pairs[target])
	}
	return pairs
}

func mustRun(t *testing.T, path string, args ...string) string {
	t.Helper()
	result := testenv.Run(t, nil, path, args...)
	if result.Code != 0 {
		t.Fatalf("%s %s exited with %d:\n%s", path, strings.Join(args, " "), result.Code, result.Stderr)
	}
	if result.Stderr != "" {
		t.Log(result.Stderr)
	}
	return result.Stdout
}
