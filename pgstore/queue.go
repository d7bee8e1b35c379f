package pgstore

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// queueFor queues a statement whose arguments are parallel arrays, unless they are empty.
func queueFor[T any](batch *pgx.Batch, sql string, first []T, rest ...any) {
	if len(first) > 0 {
		batch.Queue(sql, append([]any{first}, rest...)...)
	}
}

func send(ctx context.Context, tx pgx.Tx, batch *pgx.Batch) error {
	if batch.Len() == 0 {
		return nil
	}
	return tx.SendBatch(ctx, batch).Close()
}
