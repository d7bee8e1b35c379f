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

var (
	jobColumns = []string{
		"target", "shape", "first_seen", "last_seen", "handle", "kind", "retired", "whole", "from_runs",
		"tenant", "namespace", "target_name", "gap_ids", "gap_names", "gap_reasons", "stamp", "process",
	}
	edgeColumns = []string{
		"target", "shape", "source", "heir", "ordinal", "flow", "object_only", "follows_rebuilds",
		"source_namespace", "source_name", "source_ids", "source_columns", "target_ids", "target_columns", "flows",
		"indirect_ids", "indirect_columns", "indirect_flows",
	}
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

// saveJobs adds to w the jobs that are newer than what is stored, and than every mark.
func saveJobs(ctx context.Context, tx pgx.Tx, jobs map[jobKey]*seenJob, objects objectSet, withdrawn map[key]stamp, w *rowWrites) error {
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
	var repeated, backdated, replaced jobArrays
	for _, j := range sorted {
		was, exists := stored[j.jobKey]
		if exists && was.firstSeen.Before(j.firstSeen) {
			j.firstSeen = was.firstSeen
		}
		switch {
		case !exists:
			j.insert(w, objects)
		case j.at <= was.at:
			if j.firstSeen.Before(was.firstSeen) {
				backdated.add(j)
			}
		case was.whole:
			repeated.add(j)
		default: // the repeat brings back the edges that were removed
			replaced.addKey(j.jobKey)
			j.insert(w, objects)
		}
	}
	queueFor(&w.before, deleteJobsSQL, replaced.targets, replaced.shapes)
	queueFor(&w.before, backdateJobsSQL, backdated.targets, backdated.shapes, backdated.firstSeen)
	queueFor(&w.before, repeatJobsSQL, repeated.targets, repeated.shapes,
		repeated.firstSeen, repeated.lastSeen, repeated.stamps, repeated.processes)
	return nil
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

func (j *seenJob) insert(w *rowWrites, objects objectSet) {
	whole := true
	for ordinal := range j.edges {
		e := &j.edges[ordinal]
		if source := objects[e.source]; source != nil && j.at < source.purgedBefore && !e.followsRebuilds {
			whole = false
			continue
		}
		var strongest any
		if len(e.flows) > 0 {
			strongest = slices.Max(e.flows)
		}
		w.edges = append(w.edges, []any{
			j.target, j.shape, e.source, nullableKey(e.heir), int32(ordinal), strongest, e.objectOnly, e.followsRebuilds,
			e.of.namespace, e.of.qualified,
			nullableTexts(e.sources.ids), nullableTexts(e.sources.names),
			nullableTexts(e.targets.ids), nullableTexts(e.targets.names), nullableFlows(e.flows),
			nullableTexts(e.indirect.ids), nullableTexts(e.indirect.names), nullableFlows(e.indirectFlows),
		})
	}
	w.jobs = append(w.jobs, []any{
		j.target, j.shape, j.firstSeen, j.lastSeen, nullableKey(j.handle), kindCodes[j.kind], false, whole, j.fromRuns,
		j.of.tenant, j.of.namespace, j.of.qualified,
		nullableTexts(j.gaps.ids), nullableTexts(j.gaps.names), j.reasons, []byte(j.at), j.process,
	})
}

// nullableTexts stores "" as null, and an array of nothing else as null too.
func nullableTexts(texts []string) any {
	if !slices.ContainsFunc(texts, func(s string) bool { return s != "" }) {
		return nil
	}
	if !slices.Contains(texts, "") {
		return texts
	}
	pointers := make([]*string, len(texts))
	for i := range texts {
		if texts[i] != "" {
			pointers[i] = &texts[i]
		}
	}
	return pointers
}

func nullableFlows(flows []int16) any {
	if len(flows) == 0 {
		return nil
	}
	return flows
}
