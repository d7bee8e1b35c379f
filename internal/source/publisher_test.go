package source_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"headwater/history"
	"headwater/internal/source"
	"headwater/lineage"
)

func event(id string) *history.Event {
	return &history.Event{Order: lineage.Order{Time: time.Unix(1, 0), QueryID: id}}
}

func TestASnapshotWaitsForAllThatIsEarlier(t *testing.T) {
	var calls []string
	publisher := source.Publisher{Namespace: "pg", Database: "shop", Origin: lineage.FromScan}
	publisher.Sink = source.SinkFunc(func(_ context.Context, key []byte, events [][]byte) ([]int, error) {
		calls = append(calls, fmt.Sprintf("%s: %d", key, len(events)))
		return nil, nil
	})
	snapshot := event("c")
	snapshot.Snapshot = &lineage.Snapshot{Database: "shop", Server: "1", Objects: true}
	if err := publisher.Publish(t.Context(), []*history.Event{event("a"), event("b"), snapshot}); err != nil {
		t.Fatal(err)
	}
	if want := []string{"pg/shop: 2", "pg/shop: 1"}; !slices.Equal(calls, want) {
		t.Errorf("the sink got %q, want %q", calls, want)
	}
}

func TestASinkThatRefusesEverythingIsAnError(t *testing.T) {
	publisher := source.Publisher{Namespace: "pg", Database: "shop", Origin: lineage.FromScan}
	publisher.Sink = source.SinkFunc(func(context.Context, []byte, [][]byte) ([]int, error) { return []int{0}, nil })
	if err := publisher.Publish(t.Context(), []*history.Event{event("a")}); err == nil {
		t.Error("the event was lost without an error")
	}
}
