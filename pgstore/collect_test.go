package pgstore

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/internal/testing/testenv"
	"headwater/internal/testing/workload"
	"headwater/lineage"
)

func TestRebuildsLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	rowsAfter := func(builds int) (rows int) {
		store := migratedStore(t)
		check(t, store.Write(t.Context(), batchOf(workload.Rebuilds(builds)...)))
		before := convergent(t, store, "")
		planned, err := store.Collect(t.Context(), Retention{}, true)
		check(t, err)
		removed, err := store.Collect(t.Context(), Retention{}, false)
		check(t, err)
		if !maps.Equal(planned, removed) {
			t.Errorf("after %d builds the dry run counted %v, and the collection %v", builds, planned, removed)
		}
		if after := convergent(t, store, ""); after != before {
			t.Errorf("collection changed the answers from\n%s\nto\n%s", before, after)
		}
		check(t, store.pool.QueryRow(t.Context(), rowCountSQL).Scan(&rows))
		return rows
	}
	// 80 builds fill several pages of a collection.
	if first, last := rowsAfter(1), rowsAfter(80); last > 2*first {
		t.Errorf("%d rows after one build, and %d after 80", first, last)
	}
}

func TestOldDeadLettersAreCollected(t *testing.T) {
	t.Parallel()
	store := migratedStore(t)
	records := make([]lineage.Record, 2*pageSize+1)
	for i := range records {
		records[i] = lineage.Record{Offset: int64(i), DeadLetter: &lineage.DeadLetter{Class: lineage.Malformed, Reason: "not JSON"}}
	}
	check(t, store.Write(t.Context(), lineage.Batch{Records: records}))
	_, err := store.pool.Exec(t.Context(), `UPDATE lineage._dead_letter SET stored_at = stored_at -
		CASE "offset" WHEN 7 THEN interval '34 days' ELSE interval '36 days' END`)
	check(t, err)
	removed, err := store.Collect(t.Context(), DefaultRetention(), false)
	if check(t, err); removed["dead_letters"] != 2*pageSize {
		t.Errorf("removed %v", removed)
	}
	expectRows(t, store, "", `SELECT "offset" FROM lineage.dead_letters`, "7")
}

func TestOneCollectorRunsAtATime(t *testing.T) {
	t.Parallel()
	store := migratedStore(t)
	check(t, store.Write(t.Context(), batchOf(new(story).tell("", "purge t#1")...)))
	finished := make(chan error, 1)
	other := collection{store: store}
	check(t, other.inTurn(t.Context(), func(pgx.Tx) error {
		go func() {
			_, err := store.Collect(t.Context(), Retention{Run: time.Hour}, false)
			finished <- err
		}()
		testenv.Eventually(t, func() error {
			if waiting := mustRows(t, store, "", `SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`); len(waiting) != 1 {
				return fmt.Errorf("%d sessions wait", len(waiting))
			}
			return nil
		})
		expectRows(t, store, "", rowCountSQL, "1")
		return nil
	}))
	check(t, <-finished)
	expectRows(t, store, "", rowCountSQL, "0")
}
