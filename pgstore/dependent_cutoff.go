package pgstore

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"headwater/lineage"
)

// A cutoff ends the dependents that match it and were last stated before its time.
// It is applied to stored dependents when it moves, and to each one that arrives
// later. So the order of arrival cannot matter, and a reader never looks at one.

const storeCutoffSQL = `
	INSERT INTO lineage._dependent_cutoff AS c VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
	ON CONFLICT (key) DO UPDATE SET ended_before = greatest(c.ended_before, excluded.ended_before)`

const cutsOffSQL = `
	NOT d.ended AND d.stated_at < c.ended_before AND c.tenant = d.tenant
	AND d.namespace = coalesce(c.namespace, d.namespace) AND d.database = coalesce(c.database, d.database)
	AND d.kind = coalesce(c.kind, d.kind) AND d.server = coalesce(c.server, d.server) AND d.origin = coalesce(c.origin, d.origin)`

const applyCutoffsToDependentsSQL = `
	UPDATE lineage._dependent d SET ended = true
	WHERE d.key = ANY ($1) AND (
	  EXISTS (SELECT FROM lineage._dependent_cutoff c WHERE c.database = d.database AND ` + cutsOffSQL + `) OR
	  EXISTS (SELECT FROM lineage._dependent_cutoff c WHERE c.database IS NULL AND ` + cutsOffSQL + `))`

// The test of three columns at once lets an index find a snapshot's dependents.
const applySnapshotCutoffSQL = `
	UPDATE lineage._dependent d SET ended = true FROM lineage._dependent_cutoff c
	WHERE c.key = $1 AND (d.namespace, d.database, d.kind) = (c.namespace, c.database, c.kind) AND ` + cutsOffSQL

const applyCutoffSQL = `
	UPDATE lineage._dependent d SET ended = true FROM lineage._dependent_cutoff c WHERE c.key = $1 AND ` + cutsOffSQL

// queueCutoffs applies the stored cutoffs to the dependents that were just saved, and then the records' own.
func queueCutoffs(batch *pgx.Batch, saved map[key]*statedDependent, records []lineage.Record) {
	queueFor(batch, applyCutoffsToDependentsSQL, sortedKeys(saved))
	for s := range statementsOf(records) {
		if s.Snapshot == nil {
			continue
		}
		tenant, namespace := tenantOf(s), cmp.Or(s.Snapshot.Namespace, lineage.Default)
		for _, kind := range s.Snapshot.Dependents {
			k := keyOf("snapshot", tenant, namespace, s.Snapshot.Database, string(kind), s.Snapshot.Server)
			batch.Queue(storeCutoffSQL, k, tenant, namespace, s.Snapshot.Database, string(kind), s.Snapshot.Server, nil, s.Time)
			batch.Queue(applySnapshotCutoffSQL, k)
		}
	}
}

// ForgetDependents ends the dependents that an origin has stated so far, in one
// namespace or, if that is empty, in all. It returns how many there were. A replay
// does not bring them back; a later statement of one does.
func (s *Store) ForgetDependents(
	ctx context.Context, tenant, namespace string, origin lineage.Origin, dryRun bool,
) (count int64, err error) {
	tenant = cmp.Or(tenant, lineage.Default)
	k := keyOf("forgotten", tenant, namespace, string(origin))
	err = s.changeUnless(ctx, dryRun, func(tx pgx.Tx) error {
		now, err := lockTenants(ctx, tx, map[string]bool{tenant: true})
		if err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, storeCutoffSQL, k, tenant, nullableText(namespace), nil, nil, nil, string(origin), now); err != nil {
			return err
		}
		result, err := tx.Exec(ctx, applyCutoffSQL, k)
		count = result.RowsAffected()
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("forget dependents: %w", err)
	}
	return count, nil
}
