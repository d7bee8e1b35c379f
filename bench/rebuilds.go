package main

import (
	"slices"

	"headwater/internal/testing/workload"
	"headwater/lineage"
	"headwater/pgstore"
)

// captured returns the statements as capture would tell them.
func captured(statements []lineage.Statement) []lineage.Statement {
	statements = slices.Clone(statements)
	for i := range statements {
		statements[i].Origin, statements[i].FollowValues = lineage.FromCapture, true
	}
	return statements
}

// buffers returns how many pages a query reads, once its plans are cached.
func (d *database) buffers(sql string) float64 {
	d.fetch(sql)
	var plans []struct {
		Plan struct {
			Hit  float64 `json:"Shared Hit Blocks"`
			Read float64 `json:"Shared Read Blocks"`
		}
	}
	check(d.conn.QueryRow(d.ctx, `EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) `+sql).Scan(&plans))
	return plans[0].Plan.Hit + plans[0].Plan.Read
}

func benchRebuilds(r *rig) {
	built := func(statements []lineage.Statement, retention pgstore.Retention) *database {
		d := r.newStore()
		d.write(statements)
		must(d.store.Collect(r.ctx, retention, false))
		d.exec(`VACUUM ANALYZE`)
		return d
	}
	const after, beside = " after 300 rebuilds and a collection", "after the first build"
	first, all := workload.Rebuilds(1), workload.Rebuilds(1+scaled(300))
	once := built(first, pgstore.DefaultRetention())
	for _, side := range []struct {
		events     string
		statements []lineage.Statement
	}{{"native events", all}, {"captured events", captured(all)}} {
		often := built(side.statements, pgstore.DefaultRetention())
		for _, walk := range [][2]string{
			{"downstream", `SELECT * FROM lineage.get_lineage('raw', 'TABLE', 'DOWNSTREAM')`},
			{"upstream", `SELECT * FROM lineage.trace('model_20', 'TABLE', 'UPSTREAM')`},
		} {
			expect("rows of a walk", often.fetch(walk[1]), once.fetch(walk[1]))
			comparison{
				measure: "A walk " + walk[0] + after + ", " + side.events, beside: beside, unit: "buffers", atMost: 2, rounds: 1,
				ours: func() float64 { return often.buffers(walk[1]) }, theirs: func() float64 { return once.buffers(walk[1]) },
			}.run()
		}
	}

	rows := func(d *database) func() float64 {
		return func() float64 {
			return float64(d.number(`SELECT (SELECT count(*) FROM lineage._object) + (SELECT count(*) FROM lineage._job)
			                              + (SELECT count(*) FROM lineage._edge)`))
		}
	}
	comparison{
		measure: "Rows" + after + " at no retention", beside: beside, unit: "rows", atMost: 2, rounds: 1,
		ours: rows(built(captured(all), pgstore.Retention{})), theirs: rows(once),
	}.run()

	rate := func(statements []lineage.Statement) func() float64 {
		return func() float64 {
			d := r.newStore()
			defer d.drop()
			return float64(len(statements)) / seconds(func() { d.write(statements) })
		}
	}
	usual := usualStatements(scaled(10_000))
	comparison{
		measure: "Store writes that follow values, all new", beside: "without", unit: "events/s", atLeast: 0.7,
		ours: rate(captured(usual)), theirs: rate(usual),
	}.run()
	comparison{
		measure: "Store writes that follow values, all rebuilds", beside: "without", unit: "events/s", atLeast: 0.3,
		ours: rate(captured(all)), theirs: rate(all),
	}.run()
}
