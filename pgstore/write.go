package pgstore

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"headwater/lineage"
)

// Write applies b exactly once, even if another consumer also holds it.
//
//  1. Edges, dead letters and offsets commit together.
//  2. Offsets are locked first, and records below them are discarded.
//  3. Writers of one tenant take turns, so each merges with all before it.
//
// It fails with [lineage.ErrPositionLost], [lineage.ErrSchemaTooNew], or a
// [*lineage.RejectError] if PostgreSQL will never take one of the records. Any
// other error may pass, and b may be written again.
func (s *Store) Write(ctx context.Context, b lineage.Batch) error {
	// Most of the work is done before any lock is held.
	c, err := changesOf(b)
	if err != nil {
		return err
	}
	return refusal(s.change(ctx, func(tx pgx.Tx) error {
		records, err := lockOffsets(ctx, tx, b)
		if err != nil {
			return err
		}
		if len(records) < len(b.Records) {
			if c, err = gather(records); err != nil {
				return err
			}
		}
		now, err := lockTenants(ctx, tx, tenantsOf(records))
		if err != nil {
			return err
		}
		if err := checkNotInFuture(records, now); err != nil {
			return err
		}
		var last pgx.Batch // what must follow the new rows
		if err := mergeRuns(ctx, tx, records, b.AssembleRun, c, &last); err != nil {
			return err
		}
		stirred, err := c.save(ctx, tx, now, &last)
		if err != nil {
			return err
		}
		if err := saveDependents(ctx, tx, c.dependents); err != nil {
			return err
		}
		queueCutoffs(&last, c.dependents, records)
		queueAnnotations(&last, records)
		if err := carryHandTags(ctx, tx, records, &last); err != nil {
			return err
		}
		queueBlindSpots(&last, records, b.Losses)
		queueDeadLetters(&last, records)
		queueHeartbeats(&last, records)
		queueOffsets(&last, b.Spans, records)
		if err := send(ctx, tx, &last); err != nil {
			return err
		}
		if err := joinSynonyms(ctx, tx, records, c, now); err != nil {
			return err
		}
		if err := stirred.updateBridges(ctx, tx); err != nil {
			return err
		}
		return saveDepartures(ctx, tx, records, now)
	}))
}

// save stores c, and leaves in last what must follow. It returns what may have changed
// a bridge, which can be worked out once last has been sent.
func (c *changes) save(ctx context.Context, tx pgx.Tx, now time.Time, last *pgx.Batch) (*stir, error) {
	known, err := c.loadLimits(ctx, tx)
	if err != nil {
		return nil, err
	}
	known.graves.bury(c)
	if known.withdrawn, err = mergeWithdrawals(ctx, tx, c, last); err != nil {
		return nil, err
	}
	// The objects are merged while the server takes the jobs, and encoded while it takes the edges.
	var jobs *jobWrites
	objects, err := mergeObjects(ctx, tx, c, known.snapshots, func(objects objectSet) (err error) {
		jobs, err = saveJobs(ctx, tx, c.jobs, objects, known)
		return err
	})
	if err != nil {
		return nil, err
	}
	var w *objectWrites
	stirred := newStir()
	err = alongside(func() {
		w = objects.writes(now, last)
		for _, j := range jobs.all {
			stirred.addJob(j, objects)
		}
	}, func() error { return jobs.flushEdges(ctx, tx) })
	if err != nil {
		return nil, err
	}
	var displaced []key
	for _, o := range objects.displaced(known.snapshots) {
		displaced = append(displaced, o.key)
		stirred.addReshaped(o)
	}
	queueFor(last, `SELECT lineage._join_by_name($1)`, displaced)
	if known.anyForgotten {
		jobs.queueForget(last)
	}
	if known.anyFollowing || stirred.anyFollowing {
		stirred.addObjects(w)
	}
	return stirred, w.flush(ctx, tx)
}

// limits are what the store holds, beside objects and jobs, that bears on a batch.
type limits struct {
	graves    graves
	snapshots snapshots
	// withdrawn has the mark of each handle that one of the batch's jobs has.
	withdrawn map[key]stamp
	// A store that has no row of one of these kinds is spared its work.
	anyForgotten, anyFollowing, anyOutdated bool
}

const selectKindsOfRowSQL = `
	SELECT EXISTS (SELECT FROM lineage._forgotten), EXISTS (SELECT FROM lineage._job WHERE has_runs),
	       EXISTS (SELECT FROM lineage._job WHERE outdated_at IS NOT NULL)`

func (c *changes) loadLimits(ctx context.Context, tx pgx.Tx) (*limits, error) {
	known := &limits{graves: graves{}, snapshots: snapshots{}}
	var batch pgx.Batch
	tenants := map[string]bool{}
	for _, seen := range c.observations {
		tenants[seen.tenant] = true
	}
	for _, snapshot := range c.snapshots {
		tenants[snapshot.tenant] = true
		snapshot.queueSave(&batch)
	}
	if len(tenants) == 0 {
		return known, nil
	}
	known.snapshots.queueLoad(&batch, sortedSet(tenants))
	known.graves.queueLoad(&batch, c.observations)
	batch.Queue(selectKindsOfRowSQL).QueryRow(func(row pgx.Row) error {
		return row.Scan(&known.anyForgotten, &known.anyFollowing, &known.anyOutdated)
	})
	if err := send(ctx, tx, &batch); err != nil {
		return nil, fmt.Errorf("read snapshots and graves: %w", err)
	}
	return known, nil
}

// statementsOf yields every statement of the records, in their order.
func statementsOf(records []lineage.Record) iter.Seq[*lineage.Statement] {
	return func(yield func(*lineage.Statement) bool) {
		for i := range records {
			for j := range records[i].Statements {
				if !yield(&records[i].Statements[j]) {
					return
				}
			}
		}
	}
}

func tenantsOf(records []lineage.Record) map[string]bool {
	tenants := map[string]bool{}
	for i := range records {
		for j := range records[i].Statements {
			tenants[tenantOf(&records[i].Statements[j])] = true
		}
		if piece := records[i].RunPiece; piece != nil {
			tenants[piece.Tenant] = true
		}
	}
	return tenants
}

// refusal turns PostgreSQL's verdict on the data into a rejection: a data
// exception, or a value past one of its limits. Its other errors are its own.
func refusal(err error) error {
	server, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	// The guard against transaction ID wraparound has the code of a limit.
	isLimit := server.Code == "54000" && server.Routine != "GetNewTransactionId" &&
		server.Routine != "GetNewMultiXactId"
	if server.Code[:2] == "22" || server.Code == "23514" || isLimit {
		return &lineage.RejectError{Class: lineage.Refused, Reason: "PostgreSQL refused the record: " + server.Message}
	}
	return err
}
