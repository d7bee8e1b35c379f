package capture

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"headwater/history"
	"headwater/lineage"
)

// maxBlindSpots bounds those that are remembered. The store keeps the older ones.
const maxBlindSpots = 100

// blindSpots are the latest stretches that capture knows it missed, oldest first.
type blindSpots []*blindSpot

type blindSpot struct {
	Key, Cause, Reason string
	Since, Until       time.Time
	// Sent is the Until with which it was last published, or zero.
	Sent time.Time `json:",omitzero"`
}

// touching returns the blind spot of a cause that a stretch overlaps or adjoins, or nil.
func (b blindSpots) touching(cause string, since, until time.Time) *blindSpot {
	for _, spot := range slices.Backward(b) {
		if spot.Cause == cause && !since.After(spot.Until) && !until.Before(spot.Since) {
			return spot
		}
	}
	return nil
}

// add records a stretch. A cause that goes on makes one blind spot that grows.
func (b *blindSpots) add(cause string, since, until time.Time, reason string) {
	until = latest(since, until)
	if spot := b.touching(cause, since, until); spot != nil {
		if since.Before(spot.Since) {
			spot.Since, spot.Sent = since, time.Time{}
		}
		spot.Until = latest(spot.Until, until)
		return
	}
	slog.Warn("capture has a blind spot", "since", since.UTC().Format(time.RFC3339), "why", reason)
	key := fmt.Sprint(cause, "-", since.UnixMicro())
	*b = append(*b, &blindSpot{Key: key, Cause: cause, Reason: reason, Since: since, Until: until})
	if oldest := (*b)[0]; len(*b) > maxBlindSpots && oldest.Sent.Equal(oldest.Until) {
		*b = (*b)[1:]
	}
}

// restate has them all published again.
func (b blindSpots) restate() {
	for _, spot := range b {
		spot.Sent = time.Time{}
	}
}

// publishBlindSpots sends those that are new, or that have grown by more than a given time.
func (f *follower) publishBlindSpots(ctx context.Context, growth time.Duration) error {
	for _, spot := range f.state.BlindSpots {
		if spot.Until.Sub(spot.Sent) <= growth {
			continue
		}
		err := f.send(ctx, &history.Event{
			Order: lineage.Order{Time: spot.Until, QueryID: "blind-spot-" + spot.Key},
			BlindSpots: []lineage.BlindSpot{{
				Database: f.source.identity.Database, Key: spot.Key, Since: spot.Since, Until: spot.Until, Reason: spot.Reason,
			}},
		})
		if err != nil {
			return err
		}
		spot.Sent = spot.Until
	}
	return nil
}

// missed reports log that went unread at some time between the last that was read and now.
func (f *follower) missed(why string) { f.missedUntil(f.serverTime(), why) }

// missedInReplay reports a loss before the record that is being replayed.
func (f *follower) missedInReplay(why string) { f.missedUntil(time.UnixMicro(f.replayer.Clock), why) }

func (f *follower) missedUntil(until time.Time, why string) {
	f.missedBetween(f.state.LogRead, until, why)
}

func (f *follower) missedBetween(since, until time.Time, why string) {
	f.metrics.missed.Inc()
	f.state.BlindSpots.add(causeLog, earliest(since, until), until, why)
	f.unsaved = true
}
