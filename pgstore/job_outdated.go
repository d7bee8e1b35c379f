package pgstore

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/lineage"
)

// A row from before origins were stored has a shape that its statement no longer gives.
// Nothing told a Substrait plan's row from a native event's, so only its plain shape finds it.
// A declaration's gaps had no handle.
const selectOutdatedSQL = `
	SELECT u.place - 1, j.shape, j.first_seen
	FROM unnest($1::uuid[], $2::uuid[], $3::uuid[], $4::uuid[], $5::timestamptz[], $6::bytea[])
	     WITH ORDINALITY u(target, shape, plain_shape, handle, last_seen, mark, place),
	LATERAL (SELECT * FROM lineage._job WHERE (target, outdated_at) = (u.target, u.last_seen)
	         UNION ALL
	         SELECT * FROM lineage._job WHERE (target, shape) = (u.target, u.plain_shape)) j
	WHERE j.shape <> u.shape AND (j.handle IS NOT DISTINCT FROM u.handle OR j.origin = 'openlineage')
	  AND substr(j.stamp, 1, length(j.stamp) - 10) = u.mark`

// takeOverOutdated finds such rows of the statements that are being replayed, so that a
// replay adds none. It gives the jobs their first_seen, and returns them for removal.
func takeOverOutdated(
	ctx context.Context, tx pgx.Tx, jobs []*seenJob, anyOutdated bool,
) (outdated jobArrays, err error) {
	var (
		replays     []*seenJob
		asked       jobArrays
		plainShapes []key
		handles     []*key
	)
	for _, j := range jobs {
		if !j.by.followsValues && (anyOutdated || j.by.origin == lineage.FromSubstrait) {
			replays = append(replays, j)
			asked.addKey(j.jobKey)
			asked.lastSeen = append(asked.lastSeen, j.lastSeen)
			asked.stamps = append(asked.stamps, []byte(j.at.before()))
			plainShapes, handles = append(plainShapes, j.plainShape), append(handles, nullableKey(j.handle))
		}
	}
	if len(replays) == 0 {
		return outdated, nil
	}
	var (
		place     int
		shape     key
		firstSeen time.Time
	)
	rows, _ := tx.Query(ctx, selectOutdatedSQL, asked.targets, asked.shapes, plainShapes, handles, asked.lastSeen,
		asked.stamps)
	_, err = pgx.ForEachRow(rows, []any{&place, &shape, &firstSeen}, func() error {
		j := replays[place]
		outdated.addKey(jobKey{j.target, shape})
		if firstSeen.Before(j.firstSeen) {
			j.firstSeen = firstSeen
		}
		return nil
	})
	if err != nil {
		return outdated, fmt.Errorf("read outdated jobs: %w", err)
	}
	return outdated, nil
}
