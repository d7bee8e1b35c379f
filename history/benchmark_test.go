package history_test

import (
	"bytes"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"headwater/history"
	"headwater/internal/testing/workload"
)

// cpuTime returns the nanoseconds that this process has computed, collecting garbage included.
func cpuTime(b *testing.B) int64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return usage.Utime.Nano() + usage.Stime.Nano()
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
			start := cpuTime(b)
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
			b.ReportMetric(float64(cpuTime(b)-start)/float64(b.N), "cpu-ns/op")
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

// BenchmarkTenfoldPlan reports how many times the CPU time a plan of ten times
// the size takes, with more sources or with wider ones. The sizes take turns.
func BenchmarkTenfoldPlan(b *testing.B) {
	for _, growth := range []string{"more", "wider"} {
		for _, pairs := range []int{25, 250} {
			b.Run(fmt.Sprintf("%s/%d", growth, pairs), func(b *testing.B) {
				converter := newConverter(0)
				small, large := scaled(pairs, 9), scaled(10*pairs, 9)
				if growth == "wider" {
					small, large = scaled(pairs, pairs*9/25), scaled(10*pairs, 10*pairs*9/25)
				}
				spend := func(payload []byte, times int) int64 {
					start := cpuTime(b)
					for range times {
						mustConvert(b, converter, payload)
					}
					return cpuTime(b) - start
				}
				var onSmall, onLarge int64
				for b.Loop() {
					onSmall += spend(small, 10_000/pairs)
					onLarge += spend(large, 1000/pairs)
				}
				b.ReportMetric(10*float64(onLarge)/float64(onSmall), "times")
			})
		}
	}
}
