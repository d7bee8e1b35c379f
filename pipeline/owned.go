package pipeline

import (
	"maps"
	"strconv"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"headwater/lineage"
)

// ownedPartitions is what a session knows of the partitions that it is assigned.
type ownedPartitions struct {
	lag *prometheus.GaugeVec
	// moved has a value whenever a stored position has changed.
	moved chan struct{}

	mu sync.Mutex
	// next is the offset that the next entry of each partition starts from.
	next map[lineage.Partition]lineage.Position
	// stored is what the store is known to have reached; it may be further.
	stored map[lineage.Partition]lineage.Position
	// ends has a key for each partition that is assigned.
	ends map[lineage.Partition]int64
}

func newOwnedPartitions(lag *prometheus.GaugeVec) *ownedPartitions {
	return &ownedPartitions{
		lag: lag, moved: make(chan struct{}, 1), ends: map[lineage.Partition]int64{},
		next: map[lineage.Partition]lineage.Position{}, stored: map[lineage.Partition]lineage.Position{},
	}
}

func (o *ownedPartitions) add(assigned map[string][]int32) {
	o.each(assigned, func(p lineage.Partition) { o.ends[p] = 0 })
}

func (o *ownedPartitions) remove(revoked map[string][]int32) {
	o.each(revoked, func(p lineage.Partition) {
		delete(o.ends, p)
		delete(o.next, p)
		delete(o.stored, p)
		o.lag.DeleteLabelValues(p.Topic, strconv.Itoa(int(p.Number)))
	})
}

func (o *ownedPartitions) each(partitions map[string][]int32, visit func(lineage.Partition)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for topic, numbers := range partitions {
		for _, number := range numbers {
			visit(lineage.Partition{Topic: topic, Number: number})
		}
	}
}

// resume notes that reading starts at a stored position.
func (o *ownedPartitions) resume(position lineage.Position, end int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.next[position.Partition], o.ends[position.Partition] = position, end
	o.store(position)
}

// advance moves a partition's cursor to next, and returns where it stood.
func (o *ownedPartitions) advance(p lineage.Partition, next int64) (before lineage.Position, known bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if before, known = o.next[p]; known {
		o.next[p] = lineage.Position{Partition: p, TopicID: before.TopicID, Next: next}
	}
	return before, known
}

// noteStored takes in spans that have been committed.
func (o *ownedPartitions) noteStored(spans []lineage.Span) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, span := range spans {
		if known, owned := o.stored[span.Partition]; owned && known.TopicID == span.TopicID && known.Next < span.Next {
			o.store(lineage.Position{Partition: span.Partition, TopicID: span.TopicID, Next: span.Next, Epoch: span.Epoch})
		}
	}
}

func (o *ownedPartitions) store(position lineage.Position) {
	o.stored[position.Partition] = position
	o.showLag(position.Partition)
	select {
	case o.moved <- struct{}{}:
	default:
	}
}

func (o *ownedPartitions) noteEnd(p lineage.Partition, end int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if _, owned := o.ends[p]; owned {
		o.ends[p] = end
		o.showLag(p)
	}
}

func (o *ownedPartitions) showLag(p lineage.Partition) {
	if stored, known := o.stored[p]; known {
		o.lag.WithLabelValues(p.Topic, strconv.Itoa(int(p.Number))).Set(float64(max(0, o.ends[p]-stored.Next)))
	}
}

func (o *ownedPartitions) storedPositions() map[lineage.Partition]lineage.Position {
	o.mu.Lock()
	defer o.mu.Unlock()
	return maps.Clone(o.stored)
}
