package capture

import (
	"context"
	"slices"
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

// publish sends the events that the replayer has ready, and the blind spots that are new.
func (f *follower) publish(ctx context.Context) error {
	if err := f.send(ctx, f.replayer.TakeEvents()...); err != nil {
		return err
	}
	return f.publishBlindSpots(ctx, f.HeartbeatEvery.Abs())
}

func (f *follower) send(ctx context.Context, events ...*history.Event) error {
	f.unsaved = f.unsaved || len(events) > 0
	defer f.metrics.publishing()()
	if err := f.publisher().Publish(ctx, events); err != nil {
		return fatalError{err}
	}
	return nil
}

func (f *follower) queryText(text string) string {
	return lineage.CleanText(f.QueryText.Apply(text), lineage.MaxQueryTextBytes)
}

// heartbeat says that the source is being followed, and how far it has been read.
// An interval of zero says that no further one is due.
func (f *follower) heartbeat(ctx context.Context, interval time.Duration) error {
	// The heartbeat vouches for all that no blind spot covers.
	if err := f.publishBlindSpots(ctx, 0); err != nil {
		return err
	}
	beat := lineage.Heartbeat{Interval: interval, ReadUpTo: earliest(f.state.LogRead, f.catalogRead)}
	beat.Calls, beat.BoundCalls = f.replayer.Calls, f.replayer.BoundCalls
	for _, role := range f.state.Watch.Setup.Roles {
		if role.Released.IsZero() {
			beat.Roles = append(beat.Roles, role.Name)
			beat.ReadersSince = latest(beat.ReadersSince, f.state.ReadersSince, role.Since)
		}
	}
	slices.Sort(beat.Roles)
	return f.sendHeartbeat(ctx, f.publisher(), beat)
}

// retireName says that no more heartbeats are due under a database's former name.
func (f *follower) retireName(ctx context.Context, database string) error {
	publisher := f.publisher()
	publisher.Database = database
	return f.sendHeartbeat(ctx, publisher, lineage.Heartbeat{})
}

func (f *follower) sendHeartbeat(ctx context.Context, publisher *source.Publisher, beat lineage.Heartbeat) error {
	if f.HeartbeatEvery < 0 {
		return nil
	}
	defer f.metrics.publishing()()
	if err := publisher.Heartbeat(ctx, beat); err != nil {
		return fatalError{err}
	}
	return nil
}
