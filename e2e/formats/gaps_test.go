//go:build !interop

package formats_test

import (
	"fmt"
	"testing"

	"headwater/history"
)

func TestAGapHoldsForEachInputThatHasNoEdge(t *testing.T) {
	t.Parallel()
	s := newShared(t)
	fromA := `"columnLineage":{"fields":{"x":{"inputFields":[{"namespace":"hive://store","name":"db.a","field":"x"}]}}}`
	for name, outputs := range map[string]string{
		"two outputs":     dataset("w/t", fromA) + "," + dataset("w/u", fromA),
		"a lineage facet": dataset("w/t", `"lineage":{"inputs":[{"namespace":"etl","name":"other","type":"JOB"}]}`),
	} {
		t.Run(name, func(t *testing.T) {
			s.write(t, history.Options{},
				table(1, 1, "public", "orders"), table(1, 2, "public", "people"), table(1, 3, "public", "unread"),
				fmt.Appendf(nil, `{"eventType":"COMPLETE","eventTime":"2026-09-01T08:00:00Z","run":{"runId":"r"},`+
					`"job":{"namespace":"etl","name":"load"},"outputs":[%s],"inputs":[%s,%s,`+
					`{"namespace":%[4]q,"name":"shop.public.orders"},{"namespace":%[4]q,"name":"shop.people"}]}`,
					outputs, dataset("db.a"), dataset("w/b=db.b"), server))
			for table, want := range map[string]bool{"orders.x": false, "people.x": false, "db.b": false, "unread.x": true} {
				if s.passes(t, table) != want {
					t.Errorf("%s passes the gate: %t", table, !want)
				}
			}
		})
	}
}
