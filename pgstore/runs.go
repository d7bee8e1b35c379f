package pgstore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/lineage"
)

// The bounds of one run, whose pieces are all read again when another arrives.
const (
	maxRunPieces = 10_000
	maxRunBytes  = 64 << 20
)

// Returns the runs that have changed.
const storePiecesSQL = `
	INSERT INTO lineage._run_piece AS p (run, digest, event_time, tenant, payload, stored_at)
	SELECT *, now() FROM unnest($1::uuid[], $2::uuid[], $3::timestamptz[], $4::text[], $5::bytea[])
	ON CONFLICT (run, digest) DO UPDATE SET event_time = excluded.event_time, stored_at = excluded.stored_at
	WHERE p.event_time < excluded.event_time
	RETURNING run`

// An earlier release may have kept less of an event. When that is replayed, its old
// piece is either confirmed, or gives way to the new one.
const replaceOutdatedPiecesSQL = `
	WITH replayed AS (
	  SELECT p.run, p.digest, bool_or(p.digest = u.digest) AS is_same
	  FROM unnest($1::uuid[], $2::uuid[], $3::timestamptz[]) u(run, digest, event_time)
	  JOIN lineage._run_piece p ON p.run = u.run AND p.outdated AND p.event_time = u.event_time
	  GROUP BY p.run, p.digest),
	confirmed AS (
	  UPDATE lineage._run_piece p SET outdated = false FROM replayed r
	  WHERE (p.run, p.digest) = (r.run, r.digest) AND r.is_same)
	DELETE FROM lineage._run_piece p USING replayed r WHERE (p.run, p.digest) = (r.run, r.digest) AND NOT r.is_same`

const selectPiecesSQL = `
	SELECT run, event_time, payload FROM lineage._run_piece WHERE run = ANY ($1) ORDER BY run, event_time, digest`

const takeBackSQL = `DELETE FROM lineage._run_job WHERE run = ANY ($1) RETURNING run, target, shape, stamp, ends`

const runJobTable = `lineage._run_job (run, target, shape, last_seen, stamp, process, ends)`

// A runJob is what one run gave a job, or else an [ending].
type runJob struct {
	run key
	jobKey
	lastSeen time.Time
	at       stamp
	process  []byte
	ends     *string
}

func (j runJob) write(row *copyRows) {
	row.begin(7).key(j.run).key(j.target).key(j.shape).time(j.lastSeen).text(string(j.at)).jsonb(j.process)
	if j.ends == nil {
		row.null()
	} else {
		row.text(*j.ends)
	}
}

// A job from which a run has taken something back falls to the newest run left,
// or goes. Marks that it was above may now end it.
var resettleJobsSQL = []string{`
	SELECT lineage._remove_jobs(ARRAY(
	  SELECT j.ctid FROM unnest($1::uuid[], $2::uuid[]) u(target, shape) JOIN lineage._job j USING (target, shape)
	  WHERE NOT EXISTS (SELECT FROM lineage._run_job r WHERE (r.target, r.shape) = (j.target, j.shape))))`, `
	UPDATE lineage._job j
	SET stamp = r.stamp, process = r.process, last_seen = r.last_seen, first_seen = least(j.first_seen, r.last_seen),
	    retired = j.retired OR r.stamp < greatest(
	      (SELECT lineage._retired_before(o, j.scope) FROM lineage._object o WHERE o.key = j.target),
	      (SELECT w.withdrawn_before FROM lineage._withdrawal w WHERE w.handle = j.handle))
	FROM unnest($1::uuid[], $2::uuid[]) u(target, shape),
	LATERAL (SELECT * FROM lineage._run_job r WHERE (r.target, r.shape) = (u.target, u.shape)
	         ORDER BY r.stamp DESC LIMIT 1) r
	WHERE (j.target, j.shape) = (u.target, u.shape) AND r.stamp < j.stamp`, `
	SELECT lineage._remove_edges(ARRAY(
	  SELECT e.ctid FROM unnest($1::uuid[], $2::uuid[]) u(target, shape)
	  JOIN lineage._job j USING (target, shape) JOIN lineage._edge e USING (target, shape)
	  WHERE NOT e.follows_rebuilds
	    AND j.stamp < (SELECT o.purged_before FROM lineage._object o WHERE o.key = e.source)))`,
}

// mergeRuns stores the records' run pieces, and adds to c what each changed run
// now comes to, in place of what it gave before.
func mergeRuns(ctx context.Context, tx pgx.Tx, records []lineage.Record,
	assemble func([]lineage.RunPiece) []lineage.Statement, c *changes, last *pgx.Batch) error {
	changed, err := storePieces(ctx, tx, records)
	if err != nil || len(changed) == 0 {
		return err
	}
	if assemble == nil {
		return errors.New("the batch has run pieces and no AssembleRun")
	}
	runs := sortedKeys(changed)
	undone, err := takeBack(ctx, tx, runs, last)
	if err != nil {
		return err
	}
	var given []runJob
	err = forEachRun(ctx, tx, runs, changed, func(run key, pieces []lineage.RunPiece) error {
		newest, endings := map[jobKey]seenJob{}, map[jobKey]ending{}
		statements := assemble(pieces)
		for i := range statements {
			statements[i].Tenant = pieces[0].Tenant // the one whose lock is held
			d, err := digestOf(&statements[i], nil, true)
			if err != nil {
				return err
			}
			c.add(&d)
			addEndings(endings, run, &d)
			for _, j := range d.jobs {
				if j.at > newest[j.jobKey].at {
					newest[j.jobKey] = j
				}
			}
		}
		for _, j := range newest {
			given = append(given, runJob{run: run, jobKey: j.jobKey, lastSeen: j.lastSeen, at: j.at, process: j.process})
		}
		for _, e := range endings {
			given = append(given, e.row())
			delete(undone, e)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := copyInto(ctx, tx, runJobTable, given, runJob.write); err != nil {
		return err
	}
	return undoEndings(ctx, tx, undone)
}

// storePieces returns a piece of each run that has changed.
func storePieces(ctx context.Context, tx pgx.Tx, records []lineage.Record) (map[key]*lineage.RunPiece, error) {
	var (
		runs, digests []key
		times         []time.Time
		tenants       []string
		payloads      [][]byte
		places        = map[[2]key]int{}
		samples       = map[key]*lineage.RunPiece{}
	)
	for i := range records {
		piece := records[i].RunPiece
		if piece == nil {
			continue
		}
		run, digest := keyOf("run", piece.Tenant, piece.RunID), fields(piece.Payload).sum()
		if place, repeated := places[[2]key{run, digest}]; repeated {
			if piece.Time.After(times[place]) {
				times[place] = piece.Time
			}
			continue
		}
		places[[2]key{run, digest}], samples[run] = len(runs), piece
		runs, digests, times = append(runs, run), append(digests, digest), append(times, piece.Time)
		tenants, payloads = append(tenants, piece.Tenant), append(payloads, piece.Payload)
	}
	if len(runs) == 0 {
		return nil, nil
	}
	if _, err := tx.Exec(ctx, replaceOutdatedPiecesSQL, runs, digests, times); err != nil {
		return nil, fmt.Errorf("replace outdated run pieces: %w", err)
	}
	changed := map[key]*lineage.RunPiece{}
	var run key
	rows, _ := tx.Query(ctx, storePiecesSQL, runs, digests, times, tenants, payloads)
	if _, err := pgx.ForEachRow(rows, []any{&run}, func() error {
		changed[run] = samples[run]
		return nil
	}); err != nil {
		return nil, fmt.Errorf("store run pieces: %w", err)
	}
	return changed, nil
}

// takeBack removes the rows of some runs, and returns their endings.
func takeBack(ctx context.Context, tx pgx.Tx, runs []key, last *pgx.Batch) (map[ending]bool, error) {
	var (
		taken   jobArrays
		run     key
		k       jobKey
		at      []byte
		ends    *string
		seen    = map[jobKey]bool{}
		endings = map[ending]bool{}
	)
	rows, _ := tx.Query(ctx, takeBackSQL, runs)
	if _, err := pgx.ForEachRow(rows, []any{&run, &k.target, &k.shape, &at, &ends}, func() error {
		if ends != nil {
			endings[ending{run, k.target, *ends, stamp(at)}] = true
		} else if !seen[k] {
			seen[k] = true
			taken.addKey(k)
		}
		return nil
	}); err != nil {
		return nil, fmt.Errorf("take back what runs gave: %w", err)
	}
	for _, sql := range resettleJobsSQL {
		queueFor(last, sql, taken.targets, taken.shapes)
	}
	return endings, nil
}

// forEachRun holds the pieces of one run in memory at a time.
func forEachRun(
	ctx context.Context, tx pgx.Tx, runs []key, samples map[key]*lineage.RunPiece, f func(key, []lineage.RunPiece) error,
) error {
	var (
		current, run key
		pieces       []lineage.RunPiece
		piece        lineage.RunPiece
		size         int
	)
	rows, _ := tx.Query(ctx, selectPiecesSQL, runs)
	_, err := pgx.ForEachRow(rows, []any{&run, &piece.Time, &piece.Payload}, func() error {
		if run != current && len(pieces) > 0 {
			if err := f(current, pieces); err != nil {
				return err
			}
			pieces, size = nil, 0
		}
		piece.Tenant, piece.RunID, piece.Time = samples[run].Tenant, samples[run].RunID, piece.Time.UTC()
		current, pieces, size = run, append(pieces, piece), size+len(piece.Payload)
		if len(pieces) > maxRunPieces || size > maxRunBytes {
			return &lineage.RejectError{Class: lineage.Refused, Field: "/run/runId",
				Reason: fmt.Sprintf("the run has more than %d distinct events or %d MiB", maxRunPieces,
					maxRunBytes>>20)}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("assemble runs: %w", err)
	}
	return f(current, pieces)
}
