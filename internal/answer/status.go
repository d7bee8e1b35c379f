package answer

import (
	"cmp"
	"context"
	"slices"
	"time"

	"headwater/internal/render"
	"headwater/lineage"
	"headwater/pgstore"
	"headwater/pipeline"
)

// commonestReasons is how many reasons for gaps and for dead letters fit on the screen.
const commonestReasons = 5

// Health says whether the lineage can be trusted to be current and whole.
type Health struct {
	// Problems need an operator. Gaps are not among them: they are facts about statements.
	Problems []string  `json:"problems"`
	Now      time.Time `json:"now"`
	// Lag is how many Kafka records are not yet stored, or nil if that is unknown.
	Lag *int64 `json:"lag"`
	// NewestEvent is when the newest stored event happened, and LastStored when
	// the consumer last stored anything.
	NewestEvent *time.Time       `json:"newest_event"`
	LastStored  *time.Time       `json:"last_stored"`
	Counts      pgstore.Counts   `json:"counts"`
	Gaps        pgstore.Tally    `json:"gaps"`
	DeadLetters pgstore.Tally    `json:"dead_letters"`
	Sources     []pgstore.Source `json:"sources"`
	Partitions  []Partition      `json:"partitions"`

	whyNoLag string
}

// A Partition is the consumer's progress, and how much is left if Kafka was asked.
type Partition struct {
	pgstore.Progress
	Lag *int64 `json:"lag"`
}

// Status reads all that the store itself can say. MeasureLag adds what only Kafka can.
func Status(ctx context.Context, r *pgstore.Reader) (h *Health, err error) {
	h = &Health{Problems: []string{}, whyNoLag: "give --brokers to measure it"}
	if h.Now, err = r.Now(ctx); err != nil {
		return nil, err
	}
	progress, err := r.Progress(ctx)
	if err != nil {
		return nil, err
	}
	if h.Counts, err = r.Counts(ctx); err != nil {
		return nil, err
	}
	if h.Gaps, err = r.TallyGaps(ctx, commonestReasons); err != nil {
		return nil, err
	}
	if h.DeadLetters, err = r.TallyDeadLetters(ctx, commonestReasons); err != nil {
		return nil, err
	}
	if h.Sources, err = r.Sources(ctx); err != nil {
		return nil, err
	}
	h.Partitions = each(progress, func(p pgstore.Progress) Partition { return Partition{Progress: p} })
	h.NewestEvent = h.Counts.NewestEdge
	for _, p := range progress {
		h.NewestEvent, h.LastStored = later(h.NewestEvent, p.LastEventTime), later(h.LastStored, p.UpdatedAt)
	}
	if silent := h.silentSources(); silent > 0 {
		h.Problems = append(h.Problems, render.Count(silent, "silent source"))
	}
	if h.DeadLetters.Total > 0 {
		h.Problems = append(h.Problems, render.Count(h.DeadLetters.Total, "dead letter"))
	}
	return h, nil
}

func later(a, b *time.Time) *time.Time {
	if a == nil || b != nil && b.After(*a) {
		return b
	}
	return a
}

func (h *Health) silentSources() int {
	return len(slices.DeleteFunc(slices.Clone(h.Sources), func(s pgstore.Source) bool { return !s.Silent }))
}

// MeasureLag holds the stored offsets against the ends of the given topics, and
// of every topic that has been stored from. A failure becomes one of h's problems,
// as does a lag above maxLag.
func (h *Health) MeasureLag(ctx context.Context, kafka pipeline.Kafka, topics []string, maxLag int64) {
	index := map[lineage.Partition]int{}
	for i, p := range h.Partitions {
		index[lineage.Partition{Topic: p.Topic, Number: p.Partition}] = i
		topics = append(slices.Clip(topics), p.Topic)
	}
	topics = unique(topics)
	ranges, err := kafka.Ranges(ctx, topics...)
	if err != nil {
		h.whyNoLag, h.Problems = "cannot "+err.Error(), append(h.Problems, "Kafka does not answer")
		return
	}
	if len(ranges) == 0 {
		h.whyNoLag, h.Problems = "Kafka has no topic "+render.List(topics), append(h.Problems, "the topic is missing")
		return
	}
	var total int64
	for _, held := range ranges {
		i, stored := index[held.Partition]
		if !stored {
			i = len(h.Partitions)
			h.Partitions = append(h.Partitions, Partition{Progress: pgstore.Progress{Topic: held.Topic, Partition: held.Number}})
		}
		p := &h.Partitions[i]
		next := max(p.NextOffset, held.Start)
		if next > held.End {
			// The topic was made anew or cut, so none of what it holds is known to be stored.
			next = held.Start
			h.Problems = append(h.Problems, "topic "+held.Topic+" ends before its stored offset")
		}
		p.Lag = new(held.End - next)
		total += *p.Lag
	}
	slices.SortFunc(h.Partitions, func(a, b Partition) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
	})
	if total > maxLag {
		h.Problems = append(h.Problems, "a lag of "+render.Count(total, "record"))
	}
	h.Lag, h.Problems = &total, unique(h.Problems)
}
