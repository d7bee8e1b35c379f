//go:build !interop

// Package formats_test takes each outside format all the way into the store.
package formats_test

import (
	"slices"
	"strings"
	"testing"

	"headwater/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var samples = []struct {
	format, path string
	graph        []string
}{
	{"databend", "history/databend/testdata/shop.log", []string{
		`@landing -> default.shop.sales`,
		`default.shop.sales.cents -> default.shop.archive.cents TRANSFORMATION`,
		`default.shop.sales.cents -> default.shop.totals.total TRANSFORMATION`,
		`default.shop.sales.customer -> default.shop.totals.customer TRANSFORMATION`,
		`default.shop.totals.total -> default.shop.report.amount TRANSFORMATION`,
		`lake.fx.rates.rate -> default.shop.totals.total TRANSFORMATION`,
	}},
	{"openlineage", "history/openlineage/testdata/lake.jsonl", []string{
		`"shop.clicks" -> "shop.sessions"`,
		`"shop.clicks".* ~> scores FILTER`,
		`gap scores: the column lineage leaves out the input "shop.clicks"`,
		`revenue -> backup`,
		`revenue -> board`,
		`revenue.customer -> marts.top.name IDENTITY`,
		`revenue.total -> scores.score TRANSFORMATION`,
		`shop.public.orders.cents -> revenue.total AGGREGATION`,
		`shop.public.orders.customer -> revenue.customer IDENTITY`,
		`shop.public.orders.paid ~> revenue FILTER`,
	}},
}

func wantRows(t *testing.T, what string, got, want []string) {
	t.Helper()
	if want = slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		t.Errorf("%s: got\n  %s\nwant\n  %s", what, strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}
