package pgstore

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

const selectFollowingJobsSQL = `
	SELECT target, shape, tenant, namespace, target_name, lineage._kind_name(kind), origin, scope, rank,
	       coalesce(fill, ''), coalesce(bridge, 0), retired, stamp, runs, process
	FROM lineage._job WHERE target = ANY ($1) AND has_runs ORDER BY target, shape`

const selectFollowingEdgesSQL = `
	SELECT e.target, e.shape, ordinal, e.first_seen, source, heir, source_namespace, source_name,
	       object_only, follows_rebuilds, fills, reused, carrier, carried_at, flows, indirect_flows,
	       source_ids, source_columns, target_ids, target_columns, indirect_ids, indirect_columns
	FROM (SELECT target, shape FROM lineage._job WHERE target = ANY ($1) AND has_runs OFFSET 0) j
	JOIN lineage._edge e ON (e.target, e.shape) = (j.target, j.shape)
	ORDER BY e.target, e.shape, ordinal`

// loadFollowingJobs reads back the jobs of some targets that follow values, with their edges.
func loadFollowingJobs(ctx context.Context, tx pgx.Tx, targets []key) ([]*tracedJob, error) {
	var (
		batch pgx.Batch
		jobs  []*tracedJob
		byKey = map[jobKey]*tracedJob{}
	)
	batch.Queue(selectFollowingJobsSQL, targets).Query(func(rows pgx.Rows) (err error) {
		jobs, err = pgx.CollectRows(rows, scanJob)
		for _, j := range jobs {
			byKey[j.jobKey] = j
		}
		return err
	})
	batch.Queue(selectFollowingEdgesSQL, targets).Query(func(rows pgx.Rows) error {
		for rows.Next() {
			if err := scanEdge(rows, byKey); err != nil {
				return err
			}
		}
		return rows.Err()
	})
	if err := send(ctx, tx, &batch); err != nil {
		return nil, fmt.Errorf("read jobs: %w", err)
	}
	return jobs, nil
}

func scanJob(row pgx.CollectableRow) (*tracedJob, error) {
	j := &tracedJob{seenJob: seenJob{job: &job{}}}
	var at, runs []byte
	err := row.Scan(&j.target, &j.shape, &j.of.tenant, &j.of.namespace, &j.of.qualified, &j.kind, &j.by.origin,
		&j.by.scope, &j.rank, &j.fill, &j.role, &j.retired, &at, &runs, &j.process)
	if err != nil {
		return nil, err
	}
	if j.role != statedJob {
		var process bridgeProcess
		if err := json.Unmarshal(j.process, &process); err != nil {
			return nil, err
		}
		j.through, j.left = process.Through, process.Bridge == leftByRebuild
	}
	j.at = stamp(at)
	j.runs, err = decodeTimeline(runs)
	return j, err
}

func scanEdge(row pgx.Row, jobs map[jobKey]*tracedJob) error {
	var (
		k             jobKey
		e             edge
		ordinal       int32
		firstSeen     *time.Time
		heir, carrier *key
		carriedAt     []byte
		lists         [6][]*string
	)
	err := row.Scan(&k.target, &k.shape, &ordinal, &firstSeen, &e.source, &heir, &e.of.namespace, &e.of.qualified,
		&e.objectOnly, &e.followsRebuilds, &e.fills, &e.reused, &carrier, &carriedAt, &e.flows, &e.indirectFlows,
		&lists[0], &lists[1], &lists[2], &lists[3], &lists[4], &lists[5])
	j := jobs[k]
	if err != nil || j == nil {
		return err
	}
	e.heir, e.carrier, e.carriedAt = *cmp.Or(heir, &key{}), *cmp.Or(carrier, &key{}), stamp(carriedAt)
	e.sources = columnList{ids: textsOf(lists[0], len(e.flows)), names: textsOf(lists[1], len(e.flows))}
	e.targets = columnList{ids: textsOf(lists[2], len(e.flows)), names: textsOf(lists[3], len(e.flows))}
	e.indirect = columnList{
		ids: textsOf(lists[4], len(e.indirectFlows)), names: textsOf(lists[5], len(e.indirectFlows)),
	}
	j.edges, j.ordinals = append(j.edges, e), append(j.ordinals, ordinal)
	// The edge stands for older copies of itself, whose runs are no longer known.
	if firstSeen != nil && j.runs != nil && firstSeen.Before(j.runs.first().time()) {
		j.runs = j.runs.union(timeline{{markAt(*firstSeen), j.runs.first()}})
	}
	return nil
}

// textsOf undoes copyRows.textsOrNull for a list of n.
func textsOf(stored []*string, n int) []string {
	texts := make([]string, n)
	for i, text := range stored {
		if text != nil {
			texts[i] = *text
		}
	}
	return texts
}
