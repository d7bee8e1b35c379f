package pipeline

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"headwater/lineage"
)

// read feeds the queue until ctx ends, or the log is not as the session thinks.
func (s *session) read(ctx context.Context) error {
	for {
		fetches := s.member.PollFetches(ctx)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		entries, err := s.entriesOf(fetches)
		s.member.AllowRebalance()
		if err != nil {
			return err
		}
		s.fetchSize.adjust(s.member)
		for i, e := range entries {
			if err := s.queue.push(ctx, e); err != nil {
				return err
			}
			entries[i] = nil
		}
		if len(entries) == 0 && fetches.Err() != nil {
			_ = sleep(ctx, 250*time.Millisecond) // the next poll notices the end of ctx
		}
	}
}

// entriesOf must run while no partition can be reassigned: a record matched
// with the cursor of a later assignment could claim offsets that nobody read.
func (s *session) entriesOf(fetches kgo.Fetches) ([]*entry, error) {
	entries := make([]*entry, 0, fetches.NumRecords())
	for _, fetch := range fetches {
		for _, topic := range fetch.Topics {
			for i := range topic.Partitions {
				var err error
				fetched := &topic.Partitions[i]
				partition := lineage.Partition{Topic: topic.Topic, Number: fetched.Partition}
				if entries, err = s.appendRecords(entries, partition, topic.TopicID, fetched); err != nil {
					return nil, err
				}
				if entries, err = s.appendFault(entries, partition, fetched.Err); err != nil {
					return nil, err
				}
			}
		}
	}
	return entries, nil
}

func (s *session) appendRecords(entries []*entry, partition lineage.Partition, topicID [16]byte, fetched *kgo.FetchPartition) ([]*entry, error) {
	records := fetched.Records
	if len(records) == 0 {
		return entries, nil
	}
	cursor, known := s.owned.advance(partition, records[len(records)-1].Offset+1)
	switch {
	case !known || records[0].Offset < cursor.Next:
		return nil, fmt.Errorf("%s gave offset %d out of turn", describe(partition), records[0].Offset)
	case topicID != cursor.TopicID && topicID != [16]byte{}:
		return nil, fmt.Errorf("topic %q was created anew", partition.Topic)
	}
	// The client moves a first offset up to the log's start without a word.
	if start := min(fetched.LogStartOffset, records[0].Offset); start > cursor.Next {
		entries = append(entries, lostEntry(cursor, start))
		cursor.Next = start
	}
	for _, record := range records {
		e := &entry{
			span: lineage.Span{
				Partition: partition, TopicID: cursor.TopicID,
				From: cursor.Next, Next: record.Offset + 1, Epoch: record.LeaderEpoch,
			},
			record: lineage.Record{Partition: partition, Offset: record.Offset},
		}
		if !record.Attrs.IsControl() {
			e.payload, e.produced, e.done = record.Value, record.Timestamp, make(chan struct{})
		}
		entries, cursor.Next = append(entries, e), e.span.Next
	}
	s.owned.noteEnd(partition, max(fetched.LastStableOffset, cursor.Next))
	return entries, nil
}

// appendFault deals with the error of a fetch. It fails if the session must end.
func (s *session) appendFault(entries []*entry, partition lineage.Partition, err error) ([]*entry, error) {
	if batch, tooLarge := errors.AsType[*kgo.ErrDecompressTooLarge](err); tooLarge {
		cursor, known := s.owned.advance(partition, batch.NextOffset)
		if !known {
			return nil, err
		}
		s.member.SetOffsets(map[string]map[int32]kgo.EpochOffset{
			partition.Topic: {partition.Number: {Epoch: -1, Offset: batch.NextOffset}},
		})
		reason := fmt.Sprintf("offsets %d to %d are one Kafka batch that decompresses to more than %d MiB",
			batch.Offset, batch.NextOffset-1, s.maxKafkaBatchBytes()>>20)
		return append(entries, unreadEntry(cursor, batch.NextOffset, batch.Epoch, lineage.OverLimit, reason)), nil
	}
	if err != nil && partition.Topic != "" {
		err = fmt.Errorf("read %s: %w", describe(partition), err)
	}
	switch {
	case errors.Is(err, kerr.OffsetOutOfRange), errors.Is(err, kerr.UnknownTopicID), errors.As(err, new(*kgo.ErrDataLoss)),
		errors.Is(err, kgo.ErrClientClosed), s.fatal(err):
		return nil, err
	case err != nil:
		s.noteFault(broker, err)
	}
	return entries, nil
}

// maxKafkaBatchBytes bounds what one compressed batch may grow to.
func (s *session) maxKafkaBatchBytes() int {
	return int(min(max(4*s.config.MaxBytesInFlight, 4*DefaultMaxBytesInFlight), 1<<30))
}
