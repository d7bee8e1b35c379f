package pgstore

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// Sight is how well the sources of all tenants see, in figures that name none of them.
type Sight struct {
	// BlindSpots counts those that fail a gate.
	BlindSpots int
	// LowestCoverage is the least share of its calls that any source could bind, or 1.
	LowestCoverage float64
}

const sightSQL = `
	SELECT ARRAY(SELECT DISTINCT tenant FROM lineage._blind_spot),
	       (SELECT coalesce(min(bound_calls::float8 / calls), 1) FROM lineage._heartbeat
	        WHERE calls > 0 AND last_heartbeat > coalesce(retired_at, '-infinity'))`

// Sight needs the schema's owner.
func (s *Store) Sight(ctx context.Context) (sight Sight, err error) {
	var tenants []string
	if err := s.pool.QueryRow(ctx, sightSQL).Scan(&tenants, &sight.LowestCoverage); err != nil {
		return sight, fmt.Errorf("read the sources' coverage: %w", err)
	}
	for _, tenant := range tenants { // the view knows which of them count
		var count int
		err := s.read(ctx, tenant, func(tx pgx.Tx) error {
			return tx.QueryRow(ctx, `SELECT count(*) FROM lineage.blind_spots`).Scan(&count)
		})
		if err != nil {
			return sight, fmt.Errorf("count blind spots: %w", err)
		}
		sight.BlindSpots += count
	}
	return sight, nil
}
