package pgstore

import (
	"errors"
	"strings"
	"testing"
	"time"

	"headwater/lineage"
)

func beat(t *testing.T, store *Store, h lineage.Heartbeat) {
	t.Helper()
	h.Tenant, h.Namespace, h.Database, h.Source = lineage.Default, lineage.Default, "db", string(h.Origin)
	check(t, store.Write(t.Context(), lineage.Batch{Records: []lineage.Record{{Heartbeat: &h}}}))
}

func TestAWatchOutlastsShortBreaks(t *testing.T) {
	t.Parallel()
	store, now := migratedStore(t), time.Now()
	watch := func(fromHoursAgo, toHoursAgo int) {
		until := now.Add(-time.Duration(toHoursAgo) * time.Hour)
		beat(t, store, lineage.Heartbeat{Origin: lineage.FromScan, Time: until, ReadUpTo: until, ReadersSince: now.Add(-time.Duration(fromHoursAgo) * time.Hour)})
	}
	const hours = `SELECT round(extract(epoch FROM now() - readers_since) / 3600), round(extract(epoch FROM now() - read_up_to) / 3600)
	               FROM lineage.sources`
	watch(10, 1)
	watch(500, 100)
	expectRows(t, store, "", hours, "10 1")
	watch(99, 20)
	expectRows(t, store, "", hours, "500 1")

	beat(t, store, lineage.Heartbeat{Origin: lineage.FromScan, Time: now, ReadUpTo: now})
	expectRows(t, store, "", hours, "- 0")
}

func TestARoleThatIsCapturedLaterBeginsTheWatchAnew(t *testing.T) {
	t.Parallel()
	store, now := migratedStore(t), time.Now()
	for _, h := range []lineage.Heartbeat{
		{Time: now, ReadersSince: now.Add(-oneDay), Roles: []string{"app", "etl"}},
		{Time: now.Add(-oneDay), ReadersSince: now.Add(-50 * oneDay), Roles: []string{"etl"}},
	} {
		h.Origin, h.ReadUpTo = lineage.FromCapture, h.Time
		beat(t, store, h)
	}
	expectRows(t, store, "", `SELECT roles, extract(day FROM now() - readers_since) FROM lineage.sources`, "{app,etl} 1")
}

func TestARetiredSourceReturnsOnlyWithALaterHeartbeat(t *testing.T) {
	t.Parallel()
	store := migratedStore(t)
	last := lineage.Heartbeat{Origin: lineage.FromCapture, Time: storyStart, Interval: time.Second}
	beat(t, store, last)
	if count, err := store.RetireSource(t.Context(), "", "", "capture", false); count != 1 || err != nil {
		t.Fatalf("retired %d sources, with the error %v", count, err)
	}
	beat(t, store, last)
	expectRows(t, store, "", `SELECT source FROM lineage.sources`)
	last.Time = last.Time.Add(time.Second)
	beat(t, store, last)
	expectRows(t, store, "", `SELECT source FROM lineage.sources`, "capture")
}

func TestHowLongABlindSpotCounts(t *testing.T) {
	t.Parallel()
	store, now := migratedStore(t), time.Now()
	report := func(key string, sinceDaysAgo, untilDaysAgo int) {
		s := stating("", now, lineage.FromCapture)
		s.BlindSpots = []lineage.BlindSpot{
			{Database: "db", Key: key, Since: now.AddDate(0, 0, -sinceDaysAgo), Until: now.AddDate(0, 0, -untilDaysAgo), Reason: key},
		}
		check(t, store.Write(t.Context(), batchOf(s)))
	}
	const reasons = `SELECT reason FROM lineage.blind_spots ORDER BY 1`
	report("expired", 40, 36)
	report("long", 30, 3)
	report("short", 5, 4)
	expectRows(t, store, "", reasons, "long", "short")

	beat(t, store, lineage.Heartbeat{Origin: lineage.FromScan, Time: now, ReadUpTo: now, ReadersSince: now.Add(-10 * oneDay)})
	expectRows(t, store, "", reasons, "long")

	id := mustRows(t, store, "", `SELECT id FROM lineage.blind_spots`)[0]
	if found, err := store.ClearBlindSpot(t.Context(), "", id, false); !found || err != nil {
		t.Fatalf("found is %v, with the error %v", found, err)
	}
	report("long", 30, 3)
	expectRows(t, store, "", reasons)
	report("long", 30, 2)
	expectRows(t, store, "", reasons, "long")
}

func TestAnEventFromTheFutureIsRefused(t *testing.T) {
	t.Parallel()
	store := migratedStore(t)
	statements := new(story).tell("", "overwrite t <- a x>x")
	statements[0].Time = time.Now().Add(23 * time.Hour)
	check(t, store.Write(t.Context(), batchOf(statements...)))
	statements[0].Time = time.Date(2099, 1, 1, 0, 0, 0, 0, time.UTC)
	err := store.Write(t.Context(), batchOf(statements...))
	if refusal, ok := errors.AsType[*lineage.RejectError](err); !ok || !strings.Contains(refusal.Reason, "2099-01-01") {
		t.Errorf("the error is %v, want a rejection that gives the date", err)
	}
}
