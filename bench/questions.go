package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"

	"headwater/internal/platform/httpguard"
	"headwater/internal/present/api"
	"headwater/pgstore"
)

// asker returns a side that gives the median milliseconds of some requests to a new
// server, and checks the length of one of the answer's lists.
func (d *database) asker(requests int, route, list string, length int) func() float64 {
	return func() float64 {
		handler := api.New(d.ctx, d.store, api.Options{Guard: httpguard.Options{Listen: "127.0.0.1:8080"}}) // Nothing listens.
		times := make([]float64, requests)
		for i := range times {
			response := httptest.NewRecorder()
			request := httptest.NewRequestWithContext(d.ctx, http.MethodGet, "http://localhost/api/v1/"+route, nil)
			times[i] = 1000 * seconds(func() { handler.ServeHTTP(response, request) })
			var members map[string]any
			check(json.Unmarshal(response.Body.Bytes(), &members))
			items, _ := members[list].([]any)
			expect(fmt.Sprintf("%s of %.200s", list, response.Body), len(items), length)
		}
		return quantile(times, 0.5)
	}
}

// benchQuestions asks about the last two layers of a graph, which is ten times as deep in the larger store.
func benchQuestions(r *rig) {
	const depth, requests = 11, 21
	width := max(scaled(300), 30)
	side := func(g layers) (path, overview, firstOverview, tagged func() float64) {
		d := r.storeOf(g)
		last := g.width * (g.depth - 1)
		from := g.sourcesOf(last)[0]
		readers := 0
		for id := last; id < last+g.width; id++ {
			if g.sourcesOf(id)[0] == from {
				readers++
			}
		}
		must(d.store.Tag(r.ctx, pgstore.Tagging{Name: fmt.Sprintf("mart.t%d.c0", from), Tags: []string{"pii"}}))
		// Another tag spreads through the whole graph, and must cost the first nothing.
		must(d.store.Tag(r.ctx, pgstore.Tagging{Name: "mart.t0", Tags: []string{"raw"}}))
		return d.asker(requests, fmt.Sprintf("path?from=mart.t%d&to=mart.t%d", from, last), "edges", 1),
			d.asker(requests, "overview", "recent", 8), d.asker(1, "overview", "recent", 8),
			d.asker(requests, "tagged?tag=pii", "places", 1+readers)
	}
	smallPath, smallOverview, smallFirst, smallTagged := side(layers{width: width, depth: depth})
	largePath, largeOverview, largeFirst, largeTagged := side(layers{width: width, depth: 10 * depth})
	const tenTimes = ", once the graph is ten times as large"
	for _, c := range []comparison{
		{measure: "`path` between neighbours" + tenTimes, atMost: 1.5, ours: largePath, theirs: smallPath},
		{measure: "`/overview`" + tenTimes, atMost: 2, ours: largeOverview, theirs: smallOverview},
		{measure: "A server's first `/overview`" + tenTimes, atMost: 2, ours: largeFirst, theirs: smallFirst},
		{measure: "`tagged`" + tenTimes, atMost: 1.5, ours: largeTagged, theirs: smallTagged},
	} {
		c.beside, c.unit = "before", "ms"
		c.run()
	}
}
