package openlineage_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"headwater/history/internal/foreigntest"
)

func schemaOf(columns ...string) string {
	for i, column := range columns {
		columns[i] = fmt.Sprintf(`{"name":%q}`, column)
	}
	return `"schema":{"fields":` + list(columns...) + `}`
}

func sentBy(integration string) string { return `"jobType":{"integration":"` + integration + `"}` }

func sqlFacet(text string) string { return fmt.Sprintf(`"sql":{"query":%q}`, text) }

// wantShort is foreigntest.WantFacts without flows and the reasons of gaps.
func wantShort(t *testing.T, event string, want ...string) {
	t.Helper()
	var got []string
	for _, fact := range foreigntest.Facts(statementsOf(t, event)) {
		fact, _, _ = strings.Cut(fact, ":")
		got = append(got, strings.TrimSuffix(fact, " TRANSFORMATION"))
	}
	if got = slices.Compact(slices.Sorted(slices.Values(got))); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("%s\n got %q\nwant %q", event, got, want)
	}
}

func TestGuessesAreHeldAgainstSchemas(t *testing.T) {
	inputs := list(dataset("a", schemaOf("id", "x")), dataset("b", schemaOf("id", "y")))
	guess := func(sources ...string) string {
		for i, source := range sources {
			sources[i] = from(source)
		}
		return complete(inputs, list(dataset("t", schemaOf("v"), columnLineage("v", sources...))), sentBy("AIRFLOW"))
	}
	wantShort(t, guess("a.x", "b.y"), "a.x -> t.v", "b.y -> t.v")
	wantShort(t, guess("a.x", "a.y"), "a.x -> t.v", "b.y -> t.v")
	wantShort(t, guess(".x", ".y"), "a.x -> t.v", "b.y -> t.v")
	wantShort(t, guess("cte.x", "b.y"), "a.x -> t.v", "b.y -> t.v", "gap t.v")
	wantShort(t, guess(".id"), "a -> t", "b -> t", "gap t.v")
	wantShort(t, guess("a.neither"), "a -> t", "b -> t", "gap t.v")
	wantShort(t, complete(onlyA, list(dataset("t", columnLineage("_0", from("a.x")))), sentBy("DBT")), "a -> t", "gap t")
}

func TestGuessesAreHeldAgainstTheText(t *testing.T) {
	guess := func(integration, text string) string {
		return complete(onlyA, list(dataset("t", columnLineage("x", from("a.x")))), sentBy(integration), sqlFacet(text))
	}
	wantShort(t, guess("AIRFLOW", "INSERT INTO t (x) SELECT x FROM a"), "a.x -> t.x")
	wantShort(t, guess("AIRFLOW", "INSERT INTO t (y, x) SELECT x, y FROM a"), "a -> t", "gap t")
	wantShort(t, guess("AIRFLOW", "INSERT INTO t SELECT x FROM a"), "a -> t", "gap t")
	wantShort(t, guess("AIRFLOW", "INSERT INTO t (x) SELECT x FROM a ON CONFLICT (x) DO UPDATE SET y = excluded.x"),
		"a -> t", "a.x -> t.x", "gap t", "gap t.x")
	wantShort(t, guess("DBT", "SELECT x FROM a UNION SELECT y FROM seed"), "a.x -> t.x", "gap t", "gap t.x")
	wantShort(t, guess("DBT", "SELECT x FROM a WHERE (cut short"), "a.x -> t.x", "gap t", "gap t.x")

	// An engine's plan outranks our reading, and so does a producer whose text is beside the point.
	wantShort(t, guess("SPARK", "INSERT INTO t (y, x) SELECT x, y FROM a"), "a.x -> t.x")
	wantShort(t, guess("OTHER", "SELECT load('a')"), "a.x -> t.x")
}

func TestAnOverwriteOfPartitionsRetiresNothing(t *testing.T) {
	overwrite := func(jobFacets ...string) string {
		return complete(onlyA, list(dataset("t", change("OVERWRITE"))), append(jobFacets, sentBy("SPARK"))...)
	}
	wantShort(t, overwrite(sqlFacet("INSERT OVERWRITE t SELECT rank() OVER (PARTITION BY x) FROM a")), "a -> t", "retire t")
	wantShort(t, overwrite(sqlFacet("INSERT OVERWRITE TABLE t PARTITION (day = '1') SELECT x FROM a")), "a -> t")
	wantShort(t, foreigntest.Edit(t, overwrite(), `"runId":"r1"`,
		`"runId":"r1","facets":{"spark_properties":{"properties":{"spark.sql.sources.partitionOverwriteMode":"DYNAMIC"}}}`),
		"a -> t")
}
