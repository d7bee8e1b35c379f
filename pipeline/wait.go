package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"headwater/lineage"
)

// A PositionReader tells how far the partitions of some topics have been stored.
type PositionReader interface {
	Positions(ctx context.Context, topics []string) ([]lineage.Position, error)
}

// WaitStored returns once every message that p has published so far is stored
// or is a dead letter. If progress is not nil, it is told from time to time how
// many records, of any producer, the consumers have yet to get through.
func (p *Producer) WaitStored(ctx context.Context, store PositionReader, progress func(remaining int64)) error {
	p.mu.Lock()
	ends := maps.Clone(p.ends)
	p.mu.Unlock()
	if len(ends) == 0 {
		return nil
	}
	var ranges []Range
	for pause := 5 * time.Millisecond; ; pause = min(pause*5/4, 200*time.Millisecond) {
		var positions []lineage.Position
		err := retry(ctx, func() (err error) {
			if ranges == nil {
				if ranges, err = listRanges(ctx, p.batching, []string{p.topic}, (*kadm.Client).ListEndOffsets); err != nil {
					return permanentIfRefused(p.kafka.explain(err))
				}
				if ranges == nil {
					return backoff.Permanent(fmt.Errorf("topic %q was deleted", p.topic))
				}
			}
			if positions, err = store.Positions(ctx, []string{p.topic}); schemaGone(err) {
				return nil // no consumer has started yet
			}
			return permanentIfRefused(err)
		}, func(err error) { slog.Warn("cannot tell how much is stored; trying again", "error", err) })
		if err != nil {
			return fmt.Errorf("wait for the consumer: %w", err)
		}
		remaining := unstored(ends, ranges, byPartition(positions))
		if progress != nil {
			progress(remaining)
		}
		if remaining == 0 {
			return nil
		}
		if err := sleep(ctx, pause); err != nil {
			return fmt.Errorf("wait for the consumer, with %d records to go: %w", remaining, err)
		}
	}
}

func unstored(ends map[lineage.Partition]int64, ranges []Range, stored map[lineage.Partition]lineage.Position) int64 {
	var remaining int64
	for _, r := range ranges {
		remaining += max(0, min(ends[r.Partition], r.End)-r.nextToStore(stored))
	}
	return remaining
}

// nextToStore returns the first offset of r that is not stored. A position in
// an earlier topic of the same name counts for nothing.
func (r Range) nextToStore(stored map[lineage.Partition]lineage.Position) int64 {
	position, known := stored[r.Partition]
	if !known || position.TopicID != r.TopicID && position.TopicID != [16]byte{} {
		return r.Start
	}
	return max(r.Start, position.Next)
}

func byPartition(positions []lineage.Position) map[lineage.Partition]lineage.Position {
	indexed := make(map[lineage.Partition]lineage.Position, len(positions))
	for _, position := range positions {
		indexed[position.Partition] = position
	}
	return indexed
}

// Group returns the positions that a group's consumers copy to Kafka, for a
// producer that cannot read the store. They trail the store by about a second.
func (p *Producer) Group(name string) PositionReader {
	return groupOffsets{kadm.NewClient(p.batching), name}
}

type groupOffsets struct {
	admin *kadm.Client
	group string
}

func (g groupOffsets) Positions(ctx context.Context, _ []string) ([]lineage.Position, error) {
	offsets, err := g.admin.FetchOffsets(ctx, g.group)
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, fmt.Errorf("read the offsets of group %q: %w", g.group, err)
	}
	var positions []lineage.Position
	offsets.Each(func(o kadm.OffsetResponse) {
		if o.Err == nil {
			partition := lineage.Partition{Topic: o.Topic, Number: o.Partition}
			positions = append(positions, lineage.Position{Partition: partition, Next: o.At, Epoch: o.LeaderEpoch})
		}
	})
	return positions, nil
}
