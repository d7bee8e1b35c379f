package pgstore

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// rowWrites are a batch's writes: statements, new rows, and more statements.
type rowWrites struct {
	before                        pgx.Batch
	objects, jobs, edges, runJobs [][]any
	after                         pgx.Batch
}

func (w *rowWrites) flush(ctx context.Context, tx pgx.Tx) error {
	if err := send(ctx, tx, &w.before); err != nil {
		return fmt.Errorf("update objects and jobs: %w", err)
	}
	for _, table := range []struct {
		name    string
		columns []string
		rows    [][]any
	}{
		{"_object", objectColumns, w.objects},
		{"_job", jobColumns, w.jobs},
		{"_edge", edgeColumns, w.edges},
		{"_run_job", runJobColumns, w.runJobs},
	} {
		if len(table.rows) == 0 {
			continue
		}
		if _, err := tx.CopyFrom(ctx, pgx.Identifier{"lineage", table.name}, table.columns, pgx.CopyFromRows(table.rows)); err != nil {
			return fmt.Errorf("add rows to %s: %w", table.name, err)
		}
	}
	if err := send(ctx, tx, &w.after); err != nil {
		return fmt.Errorf("finish the batch: %w", err)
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
