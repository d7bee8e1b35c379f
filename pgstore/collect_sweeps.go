package pgstore

import "strings"

// No step depends on what an earlier page removed, so a dry run, which undoes
// each page, counts what a collection would.
var sweeps = []sweep{
	{
		page: `SELECT key, tenant FROM lineage._object WHERE key > @after ORDER BY key LIMIT @size`,
		steps: []sweepStep{
			{"retired_edges", removeJobsSQL(`j.retired`)},
			{"expired_edges", removeJobsSQL(`j.kind = 1 AND j.last_seen < @dml`)},
			{"superseded_edges", removeSupersededSQL},
			{"", removeJobsSQL(`NOT j.whole AND NOT EXISTS (SELECT FROM lineage._edge e WHERE (e.target, e.shape) = (j.target, j.shape))`)},
			{"", removeSettledSQL},
		},
	},
	{
		page: `SELECT key, tenant FROM lineage._object
		       WHERE key > @after AND ended_at <= greatest(@dropped::timestamptz, @tombstone::timestamptz) ORDER BY key LIMIT @size`,
		steps: []sweepStep{
			{"dropped_tables", countSQL(`
				UPDATE lineage._object SET purged_before = dropped_as_of
				WHERE key = ANY (@keys) AND ended_at <= @dropped AND purged_before < dropped_as_of`)},
			{"", strings.ReplaceAll(purgeIncomingSQL, "$1", "@keys")},
			{"", strings.ReplaceAll(purgeOutgoingSQL, "$1", "@keys")},
			{"tombstones", removeTombstonesSQL},
			{"former_names", removeAliasesSQL},
		},
	},
	{
		// A writer that misses a withdrawal is as if it came a moment later, so no tenant is locked.
		page: `SELECT handle, '' FROM lineage._withdrawal WHERE handle > @after AND stored_at <= @tombstone ORDER BY handle LIMIT @size`,
		steps: []sweepStep{
			{"tombstones", countSQL(`DELETE FROM lineage._withdrawal WHERE handle IN (
				SELECT handle FROM lineage._withdrawal WHERE handle = ANY (@keys) AND stored_at <= @tombstone FOR UPDATE SKIP LOCKED)`)},
		},
	},
	{
		page: `SELECT run, min(tenant) FROM lineage._run_piece WHERE run > @after
		       GROUP BY run HAVING max(stored_at) <= @run ORDER BY run LIMIT @size`,
		steps: []sweepStep{{"runs", removeRunsSQL}},
	},
	{
		// Dead letters are numbered, so each number stands in a key.
		page: `SELECT lpad(to_hex(id), 32, '0')::uuid, '' FROM lineage._dead_letter
		       WHERE id > ` + numberOf("@after") + ` AND stored_at <= @dead_letter ORDER BY id LIMIT @size`,
		steps: []sweepStep{
			{"dead_letters", countSQL(`DELETE FROM lineage._dead_letter
				WHERE id = ANY (ARRAY(SELECT ` + numberOf("k") + ` FROM unnest(@keys::uuid[]) k))`)},
		},
	},
	{
		// A dump holds a dropped role as its number, which another server may have given to any role.
		page: `SELECT DISTINCT lpad(to_hex(role::oid::bigint), 32, '0')::uuid, '' FROM lineage._grant
		       WHERE role::oid::bigint > ` + numberOf("@after") + ` AND ` + roleIsGoneSQL + ` ORDER BY 1 LIMIT @size`,
		steps: []sweepStep{{"", `DELETE FROM lineage._grant WHERE ` + roleIsGoneSQL}},
	},
}

const roleIsGoneSQL = `NOT EXISTS (SELECT FROM pg_roles r WHERE r.oid = role)`

func numberOf(key string) string {
	return `('x' || right(replace(` + key + `::uuid::text, '-', ''), 16))::bit(64)::bigint`
}

func countSQL(change string) string {
	return `WITH changed AS (` + change + ` RETURNING 1) SELECT count(*) FROM changed`
}

// removeJobsSQL removes the page's jobs that meet a condition, and counts their edges.
func removeJobsSQL(condition string) string {
	return `
	WITH jobs AS (DELETE FROM lineage._job j WHERE j.target = ANY (@keys) AND ` + condition + ` RETURNING j.target, j.shape),
	edges AS (DELETE FROM lineage._edge e USING jobs WHERE (e.target, e.shape) = (jobs.target, jobs.shape) RETURNING 1)
	SELECT count(*) FROM edges`
}

// An edge is superseded by a newer one into the same target that says the same
// of the same source, or of a purged source with the same name. Whatever ends the
// newer edge ends the older too, unless it can be withdrawn or taken back.
const removeSupersededSQL = `
	WITH shared AS (
	  SELECT target FROM lineage._job WHERE target = ANY (@keys) GROUP BY target HAVING count(*) > 1),
	ranked AS (
	  SELECT e.target, e.shape, e.ordinal, row_number() OVER alike AS age,
	         count(*) OVER alike AS copies, min(least(j.first_seen, e.first_seen)) OVER alike AS first_seen
	  FROM shared
	  JOIN lineage._job j ON j.target = shared.target AND j.handle IS NULL AND NOT j.from_runs
	  JOIN lineage._edge e ON (e.target, e.shape) = (j.target, j.shape),
	  LATERAL (SELECT e.heir IS NOT NULL AND coalesce((
	             SELECT NOT o.live AND (o.purged_before >= o.dropped_as_of OR o.ended_at <= @dropped)
	             FROM lineage._object o WHERE o.key = e.source), true) OFFSET 0) source(purged)
	  WINDOW alike AS (
	    PARTITION BY e.target, j.kind, e.heir, e.follows_rebuilds, e.object_only,
	                 CASE WHEN NOT source.purged THEN e.source END,
	                 CASE WHEN NOT source.purged THEN e.source_ids END, e.source_columns,
	                 e.target_ids, e.target_columns, e.flows,
	                 CASE WHEN NOT source.purged THEN e.indirect_ids END, e.indirect_columns, e.indirect_flows
	    ORDER BY j.stamp DESC, e.shape, e.ordinal ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)),
	kept AS (
	  UPDATE lineage._edge e SET first_seen = r.first_seen FROM ranked r
	  WHERE r.age = 1 AND r.copies > 1 AND (e.target, e.shape, e.ordinal) = (r.target, r.shape, r.ordinal)),
	gone AS (
	  DELETE FROM lineage._edge e USING ranked r
	  WHERE r.age > 1 AND (e.target, e.shape, e.ordinal) = (r.target, r.shape, r.ordinal)
	  RETURNING e.target, e.shape),
	thinned AS (
	  UPDATE lineage._job j SET whole = false FROM (SELECT DISTINCT * FROM gone) gone
	  WHERE (j.target, j.shape) = (gone.target, gone.shape))
	SELECT count(*) FROM gone`

// With a purged object's row go the edges that are hidden for want of it: those
// of events newer than its purge. Those that follow rebuilds wait for its name.
const removeTombstonesSQL = `
	WITH gone AS (
	  DELETE FROM lineage._object WHERE key = ANY (@keys) AND ended_at <= @tombstone AND purged_before >= dropped_as_of
	  RETURNING key),
	jobs AS (DELETE FROM lineage._job j USING gone WHERE j.target = gone.key),
	incoming AS (DELETE FROM lineage._edge e USING gone WHERE e.target = gone.key),
	run_jobs AS (DELETE FROM lineage._run_job r USING gone WHERE r.target = gone.key),
	outgoing AS (
	  DELETE FROM lineage._edge e USING gone
	  WHERE e.source = gone.key AND NOT e.follows_rebuilds AND e.target NOT IN (SELECT key FROM gone)
	  RETURNING e.target, e.shape),
	thinned AS (
	  UPDATE lineage._job j SET whole = false FROM (SELECT DISTINCT * FROM outgoing) o
	  WHERE (j.target, j.shape) = (o.target, o.shape))
	SELECT count(*) FROM gone`

var removeAliasesSQL = countSQL(`
	DELETE FROM lineage._object a
	WHERE a.key = ANY (@keys) AND a.is_alias AND a.ended_at <= @tombstone
	  AND NOT EXISTS (SELECT FROM lineage._object o WHERE o.name_key = a.key AND o.holds_name)
	  AND NOT EXISTS (SELECT FROM lineage._job j WHERE j.target = a.key)
	  AND NOT EXISTS (SELECT FROM lineage._edge e WHERE e.source = a.key)`)

// What a run gave stays. It can no longer be taken back, so the newest such gift
// to each job is all that needs keeping.
const removeRunsSQL = `
	WITH old AS (
	  SELECT run FROM lineage._run_piece WHERE run = ANY (@keys) GROUP BY run HAVING max(stored_at) <= @run),
	pieces AS (DELETE FROM lineage._run_piece p USING old WHERE p.run = old.run),
	given AS (DELETE FROM lineage._run_job r USING old WHERE r.run = old.run RETURNING r.*),
	settled AS (
	  INSERT INTO lineage._run_job AS r
	  SELECT DISTINCT ON (target, shape) ` + collectedRunsSQL + `, target, shape, last_seen, stamp, process
	  FROM given g WHERE EXISTS (SELECT FROM lineage._job j WHERE (j.target, j.shape) = (g.target, g.shape))
	  ORDER BY target, shape, stamp DESC
	  ON CONFLICT (run, target, shape) DO UPDATE
	  SET last_seen = excluded.last_seen, stamp = excluded.stamp, process = excluded.process
	  WHERE r.stamp < excluded.stamp)
	SELECT count(*) FROM old`

const collectedRunsSQL = `'00000000-0000-0000-0000-000000000000'`

// What collected runs gave a job goes with that job.
const removeSettledSQL = `
	DELETE FROM lineage._run_job r WHERE r.run = ` + collectedRunsSQL + ` AND r.target = ANY (@keys)
	  AND NOT EXISTS (SELECT FROM lineage._job j WHERE (j.target, j.shape) = (r.target, r.shape))`
