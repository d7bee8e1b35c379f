package pgstore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	jobTable = `lineage._job (target, shape, first_seen, last_seen, handle, kind, retired, whole, from_runs,
		tenant, namespace, target_name, gap_ids, gap_names, gap_reasons, stamp, process)`
	edgeTable = `lineage._edge (target, shape, source, heir, ordinal, object_only, follows_rebuilds, source_namespace, source_name,
		source_ids, source_columns, target_ids, target_columns, flows, indirect_ids, indirect_columns, indirect_flows, flow)`
)

const selectJobsSQL = `
	SELECT j.target, j.shape, j.stamp, j.first_seen, j.whole
	FROM unnest($1::uuid[], $2::uuid[]) u(target, shape)
	JOIN lineage._job j ON (j.target, j.shape) = (u.target, u.shape)`

const repeatJobsSQL = `
	UPDATE lineage._job j
	SET first_seen = u.first_seen, last_seen = u.last_seen, stamp = u.stamp, process = u.process, retired = false
	FROM unnest($1::uuid[], $2::uuid[], $3::timestamptz[], $4::timestamptz[], $5::bytea[], $6::jsonb[])
	     u(target, shape, first_seen, last_seen, stamp, process)
	WHERE (j.target, j.shape) = (u.target, u.shape)`

const backdateJobsSQL = `
	UPDATE lineage._job j SET first_seen = u.first_seen
	FROM unnest($1::uuid[], $2::uuid[], $3::timestamptz[]) u(target, shape, first_seen)
	WHERE (j.target, j.shape) = (u.target, u.shape)`

const deleteJobsSQL = `
	WITH gone AS (
	  DELETE FROM lineage._job j USING unnest($1::uuid[], $2::uuid[]) u(target, shape)
	  WHERE (j.target, j.shape) = (u.target, u.shape) RETURNING j.target, j.shape)
	DELETE FROM lineage._edge e USING gone WHERE (e.target, e.shape) = (gone.target, gone.shape)`

type storedJob struct {
	at        stamp
	firstSeen time.Time
	whole     bool
}

// jobArrays are jobs as the arguments of an unnest.
type jobArrays struct {
	targets, shapes     []key
	firstSeen, lastSeen []time.Time
	stamps, processes   [][]byte
}

func (a *jobArrays) addKey(k jobKey) {
	a.targets, a.shapes = append(a.targets, k.target), append(a.shapes, k.shape)
}

func (a *jobArrays) add(j *seenJob) {
	a.addKey(j.jobKey)
	a.firstSeen, a.lastSeen = append(a.firstSeen, j.firstSeen), append(a.lastSeen, j.lastSeen)
	a.stamps, a.processes = append(a.stamps, []byte(j.at)), append(a.processes, j.process)
}

// saveJobs saves the jobs that are newer than what is stored, and than every mark.
func saveJobs(ctx context.Context, tx pgx.Tx, jobs map[jobKey]*seenJob, objects objectSet, withdrawn map[key]stamp) error {
	sorted := slices.DeleteFunc(slices.Collect(maps.Values(jobs)), func(j *seenJob) bool {
		target := objects[j.target]
		return j.at < max(target.purgedBefore, target.retiredBefore, withdrawn[j.handle])
	})
	slices.SortFunc(sorted, func(a, b *seenJob) int {
		return cmp.Or(compareKeys(a.target, b.target), compareKeys(a.shape, b.shape))
	})
	stored, err := loadJobs(ctx, tx, sorted, objects)
	if err != nil {
		return err
	}
	var (
		batch                         pgx.Batch
		added                         []*seenJob
		repeated, backdated, replaced jobArrays
	)
	for _, j := range sorted {
		was, exists := stored[j.jobKey]
		if exists && was.firstSeen.Before(j.firstSeen) {
			j.firstSeen = was.firstSeen
		}
		switch {
		case !exists:
			added = append(added, j)
		case j.at <= was.at:
			if j.firstSeen.Before(was.firstSeen) {
				backdated.add(j)
			}
		case was.whole:
			repeated.add(j)
		default: // the repeat brings back the edges that were removed
			replaced.addKey(j.jobKey)
			added = append(added, j)
		}
	}
	queueFor(&batch, deleteJobsSQL, replaced.targets, replaced.shapes)
	queueFor(&batch, backdateJobsSQL, backdated.targets, backdated.shapes, backdated.firstSeen)
	queueFor(&batch, repeatJobsSQL, repeated.targets, repeated.shapes,
		repeated.firstSeen, repeated.lastSeen, repeated.stamps, repeated.processes)
	if err := send(ctx, tx, &batch); err != nil {
		return fmt.Errorf("change jobs: %w", err)
	}
	if err := copyInto(ctx, tx, jobTable, added, objects.writeJob); err != nil {
		return err
	}
	return copyInto(ctx, tx, edgeTable, added, objects.writeEdges)
}

func loadJobs(ctx context.Context, tx pgx.Tx, jobs []*seenJob, objects objectSet) (map[jobKey]storedJob, error) {
	var wanted jobArrays
	for _, j := range jobs {
		if objects[j.target].stored != nil {
			wanted.addKey(j.jobKey)
		}
	}
	if len(wanted.targets) == 0 {
		return nil, nil
	}
	var (
		stored = make(map[jobKey]storedJob, len(wanted.targets))
		k      jobKey
		at     []byte
		was    storedJob
	)
	rows, _ := tx.Query(ctx, selectJobsSQL, wanted.targets, wanted.shapes)
	_, err := pgx.ForEachRow(rows, []any{&k.target, &k.shape, &at, &was.firstSeen, &was.whole}, func() error {
		was.at = stamp(at)
		stored[k] = was
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read jobs: %w", err)
	}
	return stored, nil
}

// purges reports whether an edge arrives after its source's purge has ended it.
func (objects objectSet) purges(j *seenJob, e *edge) bool {
	source := objects[e.source]
	return source != nil && j.at < source.purgedBefore && !e.followsRebuilds
}

func (objects objectSet) writeEdges(j *seenJob, edges *copyRows) {
	for ordinal := range j.edges {
		e := &j.edges[ordinal]
		if objects.purges(j, e) {
			continue
		}
		edges.begin(18).key(j.target).key(j.shape).key(e.source).keyOrNull(e.heir).integer(ordinal)
		edges.flag(e.objectOnly).flag(e.followsRebuilds).text(e.of.namespace).text(e.of.qualified)
		edges.textsOrNull(e.sources.ids).textsOrNull(e.sources.names)
		edges.textsOrNull(e.targets.ids).textsOrNull(e.targets.names).smallintsOrNull(e.flows)
		edges.textsOrNull(e.indirect.ids).textsOrNull(e.indirect.names).smallintsOrNull(e.indirectFlows)
		if len(e.flows) == 0 {
			edges.null()
		} else {
			edges.smallint(slices.Max(e.flows))
		}
	}
}

func (objects objectSet) writeJob(j *seenJob, row *copyRows) {
	retired, whole := false, true
	for i := range j.edges {
		whole = whole && !objects.purges(j, &j.edges[i])
	}
	row.begin(17).key(j.target).key(j.shape).time(j.firstSeen).time(j.lastSeen).keyOrNull(j.handle).smallint(kindCodes[j.kind])
	row.flag(retired).flag(whole).flag(j.fromRuns).text(j.of.tenant).text(j.of.namespace).text(j.of.qualified)
	row.textsOrNull(j.gaps.ids).textsOrNull(j.gaps.names).textsOrNull(j.reasons).text(string(j.at)).jsonb(j.process)
}
