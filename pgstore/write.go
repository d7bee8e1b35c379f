package pgstore

import (
	"context"
	"errors"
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
	c, err := gather(b.Records)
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
		if err := c.save(ctx, tx, now, &last); err != nil {
			return err
		}
		if err := saveDependents(ctx, tx, records, &last); err != nil {
			return err
		}
		queueAnnotations(&last, records)
		if err := carryHandTags(ctx, tx, records, &last); err != nil {
			return err
		}
		queueBlindSpots(&last, records, b.Losses)
		queueDeadLetters(&last, records)
		queueHeartbeats(&last, records)
		queueOffsets(&last, b.Spans, records)
		return send(ctx, tx, &last)
	}))
}

func (c *changes) save(ctx context.Context, tx pgx.Tx, now time.Time, last *pgx.Batch) error {
	objects, err := mergeObjects(ctx, tx, c.observations)
	if err != nil {
		return err
	}
	withdrawn, err := mergeWithdrawals(ctx, tx, c, last)
	if err != nil {
		return err
	}
	// The objects' changes are worked out while the server takes the jobs.
	ready := make(chan *objectWrites, 1)
	go func() { ready <- objects.writes(now, last) }()
	err = saveJobs(ctx, tx, c.jobs, objects, withdrawn)
	w := <-ready
	if err != nil {
		return err
	}
	return w.flush(ctx, tx)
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
	isLimit := server.Code == "54000" && server.Routine != "GetNewTransactionId" && server.Routine != "GetNewMultiXactId"
	if server.Code[:2] == "22" || server.Code == "23514" || isLimit {
		return &lineage.RejectError{Class: lineage.Refused, Reason: "PostgreSQL refused the record: " + server.Message}
	}
	return err
}
