package pgstore

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// tableWrites change rows that are there, and then add new ones.
type tableWrites struct {
	changes pgx.Batch
	added   []addedRows
}

type addedRows struct {
	table string
	*copyRows
}

// to returns where to write the new rows of a table, which is given with its columns.
func (w *tableWrites) to(table string) *copyRows {
	w.added = append(w.added, addedRows{table, new(copyRows)})
	return w.added[len(w.added)-1].copyRows
}

func (w *tableWrites) flush(ctx context.Context, tx pgx.Tx) error {
	if err := send(ctx, tx, &w.changes); err != nil {
		return fmt.Errorf("change rows: %w", err)
	}
	for _, rows := range w.added {
		if err := rows.into(ctx, tx, rows.table); err != nil {
			return err
		}
	}
	return nil
}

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
