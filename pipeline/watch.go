package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	watchInterval  = 2 * time.Second
	mirrorInterval = 250 * time.Millisecond
)

var errStoreBehind = errors.New("the store has lost what it had committed, as after a restore")

// watch keeps lag and readiness current. It fails when the store or the log has
// changed under the session, which on a quiet topic nothing else would notice.
func (s *session) watch(ctx context.Context) error {
	for {
		if err := sleep(ctx, watchInterval); err != nil {
			return err
		}
		if err := s.checkStore(ctx); err != nil {
			return err
		}
		if err := s.checkLog(ctx); err != nil {
			return err
		}
	}
}

func (s *session) checkStore(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	known := s.owned.storedPositions() // first, so that the store cannot rightly be behind it
	positions, err := s.config.Store.Positions(ctx, s.config.Topics)
	if schemaGone(err) {
		return fmt.Errorf("%w: %w", errStoreBehind, err)
	}
	if !s.noteProbe(ctx, database, err) {
		return nil
	}
	stored := byPartition(positions)
	for partition, ours := range known {
		switch theirs, exists := stored[partition]; {
		case exists && theirs.TopicID != ours.TopicID:
			return fmt.Errorf("the store has moved to another topic named %q", partition.Topic)
		case !exists || theirs.Next < ours.Next:
			return fmt.Errorf("%s: %w", describe(partition), errStoreBehind)
		}
	}
	return nil
}

func (s *session) checkLog(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	known := s.owned.storedPositions()
	ranges, err := listRanges(ctx, s.admin, s.config.Topics, (*kadm.Client).ListCommittedOffsets)
	if !s.noteProbe(ctx, broker, s.config.Kafka.explain(err)) {
		return nil
	}
	logs := rangesByPartition(ranges)
	for partition, ours := range known {
		log, exists := logs[partition]
		if !exists || log.TopicID != ours.TopicID {
			return fmt.Errorf("topic %q was deleted", partition.Topic)
		}
		s.owned.noteEnd(partition, log.End)
	}
	return nil
}

// noteProbe reports whether a probe succeeded.
func (s *session) noteProbe(ctx context.Context, server dependency, err error) bool {
	switch {
	case err == nil:
		s.health.note(server, true)
	case !errors.Is(ctx.Err(), context.Canceled):
		s.noteFault(server, err)
	}
	return err == nil
}

// mirrorOffsets copies stored positions to the group, for tools that show lag.
// Nothing ever resumes from them.
func (s *session) mirrorOffsets(ctx context.Context) {
	for {
		select {
		case <-s.owned.moved:
		case <-ctx.Done():
			return
		}
		for done := false; !done; {
			done = s.commitOffsets(ctx)
			if sleep(ctx, mirrorInterval) != nil {
				return
			}
		}
	}
}

// commitOffsets reports whether the group took the positions.
func (s *session) commitOffsets(ctx context.Context) (done bool) {
	offsets := map[string]map[int32]kgo.EpochOffset{}
	for partition, position := range s.owned.storedPositions() {
		if offsets[partition.Topic] == nil {
			offsets[partition.Topic] = map[int32]kgo.EpochOffset{}
		}
		offsets[partition.Topic][partition.Number] = kgo.EpochOffset{Epoch: position.Epoch, Offset: position.Next}
	}
	if len(offsets) == 0 {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	s.member.CommitOffsetsSync(ctx, offsets, func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, answer *kmsg.OffsetCommitResponse, err error) {
		if err != nil {
			slog.Debug("cannot copy offsets to the consumer group", "error", err)
			return
		}
		done = true
		for _, topic := range answer.Topics {
			for _, partition := range topic.Partitions {
				done = done && partition.ErrorCode == 0
			}
		}
	})
	return done
}
