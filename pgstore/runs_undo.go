package pgstore

// A run may complete, and so retire or drop something, and then turn out to have failed,
// or to have read what it overwrote. So each such ending has a row in _run_job, and
// collection keeps what it retired for as long as the run's pieces.

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/lineage"
)

// An ending is a run's overwrite of one object, or its drop.
type ending struct {
	run, target key
	// scope holds the jobs that it retires. It is empty for a drop.
	scope string
	mark  stamp
}

// shape is that of its row, and of no job.
func (e ending) shape() key { return keyOf("ending", e.scope) }

// addEndings adds those of one statement of a run, the newest of each object and scope.
func addEndings(newest map[jobKey]ending, run key, d *digest) {
	for i := range d.observations {
		seen := &d.observations[i]
		e := ending{run: run, target: seen.address, mark: seen.at.before()}
		if seen.retires {
			e.scope = seen.by.scope
		}
		if k := (jobKey{e.target, e.shape()}); (seen.retires || seen.op == lineage.Drop) && e.mark > newest[k].mark {
			newest[k] = e
		}
	}
}

func (e ending) row() runJob {
	return runJob{run: e.run, jobKey: jobKey{e.target, e.shape()}, lastSeen: e.mark.time(), at: e.mark,
		process: []byte("{}"), ends: &e.scope}
}

const selectNewestEndingSQL = `
	SELECT now(), coalesce(
	  (SELECT stamp FROM lineage._run_job WHERE (target, shape) = ($1, $2) ORDER BY stamp DESC LIMIT 1), '')`

const unretireSQL = `
	UPDATE lineage._job j SET retired = false FROM lineage._object o
	WHERE o.key = ANY ($1) AND j.target = o.key AND j.retired AND j.origin = 'openlineage'
	  AND j.stamp >= lineage._retired_before(o, j.scope)
	  AND NOT EXISTS (SELECT FROM lineage._withdrawal w WHERE w.handle = j.handle AND j.stamp < w.withdrawn_before)`

// undoEndings takes back endings whose rows are gone, unless something newer has taken their place.
func undoEndings(ctx context.Context, tx pgx.Tx, endings map[ending]bool) error {
	if len(endings) == 0 {
		return nil
	}
	targets, objects := map[key]bool{}, objectSet{}
	for e := range endings {
		targets[e.target] = true
	}
	if err := objects.load(ctx, tx, selectObjectsSQL, sortedKeys(targets)); err != nil {
		return err
	}
	var now time.Time
	for e := range endings {
		var left []byte
		if err := tx.QueryRow(ctx, selectNewestEndingSQL, e.target, e.shape()).Scan(&now, &left); err != nil {
			return fmt.Errorf("read what other runs ended: %w", err)
		}
		if o := objects[e.target]; o != nil {
			o.undo(e, stamp(left))
		}
	}
	if err := objects.settleNames(ctx, tx, nil, nil, nil); err != nil {
		return err
	}
	if err := objects.store(ctx, tx, now); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, unretireSQL, sortedKeys(targets)); err != nil {
		return fmt.Errorf("bring back retired jobs: %w", err)
	}
	return nil
}

// undo takes the mark of the newest like ending that is left, which may be empty.
func (o *object) undo(e ending, left stamp) {
	if left >= e.mark {
		return
	}
	if e.scope == "" && o.dropped && o.livedAt.before() == e.mark {
		o.dropped = false
	}
	if mark, _ := stampFor(o.scopeMarks, e.scope); mark == e.mark {
		o.scopeMarks = withStamp(o.scopeMarks, e.scope, left, func(_, at stamp) stamp { return at })
	}
}
