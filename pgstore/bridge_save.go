package pgstore

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"
)

// A stir holds the addresses at which something has changed that bridges follow from.
type stir struct {
	// written have new or newer jobs, so their own bridges may change.
	written map[key]bool
	// refilled hold other rows than they did, so their readers' bridges may change.
	refilled map[key]bool
	// reshaped have other names or columns, or are gone. Bridges that start there may change.
	reshaped map[key]bool
	// arrived are new. No earlier edge has their IDs, but some may pass to their names.
	arrived map[key]bool
	// anyFollowing says that one of the batch's jobs follows values.
	anyFollowing bool
}

func newStir() *stir {
	return &stir{written: map[key]bool{}, refilled: map[key]bool{}, reshaped: map[key]bool{}, arrived: map[key]bool{}}
}

func (s *stir) addJob(j *seenJob, objects objectSet) {
	if j.runs == nil {
		return
	}
	s.anyFollowing = true
	if !j.isPlainRepeat {
		s.refilled[j.target] = true
	}
	// A job gives no bridge from sources that have lost nothing. Nor does it hide one, if
	// its edges held before or its target is new.
	target := objects[j.target]
	hidesNone := target.stored == nil || j.isPlainRepeat && target.stored.rebuiltBefore <= target.stored.retiredBefore
	if !hidesNone || slices.ContainsFunc(j.edges, func(e edge) bool { return objects.mayHaveLost(&e, j.isPlainRepeat) }) {
		s.written[j.target] = true
	}
}

// mayHaveLost is false only if an edge's source is live, and has never been emptied,
// lost a column, or shared its name with jobs that go by that.
func (objects objectSet) mayHaveLost(e *edge, wasReadBefore bool) bool {
	o := objects[e.source]
	if o == nil || !o.live() || o.name.key != e.of.nameKey || len(o.formerColumns) > 0 {
		return true
	}
	if alias := objects[o.name.key]; alias != nil && alias != o {
		return true
	}
	if o.stored == nil && wasReadBefore || o.stored != nil && o.stored.rebuiltBefore != "" {
		return true
	}
	return o.retiredBefore != "" || o.purgedBefore != "" || len(o.scopeMarks) > 0
}

func (s *stir) addObjects(w *objectWrites) {
	for _, row := range w.rewritten {
		if row.stored != nil {
			s.addReshaped(row.object)
		} else {
			s.arrived[row.key] = true
			delete(s.refilled, row.key)
		}
	}
	for _, row := range w.advanced {
		was := row.stored
		if row.marksMoved() || row.rebuiltBefore != was.rebuiltBefore ||
			!slices.Equal(row.rebuilds, was.rebuilds) || len(row.names) != was.names {
			s.written[row.key], s.written[row.name.key], s.refilled[row.key] = true, true, true
		}
	}
}

func (s *stir) addReshaped(o *object) {
	addresses := []key{o.key, o.name.key}
	if o.stored != nil {
		addresses = append(addresses, o.stored.name.key)
	}
	for _, address := range addresses {
		s.written[address], s.reshaped[address] = true, true
	}
}

// The targets of the edges that follow values from some objects, or from their names.
const selectReadersSQL = `
	WITH addresses AS (
	  SELECT unnest($1::uuid[]) AS address
	  UNION SELECT name_key FROM lineage._object WHERE key = ANY ($1) AND holds_name)
	SELECT DISTINCT e.target FROM addresses,
	LATERAL (SELECT target, shape FROM lineage._edge WHERE source = address AND NOT dormant
	         UNION ALL
	         SELECT target, shape FROM lineage._edge WHERE heir = address AND NOT dormant
	         UNION ALL
	         SELECT target, shape FROM lineage._edge WHERE carrier = address) e
	WHERE (SELECT j.has_runs FROM lineage._job j WHERE (j.target, j.shape) = (e.target, e.shape))`

// The targets of the edges that have passed to the names of some new objects, and the names that have jobs.
const selectInheritingSQL = `
	SELECT DISTINCT e.target FROM lineage._object o,
	LATERAL (SELECT target, shape FROM lineage._edge WHERE source = o.name_key AND NOT dormant
	         UNION ALL
	         SELECT target, shape FROM lineage._edge WHERE heir = o.name_key AND NOT dormant AND source <> o.key
	         UNION ALL
	         SELECT target, shape FROM lineage._job WHERE target = o.name_key) e
	WHERE o.key = ANY ($1) AND (SELECT j.has_runs FROM lineage._job j
	                            WHERE (j.target, j.shape) = (e.target, e.shape))`

// Those of some targets that have bridges, or that read a table which has lost anything.
// Most have neither, and need no more thought.
const selectBridgeableSQL = `
	SELECT address FROM unnest($1::uuid[]) address WHERE EXISTS (
	  SELECT FROM lineage._job j WHERE j.target = address AND j.has_runs AND (j.bridge IS NOT NULL OR EXISTS (
	    SELECT FROM lineage._edge e WHERE (e.target, e.shape) = (j.target, j.shape) AND (
	      e.reused
	      OR coalesce((SELECT NOT o.live OR o.altered OR o.rebuilt_before > o.retired_before
	                          OR e.fills IS NOT NULL AND o.retired_before > j.stamp
	                   FROM lineage._object o WHERE o.key = e.source), true)
	      OR EXISTS (SELECT FROM lineage._job ghost
	                 WHERE ghost.target = e.source AND ghost.has_runs AND ghost.retired)
	      OR EXISTS (SELECT FROM lineage._job named WHERE named.target = e.heir AND named.has_runs))))
	  OFFSET 0)`

func selectKeys(ctx context.Context, tx pgx.Tx, sql string, addresses map[key]bool) (map[key]bool, error) {
	found := map[key]bool{}
	if len(addresses) == 0 {
		return found, nil
	}
	var address key
	rows, _ := tx.Query(ctx, sql, sortedKeys(addresses))
	_, err := pgx.ForEachRow(rows, []any{&address}, func() error {
		found[address] = true
		return nil
	})
	return found, err
}

// maxRewrites is how often one target's bridges may change in one transaction. They
// settle after as many changes as their longest way has tables, unless tables feed each
// other in a cycle.
const maxRewrites = 256

// updateBridges makes the stored bridges follow from what is stored. The caller holds the tenants' locks.
func (s *stir) updateBridges(ctx context.Context, tx pgx.Tx) error {
	if err := s.spread(ctx, tx); err != nil {
		return fmt.Errorf("update bridges: %w", err)
	}
	return nil
}

func (s *stir) spread(ctx context.Context, tx pgx.Tx) error {
	nextToReshaped, err := selectKeys(ctx, tx, selectReadersSQL, s.reshaped)
	if err != nil {
		return err
	}
	inheriting, err := selectKeys(ctx, tx, selectInheritingSQL, s.arrived)
	if err != nil {
		return err
	}
	maps.Copy(nextToReshaped, inheriting)
	pending, refilled, rewrites := s.written, s.refilled, map[key]int{}
	maps.Copy(pending, nextToReshaped)
	maps.Copy(refilled, nextToReshaped)
	for len(pending)+len(refilled) > 0 {
		readers, err := selectKeys(ctx, tx, selectReadersSQL, refilled)
		if err != nil {
			return err
		}
		maps.Copy(pending, readers)
		maps.DeleteFunc(pending, func(target key, _ bool) bool { return rewrites[target] >= maxRewrites })
		if refilled, err = rewriteBridges(ctx, tx, pending); err != nil {
			return err
		}
		for target := range refilled {
			rewrites[target]++
		}
		clear(pending)
	}
	return nil
}

// rewriteBridges works out the bridges of some targets, and returns those where any have changed.
func rewriteBridges(ctx context.Context, tx pgx.Tx, targets map[key]bool) (map[key]bool, error) {
	targets, err := selectKeys(ctx, tx, selectBridgeableSQL, targets)
	if err != nil {
		return nil, err
	}
	return forEachTarget(ctx, tx, targets, func(r *region, target key, w *bridgeWrites) {
		w.replace(r.jobs[target], bridgeJob, r.bridgesOf(target, w))
	})
}

// forEachTarget reads the regions of some targets a page at a time, and stores what f
// makes of each. It returns the targets where that changed anything.
func forEachTarget(
	ctx context.Context, tx pgx.Tx, targets map[key]bool, f func(*region, key, *bridgeWrites),
) (map[key]bool, error) {
	changed := map[key]bool{}
	for page := range slices.Chunk(sortedKeys(targets), pageSize) {
		r, err := loadRegion(ctx, tx, page)
		if err != nil {
			return nil, err
		}
		w := &bridgeWrites{changed: changed}
		for _, target := range page {
			f(r, target, w)
		}
		if err := w.flush(ctx, tx); err != nil {
			return nil, err
		}
	}
	return changed, nil
}

// bridgeWrites are changes to bridges, to remnants, and to the passages of edges.
type bridgeWrites struct {
	jobs    jobWrites
	edges   pgx.Batch
	changed map[key]bool
}

const updatePassageSQL = `
	UPDATE lineage._edge SET (reused, carrier, carried_at) = ($4, $5, nullif($6, ''::bytea))
	WHERE (target, shape, ordinal) = ($1, $2, $3)`

func (w *bridgeWrites) updateEdge(read readEdge) {
	j, e := read.job, read.edge
	w.edges.Queue(updatePassageSQL, j.target, j.shape, read.ordinal, e.reused, nullableKey(e.carrier),
		[]byte(e.carriedAt))
	w.changed[j.target] = true
}

// replace makes wanted the only jobs of one role among a target's stored jobs.
func (w *bridgeWrites) replace(stored []*tracedJob, role bridgeRole, wanted []*seenJob) {
	unwanted := map[jobKey]bool{}
	for _, j := range stored {
		if j.role == role {
			unwanted[j.jobKey] = true
		}
	}
	for _, j := range wanted {
		if unwanted[j.jobKey] {
			delete(unwanted, j.jobKey)
		} else {
			w.jobs.added, w.changed[j.target] = append(w.jobs.added, j), true
		}
	}
	for k := range unwanted {
		w.jobs.replaced.addKey(k)
		w.changed[k.target] = true
	}
}

func (w *bridgeWrites) flush(ctx context.Context, tx pgx.Tx) error {
	if err := w.jobs.flushJobs(ctx, tx, &w.edges); err != nil {
		return err
	}
	if err := w.jobs.flushEdges(ctx, tx); err != nil {
		return err
	}
	var last pgx.Batch
	w.jobs.queueForget(&last)
	return send(ctx, tx, &last)
}
