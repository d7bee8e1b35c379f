package pgstore

import (
	"time"

	"headwater/lineage"
)

// checkNotInFuture refuses a record that is dated ahead of the store's clock. The
// newest event wins, so one dated 2099 would silence every other until then.
func checkNotInFuture(records []lineage.Record, now time.Time) error {
	var newest time.Time
	for s := range statementsOf(records) {
		newest = later(newest, s.Time)
	}
	for i := range records {
		r := &records[i]
		if r.RunPiece != nil {
			newest = later(newest, r.RunPiece.Time)
		}
		if r.Heartbeat != nil {
			newest = later(newest, r.Heartbeat.Time)
		}
	}
	if newest.After(now.Add(lineage.MaxClockSkew)) {
		return lineage.Invalidf("", "the event is dated %s, more than a day ahead of the store's clock: check its producer's clock",
			newest.UTC().Format(time.RFC3339))
	}
	return nil
}
