package main

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"headwater/internal/testing/workload"
	"headwater/lineage"
)

var graphStart = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

var usualColumns = func() (columns []lineage.Column) {
	for c := range workload.UsualPairs {
		columns = append(columns, lineage.Column{Name: fmt.Sprint("c", c), ID: lineage.ID(strconv.Itoa(c))})
	}
	return columns
}()

func table(name string, id int) lineage.Relation {
	return lineage.Relation{Namespace: "graph", Database: "mart", Name: name, ID: lineage.ID(strconv.Itoa(id)), Columns: usualColumns}
}

func numberedTable(id int) lineage.Relation { return table(fmt.Sprint("t", id), id) }

// insert fills each column of target from the same column of a source, taking the sources in turn.
func insert(n int, target lineage.Relation, from ...lineage.Relation) lineage.Statement {
	sources := make([]lineage.Source, len(from))
	for c, column := range usualColumns {
		s := &sources[c%len(from)]
		s.Relation = from[c%len(from)]
		s.Columns = append(s.Columns, lineage.ColumnEdge{Source: column.Name, Target: column.Name, Flow: lineage.Identity})
	}
	return lineage.Statement{
		Tenant:  lineage.Default,
		Order:   lineage.Order{Time: graphStart.Add(time.Duration(n) * time.Millisecond), QueryID: fmt.Sprint("q", n)},
		Details: lineage.Details{User: "etl", QueryText: "INSERT INTO " + target.Name + " SELECT ..."},
		Lineage: &lineage.QueryLineage{Kind: lineage.DML, Targets: []lineage.Target{{Relation: target, Sources: sources}}},
	}
}

// layers is a graph in which each table reads three of the layer before. Tables
// are numbered from first, layer by layer.
type layers struct {
	first, width, depth int
}

// sourcesOf are distinct. One table in 20 reads one of its layer's ten hubs.
func (g layers) sourcesOf(id int) []int {
	random := rand.New(rand.NewPCG(1, uint64(id)))
	before := id - (id-g.first)%g.width - g.width
	var sources []int
	for third := range 3 {
		choices := g.width / 3
		if third == 0 && random.IntN(20) == 0 {
			choices = min(choices, 10)
		}
		sources = append(sources, before+third*(g.width/3)+random.IntN(choices))
	}
	return sources
}

func (g layers) statements() (statements []lineage.Statement) {
	for id := g.first + g.width; id < g.first+g.width*g.depth; id++ {
		s := g.sourcesOf(id)
		statements = append(statements, insert(id, numberedTable(id), numberedTable(s[0]), numberedTable(s[1]), numberedTable(s[2])))
	}
	return statements
}

// A walk is a question, with the number of rows that a search of the graph finds for it.
type walk struct {
	name, domain, direction string
	rows                    int
}

// walks returns walks of five hops from random starts: upstream from the last
// layer, and downstream from the first.
func (g layers) walks(count int, domain string) (walks []walk) {
	readers := map[[2]int][]int{} // by source, and by which of three sources it is
	for id := g.first + g.width; id < g.first+g.width*g.depth; id++ {
		for third, source := range g.sourcesOf(id) {
			readers[[2]int{source, third}] = append(readers[[2]int{source, third}], id)
		}
	}
	random := rand.New(rand.NewPCG(2, 2))
	for len(walks) < count {
		start, column := g.first+random.IntN(g.width), random.IntN(workload.UsualPairs)
		w := walk{domain: domain, direction: "DOWNSTREAM"}
		next := func(id, third int) []int { return readers[[2]int{id, third}] }
		if len(walks)%2 == 0 {
			start, w.direction = start+g.width*(g.depth-1), "UPSTREAM"
			next = func(id, third int) []int { return g.sourcesOf(id)[third : third+1] }
		}
		thirds := []int{0, 1, 2}
		if w.name = fmt.Sprint("mart.t", start); domain == "COLUMN" {
			w.name, thirds = fmt.Sprint(w.name, ".c", column), []int{column % 3}
		}
		level := map[int]bool{start: true}
		for range 5 {
			reached := map[int]bool{}
			for id := range level {
				for _, third := range thirds {
					for _, far := range next(id, third) {
						w.rows, reached[far] = w.rows+1, true
					}
				}
			}
			level = reached
		}
		if w.rows > 0 {
			walks = append(walks, w)
		}
	}
	return walks
}

// take returns the walk's time in seconds.
func (d *database) take(w walk) float64 {
	return seconds(func() {
		expect("rows of "+w.name, d.fetch(`SELECT * FROM lineage.get_lineage($1, $2, $3)`, w.name, w.domain, w.direction), w.rows)
	})
}

// medianWalk returns milliseconds.
func (d *database) medianWalk(walks []walk) float64 {
	times := make([]float64, len(walks))
	for i, w := range walks {
		times[i] = 1000 * d.take(w)
	}
	return quantile(times, 0.5)
}
