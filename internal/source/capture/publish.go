package capture

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"headwater/history"
	"headwater/internal/source/capture/replay"
	"headwater/lineage"
)

const eventsPerBatch = 1000

// publish sends the events that the replayer has ready.
func (f *follower) publish(ctx context.Context) error {
	for batch := range slices.Chunk(f.replayer.TakeEvents(), eventsPerBatch) {
		f.unsaved = true
		refused, err := f.send(ctx, batch)
		if err != nil {
			return err
		}
		for i, event := range refused {
			slog.Warn("an event is too large for the broker; publishing less in its place", "query_id", event.QueryID)
			refused[i] = reduce(event)
		}
		if refused, err = f.send(ctx, refused); err != nil {
			return err
		} else if len(refused) > 0 {
			return fatalf("the broker refuses even a gap for event %s as too large: raise the topic's max.message.bytes", refused[0].QueryID)
		}
	}
	return nil
}

// reduce returns a gap in place of a statement, and a put without its columns,
// which the store also learns from statements.
func reduce(event *history.Event) *history.Event {
	reduced := *event
	reduced.QueryText, reduced.Catalog = "", slices.Clone(event.Catalog)
	if event.Plan != nil {
		reduced.Plan = replay.GapFor(event.Plan, replay.ReasonTooLarge)
	}
	for i := range reduced.Catalog {
		reduced.Catalog[i].Relation.Columns = nil
	}
	return &reduced
}

// send returns the events that were refused as too large.
func (f *follower) send(ctx context.Context, events []*history.Event) (refused []*history.Event, err error) {
	if len(events) == 0 {
		return nil, nil
	}
	encoded := make([][]byte, len(events))
	for i, event := range events {
		event.Tenant = f.Tenant
		if encoded[i], err = history.Encode(event); err != nil {
			return nil, fatalf("encode event %s: %w", event.QueryID, err)
		}
	}
	tooLarge, err := f.Sink.Publish(ctx, []byte(f.sourceName()), encoded)
	if err != nil {
		return nil, fatalError{err}
	}
	for i, event := range events {
		if slices.Contains(tooLarge, i) {
			refused = append(refused, event)
		} else {
			f.metrics.count(event, f.Extract)
		}
	}
	return refused, nil
}

func (f *follower) queryText(text string) string {
	return lineage.CleanText(f.QueryText.Apply(text), lineage.MaxQueryTextBytes)
}

func (f *follower) sourceName() string { return f.state.Namespace + "/" + f.source.identity.Database }

// heartbeat says that the source is being followed. An interval of zero says
// that no further one is due.
func (f *follower) heartbeat(ctx context.Context, interval time.Duration) error {
	if f.HeartbeatEvery < 0 {
		return nil
	}
	now := time.Now()
	_, err := f.send(ctx, []*history.Event{{
		Order:     lineage.Order{Time: now, QueryID: fmt.Sprintf("heartbeat-%d", now.UnixMicro())},
		Namespace: f.state.Namespace,
		Heartbeat: &lineage.Heartbeat{Source: f.source.identity.Database, Interval: interval},
	}})
	return err
}
