package pgstore

import (
	"context"
	"time"
)

// Now returns the database's clock, against which its times are judged.
func (r *Reader) Now(ctx context.Context) (time.Time, error) {
	clock, err := selectOne[struct{ Now time.Time }](ctx, r, `SELECT now()`)
	return clock.Now, err
}

// A Viewpoint is what a Reader's answers are relative to.
type Viewpoint struct {
	Tenant string
	// Owner says that the role owns the schema, and so sees every partition and
	// every dead letter, and not only its tenant's.
	Owner bool
}

// Viewpoint returns the tenant that is read, and how much the role may see.
func (r *Reader) Viewpoint(ctx context.Context) (Viewpoint, error) {
	return selectOne[Viewpoint](ctx, r, `
		SELECT lineage.current_tenant(), pg_has_role(nspowner, 'USAGE') FROM pg_namespace WHERE nspname = 'lineage'`)
}

// Progress says how far one Kafka partition has been stored.
type Progress struct {
	Topic      string `json:"topic"`
	Partition  int32  `json:"partition"`
	NextOffset int64  `json:"next_offset"`
	// The times are nil until the partition has given an event.
	LastEventTime *time.Time `json:"last_event_time"`
	UpdatedAt     *time.Time `json:"updated_at"`
}

// Progress returns the partitions that the consumer has stored from, in order.
func (r *Reader) Progress(ctx context.Context) ([]Progress, error) {
	return selectAll[Progress](ctx, r, `
		SELECT topic, partition, next_offset, last_event_time, updated_at FROM lineage.progress ORDER BY 1, 2`)
}

// A Tally counts gaps or dead letters, in all and by their commonest reasons.
type Tally struct {
	Total   int64         `json:"total"`
	Reasons []ReasonCount `json:"commonest_reasons"`
}

// A ReasonCount is how many have one reason.
type ReasonCount struct {
	Reason string `json:"reason"`
	Count  int64  `json:"count"`
	// Example is one of them: a gap's target, or a dead letter's Kafka position.
	Example string `json:"example"`
}

// TallyGaps counts the gaps of live objects, and lists at most limit reasons.
func (r *Reader) TallyGaps(ctx context.Context, limit int) (Tally, error) {
	return r.tally(ctx, `SELECT reason, target AS example FROM lineage.gaps`, limit)
}

// TallyDeadLetters counts the dead letters that the role may see, and lists at
// most limit reasons.
func (r *Reader) TallyDeadLetters(ctx context.Context, limit int) (Tally, error) {
	return r.tally(ctx, `SELECT reason, format('%s/%s@%s', topic, partition, "offset") AS example FROM lineage.dead_letters`, limit)
}

func (r *Reader) tally(ctx context.Context, rows string, limit int) (Tally, error) {
	return selectOne[Tally](ctx, r, `
		WITH reasons AS (SELECT reason, count(*), min(example) AS example FROM (`+rows+`) r GROUP BY reason)
		SELECT (SELECT coalesce(sum(count), 0)::bigint FROM reasons),
		       (SELECT coalesce(jsonb_agg(c ORDER BY count DESC, reason), '[]')
		        FROM (SELECT * FROM reasons ORDER BY count DESC, reason LIMIT $1) c)`, limit)
}

// selectOne is selectAll for a query that always gives one row.
func selectOne[T any](ctx context.Context, r *Reader, sql string, args ...any) (row T, err error) {
	rows, err := selectAll[T](ctx, r, sql, args...)
	if err != nil {
		return row, err
	}
	return rows[0], nil
}
