package source

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"headwater/history"
	"headwater/lineage"
)

const eventsPerBatch = 1000

// A Publisher sends the events of one database.
//
// A heartbeat and a snapshot speak for all that came before them. So every event
// has the same key, which keeps them on one partition, and those two are sent
// only once the Sink holds all that is earlier.
type Publisher struct {
	Sink Sink
	// Tenant and Origin are given to every event, and Namespace to those that lack one.
	Tenant    string
	Origin    lineage.Origin
	Namespace string
	Database  string
	// FollowValues is given to every event that has a plan.
	FollowValues bool
	// Sent, if set, is told of each event that the Sink has taken.
	Sent func(*history.Event)
}

// Publish stamps events, and returns once the Sink holds them. An event that is
// too large is sent in parts, or as a gap. Trying again cannot mend an error.
func (p *Publisher) Publish(ctx context.Context, events []*history.Event) error {
	for len(events) > 0 {
		size := 1
		for size < min(len(events), eventsPerBatch) && !speaksForEarlier(events[size]) {
			size++
		}
		if err := p.publishBatch(ctx, events[:size]); err != nil {
			return err
		}
		events = events[size:]
	}
	return nil
}

func speaksForEarlier(event *history.Event) bool {
	return event.Heartbeat != nil || event.Snapshot != nil
}

// Heartbeat publishes beat as of now. Its Database is filled in, and so is its Source if it has none.
func (p *Publisher) Heartbeat(ctx context.Context, beat lineage.Heartbeat) error {
	now := time.Now()
	beat.Database = p.Database
	if beat.Source == "" {
		beat.Source = p.Database
	}
	return p.Publish(ctx, []*history.Event{{
		Order:     lineage.Order{Time: now, QueryID: fmt.Sprintf("heartbeat-%d", now.UnixMicro())},
		Heartbeat: &beat,
	}})
}

func (p *Publisher) publishBatch(ctx context.Context, events []*history.Event) error {
	for len(events) > 0 {
		refused, err := p.send(ctx, events)
		if err != nil {
			return err
		}
		events = nil
		for _, event := range refused {
			smaller := shrink(event)
			if len(smaller) == 0 {
				return fmt.Errorf("the broker refuses even a gap for event %s as too large: "+
					"raise the topic's max.message.bytes", event.QueryID)
			}
			slog.Warn("an event is too large for the broker; publishing less at a time", "query_id", event.QueryID)
			events = append(events, smaller...)
		}
	}
	return nil
}

// send returns the events that are too large, for the format or for the Sink.
func (p *Publisher) send(ctx context.Context, events []*history.Event) (refused []*history.Event, err error) {
	var offered []*history.Event
	var encoded [][]byte
	for _, event := range events {
		p.stamp(event)
		line, err := history.Encode(event)
		if rejection, ok := errors.AsType[*lineage.RejectError](err); ok && rejection.Class == lineage.OverLimit {
			refused = append(refused, event)
			continue
		} else if err != nil {
			return nil, fmt.Errorf("encode event %s: %w", event.QueryID, err)
		}
		offered = append(offered, event)
		encoded = append(encoded, line)
	}
	if len(offered) == 0 {
		return refused, nil
	}
	tooLarge, err := p.Sink.Publish(ctx, []byte(p.Namespace+"/"+p.Database), encoded)
	if err != nil {
		return nil, err
	}
	for i, event := range offered {
		if slices.Contains(tooLarge, i) {
			refused = append(refused, event)
		} else if p.Sent != nil {
			p.Sent(event)
		}
	}
	return refused, nil
}

func (p *Publisher) stamp(event *history.Event) {
	event.Tenant = p.Tenant
	event.Origin = p.Origin
	if event.Namespace == "" {
		event.Namespace = p.Namespace
	}
	if event.Plan != nil && p.FollowValues {
		event.FollowValues = true
	}
}
