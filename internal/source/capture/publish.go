package capture

import (
	"context"
	"time"

	"headwater/history"
	"headwater/internal/source"
	"headwater/lineage"
)

func (f *follower) publisher() *source.Publisher {
	return &source.Publisher{
		Sink: f.Sink, Tenant: f.Tenant, Origin: lineage.FromCapture, FollowValues: true,
		Namespace: f.state.Namespace, Database: f.source.identity.Database,
		Sent: func(event *history.Event) { f.metrics.count(event, f.Extract) },
	}
}

// publish sends the events that the replayer has ready.
func (f *follower) publish(ctx context.Context) error {
	events := f.replayer.TakeEvents()
	f.unsaved = f.unsaved || len(events) > 0
	if err := f.publisher().Publish(ctx, events); err != nil {
		return fatalError{err}
	}
	return nil
}

func (f *follower) queryText(text string) string {
	return lineage.CleanText(f.QueryText.Apply(text), lineage.MaxQueryTextBytes)
}

// heartbeat says that the source is being followed. An interval of zero says
// that no further one is due.
func (f *follower) heartbeat(ctx context.Context, interval time.Duration) error {
	if f.HeartbeatEvery < 0 {
		return nil
	}
	if err := f.publisher().Heartbeat(ctx, lineage.Heartbeat{Interval: interval}); err != nil {
		return fatalError{err}
	}
	return nil
}
