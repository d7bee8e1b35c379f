package pgstore

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/history"
	"headwater/lineage"
)

// queueAddress moves all that uses an address, which is a hash of its namespace. A job
// keeps its shape, and gives way to the right one when its statement is replayed.
func (m namespaceMove) queueAddress(batch *pgx.Batch, from, to key) {
	batch.Queue(`UPDATE lineage._job SET outdated_at = last_seen
	             WHERE (target, shape) IN (SELECT target, shape FROM lineage._edge WHERE source = $1)`, from)
	batch.Queue(`UPDATE lineage._job SET target = $2, namespace = $3, outdated_at = last_seen WHERE target = $1`, from,
		to, m.to)
	batch.Queue(`UPDATE lineage._run_job SET target = $2 WHERE target = $1`, from, to)
	batch.Queue(`UPDATE lineage._edge SET target = $2 WHERE target = $1`, from, to)
	batch.Queue(`UPDATE lineage._edge SET source = $2 WHERE source = $1`, from, to)
	batch.Queue(`UPDATE lineage._edge SET heir = $2 WHERE heir = $1`, from, to)
}

// moveToCleanNamespaces readdresses all that is stored under a namespace with credentials.
func moveToCleanNamespaces(ctx context.Context, tx pgx.Tx, now time.Time) error {
	rows, _ := tx.Query(ctx, `
		SELECT tenant, namespace FROM lineage._object
		UNION SELECT j.tenant, e.source_namespace FROM lineage._edge e JOIN lineage._job j USING (target, shape)`)
	all, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct{ Tenant, Namespace string }])
	if err != nil {
		return err
	}
	for _, in := range all {
		if clean := history.CleanNamespace(in.Namespace); clean != in.Namespace {
			move := namespaceMove{tenant: in.Tenant, from: in.Namespace, to: clean}
			if err := move.run(ctx, tx, now); err != nil {
				return err
			}
		}
	}
	return nil
}

type namespaceMove struct{ tenant, from, to string }

// An edge may name a source that has no row: by its name, or by the name that it leaves its edges to.
const selectSourceNamesSQL = `
	SELECT DISTINCT e.source_name FROM lineage._edge e JOIN lineage._job j USING (target, shape)
	WHERE j.tenant = $1 AND e.source_namespace = $2`

const moveSourceNamespaceSQL = `
	UPDATE lineage._edge e SET source_namespace = $3 FROM lineage._job j
	WHERE (j.target, j.shape) = (e.target, e.shape) AND j.tenant = $1 AND e.source_namespace = $2`

func (m namespaceMove) run(ctx context.Context, tx pgx.Tx, now time.Time) error {
	old := objectSet{}
	err := old.load(ctx, tx, `SELECT `+objectFields+` FROM lineage._object o WHERE (tenant, namespace) = ($1, $2)`,
		m.tenant, m.from)
	if err != nil {
		return err
	}
	rows, _ := tx.Query(ctx, selectSourceNamesSQL, m.tenant, m.from)
	sourceNames, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}

	var batch pgx.Batch
	for _, name := range sourceNames {
		m.queueAddress(&batch, nameKeyOf(m.tenant, m.from, name), nameKeyOf(m.tenant, m.to, name))
	}
	batch.Queue(moveSourceNamespaceSQL, m.tenant, m.from, m.to)
	if err := send(ctx, tx, &batch); err != nil {
		return err
	}
	return m.moveObjects(ctx, tx, old, now)
}

// moveToCleanStages renames the stages whose URLs hold a login, as those of Substrait's files could.
func moveToCleanStages(ctx context.Context, tx pgx.Tx, now time.Time) error {
	stages := objectSet{}
	err := stages.load(ctx, tx,
		`SELECT `+objectFields+` FROM lineage._object o WHERE domain = 'STAGE' AND name LIKE '%://%@%'`)
	if err != nil {
		return err
	}
	for _, address := range sortedKeys(stages) {
		o := stages[address]
		was := o.qualified()
		if o.name.name = history.CleanStageName(o.name.name); o.qualified() == was {
			continue
		}
		var batch pgx.Batch
		batch.Queue(`UPDATE lineage._edge SET source_name = $2 WHERE source = $1`, address, o.qualified())
		batch.Queue(`UPDATE lineage._job SET target_name = $2 WHERE target = $1`, address, o.qualified())
		if err := send(ctx, tx, &batch); err != nil {
			return err
		}
		if err := (namespaceMove{to: o.namespace}).moveObjects(ctx, tx, objectSet{address: o}, now); err != nil {
			return err
		}
	}
	return nil
}

// moveObjects stores some objects anew, at the addresses that their names have in m.to.
func (m namespaceMove) moveObjects(ctx context.Context, tx pgx.Tx, old objectSet, now time.Time) error {
	var (
		batch pgx.Batch
		said  changes
	)
	for _, address := range sortedKeys(old) {
		moved := old[address].retold(m.to)
		said.observations = append(said.observations, moved...)
		m.queueAddress(&batch, address, moved[0].address)
	}
	batch.Queue(`DELETE FROM lineage._object WHERE key = ANY ($1)`, sortedKeys(old))
	if err := send(ctx, tx, &batch); err != nil {
		return err
	}

	objects, err := mergeObjects(ctx, tx, &said, nil, func(objectSet) error { return nil })
	if err != nil {
		return err
	}
	for _, o := range old {
		moved := objects[o.retold(m.to)[0].address]
		moved.isAlias = moved.isAlias || o.isAlias
		// Another spelling of the namespace may have jobs that these marks never knew of.
		if moved.stored == nil {
			moved.retiredBefore, moved.purgedBefore = o.retiredBefore, o.purgedBefore
		}
	}
	return objects.store(ctx, tx, now)
}

// retold returns observations that say of o, in another namespace, what its clocks do.
func (o *object) retold(namespace string) []*observation {
	r := refer(o.tenant, &lineage.Relation{
		Namespace: namespace, ID: o.id, Catalog: o.name.catalog, Database: o.name.database, Name: o.name.name,
		Kind: o.name.kind,
	})
	all := []*observation{{reference: r, at: o.name.at}}
	if o.name.stated {
		all[0].op = lineage.Put
	}
	if o.statedAt != "" {
		all = append(all, &observation{reference: r, op: lineage.Put, at: o.statedAt, columns: o.stated})
	}
	mentioned := slices.SortedFunc(slices.Values(o.mentioned), func(a, b stampedColumn) int {
		return a.position - b.position
	})
	byStamp := map[stamp]*observation{}
	for _, m := range mentioned {
		if byStamp[m.at] == nil {
			byStamp[m.at] = &observation{reference: r, at: m.at}
			all = append(all, byStamp[m.at])
		}
		byStamp[m.at].columns = append(byStamp[m.at].columns, m.Column)
	}
	if o.dropped {
		all = append(all, &observation{reference: r, op: lineage.Drop, at: o.livedAt})
	}
	return all
}

func (objects objectSet) store(ctx context.Context, tx pgx.Tx, now time.Time) error {
	var last pgx.Batch
	if err := objects.writes(now, &last).flush(ctx, tx); err != nil {
		return err
	}
	return send(ctx, tx, &last)
}

// Each object, and whether OpenLineage alone has edges at its name.
const selectObjectsToMendSQL = `
	SELECT o.key, o.state, o.purged_before, o.retired_before,
	       o.id IS NULL AND coalesce((
	         SELECT bool_and(origin = 'openlineage')
	         FROM (SELECT origin FROM lineage._job WHERE target = o.key
	               UNION ALL
	               SELECT origin FROM lineage._edge JOIN lineage._job USING (target, shape) WHERE source = o.key) j),
	                 false)
	FROM lineage._object o`

// mendObjects notes whose columns OpenLineage has reported, takes credentials out of
// stamps, and puts back the clocks that are far ahead, so that they outrank no later event.
func mendObjects(ctx context.Context, tx pgx.Tx, now time.Time) error {
	type row struct {
		Key                    key
		State, Purged, Retired []byte
		Reported               bool
	}
	future := markAt(now.Add(lineage.MaxClockSkew))
	return forEachPage(ctx, tx, selectObjectsToMendSQL, func(page []row) error {
		reported := map[key]bool{}
		for _, r := range page {
			o := object{purgedBefore: stamp(r.Purged), retiredBefore: stamp(r.Retired)}
			if _, err := o.decodeState(r.State); err != nil {
				return err
			}
			if r.Reported || max(o.seenAt, o.purgedBefore) > future || o.cleanStamps() {
				reported[r.Key] = r.Reported
			}
		}
		objects := objectSet{}
		if err := objects.load(ctx, tx, selectObjectsSQL, sortedKeys(reported)); err != nil {
			return err
		}
		for address, o := range objects {
			o.cleanStamps()
			o.putClocksBack(future)
			if reported[address] {
				o.firm = &columnSet{}
			}
		}
		if err := objects.settleNames(ctx, tx, nil, nil, nil); err != nil {
			return err
		}
		return objects.store(ctx, tx, now)
	})
}

// putClocksBack keeps what events past a mark said of o's name and columns, as the
// oldest of all that is known. Their drops and purges no longer count.
func (o *object) putClocksBack(future stamp) {
	oldest := stampOf(markBefore(lineage.Order{Time: time.Unix(0, 0)}), planRank, key{})
	if o.livedAt > future {
		o.dropped = false
	}
	if o.purgedBefore > future {
		o.purgedBefore = ""
	}
	for _, clock := range o.clocks() {
		if *clock > future {
			*clock = oldest
		}
	}
	o.names = nil
	o.inferPast()
}
