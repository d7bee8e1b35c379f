package pgstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// Retention says how long collection leaves things alone. Zero is no time at
// all, except for DML and Query.
type Retention struct {
	// Dropped is how long a dropped table can come back with its edges.
	Dropped time.Duration
	// Tombstone is how long a late or replayed event cannot undo a deletion.
	Tombstone time.Duration
	// Run is how long the events of an OpenLineage run wait for more.
	Run        time.Duration
	DeadLetter time.Duration
	// DML expires the DML edges whose newest statement is older. Zero keeps them.
	DML time.Duration
	// Query is how long the uses of a query that no longer runs are listed. Zero keeps them.
	Query time.Duration
}

// DefaultRetention returns the retention that the commands use unless told otherwise.
func DefaultRetention() Retention {
	const day = 24 * time.Hour
	return Retention{Dropped: 30 * day, Tombstone: 30 * day, Run: 7 * day, DeadLetter: 30 * day, Query: 400 * day}
}

// pageSize is how many rows one transaction of a collection looks at. Their
// tenants' writers wait for it.
const pageSize = 500

// A sweep goes through one table a page at a time.
type sweep struct {
	// page selects the key and the tenant of up to @size rows past @after.
	page  string
	steps []sweepStep
}

// A sweepStep works on the page's @keys. If it has a kind, it selects how many
// of that kind it removed.
type sweepStep struct{ kind, sql string }

// Collect removes what is past its retention, and what can no longer show in any
// answer. It returns how many of each kind went, or with dryRun would go. If
// another collection is running, it waits for that one.
func (s *Store) Collect(ctx context.Context, retention Retention, dryRun bool) (map[string]int64, error) {
	removed := map[string]int64{}
	err := s.holding(ctx, collectorLock, func(conn *pgx.Conn) error {
		var now time.Time
		// A collector that freezes must not keep the others out for ever.
		if err := conn.QueryRow(ctx, `SELECT now(), set_config('idle_session_timeout', '1h', false)`).Scan(&now, nil); err != nil {
			return err
		}
		args := pgx.NamedArgs{
			"size": pageSize, "dropped": now.Add(-retention.Dropped), "tombstone": now.Add(-retention.Tombstone),
			"run": now.Add(-retention.Run), "dead_letter": now.Add(-retention.DeadLetter), "dml": nil, "query": nil,
		}
		if retention.Query > 0 {
			args["query"] = now.Add(-retention.Query)
		}
		if retention.DML > 0 {
			args["dml"] = now.Add(-retention.DML)
		}
		for _, sweep := range slices.Concat(useSweeps, sweeps) {
			for _, step := range sweep.steps {
				removed[step.kind] += 0
			}
			args["after"] = key{}
			for more := true; more; {
				var err error
				if more, err = s.sweepPage(ctx, sweep, args, dryRun, removed); err != nil {
					return err
				}
				if err := conn.Ping(ctx); err != nil {
					return err
				}
			}
		}
		return nil
	})
	delete(removed, "")
	if err != nil {
		return removed, fmt.Errorf("collect: %w", err)
	}
	return removed, nil
}

var errDryRun = errors.New("dry run")

// sweepPage does the page after args["after"], and moves that on.
func (s *Store) sweepPage(ctx context.Context, sweep sweep, args pgx.NamedArgs, dryRun bool, removed map[string]int64) (more bool, err error) {
	counts := make([]int64, len(sweep.steps))
	err = s.change(ctx, func(tx pgx.Tx) error {
		var (
			keys    []key
			tenants = map[string]bool{}
			k       key
			tenant  string
		)
		rows, _ := tx.Query(ctx, sweep.page, args)
		if _, err := pgx.ForEachRow(rows, []any{&k, &tenant}, func() error {
			keys, tenants[tenant] = append(keys, k), true
			return nil
		}); err != nil || len(keys) == 0 {
			return err
		}
		args["keys"], args["after"], more = keys, k, len(keys) == pageSize
		if _, err := lockTenants(ctx, tx, tenants); err != nil {
			return err
		}
		var batch pgx.Batch
		for i, step := range sweep.steps {
			if queued := batch.Queue(step.sql, args); step.kind != "" {
				queued.QueryRow(func(row pgx.Row) error { return row.Scan(&counts[i]) })
			}
		}
		if err := send(ctx, tx, &batch); err != nil || !dryRun {
			return err
		}
		return errDryRun
	})
	if err != nil && !errors.Is(err, errDryRun) {
		return false, err
	}
	for i, step := range sweep.steps {
		removed[step.kind] += counts[i]
	}
	return more, nil
}
