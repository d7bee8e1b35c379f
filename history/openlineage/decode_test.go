package openlineage_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"headwater/history"
	"headwater/history/internal/foreigntest"
	"headwater/history/openlineage"
	"headwater/lineage"
)

func TestDatasetNames(t *testing.T) {
	aliases := map[string]string{"postgres://10.0.0.7:5432": "postgres://db:5432", "postgres://raw": "main"}
	for _, c := range []struct{ namespace, name, want string }{
		{"postgres://db:5432", "shop.public.orders", "postgres://db:5432|shop|public|orders"},
		{"postgresql://DB", `shop."a.""b".Orders`, `postgres://db:5432|shop|a."b|Orders`},
		{"postgres://10.0.0.7", "shop.public.v1.2", "postgres://db:5432|shop|public|v1.2"},
		{"postgres://[::1]", "t", "postgres://[::1]:5432|||t"},
		{"postgres://raw", "t", "main|||t"},
		{"postgres://a:1,b:2", "t", "postgres://a:1,b:2|||t"},
		{"mysql://db:3306", "shop.orders", "mysql://db:3306||shop|orders"},
		{"s3://bucket", "orders.parquet", "s3://bucket|||orders.parquet"},
		{"kafka://broker:9092", "shop.orders.v1", "kafka://broker:9092|||shop.orders.v1"},
		{"lake", "raw/orders.csv", "lake|||raw/orders.csv"},
		{"wh", "a..b", "wh|||a..b"},
		{"wh", `"a`, `wh|||"a`},
	} {
		event := datasetEvent(fmt.Sprintf(`{"namespace":%q,"name":%q}`, c.namespace, c.name))
		record, err := history.Decode([]byte(event), history.Options{NamespaceAliases: aliases})
		if err != nil {
			t.Fatal(err)
		}
		r := record.Statements[0].Lineage.Targets[0].Relation
		if got := strings.Join([]string{r.Namespace, r.Catalog, r.Database, r.Name}, "|"); got != c.want {
			t.Errorf("%s %s: got %s, want %s", c.namespace, c.name, got, c.want)
		}
	}
}

func TestTimes(t *testing.T) {
	want := time.Date(2026, 9, 1, 8, 0, 0, 0, time.UTC)
	for _, text := range []string{
		"2026-09-01T08:00:00.000000999Z", "2026-09-01T10:00:00+02:00", "2026-09-01T10:00:00+0200",
		"2026-09-01T08:00Z", "2026-09-01t08:00:00z", "2026-09-01 08:00:00.000000",
	} {
		if got := decode(t, foreigntest.Edit(t, complete(none, none), "2026-09-01T08:00:09Z", text)).RunPiece.Time; !got.Equal(want) {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

func TestRejectionsNameTheField(t *testing.T) {
	event := complete(onlyA, list(dataset("t", columnLineage("a/b", from("b.x", "DIRECT/IDENTITY")), change("CREATE"))))
	const input = "/outputs/0/facets/columnLineage/fields/a~1b/inputFields/0"
	for _, c := range []struct{ from, to, field string }{
		{`"eventTime"`, `"time"`, "/eventTime"},
		{`2026-09-01T08:00:09Z`, `yesterday`, "/eventTime"},
		{`COMPLETE`, `DONE`, "/eventType"},
		{`"r1"`, `""`, "/run/runId"},
		{`"r1"`, `7`, "/run/runId"},
		{`"job"`, `"task"`, "/job"},
		{`"load"`, `null`, "/job/name"},
		{onlyA, `{}`, "/inputs"},
		{onlyA, `[null]`, "/inputs/0"},
		{`"namespace":"wh",`, ``, "/inputs/0/namespace"},
		{`"name":"t"`, `"name":"d\u0000b.t"`, "/outputs/0/name"},
		{`"name":"b"`, `"name":"\u0000"`, input + "/name"},
		{`"field":"x"`, `"field":["x"]`, input + "/field"},
		{`"DIRECT"`, `"SIDEWAYS"`, input + "/transformations/0/type"},
		{`"CREATE"`, `"VACUUM"`, "/outputs/0/facets/lifecycleStateChange/lifecycleStateChange"},
		{`"facets":{}`, `"facets":{` + entries(`{"type":"MODEL"}`) + `}`, "/job/facets/lineage/entries/0/type"},
	} {
		_, err := history.Decode([]byte(foreigntest.Edit(t, event, c.from, c.to)), history.Options{})
		foreigntest.WantRejection(t, err, lineage.Invalid, c.field)
	}
	_, err := history.Decode([]byte(datasetEvent(dataset(strings.Repeat("n", 1025)))), history.Options{})
	foreigntest.WantRejection(t, err, lineage.OverLimit, "/dataset/name")
	_, err = history.Decode([]byte(event[:strings.Index(event, "load")]), history.Options{})
	foreigntest.WantRejection(t, err, lineage.Malformed, "/job/name")
}

func TestOddDetailsLoseNoLineage(t *testing.T) {
	for _, event := range []string{
		complete(onlyA, `[{"namespace":"wh","name":"t","outputFacets":{"outputStatistics":{"rowCount":7.0}}}]`),
		complete(`[{"namespace":"wh","name":"a","inputFacets":{"inputStatistics":{"rowCount":1e30}}}]`, onlyT),
		foreigntest.Edit(t, complete(onlyA, onlyT), `"r1"`, `"r1","facets":{"extractionError":{"failedTasks":0.0}}`),
		complete(onlyA, onlyT, `"sql":{"query":"select '\ud83d"}`),
		complete(onlyA, onlyT, "\"documentation\":{\"description\":\"caf\xe9\"}"),
	} {
		foreigntest.WantFacts(t, statementsOf(t, event), "a -> t")
	}
	_, err := history.Decode([]byte(complete(onlyA, `[{"namespace":"wh","name":"\ud83d"}]`)), history.Options{})
	foreigntest.WantRejection(t, err, lineage.Malformed, "/outputs/0/name")
}

func TestAFloodOfEmptyObjects(t *testing.T) {
	flood := strings.Repeat("{},", lineage.MaxRecordBytes/11)
	_, err := history.Decode([]byte(complete(list(flood+"{}"), onlyT)), history.Options{})
	foreigntest.WantRejection(t, err, lineage.OverLimit, "")
	foreigntest.WantFacts(t, statementsOf(t, complete(onlyA, onlyT, `"sql":{"query":"\"`+flood+`"}`)), "a -> t")
}

func TestDecodeReadsWhatEncodeWrites(t *testing.T) {
	part := rapid.StringMatching(`[aB."/@é ]{1,4}`)
	columns := []lineage.Column{{Name: "x"}, {Name: "Y.z"}}
	relation := rapid.Custom(func(t *rapid.T) lineage.Relation {
		r := lineage.Relation{Name: part.Draw(t, "name"), Namespace: rapid.SampledFrom([]string{"default", "s3://b"}).Draw(t, "namespace")}
		if r.Kind = rapid.SampledFrom([]lineage.Kind{lineage.Table, lineage.View, lineage.Stage}).Draw(t, "kind"); r.Kind != lineage.Stage {
			optional := rapid.OneOf(rapid.Just(""), part)
			r.Catalog, r.Database, r.Columns = optional.Draw(t, "catalog"), optional.Draw(t, "database"), columns
		}
		return r
	})
	rapid.Check(t, func(r *rapid.T) {
		relations := rapid.SliceOfNDistinct(relation, 2, 4, func(r lineage.Relation) string { return r.QualifiedName() }).Draw(r, "relations")
		target := lineage.Target{Relation: relations[0], Gaps: []lineage.Gap{{Reason: "unseen"}}}
		for _, from := range relations[1:] {
			source, sorts := lineage.Source{Relation: from}, rapid.IntRange(1, 15).Draw(r, "sorts of edge")
			if from.Kind == lineage.Stage || target.Relation.Kind == lineage.Stage && sorts&3 != 0 {
				sorts = 1
			}
			source.ObjectEdge = sorts&1 != 0
			if sorts&2 != 0 {
				source.Columns = []lineage.ColumnEdge{{Source: "x", Target: "Y.z", Flow: lineage.Aggregation}, {Source: "x", Target: "x", Flow: lineage.Identity}}
			}
			if sorts&4 != 0 {
				source.Indirect = []lineage.IndirectEdge{{Source: "x", Flow: lineage.Reference}, {Source: "x", Flow: lineage.Sort}}
			}
			if sorts&8 != 0 {
				source.Indirect = append(source.Indirect, lineage.IndirectEdge{Flow: lineage.Filter})
			}
			target.Sources = append(target.Sources, source)
		}
		event, err := openlineage.Encode(&target, time.Unix(1, 0))
		if err != nil {
			r.Fatal(err)
		}
		got := foreigntest.Facts(statementsOf(t, string(event)))
		want := foreigntest.Facts([]lineage.Statement{{Lineage: &lineage.QueryLineage{Targets: []lineage.Target{target}}}})
		if fmt.Sprint(got) != fmt.Sprint(want) {
			r.Fatalf("got %q, want %q, from %s", got, want, event)
		}
	})
}

func FuzzDecode(f *testing.F) {
	foreigntest.Seed(f, "testdata/lake.jsonl")
	f.Fuzz(func(t *testing.T, payload []byte) {
		record, err := history.Decode(payload, history.Options{})
		if record.RunPiece != nil {
			record.Statements = history.AssembleRun([]lineage.RunPiece{*record.RunPiece})
		}
		foreigntest.WantStorable(t, record.Statements, err)
	})
}

// BenchmarkRun takes an event of 3 sources and 25 column pairs to its statement.
func BenchmarkRun(b *testing.B) {
	var fields []string
	for i := range 25 {
		fields = append(fields, fmt.Sprintf(`"c%d":{"inputFields":[%s]}`, i, from(fmt.Sprintf("s%d.c%d", i%3, i), "DIRECT/IDENTITY")))
	}
	event := []byte(complete(list(dataset("s0"), dataset("s1"), dataset("s2")), list(dataset("t", `"columnLineage":{"fields":{`+strings.Join(fields, ",")+`}}`))))
	b.SetBytes(int64(len(event)))
	b.ReportAllocs()
	for b.Loop() {
		record, err := history.Decode(event, history.Options{})
		if err != nil || len(history.AssembleRun([]lineage.RunPiece{*record.RunPiece})) != 1 {
			b.Fatal(err)
		}
	}
}
