package main

import "headwater/bench/internal/lowering"

func benchLowering(r *rig) {
	suite := must(lowering.Prepare(r.ctx, r.emptyDatabase().url))
	against := func(beside string, build lowering.Build) {
		comparison{
			measure: "PostgreSQL tree text to edges", beside: beside, unit: "queries/CPU-s", atLeast: 100,
			ours: func() float64 { return must(suite.Headwater()) }, theirs: func() float64 { return must(suite.Sqlglot(build)) },
		}.run()
	}
	against("sqlglot", lowering.Plain)
	against("sqlglot's compiled build", lowering.Compiled)
}
