package main

import "headwater/bench/lowering"

func benchLowering(r *rig) {
	suite := must(lowering.Prepare(r.ctx, r.emptyDatabase().url))
	comparison{
		measure: "PostgreSQL tree text to edges", beside: "sqlglot, from SQL", unit: "queries/CPU-s", atLeast: 100,
		ours: func() float64 { return must(suite.Headwater()) }, theirs: func() float64 { return must(suite.Sqlglot()) },
	}.run()
}
