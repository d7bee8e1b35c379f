// Package workload makes native events for tests and benchmarks. Equal
// arguments give equal bytes.
package workload

import (
	"encoding/json"
	"fmt"
	"sync"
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

const usualSources, usualSourceColumns = 3, 9

// usualParts is the text that all usual events share. It is encoded once, so
// that making events costs far less than consuming them.
var usualParts = sync.OnceValue(func() (parts struct{ sourceColumns, targetColumns, input, writes []byte }) {
	var scans, values []object
	for s := range usualSources {
		scans = append(scans, scan(s, s*usualSourceColumns, 0, usualSourceColumns))
	}
	for c := range UsualPairs {
		values = append(values, object{"column": column(c), "expr": object{"symbol": c}})
	}
	parts.sourceColumns = encode(table(0, "", usualSourceColumns)["columns"])
	parts.targetColumns = encode(table(0, "", UsualPairs)["columns"])
	parts.input = encode(object{"op": "join", "inputs": scans, "keys": []object{{"symbol": 0}, {"symbol": usualSourceColumns}}})
	parts.writes = encode([]object{{"relation": usualSources, "values": values}})
	return parts
})

// Usual returns event n, a run of a job that joins three tables into its own target.
func Usual(job, n int) []byte {
	const relation = `{"database":"warehouse","name":"%s_%d","id":%d,"columns":%s}`
	parts := usualParts()
	text := fmt.Appendf(make([]byte, 0, 4096), `{"version":1,"query_id":"q%d","event_time":%q,"user":"etl","duration_ms":%d,`+
		`"query_text":"INSERT INTO target_%d SELECT ... /* run %[1]d */","plan":{"statement":"insert","relations":[`, n, timeOf(n), n%997, job)
	for s := range usualSources {
		id := (job + s*331) % 1000
		text = fmt.Appendf(text, relation+",", "source", id, id, parts.sourceColumns)
	}
	text = fmt.Appendf(text, relation, "target", job, 1000+job, parts.targetColumns)
	return fmt.Appendf(text, `],"input":%s,"writes":%s}}`, parts.input, parts.writes)
}

func timeOf(n int) string {
	return epoch.Add(time.Duration(n) * time.Millisecond).Format(time.RFC3339Nano)
}

func event(n int, fields object) []byte {
	fields["version"], fields["query_id"], fields["event_time"] = 1, fmt.Sprintf("q%d", n), timeOf(n)
	return encode(fields)
}

func encode(value any) []byte {
	text, err := json.Marshal(value)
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
