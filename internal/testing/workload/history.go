package workload

import (
	"fmt"
	"math/rand/v2"
)

// A Record is one line of a History.
type Record struct {
	Value []byte
	// Bad records must become dead letters. No two are alike.
	Bad bool
}

// History returns a busy warehouse's records, in no order of time. Most make an
// edge that no other gives or retires, so losing even one batch shows. The rest
// rebuild, rename, drop and purge a few tables, repeat a record, or are bad.
func History(seed uint64, count int) []Record {
	random := rand.New(rand.NewPCG(seed, 0))
	const columns, side = 4, 1000
	churning := max(count/100, 5)
	churned := func() object {
		id := random.IntN(churning)
		return table(1<<30+id, fmt.Sprintf("model_%d_%d", id, random.IntN(2)), columns)
	}
	write := func(statement string, source, target object) object {
		var value any = object{"symbol": 0}
		switch random.IntN(8) {
		case 0:
			value = object{"aggregate": "sum", "args": []any{value}}
		case 1:
			value = object{"opaque": "a stored procedure", "args": []any{value}}
		}
		return object{"plan": object{
			"statement": statement, "relations": []object{source, target},
			"input":  object{"op": "filter", "keys": []object{{"symbol": 1}}, "inputs": []object{scan(0, 0, random.IntN(columns-1), 2)}},
			"writes": []object{{"relation": 1, "values": []object{{"column": column(random.IntN(columns)), "expr": value}}}},
		}}
	}

	records := make([]Record, count)
	for i, n := range random.Perm(count) {
		record := &records[i]
		switch roll := random.IntN(1000); {
		case roll < 5:
			*record = Record{Value: fmt.Appendf(nil, `{"cut short": %d`, n), Bad: true}
		case roll < 10:
			*record = Record{Value: event(n, object{"plan": object{"statement": "vacuum"}}), Bad: true}
		case roll < 60 && i > 0 && !records[i/2].Bad:
			*record = records[i/2]
		case roll < 120:
			op := [...]string{"put", "put", "put", "put", "drop", "purge"}[random.IntN(6)]
			record.Value = event(n, object{"catalog": []object{{"op": op, "relation": churned()}}})
		case roll < 300:
			statement := [...]string{"insert", "insert", "insert", "ctas"}[random.IntN(4)]
			record.Value = event(n, write(statement, churned(), churned()))
		default:
			source, target := n%side, side+n/side
			record.Value = event(n, write("insert",
				table(source, fmt.Sprintf("raw_%d", source), columns), table(target, fmt.Sprintf("fact_%d", target), columns)))
		}
	}
	return records
}
