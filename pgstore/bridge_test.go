package pgstore_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"
	"pgregory.net/rapid"

	"headwater/lineage"
	"headwater/pgstore"
)

const (
	// The pairs that a walk finds from both of their ends.
	reachedSQL = `
		WITH c AS (SELECT object || '.' || column_name AS name FROM lineage.columns)
		SELECT concat(name, ' ', target, '.', target_column) FROM c, lineage.trace(name, 'COLUMN', 'DOWNSTREAM')
		INTERSECT
		SELECT concat(source, '.', source_column, ' ', name) FROM c, lineage.trace(name, 'COLUMN', 'UPSTREAM')`
	bridgedSQL = `
		SELECT concat(source, '.', source_column, ' ', target, '.', target_column) FROM lineage.column_edges WHERE through IS NOT NULL`
	allEdgesSQL = `SELECT e::text FROM lineage.column_edges e UNION ALL SELECT e::text FROM lineage.indirect_edges e ORDER BY 1`
)

// TestBridgesAgreeWithTheValues takes -rapid.checks and -rapid.seed for a longer or another run.
func TestBridgesAgreeWithTheValues(t *testing.T) {
	seedRapid(t, 40)
	ctx := t.Context()
	store, conn := storeAndReader(t)

	rapid.Check(t, func(t *rapid.T) {
		w := runWarehouse(t)
		ask := func(sql string) []string {
			rows, _ := conn.Query(ctx, sql)
			lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
			must(t, err)
			return lines
		}
		expectEveryFlow := func(when string) {
			reached := ask(reachedSQL)
			for flow := range w.flows(false) {
				if !slices.Contains(reached, flow) {
					t.Fatalf("%s, no walk finds %s\n%s", when, flow, w)
				}
			}
		}
		empty := func() {
			_, err := conn.Exec(ctx, emptyStoreSQL)
			must(t, err)
		}
		write := func(statements []lineage.Statement) {
			must(t, store.Write(ctx, lineage.Batch{Records: []lineage.Record{{Statements: statements}}}))
		}

		empty()
		write(w.history)
		expectEveryFlow("at once")
		flows := w.flows(true)
		for _, bridge := range ask(bridgedSQL) {
			if !flows[bridge] {
				t.Fatalf("no value took the bridge %s\n%s", bridge, w)
			}
		}
		want := ask(allEdgesSQL)

		empty()
		deliver(ctx, t, store, w.history, false)
		if got := ask(allEdgesSQL); !slices.Equal(got, want) {
			t.Fatalf("only when shuffled:\n%s\nonly at once:\n%s\n%s", lacking(got, want), lacking(want, got), w)
		}

		empty()
		size := len(w.history)/choose(t, 1, 2, 3) + 1
		for part := range slices.Chunk(w.history, size) {
			write(part)
			_, err := store.Collect(ctx, pgstore.Retention{}, false)
			must(t, err)
		}
		expectEveryFlow(fmt.Sprintf("with a collection after every %d events", size))
	})
}
