package pgstore

// Ghosts pile up with every rebuild, so collection must remove them, and yet the
// bridges that follow from them must stay. So before a table's ghosts go, each reader
// takes over what they gave it:
//
//   - A crossing that no live path shows is kept in a remnant, on the reader's target.
//     Bridges follow from that as they did from the ghost.
//   - For one that a live path shows, the reader's edge is carried over to that path: from
//     then on it counts as having read what the live table holds now. That may bridge a
//     source which was added between the read and the collection, and never loses one.
//
// A remnant is carried too, so that the loss of what lies behind its own source is bridged.

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"
)

// isGhostSQL is true of a job j that follows values, and whose rows are no longer in a live table.
const isGhostSQL = `
	j.has_runs AND (
	  NOT EXISTS (SELECT FROM lineage._end_of(j.target, NULL))
	  OR CASE WHEN j.bridge IS DISTINCT FROM 2 THEN j.retired
	          ELSE j.kind = 3 OR j.stamp < (SELECT lineage._retired_before(o, j.scope) FROM lineage._object o
	                                        WHERE o.key = j.target)
	     END)`

const selectHauntedSQL = `
	SELECT DISTINCT ON (target) target, tenant FROM lineage._job j
	WHERE target > @after AND ` + isGhostSQL + ` ORDER BY target LIMIT @size`

// A ghost that some statement gave stays as any other job would, and gives no more bridges.
var spendGhostsSQL = []string{
	`SELECT lineage._remove_jobs(ARRAY(
	   SELECT j.ctid FROM lineage._job j WHERE j.target = ANY ($1) AND j.bridge IS NOT NULL AND ` + isGhostSQL + `))`,
	`UPDATE lineage._job j SET runs = NULL WHERE j.target = ANY ($1) AND ` + isGhostSQL,
}

// settleBridges lets the later sweeps remove every ghost.
func (c *collection) settleBridges(ctx context.Context) error {
	c.args["after"] = key{}
	for more := !c.dryRun; more; {
		err := c.inTurn(ctx, func(tx pgx.Tx) (err error) {
			var haunted []key
			if haunted, more, err = c.lockPage(ctx, tx, selectHauntedSQL); err != nil || len(haunted) == 0 {
				return err
			}
			return settle(ctx, tx, haunted)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// settle spends the ghosts of some targets.
func settle(ctx context.Context, tx pgx.Tx, targets []key) error {
	haunted := map[key]bool{}
	for _, target := range targets {
		haunted[target] = true
	}
	readers, err := selectKeys(ctx, tx, selectReadersSQL, haunted)
	if err != nil {
		return err
	}
	_, err = forEachTarget(ctx, tx, readers, func(r *region, target key, w *bridgeWrites) {
		r.takeOver(target, haunted, w)
	})
	if err != nil {
		return err
	}
	var batch pgx.Batch
	for _, sql := range spendGhostsSQL {
		batch.Queue(sql, targets)
	}
	if err := send(ctx, tx, &batch); err != nil {
		return err
	}
	stirred := newStir()
	maps.Copy(stirred.written, haunted)
	maps.Copy(stirred.written, readers)
	return stirred.updateBridges(ctx, tx)
}

// takeOver makes one target independent of the ghosts of the haunted objects.
func (r *region) takeOver(target key, haunted map[key]bool, w *bridgeWrites) {
	isSpent := func(input *tracedJob) bool { return haunted[input.target] && !r.holds(input) }
	var kept []crossing
	reads := r.edgesInto(target, w)
	for _, read := range reads {
		crossings, shownInputs := r.crossingsOf(read)
		kept = append(kept, slices.DeleteFunc(crossings, func(c crossing) bool { return !isSpent(c.input) })...)
		if slices.ContainsFunc(shownInputs, isSpent) {
			read.edge.carryTo(read.holder)
			w.updateEdge(read)
		}
		// Once all that lay behind a dropped source has remnants of its own, the source's can go.
		isOutlived := read.holder == nil && haunted[read.edge.source]
		if read.job.role == remnantJob && !isOutlived {
			kept = append(kept, r.remnantCrossings(read, reads)...)
		}
	}
	w.replace(r.jobs[target], remnantJob, r.jobsOf(kept, remnantJob))
}

// carryRemnant says what the edge of a crossing's remnant has read. An older remnant
// keeps its own, since it may yet take over the ghosts of that.
func (r *region) carryRemnant(c *crossing, e *edge) {
	switch source := r.objects[c.source]; {
	case c.input == nil:
		e.passage = c.first.passage
	case !e.reused:
		e.carryTo(source)
	}
}

func (e *edge) carryTo(o *tracedObject) { e.carrier, e.carriedAt = o.key, o.seenAt }
