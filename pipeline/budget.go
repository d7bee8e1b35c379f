package pipeline

import (
	"context"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
)

// A budget counts bytes that are held. Its users wait for room first and add
// afterwards, so a record larger than the whole budget still gets through.
type budget struct {
	limit int64
	gauge prometheus.Gauge

	mu   sync.Mutex
	used int64
	room chan struct{} // closed while used is under the limit
}

func newBudget(limit int64, gauge prometheus.Gauge) *budget {
	b := &budget{limit: limit, gauge: gauge, room: make(chan struct{})}
	close(b.room)
	return b
}

func (b *budget) awaitRoom(ctx context.Context) error {
	b.mu.Lock()
	room := b.room
	b.mu.Unlock()
	select {
	case <-room:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// add counts bytes, or gives them back if they are negative.
func (b *budget) add(bytes int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	wasFull := b.used >= b.limit
	b.used += bytes
	b.gauge.Set(float64(b.used))
	if full := b.used >= b.limit; full && !wasFull {
		b.room = make(chan struct{})
	} else if wasFull && !full {
		close(b.room)
	}
}
