package main

import (
	"bytes"
	"fmt"

	"headwater/extractor"
	"headwater/history"
)

func benchScaling(r *rig) {
	few, many := r.newBacklog(allNew, scaled(6000)), r.newBacklog(allNew, 10*scaled(6000))
	comparison{
		measure: "Ten times the events, all new", beside: "the usual number", unit: "s", atMost: 12, rounds: 3,
		ours: func() float64 { return r.drain(many, 0) }, theirs: func() float64 { return r.drain(few, 0) },
	}.run()

	perEvent := func(pairs int) func() float64 {
		events := make([][]byte, scaled(2000))
		for n := range events {
			events[n] = widePlan(n, pairs)
		}
		return func() float64 {
			d, converter := r.newStore(), history.NewConverter(history.Options{}, extractor.Extract, 0)
			defer d.drop()
			elapsed := seconds(func() {
				statements := must(converter.Convert(events[0])).Statements
				for _, event := range events[1:] {
					statements = append(statements, must(converter.Convert(event)).Statements...)
				}
				d.write(statements)
			})
			expect("stored pairs", d.storedPairs(), len(events)*pairs)
			return 1000 * elapsed / float64(len(events))
		}
	}
	comparison{
		measure: "Ten times a plan's size, to decode, extract and store", beside: "the usual size", unit: "ms", atMost: 12,
		ours: perEvent(250), theirs: perEvent(25),
	}.run()
}

// widePlan returns an event that copies every column of one new table to another.
func widePlan(n, pairs int) []byte {
	var columns, scanned, values [][]byte
	for c := range pairs {
		columns = append(columns, fmt.Appendf(nil, `{"name":"c%d","id":%[1]d}`, c))
		scanned = append(scanned, fmt.Appendf(nil, `{"symbol":%d,"column":"c%[1]d"}`, c))
		values = append(values, fmt.Appendf(nil, `{"column":"c%d","expr":{"call":"f","args":[{"symbol":%[1]d}]}}`, c))
	}
	list := func(items [][]byte) []byte { return bytes.Join(items, []byte(",")) }
	return fmt.Appendf(nil, `{"version":1,"query_id":"q%[1]d","event_time":"2026-01-01T00:00:00Z","plan":{"statement":"insert",`+
		`"relations":[{"name":"s%[1]d","id":"s%[1]d","columns":[%[2]s]},{"name":"t%[1]d","id":"t%[1]d","columns":[%[2]s]}],`+
		`"input":{"op":"scan","relation":0,"columns":[%[3]s]},"writes":[{"relation":1,"values":[%[4]s]}]}}`,
		n, list(columns), list(scanned), list(values))
}
