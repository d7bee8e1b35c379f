//go:build !interop

package formats_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"headwater/e2e/internal/stack"
	"headwater/history"
	"headwater/internal/testing/testenv"
	"headwater/pgstore"
	"headwater/pipeline"
)

// A shared is one store, in which each test has a tenant of its own.
type shared struct {
	stack *stack.Stack
	store *pgstore.Store
}

func newShared(t *testing.T) (s shared) {
	s.stack, s.store = newStore(t)
	return s
}

// write stores each record in a batch of its own.
func (s shared) write(t *testing.T, options history.Options, records ...[]byte) {
	t.Helper()
	options.Tenant = t.Name()
	for _, record := range records {
		letters, err := pipeline.Reprocess(t.Context(), s.store, options, [][]byte{record})
		if err != nil {
			t.Fatal(err)
		}
		if letters[0] != nil {
			t.Fatalf("%s\nis rejected: %s", record, letters[0].Reason)
		}
	}
}

func (s shared) collect(t *testing.T) {
	t.Helper()
	if _, err := s.store.Collect(t.Context(), pgstore.DefaultRetention(), false); err != nil {
		t.Fatal(err)
	}
}

// inManyOrders runs a subtest with the events as they are, and others with them shuffled or doubled.
func inManyOrders(t *testing.T, name string, events [][]byte, test func(t *testing.T, round int, events [][]byte)) {
	for round := range 6 {
		events := slices.Repeat(events, 1+round%2)
		if round > 0 {
			rand.New(rand.NewPCG(uint64(round), 0)).Shuffle(len(events), reflect.Swapper(events))
		}
		t.Run(fmt.Sprint(strings.ReplaceAll(name, "'", ""), round), func(t *testing.T) { test(t, round, events) })
	}
}

func (s shared) rows(t *testing.T, query string) []string {
	t.Helper()
	return testenv.Rows(t, asTenant(s.stack, t.Name()).DatabaseURL, query)
}

const factsSQL = `
	SELECT format('pair: %s.%s -> %s.%s', source, source_column, target, target_column) FROM lineage.column_edges
	UNION SELECT format('edge: %s -> %s', source, target) FROM lineage.edges
	UNION SELECT format('indirect: %s -> %s', concat_ws('.', source, source_column), target) FROM lineage.indirect_edges
	UNION SELECT 'gap: ' || target FROM lineage.gaps
	UNION SELECT 'object: ' || object FROM lineage.objects
	UNION SELECT format('column: %s.%s', object, column_name) FROM lineage.columns
	UNION SELECT format('use: %s %s', how, concat_ws('.', object, column_name)) FROM lineage.uses`

// wantFacts checks lines of the forms that factsSQL gives. With "no-" before it, a line
// must be absent, and "no-gaps" and "no-indirect" deny all of a sort. Lines of "expect:",
// if there are any, are all the pairs.
func (s shared) wantFacts(t *testing.T, lines ...string) {
	t.Helper()
	facts := s.rows(t, factsSQL)
	ofSort := func(prefix string) []string {
		return slices.DeleteFunc(slices.Clone(facts), func(fact string) bool { return !strings.HasPrefix(fact, prefix) })
	}
	var pairs []string
	for _, line := range lines {
		fact, isDenied := strings.CutPrefix(line, "no-")
		switch {
		case strings.HasPrefix(line, "expect: "):
			pairs = append(pairs, strings.Replace(line, "expect", "pair", 1))
		case line == "no-gaps" || line == "no-indirect":
			wantRows(t, line, ofSort(fact[:3]), nil)
		case slices.Contains(facts, fact) == isDenied:
			t.Errorf("%s does not hold of\n  %s", line, strings.Join(facts, "\n  "))
		}
	}
	if pairs != nil {
		wantRows(t, "pairs", ofSort("pair"), pairs)
	}
}

// Each testdata/KIND/NAME.expect says what holds after NAME.jsonl.
func TestCasesHoldInEitherOrder(t *testing.T) {
	t.Parallel()
	s := newShared(t)
	paths, _ := filepath.Glob("testdata/*/*.expect")
	if len(paths) == 0 {
		t.Fatal("there are no cases")
	}
	read := func(path string) []byte { return bytes.TrimSpace(read(t, filepath.Join("e2e/formats", path))) }
	for _, path := range paths {
		name := strings.TrimSuffix(path, ".expect")
		events := bytes.Split(read(name+".jsonl"), []byte("\n"))
		backwards := slices.Clone(events)
		slices.Reverse(backwards)
		for order, records := range map[string][][]byte{"in order": events, "backwards twice": slices.Repeat(backwards, 2)} {
			t.Run(filepath.Base(name)+" "+order, func(t *testing.T) {
				s.write(t, history.Options{}, records...)
				s.wantFacts(t, strings.Split(string(read(path)), "\n")...)
			})
		}
	}
}
