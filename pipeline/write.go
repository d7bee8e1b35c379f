package pipeline

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"headwater/lineage"
)

// firstStoreTimeout ends a call on a connection that has gone silent. It doubles
// each time that it strikes, so work that is only slow gets done in the end.
const firstStoreTimeout = time.Minute

// write stores the queue's entries until it is closed and empty. Once running
// has ended it makes no second attempts: the records stay in Kafka.
func (s *session) write(ctx, running context.Context) error {
	for next := newPendingBatch(); ; {
		batch := next
		if s.queue.fill(ctx, batch, false); len(batch.entries) == 0 || ctx.Err() != nil {
			return ctx.Err()
		}
		next = newPendingBatch()
		stop := func() {}
		if batch.full { // there is a backlog
			stop = s.prepareAhead(ctx, next)
		}
		err := s.storeWhile(ctx, running, batch.entries, batch.prepared)
		stop()
		if errors.Is(err, lineage.ErrPositionLost) {
			return cmp.Or(s.checkStore(ctx), err) // the check knows the cause
		} else if err != nil {
			return err
		}
		s.queue.release(batch.entries)
	}
}

// prepareAhead fills b until it is stopped. If b is full by then, the store has prepared it.
func (s *session) prepareAhead(ctx context.Context, b *pendingBatch) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var task sync.WaitGroup
	task.Go(func() {
		if s.queue.fill(ctx, b, true); b.full {
			// After a panic, Write does the work itself, and that finds the record at fault.
			defer func() { _ = recover() }()
			b.prepared = s.config.Store.Prepare(batchOf(b.entries).Records)
		}
	})
	return func() {
		cancel()
		task.Wait()
	}
}

func (s *session) store(ctx context.Context, entries []*entry) error {
	return s.storeWhile(ctx, ctx, entries, nil)
}

// storeWhile stores entries, in order, and tries again for as long as patience lasts.
func (s *session) storeWhile(ctx, patience context.Context, entries []*entry, prepared any) error {
	return isolateRefused(entries, s.processor, func(entries []*entry) error {
		batch := batchOf(entries)
		batch.Prepared, prepared = prepared, nil // any later batch is only a part of these entries
		var started time.Time
		err := s.persistInStoreWhile(ctx, patience, func(ctx context.Context) error {
			started = time.Now()
			return writeSafely(ctx, s.config.Store, batch)
		})
		if err == nil {
			s.owned.noteStored(batch.Spans)
			s.metrics.observeCommit(entries, started)
			logDeadLetters(entries)
		}
		return err
	})
}

func (s *session) persistInStore(ctx context.Context, attempt func(context.Context) error) error {
	return s.persistInStoreWhile(ctx, ctx, attempt)
}

func (s *session) persistInStoreWhile(ctx, patience context.Context, attempt func(context.Context) error) error {
	timeout, failed := firstStoreTimeout, false
	return s.persist(patience, database, func() error {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		var err error
		if failed { // the database that comes back may be a backup with an older schema
			err = s.config.Store.Migrate(ctx)
		}
		if err == nil {
			err = attempt(ctx)
		}
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			timeout = min(2*timeout, time.Hour)
		}
		failed = err != nil
		return err
	})
}

// logDeadLetters names a batch's first dead letter, so that a flood of bad
// records is not also a flood of lines.
func logDeadLetters(entries []*entry) {
	var first *lineage.Record
	count := 0
	for _, e := range entries {
		switch record := &e.record; {
		case record.DeadLetter == nil:
		case e.done == nil:
			slog.Error("records are lost", "topic", record.Topic, "partition", record.Number, "reason", record.DeadLetter.Reason)
		default:
			if count++; first == nil {
				first = record
			}
		}
	}
	if first != nil {
		slog.Warn("stored a dead letter", "topic", first.Topic, "partition", first.Number, "offset", first.Offset,
			"reason", first.DeadLetter.Reason, "others_in_batch", count-1)
	}
}
