package pgstore

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/lineage"
)

// A source is silent once it has missed this many heartbeats.
const missedHeartbeats = 3

const storeHeartbeatSQL = `
	INSERT INTO lineage._heartbeat AS h VALUES ($1, $2, $3, $4, $5, $6)
	ON CONFLICT (key) DO UPDATE SET last_heartbeat = excluded.last_heartbeat, due_by = excluded.due_by
	WHERE h.last_heartbeat < excluded.last_heartbeat`

func queueHeartbeats(batch *pgx.Batch, records []lineage.Record) {
	newest := map[key]*lineage.Heartbeat{}
	for i := range records {
		if h := records[i].Heartbeat; h != nil {
			if k := keyOf(h.Tenant, h.Namespace, h.Source); newest[k] == nil || h.Time.After(newest[k].Time) {
				newest[k] = h
			}
		}
	}
	for _, k := range sortedKeys(newest) {
		h := newest[k]
		var dueBy *time.Time
		if h.Interval > 0 {
			dueBy = new(h.Time.Add(missedHeartbeats * h.Interval))
		}
		batch.Queue(storeHeartbeatSQL, k, h.Tenant, h.Namespace, h.Source, h.Time, dueBy)
	}
}

// CountSources counts the producers of every tenant from which a heartbeat is
// expected, by whether it is overdue.
func (s *Store) CountSources(ctx context.Context) (alive, silent int, err error) {
	if err := s.pool.QueryRow(ctx, `
		SELECT count(*) FILTER (WHERE due_by >= now()), count(*) FILTER (WHERE due_by < now())
		FROM lineage._heartbeat`).Scan(&alive, &silent); err != nil {
		return 0, 0, fmt.Errorf("count sources: %w", err)
	}
	return alive, silent, nil
}
