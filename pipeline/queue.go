package pipeline

import (
	"context"
	"time"

	"headwater/history"
	"headwater/lineage"
)

// entryOverhead is what a record costs apart from its payload, so that a flood
// of empty ones is bounded too.
const entryOverhead = 512

// An entry is one Kafka record on its way to the store.
type entry struct {
	// span ends with this record, and starts where the entry before it ended.
	span     lineage.Span
	payload  []byte
	produced time.Time

	// done is closed once the fields below it are set.
	done   chan struct{}
	record lineage.Record
	// format is empty for what is not an event, such as a transaction's marker.
	format history.Format
	tally  tally
}

func (e *entry) payloadBytes() int64 { return int64(len(e.payload)) + entryOverhead }

// A queue has entries processed side by side, and hands them on in order.
//
// It cannot deadlock on its budgets. Workers take entries in order, so all the
// results that are held belong to the oldest entries, and a batch stops waiting
// for more once it holds half of a budget.
type queue struct {
	ordered, unprocessed chan *entry
	payloads, results    *budget
	batchSize            int
	metrics              *metrics
	// held has been taken from ordered, and is in no batch yet.
	held *entry
}

func newQueue(config Config, metrics *metrics) *queue {
	// One batch is extracted while another commits.
	capacity := min(max(config.BatchSize, 256), 1<<16)
	return &queue{
		ordered: make(chan *entry, capacity), unprocessed: make(chan *entry, capacity),
		payloads:  newBudget(config.MaxBytesInFlight, metrics.inFlight),
		results:   newBudget(config.MaxBytesInFlight, metrics.extractedInFlight),
		batchSize: config.BatchSize, metrics: metrics,
	}
}

// push waits for room. An entry that has no done channel needs no processing.
// After a failure, nothing more may be pushed.
func (q *queue) push(ctx context.Context, e *entry) error {
	if err := q.payloads.awaitRoom(ctx); err != nil {
		return err
	}
	q.payloads.add(e.payloadBytes())
	q.metrics.queueDepth.Inc()
	if e.done != nil {
		if err := send(ctx, q.unprocessed, e); err != nil {
			return err
		}
	}
	return send(ctx, q.ordered, e)
}

func send(ctx context.Context, to chan<- *entry, e *entry) error {
	select {
	case to <- e:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// close says that nothing more will be pushed.
func (q *queue) close() {
	close(q.ordered)
	close(q.unprocessed)
}

// work processes entries until the queue is closed and empty, or ctx ends.
func (q *queue) work(ctx context.Context, p *processor) {
	for ctx.Err() == nil && q.results.awaitRoom(ctx) == nil {
		e, open := <-q.unprocessed
		if !open {
			return
		}
		q.metrics.workersBusy.Inc()
		started := time.Now()
		p.process(e)
		q.metrics.decodeTime.Observe(time.Since(started).Seconds())
		q.metrics.workersBusy.Dec()
		q.results.add(e.tally.bytes)
		close(e.done)
	}
}

// A pendingBatch is the entries of one transaction.
type pendingBatch struct {
	entries           []*entry
	payloads, results int64
	// last has the newest span of each partition.
	last map[lineage.Partition]lineage.Span
	// full says that it takes no more entries.
	full bool
	// prepared is [lineage.Batch.Prepared].
	prepared any
}

func newPendingBatch() *pendingBatch {
	return &pendingBatch{last: map[lineage.Partition]lineage.Span{}}
}

// fill waits until b has an entry, and adds those that are queued already. So a batch
// grows with the backlog, and a lone record never lingers. With untilFull it waits for
// more. It returns early once the queue is closed and drained, or ctx has ended.
func (q *queue) fill(ctx context.Context, b *pendingBatch, untilFull bool) {
	for !b.full {
		e := q.pop(ctx, untilFull || len(b.entries) == 0)
		if e == nil {
			return
		}
		// A partition that was taken from us and given back starts anew.
		if before, seen := b.last[e.span.Partition]; seen && (before.Next != e.span.From || before.TopicID != e.span.TopicID) {
			q.held, b.full = e, true
			return
		}
		if e.done != nil {
			select {
			case <-e.done:
			case <-ctx.Done():
				q.held = e
				return
			}
		}
		b.last[e.span.Partition] = e.span
		b.entries = append(b.entries, e)
		b.payloads += e.payloadBytes()
		b.results += e.tally.bytes
		b.full = len(b.entries) >= q.batchSize || max(b.payloads, b.results) >= q.payloads.limit/2
	}
}

func (q *queue) pop(ctx context.Context, wait bool) *entry {
	if e := q.held; e != nil {
		q.held = nil
		return e
	}
	if !wait && len(q.ordered) == 0 {
		return nil
	}
	select {
	case e := <-q.ordered:
		return e
	case <-ctx.Done():
		return nil
	}
}

// release gives back what a batch held.
func (q *queue) release(batch []*entry) {
	var payloads, results int64
	for _, e := range batch {
		payloads += e.payloadBytes()
		results += e.tally.bytes
	}
	q.payloads.add(-payloads)
	q.results.add(-results)
	q.metrics.queueDepth.Sub(float64(len(batch)))
}
