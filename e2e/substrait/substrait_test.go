//go:build !interop

// Package substrait_test takes Substrait events through Kafka into the store.
package substrait_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"headwater/e2e/internal/stack"
	"headwater/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// Each round has a tenant of its own, with the events repeated and shuffled anew.
func TestAnyOrderGivesTheSameGraph(t *testing.T) {
	const rounds = 10
	text, err := os.ReadFile("../../history/substrait/testdata/shop.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	events := bytes.Split(bytes.TrimSpace(text), []byte("\n"))
	records := [][]byte{bytes.Replace(events[1], []byte(`"field":2`), []byte(`"field":9`), 1)}
	for round := range rounds {
		random, lines := rand.New(rand.NewPCG(uint64(round), 0)), slices.Clone(events)
		for range round {
			lines = append(lines, lines[random.IntN(len(lines))])
			random.Shuffle(len(lines), reflect.Swapper(lines))
		}
		for _, line := range lines {
			records = append(records, fmt.Appendf(nil, `{"tenant":"round%d",%s`, round, line[1:]))
		}
	}
	s := stack.New(t)
	s.StartConsumer()
	s.Ingest("publish", "--wait", s.File(records...))

	want := []string{
		"gap shop.scores.score: a Substrait extension relation", "gap shop.scores: a Substrait extension relation",
		"shop.orders.cents -> shop.totals.total AGGREGATION", "shop.orders.customer -> shop.totals.customer IDENTITY",
		"shop.orders.customer ~> shop.totals GROUP_BY", "shop.orders.paid ~> shop.totals FILTER",
		"shop.refunds.cents -> shop.totals.total IDENTITY", "shop.refunds.customer -> shop.totals.customer IDENTITY",
		"shop.totals.total -> shop.report.amount IDENTITY",
	}
	separator := "?"
	if strings.Contains(s.DatabaseURL, "?") {
		separator = "&"
	}
	for round := range rounds {
		tenant := stack.Stack{T: t, DatabaseURL: fmt.Sprint(s.DatabaseURL, separator, "lineage.tenant=round", round)}
		if got := tenant.Graph(); !slices.Equal(got, want) {
			t.Errorf("round %d gave\n%s", round, strings.Join(got, "\n"))
		}
	}
	const field = "/substrait/plan/relations/0/rel/write/input/aggregate/input/filter/condition/selection/directReference/structField/field: is 9"
	if letters := s.Rows(`SELECT reason FROM lineage.dead_letters`); len(letters) != 1 || !strings.HasPrefix(letters[0], field) {
		t.Errorf("the dead letters are %q", letters)
	}
}
