package pgstore

// A store from before origins were kept may hold what is no longer let in: other
// producers' literals, credentials in namespaces, and events dated far ahead. What SQL
// can mend, migration 8 does. The rest is here, and runs in the same transaction.

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/history"
)

// cleanOldStore runs once the definitions are in place.
func cleanOldStore(ctx context.Context, tx pgx.Tx) error {
	var now time.Time
	if err := tx.QueryRow(ctx, `SELECT now()`).Scan(&now); err != nil {
		return err
	}
	for _, step := range []func(context.Context, pgx.Tx, time.Time) error{
		cleanProcesses, cleanWithdrawals, cleanRunPieces, cleanHeartbeats, moveToCleanNamespaces, moveToCleanStages,
		mendObjects,
	} {
		if err := step(ctx, tx, now); err != nil {
			return fmt.Errorf("migrate: clean what is stored: %w", err)
		}
	}
	return nil
}

// forEachPage calls f with the rows of a query, a page at a time. f may change the
// tables that the query reads.
func forEachPage[T any](ctx context.Context, tx pgx.Tx, query string, f func([]T) error) error {
	if _, err := tx.Exec(ctx, `DECLARE old NO SCROLL CURSOR FOR `+query, pgx.QueryExecModeSimpleProtocol); err != nil {
		return err
	}
	for {
		// The text is the same for every cursor, so its description must not be cached.
		rows, _ := tx.Query(ctx, fmt.Sprintf(`FETCH %d old`, pageSize), pgx.QueryExecModeSimpleProtocol)
		page, err := pgx.CollectRows(rows, pgx.RowToStructByPos[T])
		if err != nil {
			return err
		}
		if len(page) == 0 {
			_, err := tx.Exec(ctx, `CLOSE old`)
			return err
		}
		if err := f(page); err != nil {
			return err
		}
	}
}

// updateEach queues changes for each row of a query, and sends them by the page.
func updateEach[T any](ctx context.Context, tx pgx.Tx, query string, queue func(*pgx.Batch, T)) error {
	return forEachPage(ctx, tx, query, func(page []T) error {
		var batch pgx.Batch
		for _, row := range page {
			queue(&batch, row)
		}
		return send(ctx, tx, &batch)
	})
}

// An OpenLineage job's name, a declaration's query ID and a gap's reason may hold a job's namespace.
const selectForeignProcessesSQL = `
	SELECT run, target, shape, process ->> 'query_text', process ->> 'application', process ->> 'query_id',
	       stamp, gap_reasons
	FROM (SELECT NULL::uuid AS run, target, shape, process, stamp, gap_reasons FROM lineage._job
	      WHERE origin IN ('openlineage', 'databend')
	      UNION ALL
	      SELECT run, target, shape, process, stamp, NULL FROM lineage._run_job) j`

const (
	cleanJobSQL = `
		UPDATE lineage._job
		SET process = process || $3, stamp = $4, gap_reasons = $5,
		    scope = CASE origin WHEN 'openlineage' THEN concat_ws(' ', origin, $3::jsonb ->> 'application')
		      ELSE scope END
		WHERE (target, shape) = ($1, $2)`
	cleanRunJobSQL = `UPDATE lineage._run_job SET process = process || $3 WHERE (target, shape, run) = ($1, $2, $4)`
)

func cleanProcesses(ctx context.Context, tx pgx.Tx, _ time.Time) error {
	type foreignProcess struct {
		Run               *key
		Target, Shape     key
		Text, Application *string
		QueryID           string
		Stamp             []byte
		Reasons           []string
	}
	return updateEach(ctx, tx, selectForeignProcessesSQL, func(batch *pgx.Batch, p foreignProcess) {
		clean := map[string]string{"query_id": history.CleanQueryID(p.QueryID)}
		if p.Text != nil {
			clean["query_text"] = history.RedactSQL(*p.Text)
		}
		if p.Application != nil {
			clean["application"] = history.CleanNamespace(*p.Application)
		}
		for i, reason := range p.Reasons {
			p.Reasons[i] = history.CleanGapReason(reason)
		}
		if p.Run == nil {
			batch.Queue(cleanJobSQL, p.Target, p.Shape, clean, []byte(stamp(p.Stamp).withoutCredentials()), p.Reasons)
		} else {
			batch.Queue(cleanRunJobSQL, p.Target, p.Shape, clean, *p.Run)
		}
	})
}

// Two pieces may be one once they are clean.
const replacePieceSQL = `
	WITH old AS (DELETE FROM lineage._run_piece WHERE (run, digest) = ($1, $2) RETURNING *)
	INSERT INTO lineage._run_piece AS p SELECT run, $3, event_time, stored_at, tenant, $4, outdated FROM old
	ON CONFLICT (run, digest) DO UPDATE SET event_time = greatest(p.event_time, excluded.event_time)`

func cleanRunPieces(ctx context.Context, tx pgx.Tx, _ time.Time) error {
	type piece struct {
		Run, Digest key
		Payload     []byte
	}
	return updateEach(ctx, tx, `SELECT run, digest, payload FROM lineage._run_piece`, func(batch *pgx.Batch, p piece) {
		payload := history.CleanRunPiece(p.Payload)
		if digest := fields(payload).sum(); digest != p.Digest {
			batch.Queue(replacePieceSQL, p.Run, p.Digest, digest, payload)
		}
	})
}

const moveHeartbeatSQL = `
	WITH old AS (DELETE FROM lineage._heartbeat WHERE key = $1 RETURNING *)
	INSERT INTO lineage._heartbeat AS h (key, tenant, namespace, source, last_heartbeat, due_by)
	SELECT $2, tenant, $3, source, last_heartbeat, due_by FROM old
	ON CONFLICT (key) DO UPDATE SET (last_heartbeat, due_by) = (excluded.last_heartbeat, excluded.due_by)
	WHERE h.last_heartbeat < excluded.last_heartbeat`

func cleanHeartbeats(ctx context.Context, tx pgx.Tx, _ time.Time) error {
	type source struct {
		Key                       key
		Tenant, Namespace, Source string
	}
	return updateEach(ctx, tx, `SELECT key, tenant, namespace, source FROM lineage._heartbeat`,
		func(batch *pgx.Batch, s source) {
			if clean := history.CleanNamespace(s.Namespace); clean != s.Namespace {
				batch.Queue(moveHeartbeatSQL, s.Key, keyOf(s.Tenant, clean, s.Source), clean)
			}
		})
}
