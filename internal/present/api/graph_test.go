package api

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"headwater/internal/answer"
	"headwater/lineage"
	"headwater/pgstore"
)

func graphOf(c client, query string) answer.Picture {
	c.t.Helper()
	return get[answer.Picture](c, "graph?name="+query, http.StatusOK)
}

// nodeLines gives each node with the neighbours that are hidden on its two sides.
func nodeLines(g answer.Picture) []string {
	return each(g.Nodes, func(n answer.PictureNode) string {
		return fmt.Sprint(n.Upstream.Hidden, " ", n.Object, " ", n.Downstream.Hidden)
	})
}

func testGraphByHops(t *testing.T, c client) {
	const near = "sales&upstream=1&downstream=1"
	equal(t, "one hop", nodeLines(graphOf(c, near)), []string{"0 core.sales 0", "0 raw.customers 0", "1 staging.paid_orders 0", "0 marts.revenue 1"})
	equal(t, "no hop", nodeLines(graphOf(c, "sales&upstream=0&downstream=0")), []string{"2 core.sales 1"})
	equal(t, "expanded twice, in any order", nodeLines(graphOf(c, near+"&expand=up:default:raw.orders&expand=up:default:staging.paid_orders"))[4:],
		[]string{"0 raw.orders 0", "0 @landing 0"})
	equal(t, "an expansion out of sight", len(graphOf(c, near+"&expand=up:default:raw.orders").Nodes), 4)
	equal(t, "dropped", len(graphOf(c, "gone").Nodes), 0)

	describe := func(e answer.PictureEdge) string {
		return fmt.Sprintf("%s %t %s %v", e.Source, e.Direct, e.Flow, e.IndirectFlows)
	}
	equal(t, "indirect", each(graphOf(c, "marts.revenue&upstream=1&downstream=0&indirect=true").Edges, describe),
		[]string{"default:core.sales true AGGREGATION []", "default:raw.holidays false  [FILTER]"})
	equal(t, "both at once", each(graphOf(c, "paid_orders&downstream=0&indirect=true").Edges, describe),
		[]string{"default:raw.orders true TRANSFORMATION [FILTER]", "default:@landing true  []"})

	wide := graphOf(c, "wide.features").Nodes[0]
	equal(t, "a wide table", []int{len(wide.Columns), wide.ColumnCount}, []int{answer.ColumnsPerNode, 500})
}

func testGraphPath(t *testing.T, c client) {
	g := graphOf(c, "board&upstream=0&column=revenue")
	equal(t, "nodes", nodeLines(g), []string{"0 marts.board 0", "0 marts.revenue 0", "1 core.sales 0", "0 staging.paid_orders 0", "0 raw.orders 0", "0 @landing 0"})
	equal(t, "columns", each(g.Path.Upstream.Edges, func(e answer.PathEdge) string { return e.SourceColumn }), []string{"total", "euros", "cents", "cents"})
	equal(t, "where columns end", g.Path.Upstream.ObjectEdges, []answer.PictureLink{{Source: "default:@landing", Target: "default:raw.orders"}})
	equal(t, "named as a column", graphOf(c, "board.revenue&upstream=0").Path, g.Path)
	equal(t, "of another node", graphOf(c, "sales&column=revenue&column_object=marts.board").Path, g.Path)
	equal(t, "expanded from the path", nodeLines(graphOf(c, "board.revenue&upstream=0&expand=up:default:core.sales"))[6:], []string{"0 raw.customers 0"})
}

func testGraphOfHub(t *testing.T, c client) {
	const unfold = "&unfold=down:default:hub.calendar"
	for query, shown := range map[string]int{
		"":                             12,
		unfold + unfold:                112,
		"&pin=default:hub.report_1234": 13,
		"&column=day":                  12,
		"&column=week":                 24,
		strings.Repeat(unfold, 11):     answer.MaxNodes - 1,
	} {
		g := graphOf(c, "calendar"+query)
		equal(t, "shown, hidden and cut with "+query, []any{len(g.Edges), g.Nodes[0].Downstream, g.Truncated},
			[]any{shown, answer.PictureSide{Hidden: 2000 - shown, Open: true}, shown == answer.MaxNodes-1})
	}
	equal(t, "the path behind a fold", len(graphOf(c, "calendar.day").Path.Downstream.Edges), 2000)
}

func testGraphOfCycle(t *testing.T, c client) {
	g := graphOf(c, "ping.n&upstream=100&downstream=100")
	equal(t, "nodes, edges and path", []int{len(g.Nodes), len(g.Edges), len(g.Path.Upstream.Edges), len(g.Path.Downstream.Edges)}, []int{3, 4, 4, 4})
}

func testGraphAgreesWithTrace(t *testing.T, c client) {
	g := graphOf(c, "mesh.spring&downstream=20")
	drawn := each(g.Edges, func(e answer.PictureEdge) string { return fmt.Sprint(e.PictureLink, e.Flow) })
	traced := each(get[answer.Lineage](c, "trace?name=mesh.spring&direction=downstream", http.StatusOK).Edges,
		func(e pgstore.Edge) string {
			return fmt.Sprint(answer.PictureLink{Source: id(e.SourceNamespace, e.Source), Target: id(e.TargetNamespace, e.Target)}, e.Flow)
		})
	slices.Sort(drawn)
	slices.Sort(traced)
	equal(t, "nodes", len(g.Nodes), 300)
	equal(t, "edges", drawn, traced)
}

func id(namespace, object string) string { return lineage.QuoteName(namespace) + ":" + object }
