package pgstore

import (
	"fmt"
	"testing"
	"time"

	"headwater/lineage"
)

func TestRebuildsLeaveNoPileOfUsesOrAnnotations(test *testing.T) {
	test.Parallel()
	t := newTeller(test, migratedStore(test))
	t.tell("put t#0(a#1)")
	t.tag("t.a", GiveTag)
	rowsAfter := func(from, to int) (rows int) {
		for id := from; id <= to; id++ {
			table := fmt.Sprintf("t#%d(a#1)", id)
			t.tell(fmt.Sprintf("drop t#%d ; put %s", id-1, table))
			check(t, t.store.Write(t.Context(), batchOf(annotating(t.tenant, id, lineage.FromScan, table, "text"),
				stating(t.tenant, time.Now(), lineage.FromCapture, dependentOf(lineage.QueryDependent, "q", table)))))
		}
		_, err := t.store.Collect(t.Context(), DefaultRetention(), false)
		check(t, err)
		check(t, t.store.pool.QueryRow(t.Context(), `SELECT (SELECT count(*) FROM lineage._use) +
			(SELECT count(*) FROM lineage._annotation) + (SELECT count(*) FROM lineage._tag)`).Scan(&rows))
		return rows
	}
	if first, later := rowsAfter(1, 3), rowsAfter(4, 20); later > first {
		t.Errorf("%d rows after 3 rebuilds, and %d after 20", first, later)
	}
	t.expect(usedColumnsSQL, "q t a")
	t.expect(annotatedSQL, "t text text a text text {pii,text}")
}

func TestCollectionRemovesOnlyDependentsThatNoLongerCount(test *testing.T) {
	test.Parallel()
	t := newTeller(test, migratedStore(test))
	t.tell("put t#1(a#1)")
	state := func(daysAgo int, kind lineage.DependentKind, name string, ended bool) {
		dependent := dependentOf(kind, name, "t#1(a#1)")
		dependent.Ended = ended
		s := stating(t.tenant, time.Now().Add(-time.Duration(daysAgo)*oneDay), lineage.FromCapture, dependent)
		s.BlindSpots = []lineage.BlindSpot{{Key: name, Until: s.Time, Reason: name}}
		check(t, t.store.Write(t.Context(), batchOf(s)))
	}
	state(500, lineage.QueryDependent, "forgotten", false)
	state(300, lineage.QueryDependent, "old", false)
	state(900, lineage.QueryDependent, "yearly", false)
	state(450, lineage.QueryDependent, "yearly", false)
	state(900, lineage.ViewDependent, "view", false)
	state(40, lineage.ViewDependent, "dropped", true)
	state(1, lineage.ViewDependent, "just dropped", true)
	removed, err := t.store.Collect(t.Context(), DefaultRetention(), false)
	check(t, err)
	if removed["old_dependents"] != 2 || removed["old_blind_spots"] != 4 {
		t.Errorf("removed %v", removed)
	}
	t.expect(usedColumnsSQL, "old t a", "view t a", "yearly t a")
}
