package main

import (
	"context"
	"math/rand/v2"

	"github.com/jackc/pgx/v5"

	"headwater/lineage"
)

func (r *rig) storeOf(graphs ...layers) *database {
	d := r.newStore()
	for _, g := range graphs {
		d.write(g.statements())
	}
	d.exec(`VACUUM ANALYZE`)
	return d
}

func benchWalks(r *rig) {
	asked := layers{width: max(scaled(1000), 30), depth: 11}
	unrelated := layers{first: 1_000_000, width: 9 * asked.width, depth: 11}
	small, large := r.storeOf(asked), r.storeOf(asked, unrelated)
	tables, columns := asked.walks(60, "TABLE"), asked.walks(400, "COLUMN")

	// The baseline fetches as many stored edges as each walk returns, by their index.
	keys := must(pgx.CollectRows(must(large.conn.Query(r.ctx, `SELECT target FROM lineage._job`)), pgx.RowTo[[16]byte]))
	random := rand.New(rand.NewPCG(4, 4))
	perRow := func(walks []walk, take func(walk) float64) func() float64 {
		return func() (microseconds float64) {
			rows := 0
			for _, w := range walks {
				microseconds, rows = microseconds+1e6*take(w), rows+w.rows
			}
			return microseconds / float64(rows)
		}
	}
	bareFetch := func(w walk) float64 {
		targets := make([][16]byte, (w.rows+2)/3)
		first := random.IntN(len(keys) - len(targets))
		copy(targets, keys[first:])
		return seconds(func() {
			expect("fetched rows", large.fetch(`SELECT * FROM lineage._edge WHERE target = ANY ($1) LIMIT $2`, targets, w.rows), w.rows)
		})
	}
	for _, c := range []struct {
		name  string
		walks []walk
	}{{"Table", tables}, {"Column", columns}} {
		large.medianWalk(c.walks)
		comparison{
			measure: c.name + " walk, per returned row", beside: "a bare indexed fetch", unit: "µs", atMost: 10,
			ours: perRow(c.walks, large.take), theirs: perRow(c.walks, bareFetch),
		}.run()
	}

	small.medianWalk(tables)
	comparison{
		measure: "Table walk, once the graph is ten times as large", beside: "before", unit: "ms", atMost: 1.5,
		ours: func() float64 { return large.medianWalk(tables) }, theirs: func() float64 { return small.medianWalk(tables) },
	}.run()

	load := r.measureTopLoad() / 2
	large.write(knownStatements())
	comparison{
		measure: "Table walk, during ingest of " + figure(load) + " recurring events/s", beside: "idle", unit: "ms", atMost: 3,
		ours: func() (median float64) {
			ctx, cancel := context.WithCancel(r.ctx)
			defer cancel()
			r.offer(ctx, load, large.consumeUsually, func() {
				go func() {
					defer cancel()
					median = large.medianWalk(append(tables, tables...))
				}()
			})
			expect("dead letters", large.number(`SELECT count(*) FROM lineage.dead_letters`), 0)
			return median
		},
		theirs: func() float64 { return large.medianWalk(tables) },
	}.run()
}

func benchClique(r *rig) {
	const size = 60
	var statements []lineage.Statement
	for n := range size * size {
		if target, source := n/size, n%size; target != source {
			statements = append(statements, insert(n, numberedTable(target), numberedTable(source)))
		}
	}
	d := r.newStore()
	d.write(statements)
	at := func(distance int) func() float64 {
		return func() float64 {
			const repeats = 5
			return 1000 / repeats * seconds(func() {
				for range repeats {
					expect("rows", d.fetch(`SELECT * FROM lineage.trace('t0', 'TABLE', 'DOWNSTREAM', $1)`, distance), len(statements))
				}
			})
		}
	}
	at(5)()
	comparison{measure: "Clique of 60, distance 50", beside: "distance 5", unit: "ms", atMost: 1.2, ours: at(50), theirs: at(5)}.run()
}
