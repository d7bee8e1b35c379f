package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"headwater/e2e/internal/stack"
)

// Each testdata/events/NAME.expect is the whole of lineage.column_edges after NAME.jsonl.
func TestEventsGiveTheirPairsThroughKafka(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob("testdata/events/*.jsonl")
	if len(paths) == 0 {
		t.Fatal("there are no cases")
	}
	read := func(path string) []byte {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return bytes.TrimSpace(text)
	}
	for _, path := range paths {
		want := strings.Split(string(read(strings.TrimSuffix(path, "jsonl")+"expect")), "\n")
		events := bytes.Split(read(path), []byte("\n"))
		backwards := slices.Clone(events)
		slices.Reverse(backwards)
		for order, records := range map[string][][]byte{"in order": events, "backwards and twice": slices.Repeat(backwards, 2)} {
			t.Run(filepath.Base(path)+" "+order, func(t *testing.T) {
				s := stack.New(t)
				consumer := s.StartConsumer("--batch-size=2")
				s.MustIngest("publish", "--wait", s.File(records...))
				wantLines(t, s.Pairs(), want...)
				if code := consumer.Stop(); code != 0 {
					t.Errorf("SIGTERM gave exit code %d", code)
				}
			})
		}
	}
}
