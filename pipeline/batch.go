package pipeline

import (
	"context"
	"errors"

	"headwater/history"
	"headwater/lineage"
)

// batchOf joins entries whose spans follow one another in each partition.
func batchOf(entries []*entry) lineage.Batch {
	batch := lineage.Batch{Records: make([]lineage.Record, len(entries)), AssembleRun: history.AssembleRun}
	spanOf := map[lineage.Partition]int{}
	for i, e := range entries {
		batch.Records[i] = e.record
		if at, seen := spanOf[e.span.Partition]; seen {
			batch.Spans[at].Next, batch.Spans[at].Epoch = e.span.Next, e.span.Epoch
		} else {
			spanOf[e.span.Partition] = len(batch.Spans)
			batch.Spans = append(batch.Spans, e.span)
		}
	}
	return batch
}

// isolateRefused writes entries in order. If the store refuses their content, it
// halves them until the record at fault stands alone, and makes that a dead letter.
func isolateRefused(entries []*entry, p *processor, write func([]*entry) error) error {
	err := write(entries)
	refusal, refused := errors.AsType[*lineage.RejectError](err)
	switch half := len(entries) / 2; {
	case !refused:
		return err
	case half > 0:
		if err := isolateRefused(entries[:half], p, write); err != nil {
			return err
		}
		return isolateRefused(entries[half:], p, write)
	case entries[0].record.DeadLetter != nil:
		return err // the store takes nothing at all, which is no fault of this record's
	default:
		p.reject(entries[0], refusal)
		return write(entries)
	}
}

// writeSafely turns a panic into a refusal, since some record must have caused it.
func writeSafely(ctx context.Context, store Writer, batch lineage.Batch) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = panicked(fault)
		}
	}()
	return store.Write(ctx, batch)
}
