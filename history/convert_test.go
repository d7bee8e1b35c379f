package history_test

import (
	"fmt"
	"reflect"
	"runtime"
	"sync"
	"testing"

	"headwater/extractor"
	"headwater/history"
	"headwater/internal/testing/workload"
)

func newConverter(cacheBytes int) *history.Converter {
	return history.NewConverter(history.Options{}, extractor.Extract, cacheBytes)
}

func mustConvert(t testing.TB, c *history.Converter, payload []byte) history.Converted {
	t.Helper()
	converted, err := c.Convert(payload)
	if err != nil {
		t.Fatal(err)
	}
	return converted
}

func TestARepeatedPlanSharesItsLineage(t *testing.T) {
	c := newConverter(history.DefaultCacheBytes)
	payload := workload.Usual(1, 1)
	first := mustConvert(t, c, payload)
	clear(payload) // Kafka's client may reuse its buffer.
	second := mustConvert(t, c, workload.Usual(1, 2))
	if first.Reused || !second.Reused || first.Statements[0].Lineage != second.Statements[0].Lineage {
		t.Error("the second statement does not share the first one's lineage")
	}
	if fresh := mustConvert(t, newConverter(0), workload.Usual(1, 2)); !reflect.DeepEqual(second.Statements, fresh.Statements) {
		t.Errorf("reused %+v, but fresh %+v", second.Statements, fresh.Statements)
	}
}

func TestAPlanIsNotReusedInAnotherSetting(t *testing.T) {
	c, valid := newConverter(history.DefaultCacheBytes), copying(scanA, symbolA)
	mustConvert(t, c, []byte(valid))
	for _, fields := range []string{
		`"tenant":"other"`, `"namespace":"other"`,
		`"catalog":[{"op":"put","relation":{"name":"t","id":1}}]`, `"catalog":[{"op":"put","relation":{"name":"t","id":2}}]`,
	} {
		if mustConvert(t, c, []byte("{"+fields+","+valid[1:])).Reused {
			t.Errorf("reused with %s", fields)
		}
	}
}

func TestWhatGivesNoStatement(t *testing.T) {
	c := newConverter(history.DefaultCacheBytes)
	failed := mustConvert(t, c, []byte(`{"status":"failed","catalog":[{"op":"drop","relation":{"name":"t"}}],`+copying(scanA, symbolA)[1:]))
	if !failed.Failed || len(failed.Statements) > 0 {
		t.Errorf("a failed statement gave %+v", failed)
	}
	if beat := mustConvert(t, c, []byte(event(`"heartbeat":{}`))); beat.Heartbeat == nil || len(beat.Statements) > 0 {
		t.Errorf("a heartbeat gave %+v", beat)
	}
}

func TestTheCacheKeepsToItsBytes(t *testing.T) {
	const limit, jobs = 1 << 20, 600
	live := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // The first leaves pooled decoders alive.
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	c := newConverter(limit)
	mustConvert(t, c, workload.Usual(0, 0))
	before := live()
	var workers sync.WaitGroup
	for worker := range 4 {
		workers.Go(func() {
			for job := worker / 2; job < jobs; job += 2 {
				converted, err := c.Convert(workload.Usual(job, worker))
				if err != nil || converted.Statements[0].Lineage.Targets[0].Relation.Name != fmt.Sprint("target_", job) {
					t.Errorf("job %d gave %+v, %v", job, converted, err)
				}
			}
		})
	}
	workers.Wait()
	if held := live() - before; held > limit*5/4 || held < limit/2 {
		t.Errorf("the cache holds %d bytes, with a limit of %d", held, limit)
	}
	runtime.KeepAlive(c)
}
