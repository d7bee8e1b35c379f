package api

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"headwater/internal/answer"
	"headwater/internal/platform/httpguard"
	"headwater/internal/testing/graphtest"
	"headwater/internal/testing/testenv"
	"headwater/pgstore"
)

func TestOnSampleGraphs(t *testing.T) {
	database := graphtest.Database(t)
	for name, test := range map[string]struct {
		options Options
		run     func(*testing.T, client)
	}{
		"search pages":            {run: testSearchPages},
		"object":                  {run: testObject},
		"trace":                   {run: testTrace},
		"trace's unknowns":        {run: testTraceUnknowns},
		"edge":                    {run: testEdge},
		"overview":                {run: testOverview},
		"odd names":               {run: testOddNames},
		"mistakes":                {run: testMistakes},
		"metrics":                 {run: testMetrics},
		"graph by hops":           {run: testGraphByHops},
		"graph with a lit column": {run: testGraphPath},
		"graph of a hub":          {run: testGraphOfHub},
		"graph of a cycle":        {run: testGraphOfCycle},
		"graph agrees with trace": {run: testGraphAgreesWithTrace},
		"row cap":                 {Options{MaxRows: 3}, testRowCap},
		"loopback":                {Options{Tenant: "acme"}, testLoopback},
		"tokens": {Options{
			Guard:  httpguard.Options{Listen: ":8080", Token: "first"},
			Tokens: map[string]string{"second": "acme", "": "acme"},
		}, testTokens},
	} {
		t.Run(name, func(t *testing.T) { test.run(t, newClient(t, database, test.options)) })
	}
	t.Run("a granted role", func(t *testing.T) { testGrantedRole(t, database) })
}

// The client holds each answer against the OpenAPI document.
func TestAnswersAboutUsesAreAsDocumented(t *testing.T) {
	c := newClient(t, testenv.Database(t), Options{Tenant: "shop"})
	must(t, c.store.Migrate(t.Context()))
	graphtest.NewScene("shop").Troubled().Bridged(0).Store(t, c.store)
	for _, route := range []string{
		"impact?name=orders&name=audit&strict=true", "impact?name=orders.legacy&min_watch=90d", "uses?name=orders",
		"unused", "gaps", "tags", "renamed?name=orders", "graph?name=revenue.total",
		"tagged?tag=pii", "tagged?tag=other", "status", "search?q=receipts",
		"downstream?name=customers.fax", "path?from=revenue&to=orders",
		"impact?name=patients", "upstream?name=revenue.total", "edge?source=patients&target=cohort",
	} {
		get[any](c, route, http.StatusOK)
	}
	bridged := get[answer.Picture](c, "graph?name=cohort.born&upstream=1", http.StatusOK)
	equal(t, "a bridge", [][]string{bridged.Edges[0].Through, bridged.Path.Upstream.Edges[0].Through},
		[][]string{{"shop.public.work"}, {"shop.public.work"}})
	equal(t, "owner", get[answer.Picture](c, "graph?name=customers.email", http.StatusOK).Nodes[0].Owner, "sales")
	equal(t, "tags", len(get[answer.Object](c, "object?name=contacts", http.StatusOK).Tags), 1)
	get[problem](c, "uses?name=orders&max_rows=2", http.StatusUnprocessableEntity)
	get[problem](c, "impact?name=orders&accept=nonsense", http.StatusBadRequest)
	get[problem](c, "impact?name=", http.StatusBadRequest)
}

func edgeLine(e pgstore.Edge) string {
	return fmt.Sprintf("%d %s.%s %s %s.%s", e.Distance, e.Source, e.SourceColumn, e.Flow, e.Target, e.TargetColumn)
}

func testSearchPages(t *testing.T, c client) {
	whole := get[answer.Matches](c, "search?q=report_000&limit=200", http.StatusOK)
	if len(whole.Matches) < 10 || whole.NextOffset != nil {
		t.Fatalf("one page should hold the ten reports: %+v", whole)
	}
	var paged []pgstore.Hit
	for offset := new(0); offset != nil; {
		page := get[answer.Matches](c, fmt.Sprintf("search?q=report_000&limit=5&offset=%d", *offset), http.StatusOK)
		if len(page.Matches) == 0 || len(page.Matches) > 5 {
			t.Fatalf("a page of %d at offset %d", len(page.Matches), *offset)
		}
		paged, offset = append(paged, page.Matches...), page.NextOffset
	}
	equal(t, "pages", paged, whole.Matches)
	equal(t, "no match", get[answer.Matches](c, "search?q=zzzzzzzz", http.StatusOK).Matches, []pgstore.Hit{})
}

func testObject(t *testing.T, c client) {
	equal(t, "columns", get[answer.Object](c, "object?name=customers", http.StatusOK).Columns,
		[]pgstore.OutlineColumn{{Name: "id"}, {Name: "email", Masked: true}, {Name: "country"}})
	equal(t, "a wide table", len(get[answer.Object](c, "object?name=wide.features", http.StatusOK).Columns), 500)
	equal(t, "gaps", len(get[answer.Object](c, "object?name=sales.euros", http.StatusOK).Gaps), 1)
	equal(t, "dropped", get[answer.Object](c, "object?name=gone", http.StatusOK).Match.Status, answer.StatusDropped)
	equal(t, "namespace", get[answer.Object](c, "object?name=twin&namespace=replica", http.StatusOK).Match.Namespace, "replica")
}

func testTrace(t *testing.T, c client) {
	const cents = "trace?name=raw.orders.cents&direction=downstream"
	all := get[answer.Lineage](c, cents, http.StatusOK).Edges
	equal(t, "edges", each(all, edgeLine), []string{
		"1 raw.orders.cents IDENTITY staging.paid_orders.cents",
		"2 staging.paid_orders.cents TRANSFORMATION core.sales.euros",
		"3 core.sales.euros AGGREGATION marts.revenue.total",
		"4 marts.revenue.total AGGREGATION marts.board.revenue",
	})
	equal(t, "text, unasked", all[0].Process.QueryText, "")
	near := get[answer.Lineage](c, cents+"&distance=1&query_text=true", http.StatusOK).Edges
	equal(t, "one hop, with text", each(near, func(e pgstore.Edge) string { return e.Process.QueryText[:11] }), []string{"CREATE VIEW"})
	later := graphtest.Epoch.Add(24 * time.Hour).Format(time.RFC3339)
	equal(t, "since", len(get[answer.Lineage](c, cents+"&since="+later, http.StatusOK).Edges), 0)

	const holidays = "trace?name=holidays.day&direction=downstream&distance=1"
	equal(t, "direct", len(get[answer.Lineage](c, holidays, http.StatusOK).Edges), 0)
	equal(t, "indirect", each(get[answer.Lineage](c, holidays+"&indirect=true", http.StatusOK).Edges, edgeLine), []string{"1 raw.holidays.day FILTER marts.revenue."})
}

func testTraceUnknowns(t *testing.T, c client) {
	for query, want := range map[string][]string{
		"sales.score&direction=upstream":       {"gap core.sales.score"},
		"sales.euros&direction=upstream":       {"edge @landing"},
		"board&direction=upstream":             {"gap core.sales.score"},
		"customers.email&direction=downstream": {"gap core.sales.score"},
		"sales.euros&direction=downstream":     {"gap core.sales.score"},
		"customers.id&direction=downstream":    {"gap core.sales.score"},
		"job.input.n&direction=downstream":     {"past job.output.n"},
		"job.output&direction=upstream":        {"past job.input"},
	} {
		found := get[answer.Lineage](c, "trace?name="+query, http.StatusOK)
		got := each(found.Gaps, func(g pgstore.Gap) string { return "gap " + g.Target + "." + g.TargetColumn })
		got = append(got, each(found.PastDropped, func(m pgstore.Match) string { return "past " + m.Name() })...)
		equal(t, query, append(got, each(found.ObjectEdges, func(e pgstore.Edge) string { return "edge " + e.Source })...), want)
	}
}

func testEdge(t *testing.T, c client) {
	load := get[answer.Edge](c, "edge?source=paid_orders&target=sales", http.StatusOK)
	equal(t, "details", []any{load.Process.User, *load.Process.WrittenRows, *load.Process.ScanRows}, []any{"ada", int64(12345), int64(0)})
	equal(t, "pairs", each(load.Pairs, func(p pgstore.Pair) string { return fmt.Sprint(p.SourceColumn, " ", p.Flow, " ", p.TargetColumn) }),
		[]string{"day IDENTITY day", "cents TRANSFORMATION euros", "id IDENTITY order_id", "customer_id JOIN "})

	// Two statements link sales to revenue, and each pair has its own newest.
	for query, want := range map[string]string{
		"source=sales&target=revenue&target_namespace=default":                    "UPDATE marts.revenue",
		"source=sales&target=revenue&source_column=euros&target_column=total":     "INSERT INTO marts.revenue",
		"source=sales&target=revenue&source_column=country&target_column=country": "UPDATE marts.revenue",
		"source=holidays&target=revenue":                                          "INSERT INTO marts.revenue",
		"source=holidays&target=revenue&source_column=day":                        "INSERT INTO marts.revenue",
		"source=@landing&target=orders":                                           "COPY INTO",
	} {
		if got := get[answer.Edge](c, "edge?"+query, http.StatusOK).Process.QueryText; !strings.HasPrefix(got, want) {
			t.Errorf("%s gave %q, want %q", query, got, want)
		}
	}
	equal(t, "backwards", get[problem](c, "edge?source=revenue&target=sales", http.StatusNotFound).Error, "no edge leads from marts.revenue to core.sales")
}

func testOverview(t *testing.T, c client) {
	survey := get[pgstore.Survey](c, "overview", http.StatusOK)
	equal(t, "objects and gaps", []int{survey.Objects, survey.Gaps}, []int{8 + 8 + 3 + 2001 + 300 + 5, 2})
	equal(t, "most read", fmt.Sprint(survey.MostRead[0].Object, " ", survey.MostRead[0].Edges), "hub.calendar 2000")
	equal(t, "written last", survey.Recent[0].Object, "job.summary")
}

func testOddNames(t *testing.T, c client) {
	edge := get[answer.Lineage](c, "trace?name=odd.plain.copy&direction=upstream", http.StatusOK).Edges[0]
	equal(t, "source", []string{edge.SourceNamespace, edge.Source, edge.SourceColumn},
		[]string{`a:"b"`, `odd."<img src=x onerror=""alert(1)"">"`, `</script><b>it's</b>.a&b=#`})
	query := url.Values{"name": {edge.Source}, "namespace": {edge.SourceNamespace}, "column": {edge.SourceColumn}}
	path := get[answer.Picture](c, "graph?"+query.Encode(), http.StatusOK).Path
	equal(t, "its path", each(path.Downstream.Edges, func(e answer.PathEdge) string { return e.Source + " " + e.Target }),
		[]string{`"a:""b""":` + edge.Source + " default:odd.plain"})
}

func testMistakes(t *testing.T, c client) {
	for route, want := range map[string]struct {
		status     int
		code, says string
	}{
		"object?name=raw.ordrs": {404, "not_found", "raw.orders"},
		"object?name=twin":      {409, "ambiguous", "replica"},
		"object":                {400, "bad_request", "name is required"},
		"object?name=a&name=b":  {400, "bad_request", "2 times"},
		"object?name=a%00":      {400, "bad_request", "NUL"},
		"object?name=%ff":       {400, "bad_request", "UTF-8"},
		"object?name=%zz":       {400, "bad_request", "malformed"},
		"object?name=" + strings.Repeat("x", 10_001):      {400, "bad_request", "longer"},
		"object?name=orders&tenant=acme":                  {400, "bad_request", `"tenant"`},
		"trace?name=orders&direction=up":                  {400, "bad_request", "upstream, downstream"},
		"trace?name=orders&direction=upstream&since=then": {400, "bad_request", "since"},
		"graph?name=orders&column=nope":                   {404, "not_found", "nope"},
		"graph?name=orders&column_object=sales":           {400, "bad_request", "need column"},
		"lineage":                                         {404, "no_route", "openapi.json"},
	} {
		if got := get[problem](c, route, want.status); got.Code != want.code || !strings.Contains(got.Error+got.Hint, want.says) {
			t.Errorf("%.60s gave %+v, want %+v", route, got, want)
		}
	}
	equal(t, "POST", c.do(http.MethodPost, apiPrefix+"overview").Code, http.StatusMethodNotAllowed)
}

func testRowCap(t *testing.T, c client) {
	const cents = "trace?name=raw.orders.cents&direction=downstream"
	equal(t, "past the cap", get[problem](c, cents, http.StatusUnprocessableEntity).Error, "the walk has more than 3 edges")
	equal(t, "at the cap", len(get[answer.Lineage](c, cents+"&distance=3", http.StatusOK).Edges), 3)
	get[problem](c, cents+"&distance=3&max_rows=2", http.StatusUnprocessableEntity)
	get[problem](c, cents+"&max_rows=4", http.StatusBadRequest)

	path := get[answer.Picture](c, "graph?name=raw.orders.cents", http.StatusOK).Path
	equal(t, "a cut path", []any{len(path.Downstream.Edges), path.Downstream.Truncated, path.Upstream.Truncated}, []any{2, true, false})
	path = get[answer.Picture](c, "graph?name=calendar.day", http.StatusOK).Path
	equal(t, "a path of which no hop fits", []any{len(path.Downstream.Edges), path.Downstream.Truncated}, []any{0, true})
	edge := get[answer.Edge](c, "edge?source=paid_orders&target=sales", http.StatusOK)
	equal(t, "cut pairs", []any{len(edge.Pairs), edge.Truncated}, []any{3, true})
}

func testMetrics(t *testing.T, c client) {
	get[answer.Object](c, "object?name=orders", http.StatusOK)
	get[problem](c, "object?name=nope", http.StatusNotFound)
	metrics := c.do(http.MethodGet, "/metrics").Body.String()
	for _, line := range []string{
		`headwater_query_duration_seconds_count{route="object"} 2`,
		`headwater_query_requests_total{code="404",route="object"} 1`,
		`headwater_query_requests_total{code="200",route="trace"} 0`,
		`headwater_query_requests_in_flight 0`,
	} {
		if !strings.Contains(metrics, line+"\n") {
			t.Errorf("no line %s", line)
		}
	}
}
