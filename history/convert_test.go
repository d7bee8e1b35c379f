package history_test

import (
	"bytes"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"

	"headwater/extractor"
	"headwater/history"
	"headwater/internal/workload"
	"headwater/lineage"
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
	if pinned := mustConvert(t, c.WithTenant("other"), []byte(valid)); !pinned.Reused || pinned.Statements[0].Tenant != "other" {
		t.Errorf("a pinned converter gave %+v", pinned)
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

// BenchmarkConvert turns the usual event, of 3 sources and 25 pairs, into a statement.
func BenchmarkConvert(b *testing.B) {
	const distinct = 200
	var payloads [][]byte
	for job := range distinct {
		payloads = append(payloads, workload.Usual(job, job))
	}
	for _, c := range []struct {
		name     string
		newEvery int
	}{{"new", 1}, {"recurring", 20}, {"repeated", 0}} {
		b.Run(c.name, func(b *testing.B) {
			converter := newConverter(history.DefaultCacheBytes)
			b.SetBytes(int64(len(payloads[0])))
			b.ReportAllocs()
			var renamed []byte
			for i := 0; b.Loop(); i++ {
				payload := payloads[i%distinct]
				if c.newEvery > 0 && i%c.newEvery == 0 {
					at := bytes.Index(payload, []byte(`"source_`)) + 1
					renamed = append(fmt.Appendf(append(renamed[:0], payload[:at]...), "n%d", i), payload[at:]...)
					payload = renamed
				}
				if _, err := converter.Convert(payload); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// scaled returns an event whose target has the given number of computed columns,
// from sources of the given width.
func scaled(pairs, width int) []byte {
	join := func(from, until int, format string) string {
		var parts []string
		for i := from; i < min(until, pairs); i++ {
			parts = append(parts, fmt.Sprintf(format, i, pairs+i))
		}
		return strings.Join(parts, ",")
	}
	const column = `{"name":"c%d","id":%d}`
	relations, scans := []string{`{"name":"t","columns":[` + join(0, pairs, column) + `]}`}, []string{}
	for first := 0; first < pairs; first += width {
		scans = append(scans, fmt.Sprintf(`{"op":"scan","relation":%d,"columns":[%s]}`, len(relations), join(first, first+width, `{"symbol":%d,"column":"c%[1]d"}`)))
		relations = append(relations, fmt.Sprintf(`{"name":"s%d","columns":[%s]}`, first, join(first, first+width, column)))
	}
	return []byte(event(fmt.Sprintf(`"plan":{"statement":"insert","relations":[%s],"input":{"op":"eval","inputs":[%s],"items":[%s]},"writes":[{"relation":0,"values":[%s]}]}`,
		strings.Join(relations, ","), strings.Join(scans, ","),
		join(0, pairs, `{"symbol":%[2]d,"expr":{"call":"f","args":[{"symbol":%[1]d}]}}`), join(0, pairs, `{"column":"c%d","expr":{"symbol":%d}}`))))
}

// BenchmarkPlanSize shows how time grows with a plan, by more sources or by wider ones.
func BenchmarkPlanSize(b *testing.B) {
	for _, growth := range []string{"more", "wider"} {
		for _, pairs := range []int{25, 250, 2500} {
			b.Run(fmt.Sprintf("%s/%d", growth, pairs), func(b *testing.B) {
				converter, payload := newConverter(0), scaled(pairs, map[string]int{"more": 9, "wider": pairs * 9 / 25}[growth])
				b.ReportAllocs()
				for b.Loop() {
					if converted, err := converter.Convert(payload); err != nil || converted.Statements[0].Lineage.Kind != lineage.DML {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
