package pgstore

import (
	"testing"
	"time"

	"headwater/lineage"
)

// Each heartbeat is that of one run of scan, over statistics that have evicted entries at some time.
func TestOnlyAnEpochJoinsSeparateRuns(t *testing.T) {
	t.Parallel()
	store, now := migratedStore(t), time.Now()
	run := func(minutesAgo int, epoch string) {
		at := now.Add(-time.Duration(minutesAgo) * time.Minute)
		beat(t, store, lineage.Heartbeat{Origin: lineage.FromScan, Time: at, ReadUpTo: at, ReadersSince: at, Epoch: epoch})
	}
	const minutes = `SELECT round(extract(epoch FROM read_up_to - readers_since) / 60) FROM lineage.sources`
	run(9000, "one")
	run(600, "one")
	expectRows(t, store, "", minutes, "8400")
	run(598, "two")
	expectRows(t, store, "", minutes, "8402")
	run(60, "three")
	expectRows(t, store, "", minutes, "0")
	run(120, "three")
	expectRows(t, store, "", minutes, "60")
}
