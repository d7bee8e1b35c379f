package answer

import (
	"context"
	"time"

	"headwater/pgstore"
)

// DefaultCountBudget is how long Status counts edges, unless it is told otherwise.
const DefaultCountBudget = 5 * time.Second

// commonestReasons is how many reasons for gaps and for dead letters fit on the screen.
const commonestReasons = 5

// Health says whether the lineage can be trusted to be current and whole.
type Health struct {
	Tenant string `json:"tenant"`
	// Problems are the texts of the Notes, which a front end fills in.
	Problems []string  `json:"problems"`
	Now      time.Time `json:"now"`
	// Lag is how many Kafka records are not yet stored, or nil if that is unknown.
	Lag *int64 `json:"lag"`
	// NewestEvent is when the newest stored event happened, and LastStored when
	// the consumer last stored anything.
	NewestEvent *time.Time           `json:"newest_event"`
	LastStored  *time.Time           `json:"last_stored"`
	Objects     pgstore.ObjectCounts `json:"objects"`
	// Edges is nil if they were too many to count in time.
	Edges       *pgstore.EdgeCounts `json:"edges"`
	Gaps        pgstore.Tally       `json:"gaps"`
	DeadLetters pgstore.Tally       `json:"dead_letters"`
	Sources     []pgstore.Source    `json:"sources"`
	Partitions  []Partition         `json:"partitions"`
	BlindSpots  []pgstore.BlindSpot `json:"blind_spots"`
	// Notes need an operator. Gaps are not among them: they are facts about statements.
	Notes Notes `json:"notes"`

	// Measured are the topics that Kafka was asked about.
	Measured []string `json:"-"`
	// seesAll says that a partition missing from Partitions has never been stored from.
	seesAll bool
}

// A Partition is the consumer's progress, and how much is left if Kafka was asked.
type Partition struct {
	pgstore.Progress
	Lag *int64 `json:"lag"`
}

// Status reads all that the store itself can say. MeasureLag adds what only Kafka can.
// Counting edges gets countBudget, so that a large store still shows the rest.
func Status(ctx context.Context, r *pgstore.Reader, countBudget time.Duration) (h *Health, err error) {
	h = &Health{Notes: Notes{}}
	if h.Now, err = r.Now(ctx); err != nil {
		return nil, err
	}
	viewpoint, err := r.Viewpoint(ctx)
	if err != nil {
		return nil, err
	}
	h.Tenant, h.seesAll = viewpoint.Tenant, viewpoint.Owner
	progress, err := r.Progress(ctx)
	if err != nil {
		return nil, err
	}
	if h.Objects, err = r.CountObjects(ctx); err != nil {
		return nil, err
	}
	if h.Edges, err = r.CountEdges(ctx, countBudget); err != nil {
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
	if h.BlindSpots, err = r.BlindSpots(ctx); err != nil {
		return nil, err
	}
	h.Partitions = Each(progress, func(p pgstore.Progress) Partition { return Partition{Progress: p} })
	if h.Edges != nil {
		h.NewestEvent = h.Edges.Newest
	}
	for _, p := range progress {
		h.NewestEvent = Later(h.NewestEvent, p.LastEventTime)
		h.LastStored = Later(h.LastStored, p.UpdatedAt)
	}
	h.Notes.addCount(SilentSource, "", h.SilentSources())
	h.Notes.addCount(DeadLetters, "", int(h.DeadLetters.Total))
	h.Notes.addCount(BlindSpot, "", len(h.BlindSpots))
	return h, nil
}

// Later returns the later of two times, of which either may be nil.
func Later(a, b *time.Time) *time.Time {
	if a == nil || b != nil && b.After(*a) {
		return b
	}
	return a
}

// SilentSources counts the sources whose heartbeat is overdue.
func (h *Health) SilentSources() int {
	return len(only(h.Sources, func(s pgstore.Source) bool { return s.Silent }))
}
