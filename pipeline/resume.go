package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"headwater/lineage"
)

type fetchOffsets = map[string]map[int32]kgo.Offset

// resume replaces the group's offsets for newly assigned partitions with the
// store's, once it has held those against what the log has now.
func (s *session) resume(ctx context.Context, offsets fetchOffsets) error {
	for {
		// Another member may be moving the same positions; then look again.
		if err := s.tryResume(ctx, offsets); !errors.Is(err, lineage.ErrPositionLost) {
			return err
		}
	}
}

func (s *session) tryResume(ctx context.Context, offsets fetchOffsets) error {
	var (
		positions []lineage.Position
		ranges    []Range
	)
	// The store is asked first, so that a sound log cannot seem to end before it.
	err := s.persistInStore(ctx, func(ctx context.Context) (err error) {
		positions, err = s.config.Store.Positions(ctx, s.config.Topics)
		return err
	})
	if err != nil {
		return err
	}
	err = s.persist(ctx, broker, func() (err error) {
		ranges, err = listRanges(ctx, s.admin, s.config.Topics, (*kadm.Client).ListEndOffsets)
		return s.config.Kafka.explain(err)
	})
	if err != nil {
		return err
	}
	stored, logs := byPartition(positions), rangesByPartition(ranges)
	for topic, partitions := range offsets {
		for number := range partitions {
			partition := lineage.Partition{Topic: topic, Number: number}
			log, exists := logs[partition]
			if !exists {
				return fmt.Errorf("%s is gone", describe(partition))
			}
			position, err := s.reconcile(ctx, stored, log)
			if err != nil {
				return err
			}
			s.owned.resume(position, log.End)
			// With the epoch, the client notices if the log is cut before its first fetch.
			epoch := position.Epoch
			if position.Next == log.Start {
				epoch = -1
			}
			partitions[number] = kgo.NewOffset().At(position.Next).WithEpoch(epoch)
		}
	}
	return nil
}

// reconcile makes a partition's stored position one that lies in its log. Where
// there is doubt it goes back, since storing an event again changes nothing.
func (s *session) reconcile(ctx context.Context, positions map[lineage.Partition]lineage.Position, log Range) (lineage.Position, error) {
	start := lineage.Position{Partition: log.Partition, TopicID: log.TopicID, Next: log.Start, Epoch: -1}
	stored, known := positions[log.Partition]
	switch {
	case !known:
		return start, s.seek(ctx, nil, start)
	case stored.TopicID != log.TopicID && stored.TopicID != [16]byte{}:
		return start, s.reset(ctx, stored, start, topicRecreated,
			"the topic was deleted and created anew; whatever was unread in the old one is lost")
	case stored.TopicID != log.TopicID: // the cluster has been upgraded to one that has topic IDs
		named := stored
		named.TopicID = log.TopicID
		if err := s.seek(ctx, &stored, named); err != nil {
			return stored, err
		}
		stored = named
	}

	sound, err := s.lastSoundOffset(ctx, stored, log)
	switch {
	case err != nil:
		return stored, err
	case sound < stored.Next:
		start.Next = max(sound, log.Start)
		return start, s.reset(ctx, stored, start, logTruncated,
			"Kafka has lost records that were stored already; reading what has taken their offsets")
	case stored.Next < log.Start:
		return start, s.store(ctx, []*entry{lostEntry(stored, log.Start)})
	}
	return stored, nil
}

// lastSoundOffset returns how much of what was stored the log still begins with.
func (s *session) lastSoundOffset(ctx context.Context, stored lineage.Position, log Range) (int64, error) {
	if stored.Epoch >= 0 && stored.Next > log.Start {
		var end int64
		err := s.persist(ctx, broker, func() (err error) {
			end, err = epochEnd(ctx, s.admin, stored)
			return s.config.Kafka.explain(err)
		})
		// If the epoch ends where the log does, it may have been cut and grown since.
		if err != nil || end >= 0 && end < min(stored.Next, log.End) {
			return end, err
		}
	}
	if stored.Next > log.End {
		return 0, nil
	}
	return stored.Next, nil
}

// epochEnd returns where the leader epoch of a position ends in the log as it
// is now, or a negative number if the broker cannot tell.
func epochEnd(ctx context.Context, client *kgo.Client, p lineage.Position) (int64, error) {
	var request kadm.OffsetForLeaderEpochRequest
	request.Add(p.Topic, p.Number, p.Epoch)
	answers, err := kadm.NewClient(client).OffsetForLeaderEpoch(ctx, request)
	if err != nil {
		return 0, err
	}
	answer, answered := answers[p.Topic][p.Number]
	if !answered {
		return -1, nil
	}
	return answer.EndOffset, answer.Err
}

func (s *session) seek(ctx context.Context, from *lineage.Position, to lineage.Position) error {
	return s.persistInStore(ctx, func(ctx context.Context) error { return s.config.Store.Seek(ctx, from, to) })
}

func (s *session) reset(ctx context.Context, from, to lineage.Position, reason, message string) error {
	// The loss is stored first, so that a crash between the two steps cannot hide it.
	loss := lineage.Batch{Losses: []lineage.Loss{{After: from, Reason: message}}}
	if err := s.persistInStore(ctx, func(ctx context.Context) error { return s.config.Store.Write(ctx, loss) }); err != nil {
		return err
	}
	if err := s.seek(ctx, &from, to); err != nil {
		return err
	}
	s.metrics.resets.WithLabelValues(reason).Inc()
	slog.Error(message, "topic", from.Topic, "partition", from.Number, "stored_offset", from.Next, "resuming_at", to.Next)
	return nil
}

// lostEntry stands for the records from a position up to the log's start.
func lostEntry(from lineage.Position, start int64) *entry {
	reason := fmt.Sprintf("Kafka deleted offsets %d to %d before they were read", from.Next, start-1)
	return unreadEntry(from, start, -1, lineage.Lost, reason)
}

// unreadEntry is a dead letter in place of records that cannot be had. It bears
// the last of their offsets, so that it is kept unless all have been stored.
func unreadEntry(from lineage.Position, next int64, epoch int32, class lineage.RejectClass, reason string) *entry {
	return &entry{
		span:   lineage.Span{Partition: from.Partition, TopicID: from.TopicID, From: from.Next, Next: next, Epoch: epoch},
		record: lineage.Record{Partition: from.Partition, Offset: next - 1, DeadLetter: &lineage.DeadLetter{Class: class, Reason: reason}},
	}
}

func rangesByPartition(ranges []Range) map[lineage.Partition]Range {
	indexed := make(map[lineage.Partition]Range, len(ranges))
	for _, r := range ranges {
		indexed[r.Partition] = r
	}
	return indexed
}

func describe(p lineage.Partition) string {
	return fmt.Sprintf("topic %q partition %d", p.Topic, p.Number)
}
