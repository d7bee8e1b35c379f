package pgstore

import (
	"testing"
	"time"

	"headwater/lineage"
)

// In these tests a piece is a line of a story, and a run is its newest piece alone.
func lastPiece(pieces []lineage.RunPiece) []lineage.Statement {
	return new(story).tell(pieces[0].Tenant, string(pieces[len(pieces)-1].Payload))
}

func sendPiece(t *testing.T, store *Store, run string, second int, line string) {
	t.Helper()
	piece := lineage.RunPiece{Tenant: lineage.Default, RunID: run, Time: storyStart.Add(time.Duration(second) * time.Second), Payload: []byte(line)}
	check(t, store.Write(t.Context(), lineage.Batch{AssembleRun: lastPiece, Records: []lineage.Record{{RunPiece: &piece}, {RunPiece: &piece}}}))
}

func TestARunReplacesWhatItGave(t *testing.T) {
	t.Parallel()
	store, edges := migratedStore(t), storyQuestions["edges"]
	sendPiece(t, store, "first", 1, "@1 insert t(x) <- a(x) x>x")
	sendPiece(t, store, "second", 2, "@2 insert t(x) <- a(x) x>x")
	expectRows(t, store, "", edges, "a -> t DML q2")

	sendPiece(t, store, "second", 3, "@3 insert t(x) <- b(x) x>x")
	expectRows(t, store, "", edges, "a -> t DML q1", "b -> t DML q3")
	sendPiece(t, store, "second", 4, "")
	expectRows(t, store, "", edges, "a -> t DML q1")

	// What collected runs gave stays, in one row however many they were.
	sendPiece(t, store, "third", 5, "@5 insert t(x) <- a(x) x>x")
	removed, err := store.Collect(t.Context(), Retention{Dropped: time.Hour, Tombstone: time.Hour}, false)
	if check(t, err); removed["runs"] != 3 {
		t.Errorf("collected %v, want 3 runs", removed)
	}
	expectRows(t, store, "", `SELECT (SELECT count(*) FROM lineage._run_piece), count(*) FROM lineage._run_job`, "0 1")
	sendPiece(t, store, "fourth", 6, "@6 insert t(x) <- a(x) x>x")
	sendPiece(t, store, "fourth", 7, "")
	expectRows(t, store, "", edges, "a -> t DML q5")

	// That row goes with its job.
	check(t, store.Write(t.Context(), batchOf(new(story).tell("", "@8 overwrite t(x)")...)))
	_, err = store.Collect(t.Context(), DefaultRetention(), false)
	check(t, err)
	expectRows(t, store, "", `SELECT count(*) FROM lineage._run_job`, "0")
}

func TestWhatARunTakesBackFallsUnderOlderMarks(t *testing.T) {
	t.Parallel()
	for mark, want := range map[string][]string{"@2 overwrite t(x)": nil, "@2 purge a ; put a": {"b -> t DML q1"}} {
		store := migratedStore(t)
		sendPiece(t, store, "first", 1, "@1 insert t(x) <- a(x) x>x <- b(x) x>x")
		sendPiece(t, store, "second", 3, "@3 insert t(x) <- a(x) x>x <- b(x) x>x")
		check(t, store.Write(t.Context(), batchOf(new(story).tell("", mark)...)))
		expectRows(t, store, "", storyQuestions["edges"], "a -> t DML q3", "b -> t DML q3")
		sendPiece(t, store, "second", 4, "")
		expectRows(t, store, "", storyQuestions["edges"], want...)
	}
}
