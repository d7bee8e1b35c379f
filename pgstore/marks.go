package pgstore

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// A mark is applied to stored jobs when it moves, and to each job that arrives
// later. So a reader never has to look at one.

const retireSQL = `
	UPDATE lineage._job j SET retired = true FROM lineage._object o
	WHERE o.key = ANY ($1) AND j.target = o.key AND NOT j.retired
	  AND j.stamp < greatest(o.retired_before, decode(o.scope_marks ->> j.scope, 'hex'))`

const withdrawSQL = `
	UPDATE lineage._job j SET retired = true FROM lineage._withdrawal w
	WHERE w.handle = ANY ($1) AND j.handle = w.handle AND j.stamp < w.withdrawn_before AND NOT j.retired`

const storeWithdrawalsSQL = `
	INSERT INTO lineage._withdrawal AS w
	SELECT *, now() FROM unnest($1::uuid[], $2::bytea[])
	ON CONFLICT (handle) DO UPDATE SET withdrawn_before = excluded.withdrawn_before, stored_at = excluded.stored_at
	WHERE w.withdrawn_before < excluded.withdrawn_before`

// mergeWithdrawals stores the batch's withdrawals, and returns the mark of every
// handle that one of its jobs has.
func mergeWithdrawals(ctx context.Context, tx pgx.Tx, c *changes, last *pgx.Batch) (map[key]stamp, error) {
	var batch pgx.Batch
	withdrawn := sortedKeys(c.withdrawn)
	marks := make([][]byte, len(withdrawn))
	for i, handle := range withdrawn {
		marks[i] = []byte(c.withdrawn[handle])
	}
	queueFor(&batch, storeWithdrawalsSQL, withdrawn, marks)
	queueFor(last, withdrawSQL, withdrawn)

	handles, oldest := map[key]bool{}, endOfTime
	for _, j := range c.jobs {
		if j.handle != (key{}) {
			handles[j.handle], oldest = true, min(oldest, j.at)
		}
	}
	stored := graves{}
	if len(handles) > 0 {
		batch.Queue(`SELECT handle, withdrawn_before FROM lineage._withdrawal WHERE handle = ANY ($1)`, sortedKeys(handles)).
			Query(func(rows pgx.Rows) error {
				var (
					handle key
					mark   []byte
				)
				_, err := pgx.ForEachRow(rows, []any{&handle, &mark}, func() error {
					stored[handle] = stamp(mark)
					return nil
				})
				return err
			})
		stored.queueLoadSince(&batch, handles, oldest)
	}
	if err := send(ctx, tx, &batch); err != nil {
		return nil, fmt.Errorf("merge withdrawals: %w", err)
	}
	return stored, nil
}
