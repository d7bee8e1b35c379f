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
// A dead letter fails the gates for as long as the query that it hides would have counted.
func DefaultRetention() Retention {
	const day = 24 * time.Hour
	return Retention{Dropped: 30 * day, Tombstone: 30 * day, Run: 7 * day, DeadLetter: 35 * day, Query: 400 * day}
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

// A collection is one run of Collect.
type collection struct {
	store  *Store
	dryRun bool
	// args holds the time before which each retention has run out, and the present page.
	args    pgx.NamedArgs
	removed map[string]int64
}

// Collect removes what is past its retention, and what can no longer show in any
// answer. It returns how many of each kind went, or with dryRun would go. Collections
// that run at once take turns, a page at a time.
func (s *Store) Collect(ctx context.Context, retention Retention, dryRun bool) (map[string]int64, error) {
	c := collection{store: s, dryRun: dryRun, removed: map[string]int64{}}
	if err := c.run(ctx, retention); err != nil {
		return c.removed, fmt.Errorf("collect: %w", err)
	}
	return c.removed, nil
}

func (c *collection) run(ctx context.Context, retention Retention) error {
	var now time.Time
	if err := c.store.pool.QueryRow(ctx, `SELECT now()`).Scan(&now); err != nil {
		return err
	}
	c.args = pgx.NamedArgs{
		"size": pageSize, "dropped": now.Add(-retention.Dropped), "tombstone": now.Add(-retention.Tombstone),
		"run": now.Add(-retention.Run), "dead_letter": now.Add(-retention.DeadLetter), "dml": nil, "query": nil,
		"dry_run": c.dryRun,
	}
	if retention.Query > 0 {
		c.args["query"] = now.Add(-retention.Query)
	}
	if retention.DML > 0 {
		c.args["dml"] = now.Add(-retention.DML)
	}
	if err := c.settleBridges(ctx); err != nil {
		return err
	}
	if err := c.meetTables(ctx, now); err != nil {
		return err
	}
	for _, sweep := range slices.Concat(useSweeps, sweeps) {
		c.args["after"] = key{}
		for more := true; more; {
			var err error
			if more, err = c.sweepPage(ctx, sweep); err != nil {
				return err
			}
		}
	}
	return nil
}

var errDryRun = errors.New("dry run")

// inTurn runs f in a transaction during which no other collection changes anything.
func (c *collection) inTurn(ctx context.Context, f func(pgx.Tx) error) error {
	return c.store.changeUnless(ctx, c.dryRun, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1, $2)`, lockSpace, collectorLock); err != nil {
			return fmt.Errorf("wait for another collection: %w", err)
		}
		return f(tx)
	})
}

func (c *collection) sweepPage(ctx context.Context, sweep sweep) (more bool, err error) {
	counts := make([]int64, len(sweep.steps))
	err = c.inTurn(ctx, func(tx pgx.Tx) (err error) {
		var keys []key
		if keys, more, err = c.lockPage(ctx, tx, sweep.page); err != nil || len(keys) == 0 {
			return err
		}
		c.args["keys"] = keys
		var batch pgx.Batch
		for i, step := range sweep.steps {
			queued := batch.Queue(step.sql, c.args)
			if step.kind != "" {
				queued.QueryRow(func(row pgx.Row) error { return row.Scan(&counts[i]) })
			}
		}
		return send(ctx, tx, &batch)
	})
	if err != nil {
		return false, err
	}
	for i, step := range sweep.steps {
		if step.kind != "" {
			c.removed[step.kind] += counts[i]
		}
	}
	return more, nil
}

// lockPage reads the page after args["after"], moves that on, and waits for the writers of its tenants.
func (c *collection) lockPage(ctx context.Context, tx pgx.Tx, pageSQL string) (keys []key, more bool, err error) {
	var (
		tenants = map[string]bool{}
		k       key
		tenant  string
	)
	rows, _ := tx.Query(ctx, pageSQL, c.args)
	_, err = pgx.ForEachRow(rows, []any{&k, &tenant}, func() error {
		keys, tenants[tenant] = append(keys, k), true
		return nil
	})
	if err != nil || len(keys) == 0 {
		return nil, false, err
	}
	c.args["after"] = k
	_, err = lockTenants(ctx, tx, tenants)
	return keys, len(keys) == pageSize, err
}
