package openlineage_test

import (
	"testing"

	"headwater/history/internal/foreigntest"
)

func TestTransformations(t *testing.T) {
	for transformation, want := range map[string]string{
		"DIRECT/IDENTITY":       "a.x -> t.y IDENTITY",
		"DIRECT/TRANSFORMATION": "a.x -> t.y TRANSFORMATION",
		"DIRECT/AGGREGATION":    "a.x -> t.y AGGREGATION",
		"direct/":               "a.x -> t.y TRANSFORMATION",
		"INDIRECT/CONDITIONAL":  "a.x -> t.y TRANSFORMATION",
		"INDIRECT/WINDOW":       "a.x -> t.y AGGREGATION",
		"INDIRECT/FILTER":       "a.x ~> t FILTER",
		"INDIRECT/JOIN":         "a.x ~> t JOIN",
		"INDIRECT/GROUP_BY":     "a.x ~> t GROUP_BY",
		"INDIRECT/SORT":         "a.x ~> t SORT",
		"INDIRECT/NEW_KIND":     "a.x ~> t FILTER",
	} {
		foreigntest.WantFacts(t, statementsOf(t, complete(onlyA, list(dataset("t", columnLineage("y", from("a.x", transformation)))))), want)
	}
}

func TestFacets(t *testing.T) {
	const (
		schema   = `"schema":{"fields":[{"name":"id"},{"name":"s","fields":[{"name":"inner"}]}]}`
		unpaired = "the run has several inputs and outputs, and no column lineage that pairs them"
		view     = `"datasetType":{"datasetType":"VIEW"}`
	)
	toT := func(facets ...string) string { return list(dataset("t", facets...)) }
	toPartOfT := func(lifecycle string) string {
		return `[{"namespace":"wh","name":"t","facets":{` + change(lifecycle) +
			`},"outputFacets":{"subset":{"outputCondition":{"type":"location","locations":["t/day=1"]}}}}]`
	}
	for _, c := range []struct {
		name, event string
		want        []string
	}{
		{"without a facet every input feeds every output", complete(aAndB, list(dataset("t"), dataset("u"))),
			[]string{"a -> t", "a -> u", "b -> t", "b -> u", "gap t: " + unpaired, "gap u: " + unpaired}},
		{"an empty column facet says nothing", complete(onlyA, toT(`"columnLineage":{"fields":{}}`)), []string{"a -> t"}},
		{"the strongest flow wins, beside the indirect ones",
			complete(onlyA, toT(columnLineage("y", from("a.x", "DIRECT/AGGREGATION", "INDIRECT/JOIN"), from("a.x", "DIRECT/IDENTITY")))),
			[]string{"a.x -> t.y AGGREGATION", "a.x ~> t JOIN"}},
		{"untyped inputs are direct under a column, and indirect under the dataset",
			complete(onlyA, toT(`"columnLineage":{"fields":{"y":{"inputFields":`+list(from("a.x"))+`},"z":{"transformationType":"IDENTITY","inputFields":`+
				list(from("a.x"))+`}},"dataset":`+list(from("a.k"), from("a.w", "INDIRECT/WINDOW"))+`}`)),
			[]string{"a.x -> t.y TRANSFORMATION", "a.x -> t.z IDENTITY", "a.k ~> t FILTER", "a.w ~> t FILTER"}},
		{"so are those that are called direct there",
			complete(onlyA, toT(`"columnLineage":{"fields":{},"dataset":`+list(from("a.k", "DIRECT/IDENTITY"))+`}`)), []string{"a.k ~> t FILTER"}},
		{"the column facet among the output facets", complete(onlyA, `[{"namespace":"wh","name":"t","outputFacets":{`+copyOfAX+`}}]`),
			[]string{"a.x -> t.x IDENTITY"}},
		{"an input that the column facet leaves out is a gap", complete(aAndB, toT(copyOfAX)),
			[]string{"a.x -> t.x IDENTITY", "b.* ~> t FILTER", "gap t: the column lineage leaves out the input b"}},
		{"an output that is listed twice has the pairs of both",
			complete(onlyA, list(dataset("t", copyOfAX), dataset("t", columnLineage("y", from("a.y", "DIRECT/IDENTITY"))))),
			[]string{"a.x -> t.x IDENTITY", "a.y -> t.y IDENTITY"}},
		{"an input of another output is none",
			complete(aAndB, list(dataset("t", copyOfAX), dataset("u", columnLineage("x", from("b.x", "DIRECT/IDENTITY"))))),
			[]string{"a.x -> t.x IDENTITY", "b.x -> u.x IDENTITY"}},
		{"a short name in a facet means the one input that ends in it", complete(list(dataset("db.s.a")), toT(copyOfAX)),
			[]string{"db.s.a.x -> t.x IDENTITY"}},
		{"what only filters a stage is indirect",
			complete(aAndB, list(dataset("@files", columnLineage("x", from("a.x", "DIRECT/IDENTITY"), from("b.k", "INDIRECT/JOIN"))))),
			[]string{"a -> @files", "b.k ~> @files JOIN"}},
		{"an input's own column facet tells of another job", complete(list(dataset("b", copyOfAX, change("DROP"))), onlyT), []string{"b -> t"}},
		{"the catalog's tables are no sources", complete(list(dataset("db.information_schema.tables"), dataset("a")), onlyT), []string{"a -> t"}},
		{"an extraction error is a gap",
			foreigntest.Edit(t, complete(onlyA, onlyT), `"r1"`, `"r1","facets":{"extractionError":{"failedTasks":1}}`),
			[]string{"a -> t", "gap t: the producer could not extract all of the run's lineage"}},

		{"the lineage facet stops the pairing, and outranks the column facet",
			complete(aAndB, list(dataset("t", copyOfAX), dataset("u"), dataset("v")),
				entries(entry("t", `"inputs":`+list(from("b"))), entry("u", `"inputs":[]`), `{"type":"JOB","inputs":`+list(from("a"))+`}`)),
			[]string{"b -> t", "gap v: the lineage facet leaves out this output, and the input a"}},
		{"an output that it leaves out is no gap if it accounts for every input",
			complete(onlyA, list(dataset("t"), dataset("u")), entries(entry("t", `"inputs":`+list(from("a"))))), []string{"a -> t"}},
		{"the lineage facet at every grain",
			complete(aAndB, onlyT, entries(entry("t", `"inputs":`+list(from("a"), from("a.k", "INDIRECT/GROUP_BY"), `{"type":"JOB","namespace":"n","name":"j"}`)+
				`,"fields":{"x":{"inputs":`+list(from("a.x"))+`},"y":{"inputs":`+list(from("b"))+`},"z":{"inputs":[{"type":"JOB"}]}}`))),
			[]string{"a.x -> t.x TRANSFORMATION", "a.k ~> t GROUP_BY", "b -> t", "gap t.y: comes from unnamed columns of b",
				"gap t: comes from the job n/j, whose own sources are not stated", "gap t.z: comes from the job etl/load, whose own sources are not stated"}},
		{"a job declares", jobEvent(0, onlyA, toT(copyOfAX, change("OVERWRITE"))), []string{"a.x -> t.x IDENTITY"}},
		{"a dataset declares", datasetEvent(dataset("t", view, `"lineage":{"fields":{"x":{"inputs":`+list(from("a.x", "DIRECT/IDENTITY"))+`}}}`)),
			[]string{"a.x -> t.x IDENTITY"}},
		{"a dataset event states the schema", datasetEvent(dataset("t", schema)), []string{"put t id s s.inner"}},

		{"an overwrite retires", complete(onlyA, toT(change("OVERWRITE"), schema)), []string{"a -> t", "retire t"}},
		{"unless it reads its target", complete(list(dataset("a"), dataset("t")), toT(change("OVERWRITE"))), []string{"a -> t", "t -> t"}},
		{"or only a partition", complete(onlyA, toPartOfT("OVERWRITE")), []string{"a -> t"}},
		{"to drop a partition leaves the dataset", complete(onlyA, toPartOfT("DROP")), nil},
		{"a table's CREATE may be an append", complete(onlyA, toT(change("CREATE"))), []string{"a -> t"}},
		{"a view's is not", complete(onlyA, toT(change("CREATE"), view)), []string{"a -> t", "retire t"}},
		{"ALTER states the columns", complete(none, toT(change("ALTER"), schema)), []string{"put t id s s.inner"}},
		{"TRUNCATE changes nothing", complete(onlyA, toT(change("TRUNCATE"))), nil},
		{"DROP", complete(onlyA, toT(change("DROP"))), []string{"drop t", "retire t"}},
		{"RENAME", complete(onlyA, toT(`"lifecycleStateChange":{"lifecycleStateChange":"RENAME","previousIdentifier":{"namespace":"wh","name":"a"}}`)),
			[]string{"a -> t", "drop a", "put t"}},
	} {
		t.Run(c.name, func(t *testing.T) { foreigntest.WantFacts(t, statementsOf(t, c.event), c.want...) })
	}
}
