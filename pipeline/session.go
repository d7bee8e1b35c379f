package pipeline

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// drainTimeout leaves time to quit the group within the 30 seconds that
// supervisors commonly allow after SIGTERM.
const drainTimeout = 20 * time.Second

// A session is one stay in the consumer group.
type session struct {
	*Consumer
	// admin asks about topics, apart from the member's own connections.
	admin, member *kgo.Client
	queue         *queue
	owned         *ownedPartitions
	fetchSize     *fetchSizer
	// stopReading ends the session once what it has read is stored. Its first
	// cause is the session's result.
	stopReading context.CancelCauseFunc
}

func newSession(c *Consumer, admin *kgo.Client) *session {
	return &session{
		Consumer: c, admin: admin, queue: newQueue(c.config, c.metrics),
		owned: newOwnedPartitions(c.metrics.lag), fetchSize: &fetchSizer{budget: c.config.MaxBytesInFlight},
	}
}

// run returns why the session ended, once all that it started has ended too.
func (s *session) run(ctx context.Context) (err error) {
	reading, stopReading := context.WithCancelCause(ctx)
	defer stopReading(nil)
	s.stopReading = stopReading
	writing, stopWriting := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWriting()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(drainTimeout, stopWriting) })()

	// Without a context of its own, the client's Close would wait for an absent broker.
	connected, disconnect := context.WithCancel(context.WithoutCancel(ctx))
	defer disconnect()
	if s.member, err = s.join(connected, reading); err != nil {
		return err
	}
	var tasks sync.WaitGroup
	tasks.Go(func() {
		defer s.queue.close()
		stopReading(s.read(reading))
	})
	for range s.config.Workers {
		tasks.Go(func() { s.queue.work(writing, s.processor) })
	}
	tasks.Go(func() { stopReading(s.watch(reading)) })
	tasks.Go(func() { s.mirrorOffsets(reading) })

	err = s.write(writing, ctx)
	stopReading(err)
	stopWriting()
	tasks.Wait()
	s.leave()
	disconnect()
	s.member.Close()
	s.health.setJoined(false)
	s.metrics.clearSession()
	if err != nil {
		return err
	}
	return context.Cause(reading)
}

func (s *session) join(connected, reading context.Context) (*kgo.Client, error) {
	return s.config.Kafka.newClient(
		kgo.WithContext(connected),
		kgo.ConsumerGroup(s.config.Group),
		kgo.ConsumeTopics(s.config.Topics...),
		kgo.DisableAutoCommit(),
		kgo.SessionTimeout(s.config.SessionTimeout),
		// Members hear of a rebalance through their heartbeats.
		kgo.HeartbeatInterval(min(groupHeartbeat, s.config.SessionTimeout/3)),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		// Without its markers, a position would stop short of a transactional log's end.
		kgo.KeepControlRecords(),
		kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		// Only until a poll's records are matched with their cursors, which never waits.
		kgo.BlockRebalanceOnPoll(),
		// A partition that is assigned during a fetch waits for the next one.
		kgo.FetchMaxWait(500*time.Millisecond),
		kgo.FetchMaxBytes(minFetchBytes),
		kgo.FetchMaxPartitionBytes(minFetchBytes),
		kgo.MaxDecompressBatchBytes(s.maxKafkaBatchBytes()),
		kgo.WithHooks(s.fetchSize),
		kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, assigned map[string][]int32) {
			if len(assigned) > 0 {
				slog.Info("partitions assigned", "partitions", assigned)
			}
			s.owned.add(assigned)
			s.health.setJoined(true)
		}),
		kgo.OnPartitionsRevoked(func(_ context.Context, _ *kgo.Client, revoked map[string][]int32) {
			s.owned.remove(revoked)
		}),
		kgo.OnPartitionsLost(func(_ context.Context, _ *kgo.Client, lost map[string][]int32) {
			s.owned.remove(lost)
			s.health.setJoined(false)
		}),
		kgo.AdjustFetchOffsetsFn(func(ctx context.Context, offsets fetchOffsets) (fetchOffsets, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(reading, cancel)()
			err := s.resume(ctx, offsets)
			if err != nil && ctx.Err() == nil {
				s.stopReading(err)
			}
			return offsets, err
		}))
}

// leave frees our partitions at once, so that no other member waits for a timeout.
func (s *session) leave() {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	s.member.AllowRebalance()
	s.commitOffsets(ctx)
	if err := s.member.LeaveGroupContext(ctx); err != nil {
		slog.Debug("cannot leave the consumer group", "error", err)
	}
}
