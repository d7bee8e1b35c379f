package openlineage_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"headwater/history"
	"headwater/history/internal/foreigntest"
	"headwater/lineage"
)

func TestRunsInAnyOrder(t *testing.T) {
	start, end := runEvent("START", 1, onlyA, none), complete(none, onlyT)
	overwrite := complete(none, list(dataset("t", change("OVERWRITE"))))
	withFacet := func(eventType string, second int, facet string) string {
		return runEvent(eventType, second, onlyA, list(dataset("t", facet)))
	}
	feeds := func(source string) string { return entries(entry("t", `"inputs":`+list(from(source)))) }
	for _, c := range []struct {
		name         string
		events, want []string
	}{
		{"inputs only at the start", []string{start, end}, []string{"a -> t"}},
		{"pending", []string{start, runEvent("RUNNING", 2, onlyA, onlyT)}, nil},
		{"failed", []string{start, runEvent("FAIL", 9, onlyA, onlyT)}, nil},
		{"aborted, though also complete", []string{start, runEvent("ABORT", 8, none, none), end}, nil},
		{"more after the end", []string{start, end, withFacet("OTHER", 20, copyOfAX)}, []string{"a.x -> t.x IDENTITY"}},
		{"a facet outlasts events without it", []string{withFacet("START", 1, copyOfAX), end}, []string{"a.x -> t.x IDENTITY"}},
		{"a newer facet replaces it whole", []string{withFacet("START", 9, copyOfAX), withFacet("COMPLETE", 9, columnLineage("y", from("a.y")))},
			[]string{"a.y -> t.y TRANSFORMATION"}},
		{"a deleted facet", []string{withFacet("START", 1, copyOfAX), withFacet("COMPLETE", 9, `"columnLineage":{"_deleted":true}`)}, []string{"a -> t"}},
		{"lineage facets add up", []string{runEvent("START", 1, none, none, feeds("a")), complete(none, none, feeds("b"))}, []string{"a -> t", "b -> t"}},
		{"a deleted lineage facet", []string{runEvent("START", 1, onlyA, onlyT, feeds("b")), complete(none, none, `"lineage":{"_deleted":true}`)}, []string{"a -> t"}},
		{"an overwrite waits to learn its inputs", []string{overwrite}, nil},
		{"and then retires", []string{start, overwrite}, []string{"a -> t", "retire t"}},
		{"streaming counts at once", []string{runEvent("START", 1, onlyA, onlyT, streaming)}, []string{"a -> t"}},
		{"streaming in parts, and after a failure",
			[]string{runEvent("START", 1, onlyA, none, streaming), runEvent("RUNNING", 2, none, onlyT), runEvent("FAIL", 3, none, none)}, []string{"a -> t"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			want := statementsOf(t, c.events...)
			foreigntest.WantFacts(t, want, c.want...)
			random := rand.New(rand.NewPCG(1, 2))
			for range 20 {
				events := append(slices.Clone(c.events), c.events[random.IntN(len(c.events))])
				random.Shuffle(len(events), reflect.Swapper(events))
				if got := statementsOf(t, events...); !reflect.DeepEqual(got, want) {
					t.Fatalf("got %+v, want %+v, for %s", got, want, events)
				}
			}
		})
	}
}

func withRows(rows int) string {
	return fmt.Sprintf(`[{"namespace":"wh","name":"t","outputFacets":{"outputStatistics":{"rowCount":%d}}}]`, rows)
}

func TestARunsDetails(t *testing.T) {
	got := statementsOf(t, runEvent("START", 1, onlyA, none, `"sql":{"query":"insert\u0000"}`), complete(none, withRows(7)), runEvent("OTHER", 30, none, none))[0]
	got.Lineage = nil
	want := lineage.Statement{
		Tenant: "default", Order: lineage.Order{Time: time.Date(2026, 9, 1, 8, 0, 9, 0, time.UTC), QueryID: "r1"},
		Details: lineage.Details{Origin: lineage.FromOpenLineage, Job: "etl/load", Application: "etl/load", QueryText: "insert\uFFFD", DurationMS: new(8000.0), WrittenRows: new(int64(7))},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestAStreamingJobsPiecesDoNotPileUp(t *testing.T) {
	first := decode(t, runEvent("RUNNING", 1, onlyA, withRows(1), streaming)).RunPiece
	later := decode(t, runEvent("RUNNING", 2, onlyA, withRows(2), streaming)).RunPiece
	if !bytes.Equal(first.Payload, later.Payload) {
		t.Errorf("the pieces differ:\n%s\n%s", first.Payload, later.Payload)
	}
	snapshot := decode(t, runEvent("RUNNING", 1, onlyA, onlyT,
		`"jobType":{"processingType":"SERVICE","emissionPattern":{"eventContentMode":"COMPLETE_SNAPSHOT"}}`))
	if foreigntest.WantFacts(t, snapshot.Statements, "a -> t"); snapshot.RunPiece != nil {
		t.Error("a snapshot became a piece")
	}
}

// Pieces outlive the program that wrote them.
func TestStoredPieces(t *testing.T) {
	stored := lineage.RunPiece{Payload: []byte(`{"s":3,"j":"etl/load","d":[{"s":"wh","n":"a","i":true},` +
		`{"s":"wh","n":"t","o":true,"l":{"c":"OVERWRITE"},"m":[{"s":"x","t":"y","f":"IDENTITY"}]}]}`)}
	foreigntest.WantFacts(t, history.AssembleRun([]lineage.RunPiece{stored}), "a.x -> t.y IDENTITY", "retire t")

	for _, damaged := range []string{`{"s":`, `{"s":1,"d":[{"s":"wh","n":"u","o":true,"m":[{"d":5}]}]}`} {
		foreigntest.WantFacts(t, history.AssembleRun([]lineage.RunPiece{stored, {Payload: []byte(damaged)}}),
			"a.x -> t.y IDENTITY", "retire t", "gap t: the producer could not extract all of the run's lineage")
	}
}

func TestTooManyImpliedEdges(t *testing.T) {
	var inputs, outputs []string
	for i := range 400 {
		inputs, outputs = append(inputs, dataset(fmt.Sprint("a", i))), append(outputs, dataset(fmt.Sprint("t", i)))
	}
	_, err := history.Decode([]byte(complete(list(inputs...), list(outputs...))), history.Options{})
	foreigntest.WantRejection(t, err, lineage.OverLimit, "/outputs")

	facts := foreigntest.Facts(statementsOf(t, runEvent("START", 1, list(inputs...), none), complete(none, list(outputs...))))
	if len(facts) != 400 || facts[0] != "gap t0: the run has too many inputs and outputs to pair them all" {
		t.Errorf("got %d facts, the first being %q", len(facts), facts[:1])
	}
}
