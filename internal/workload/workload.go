// Package workload makes native events for tests and benchmarks. Equal
// arguments give equal bytes.
package workload

import (
	"encoding/json"
	"fmt"
	"time"
)

type object = map[string]any

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// Copy returns event n, which copies the column s<n>.v to t<n>.v.
func Copy(n int) []byte {
	return fmt.Appendf(nil, `{"version":1,"query_id":"q%d","event_time":%q,"plan":{"statement":"insert",`+
		`"relations":[{"name":"s%[1]d","columns":[{"name":"v"}]},{"name":"t%[1]d","columns":[{"name":"v"}]}],`+
		`"input":{"op":"scan","relation":0,"columns":[{"symbol":1,"column":"v"}]},`+
		`"writes":[{"relation":1,"values":[{"column":"v","expr":{"symbol":1}}]}]}}`, n, timeOf(n))
}

// UsualPairs is the number of column pairs in a usual event.
const UsualPairs = 25

// Usual returns event n, a run of a job that joins three tables into its own target.
func Usual(job, n int) []byte {
	const sources, sourceColumns = 3, 9
	var relations, scans, values []object
	for s := range sources {
		id := (job + s*331) % 1000
		relations = append(relations, table(id, fmt.Sprintf("source_%d", id), sourceColumns))
		scans = append(scans, scan(s, s*sourceColumns, 0, sourceColumns))
	}
	for c := range UsualPairs {
		values = append(values, object{"column": column(c), "expr": object{"symbol": c}})
	}
	return event(n, object{
		"user": "etl", "duration_ms": n % 997,
		"query_text": fmt.Sprintf("INSERT INTO target_%d SELECT ... /* run %d */", job, n),
		"plan": object{
			"statement": "insert",
			"relations": append(relations, table(1000+job, fmt.Sprintf("target_%d", job), UsualPairs)),
			"input":     object{"op": "join", "inputs": scans, "keys": []object{{"symbol": 0}, {"symbol": sourceColumns}}},
			"writes":    []object{{"relation": sources, "values": values}},
		},
	})
}

func timeOf(n int) string {
	return epoch.Add(time.Duration(n) * time.Millisecond).Format(time.RFC3339Nano)
}

func event(n int, fields object) []byte {
	fields["version"], fields["query_id"], fields["event_time"] = 1, fmt.Sprintf("q%d", n), timeOf(n)
	text, err := json.Marshal(fields)
	if err != nil {
		panic(err) // maps of strings and numbers always encode
	}
	return text
}

func column(c int) string { return fmt.Sprintf("c%d", c) }

func table(id int, name string, columnCount int) object {
	columns := make([]object, columnCount)
	for c := range columns {
		columns[c] = object{"name": column(c), "id": c}
	}
	return object{"database": "warehouse", "name": name, "id": id, "columns": columns}
}

// scan gives count columns of a relation, from the first, consecutive symbols.
func scan(relation, firstSymbol, first, count int) object {
	columns := make([]object, count)
	for c := range columns {
		columns[c] = object{"symbol": firstSymbol + c, "column": column(first + c)}
	}
	return object{"op": "scan", "relation": relation, "columns": columns}
}
