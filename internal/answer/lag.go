package answer

import (
	"cmp"
	"context"
	"slices"

	"headwater/lineage"
	"headwater/pgstore"
	"headwater/pipeline"
)

// MeasureLag holds the stored offsets against the ends of the given topics, or
// if there are none, of those that have been stored from. A failure becomes one
// of h's notes, as does a lag above maxLag.
func (h *Health) MeasureLag(ctx context.Context, kafka pipeline.Kafka, topics []string, maxLag int64) {
	if len(topics) == 0 {
		topics = h.Topics()
	}
	if len(topics) == 0 {
		topics = []string{pipeline.DefaultTopic}
	}
	ranges, err := kafka.Ranges(ctx, topics...)
	if err != nil {
		h.Notes.add(Note{Code: NoKafka, Detail: err.Error()})
		return
	}
	h.Measured = topics
	for _, topic := range topics {
		if !slices.ContainsFunc(ranges, func(r pipeline.Range) bool { return r.Topic == topic }) {
			h.Notes.add(Note{Code: NoTopic, Detail: topic})
		}
	}
	index := map[lineage.Partition]int{}
	for i, p := range h.Partitions {
		index[lineage.Partition{Topic: p.Topic, Number: p.Partition}] = i
	}
	for _, held := range ranges {
		if i, stored := index[held.Partition]; stored {
			h.addLag(&h.Partitions[i], held)
		} else if h.seesAll {
			unread := Partition{Progress: pgstore.Progress{Topic: held.Topic, Partition: held.Number}}
			h.addLag(&unread, held)
			h.Partitions = append(h.Partitions, unread)
		}
	}
	slices.SortFunc(h.Partitions, func(a, b Partition) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
	})
	if h.Lag != nil && *h.Lag > maxLag {
		h.Notes.add(Note{Code: Lagging, Count: int(*h.Lag)})
	}
}

func (h *Health) addLag(p *Partition, held pipeline.Range) {
	next := max(p.NextOffset, held.Start)
	if next > held.End {
		// The topic was made anew or cut, so none of what it holds is known to be stored.
		next = held.Start
		noted := func(n Note) bool { return n.Code == TopicRewound && n.Detail == held.Topic }
		if !slices.ContainsFunc(h.Notes, noted) {
			h.Notes.add(Note{Code: TopicRewound, Detail: held.Topic})
		}
	}
	p.Lag = new(held.End - next)
	h.Lag = cmp.Or(h.Lag, new(int64))
	*h.Lag += *p.Lag
}

// Topics returns the topics of h.Partitions.
func (h *Health) Topics() []string {
	return Unique(Each(h.Partitions, func(p Partition) string { return p.Topic }))
}
