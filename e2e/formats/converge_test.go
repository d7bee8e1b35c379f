//go:build !interop

package formats_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"headwater/e2e/internal/stack"
	"headwater/extractor"
	"headwater/history"
	"headwater/internal/testing/testenv"
	"headwater/lineage"
	"headwater/pgstore"
)

// Each round has a tenant of its own, and its own order, repeats and batches.
func TestAnyOrderGivesTheSameGraph(t *testing.T) {
	const rounds = 12
	for _, sample := range samples {
		t.Run(sample.format, func(t *testing.T) {
			s, store := newStore(t)
			text := read(t, sample.path)
			var processes []string
			for round := range rounds {
				tenant, random := fmt.Sprint("round", round), rand.New(rand.NewPCG(uint64(round), 0))
				lines := slices.Collect(bytes.Lines(text))
				if round > 0 {
					for range len(lines) / 2 {
						lines = append(lines, lines[random.IntN(len(lines))])
					}
					random.Shuffle(len(lines), reflect.Swapper(lines))
				}
				for batch := range slices.Chunk(lines, 1+round*round/4) {
					write(t, store, tenant, batch)
				}
				reader := asTenant(s, tenant)
				wantRows(t, tenant, reader.Graph(), sample.graph)
				got := reader.Rows(`SELECT concat_ws(' ', source, target, kind, last_seen, process) FROM lineage.edges`)
				if round == 0 {
					processes = got
				}
				if wantRows(t, tenant, got, processes); t.Failed() {
					t.Fatalf("after:\n%s", bytes.Join(lines, nil))
				}
			}
		})
	}
}

func TestCollectionForgetsPendingRunsAndKeepsEdges(t *testing.T) {
	s, store := newStore(t)
	write(t, store, lineage.Default, slices.Collect(bytes.Lines(read(t, samples[1].path))))
	retention := pgstore.DefaultRetention()
	retention.Run = 0
	if removed, err := store.Collect(t.Context(), retention, false); err != nil || removed["runs"] != 12 {
		t.Fatalf("removed %v, want all 12 runs (%v)", removed, err)
	}
	// Its START named an input and an output.
	write(t, store, lineage.Default, [][]byte{[]byte(`{"eventType":"COMPLETE","eventTime":"2026-09-01T09:00:00Z",` +
		`"run":{"runId":"00000000-0000-4000-8000-000000000006"},"job":{"name":"pending"}}`)})
	wantRows(t, "graph", s.Graph(), samples[1].graph)
}

func newStore(t *testing.T) (*stack.Stack, *pgstore.Store) {
	s := &stack.Stack{T: t, DatabaseURL: testenv.Database(t)}
	store, err := pgstore.Open(t.Context(), s.DatabaseURL)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(store.Close)
	if err := store.Migrate(t.Context()); err != nil {
		t.Fatal(err)
	}
	return s, store
}

func read(t *testing.T, path string) []byte {
	text, err := os.ReadFile(filepath.Join(testenv.Root(t), path))
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func asTenant(s *stack.Stack, tenant string) *stack.Stack {
	separator := "?"
	if strings.Contains(s.DatabaseURL, "?") {
		separator = "&"
	}
	return &stack.Stack{T: s.T, DatabaseURL: s.DatabaseURL + separator + "lineage.tenant=" + tenant}
}

func write(t *testing.T, store *pgstore.Store, tenant string, lines [][]byte) {
	t.Helper()
	converter := history.NewConverter(history.Options{Tenant: tenant}, extractor.Extract, 0)
	batch := lineage.Batch{AssembleRun: history.AssembleRun}
	for _, line := range lines {
		converted, err := converter.Convert(line)
		if err != nil {
			t.Fatalf("%v in %s", err, line)
		}
		batch.Records = append(batch.Records, lineage.Record{Statements: converted.Statements, RunPiece: converted.RunPiece})
	}
	if err := store.Write(t.Context(), batch); err != nil {
		t.Fatal(err)
	}
}
