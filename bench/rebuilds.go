package main

import (
	"headwater/internal/testing/workload"
	"headwater/pgstore"
)

func benchRebuilds(r *rig) {
	built := func(builds int) *database {
		d := r.newStore()
		d.write(workload.Rebuilds(builds))
		must(d.store.Collect(r.ctx, pgstore.Retention{}, false))
		d.exec(`VACUUM ANALYZE`)
		return d
	}
	once, often := built(1), built(1+scaled(1000))
	rows := func(d *database) func() float64 {
		return func() float64 {
			return float64(d.number(`SELECT (SELECT count(*) FROM lineage._object) + (SELECT count(*) FROM lineage._job) + (SELECT count(*) FROM lineage._edge)`))
		}
	}
	readTime := func(d *database) func() float64 {
		walks := make([]walk, 100)
		for i := range walks {
			walks[i] = walk{"raw", "TABLE", "DOWNSTREAM", once.fetch(`SELECT * FROM lineage.get_lineage('raw', 'TABLE', 'DOWNSTREAM')`)}
		}
		return func() float64 { return d.medianWalk(walks) }
	}
	const after, beside = " after 1,000 rebuilds and a collection", "after the first build"
	comparison{measure: "Rows" + after, beside: beside, unit: "rows", atMost: 2, rounds: 1, ours: rows(often), theirs: rows(once)}.run()
	comparison{measure: "Walk" + after, beside: beside, unit: "ms", atMost: 2, ours: readTime(often), theirs: readTime(once)}.run()
}
