package pgstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	jobTable = `lineage._job (target, shape, first_seen, last_seen, handle, kind, retired, whole, from_runs,
		tenant, namespace, target_name, gap_ids, gap_names, gap_reasons, stamp, process,
		origin, scope, rank, expressions, runs, fill, bridge)`
	edgeTable = `lineage._edge (target, shape, source, heir, ordinal, object_only, follows_rebuilds,
		source_namespace, source_name, source_ids, source_columns, target_ids, target_columns, flows,
		indirect_ids, indirect_columns, indirect_flows, flow, fills, reused, carrier, carried_at)`
)

const selectJobsSQL = `
	SELECT j.target, j.shape, j.stamp, j.first_seen, j.whole, j.retired, j.runs
	FROM unnest($1::uuid[], $2::uuid[]) u(target, shape)
	JOIN lineage._job j ON (j.target, j.shape) = (u.target, u.shape)`

const repeatJobsSQL = `
	UPDATE lineage._job j
	SET (first_seen, runs, last_seen, stamp, process, retired, scope, outdated_at, expressions) =
	    (u.first_seen, u.runs, u.last_seen, u.stamp, u.process, u.retired, u.scope, NULL,
	     CASE WHEN j.expressions = u.expressions THEN j.expressions ELSE u.expressions END)
	FROM unnest($1::uuid[], $2::uuid[], $3::timestamptz[], $4::bytea[], $5::timestamptz[], $6::bytea[], $7::jsonb[],
	            $8::boolean[], $9::text[], $10::jsonb[])
	     u(target, shape, first_seen, runs, last_seen, stamp, process, retired, scope, expressions)
	WHERE (j.target, j.shape) = (u.target, u.shape)`

const backdateJobsSQL = `
	UPDATE lineage._job j SET first_seen = u.first_seen, runs = u.runs
	FROM unnest($1::uuid[], $2::uuid[], $3::timestamptz[], $4::bytea[]) u(target, shape, first_seen, runs)
	WHERE (j.target, j.shape) = (u.target, u.shape)`

const deleteJobsSQL = `
	SELECT lineage._remove_jobs(ARRAY(
	  SELECT j.ctid FROM unnest($1::uuid[], $2::uuid[]) u(target, shape) JOIN lineage._job j USING (target, shape)))`

type storedJob struct {
	at             stamp
	firstSeen      time.Time
	whole, retired bool
	runs           timeline
}

// jobArrays are jobs as the arguments of an unnest.
type jobArrays struct {
	targets, shapes                      []key
	firstSeen, lastSeen                  []time.Time
	runs, stamps, processes, expressions [][]byte
	retired                              []bool
	scopes                               []string
}

func (a *jobArrays) addKey(k jobKey) {
	a.targets, a.shapes = append(a.targets, k.target), append(a.shapes, k.shape)
}

func (a *jobArrays) add(j *seenJob) {
	a.addKey(j.jobKey)
	a.firstSeen, a.lastSeen = append(a.firstSeen, j.firstSeen), append(a.lastSeen, j.lastSeen)
	a.stamps, a.processes = append(a.stamps, []byte(j.at)), append(a.processes, j.process)
	a.runs, a.expressions = append(a.runs, j.runs.encode()), append(a.expressions, j.expressions)
	a.retired, a.scopes = append(a.retired, j.retired), append(a.scopes, j.by.scope)
}

// jobWrites are the changes to _job and _edge.
type jobWrites struct {
	// all has the jobs that no mark has ended, changed or not.
	all, added                    []*seenJob
	repeated, backdated, replaced jobArrays
}

// saveJobs saves the jobs that are newer than what is stored, and than every mark. One
// that follows values is kept even below a mark, since it may give a bridge. So is a run's,
// since the mark may be taken back. Their edges are left for flushEdges.
func saveJobs(
	ctx context.Context, tx pgx.Tx, jobs map[jobKey]*seenJob, objects objectSet, known *limits,
) (*jobWrites, error) {
	sorted := make([]*seenJob, 0, len(jobs))
	for _, j := range jobs {
		j.retired = j.at < max(objects[j.target].markFor(j.by.scope), known.withdrawn[j.handle])
		if !j.retired || j.runs != nil || j.fromRuns {
			objects.markPurged(j)
			sorted = append(sorted, j)
		}
	}
	slices.SortFunc(sorted, func(a, b *seenJob) int {
		return cmp.Or(compareKeys(a.target, b.target), compareKeys(a.shape, b.shape))
	})
	stored, err := loadJobs(ctx, tx, sorted, objects)
	if err != nil {
		return nil, err
	}
	w := jobWrites{all: sorted}
	if w.replaced, err = takeOverOutdated(ctx, tx, sorted, known.anyOutdated); err != nil {
		return nil, err
	}
	for _, j := range sorted {
		w.merge(j, stored[j.jobKey])
	}
	return &w, w.flushJobs(ctx, tx, &pgx.Batch{})
}

// merge takes a job with what its row held, which is nil if it has none.
func (w *jobWrites) merge(j *seenJob, was *storedJob) {
	if was == nil {
		w.added = append(w.added, j)
		return
	}
	j.isPlainRepeat = j.runs != nil && was.runs != nil && was.whole && !was.retired && j.runs.first() > was.runs.last()
	if was.firstSeen.Before(j.firstSeen) {
		j.firstSeen = was.firstSeen
	}
	isNewer := j.at > was.at
	if isNewer || was.runs != nil {
		j.runs = j.runs.union(was.runs)
	} else {
		j.runs = nil // a replay must not undo a collection
	}
	switch {
	case isNewer && was.whole:
		w.repeated.add(j)
	case isNewer: // the repeat brings back the edges that were removed
		w.replaced.addKey(j.jobKey)
		w.added = append(w.added, j)
	case j.firstSeen.Before(was.firstSeen) || !slices.Equal(j.runs, was.runs):
		w.backdated.add(j)
	}
}

// flushJobs sends batch along with its own changes.
func (w *jobWrites) flushJobs(ctx context.Context, tx pgx.Tx, batch *pgx.Batch) error {
	back, again := &w.backdated, &w.repeated
	queueFor(batch, deleteJobsSQL, w.replaced.targets, w.replaced.shapes)
	queueFor(batch, backdateJobsSQL, back.targets, back.shapes, back.firstSeen, back.runs)
	queueFor(batch, repeatJobsSQL, again.targets, again.shapes, again.firstSeen, again.runs,
		again.lastSeen, again.stamps, again.processes, again.retired, again.scopes, again.expressions)
	if err := send(ctx, tx, batch); err != nil {
		return fmt.Errorf("change jobs: %w", err)
	}
	return copyInto(ctx, tx, jobTable, w.added, (*seenJob).write)
}

func (w *jobWrites) flushEdges(ctx context.Context, tx pgx.Tx) error {
	return copyInto(ctx, tx, edgeTable, w.added, (*seenJob).writeEdges)
}

// queueForget applies what users have had forgotten to the jobs that were added.
func (w *jobWrites) queueForget(last *pgx.Batch) {
	targets := map[key]bool{}
	for _, j := range w.added {
		targets[j.target] = true
	}
	queueFor(last, `SELECT lineage._forget($1)`, sortedKeys(targets))
}

func loadJobs(ctx context.Context, tx pgx.Tx, jobs []*seenJob, objects objectSet) (map[jobKey]*storedJob, error) {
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
		stored   = make(map[jobKey]*storedJob, len(wanted.targets))
		k        jobKey
		at, runs []byte
		was      storedJob
	)
	rows, _ := tx.Query(ctx, selectJobsSQL, wanted.targets, wanted.shapes)
	into := []any{&k.target, &k.shape, &at, &was.firstSeen, &was.whole, &was.retired, &runs}
	_, err := pgx.ForEachRow(rows, into, func() (err error) {
		was.at = stamp(at)
		was.runs, err = decodeTimeline(runs)
		stored[k] = new(was)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read jobs: %w", err)
	}
	return stored, nil
}

func (objects objectSet) markPurged(j *seenJob) {
	for i := range j.edges {
		e := &j.edges[i]
		if source := objects[e.source]; source != nil && j.at < source.purgedBefore && !e.followsRebuilds {
			e.purged = true
		}
	}
}

func (j *seenJob) writeEdges(edges *copyRows) {
	for ordinal := range j.edges {
		e := &j.edges[ordinal]
		if e.purged {
			continue
		}
		var strongest int16
		if len(e.flows) > 0 {
			strongest = slices.Max(e.flows)
		}
		edges.begin(22).key(j.target).key(j.shape).key(e.source).keyOrNull(e.heir).integer(ordinal)
		edges.flag(e.objectOnly).flag(e.followsRebuilds).text(e.of.namespace).text(e.of.qualified)
		edges.textsOrNull(e.sources.ids).textsOrNull(e.sources.names)
		edges.textsOrNull(e.targets.ids).textsOrNull(e.targets.names).smallintsOrNull(e.flows)
		edges.textsOrNull(e.indirect.ids).textsOrNull(e.indirect.names).smallintsOrNull(e.indirectFlows)
		edges.smallintOrNull(strongest).textsOrNull(e.fills).flag(e.reused)
		edges.keyOrNull(e.carrier).textOrNull(string(e.carriedAt))
	}
}

func (j *seenJob) write(row *copyRows) {
	whole := !slices.ContainsFunc(j.edges, func(e edge) bool { return e.purged })
	row.begin(24).key(j.target).key(j.shape).time(j.firstSeen).time(j.lastSeen).keyOrNull(j.handle)
	row.smallint(kindCodes[j.kind]).flag(j.retired).flag(whole).flag(j.fromRuns)
	row.text(j.of.tenant).text(j.of.namespace).text(j.of.qualified)
	row.textsOrNull(j.gaps.ids).textsOrNull(j.gaps.names).textsOrNull(j.reasons).text(string(j.at)).jsonb(j.process)
	row.text(string(j.by.origin)).text(j.by.scope).smallint(j.rank).jsonbOrNull(j.expressions)
	row.textOrNull(string(j.runs.encode())).textOrNull(j.fill).smallintOrNull(int16(j.role))
}
