package pgstore

// No step depends on what an earlier page removed, so a dry run, which undoes
// each page, counts what a collection would. It cannot spend ghosts beforehand, and so
// counts as if they had been.
var sweeps = []sweep{
	{
		page: `SELECT key, tenant FROM lineage._object WHERE key > @after ORDER BY key LIMIT @size`,
		steps: []sweepStep{
			{"retired_edges", removeRetiredSQL},
			{"expired_edges", `SELECT lineage._remove_jobs(ARRAY(
				SELECT ctid FROM lineage._job WHERE target = ANY (@keys) AND kind = 1 AND last_seen < @dml))`},
			{"superseded_edges", removeSupersededSQL},
			{"", lullDroppedSQL},
			{"", removeEmptyJobsSQL},
			{"", removeSettledSQL},
		},
	},
	{
		page: `SELECT key, tenant FROM lineage._object
		       WHERE key > @after AND ended_at <= greatest(@dropped::timestamptz, @tombstone::timestamptz)
		       ORDER BY key LIMIT @size`,
		steps: []sweepStep{
			{"dropped_tables", purgeDroppedSQL},
			{"", `SELECT lineage._purge(@keys)`},
			{"tombstones", removeTombstonesSQL},
			{"former_names", removeAliasesSQL},
		},
	},
	{
		// A writer reads the graves after the withdrawals, and so misses none. No tenant is locked.
		page: `SELECT handle, '' FROM lineage._withdrawal
		       WHERE handle > @after AND stored_at <= @tombstone ORDER BY handle LIMIT @size`,
		steps: []sweepStep{{"tombstones", removeWithdrawalsSQL}},
	},
	{
		page: `SELECT run, min(tenant) FROM lineage._run_piece WHERE run > @after
		       GROUP BY run HAVING max(stored_at) <= @run ORDER BY run LIMIT @size`,
		steps: []sweepStep{{"runs", removeRunsSQL}},
	},
	{
		page: `SELECT lineage._key_of(id), '' FROM lineage._dead_letter
		       WHERE id > lineage._number_in(@after) AND stored_at <= @dead_letter ORDER BY id LIMIT @size`,
		steps: []sweepStep{{"dead_letters", removeDeadLettersSQL}},
	},
	{
		// A dump holds a dropped role as its number, which another server may have given to any role.
		page: `SELECT DISTINCT lineage._key_of(role::oid::bigint), '' FROM lineage._grant
		       WHERE role::oid::bigint > lineage._number_in(@after) AND role::oid NOT IN (SELECT oid FROM pg_roles)
		       ORDER BY 1 LIMIT @size`,
		steps: []sweepStep{{"", `DELETE FROM lineage._grant WHERE role::oid NOT IN (SELECT oid FROM pg_roles)`}},
	},
}

// What only uncollected runs have retired stays, since they may yet fail.
const removeRetiredSQL = `
	SELECT lineage._remove_jobs(ARRAY(
	  SELECT ctid FROM lineage._job j
	  WHERE target = ANY (@keys) AND retired AND (NOT has_runs OR @dry_run AND bridge IS NULL)
	    AND (origin <> 'openlineage' OR (
	      SELECT bool_or(r.run = lineage._key_of(0)) FROM lineage._run_job r
	      WHERE (r.target, r.ends) = (j.target, j.scope) AND r.stamp > j.stamp) IS NOT FALSE)))`

// An edge is superseded by a newer one into the same target that says the same of the
// same source, or of a source with the same name that is gone for good. Whatever ends
// the newer edge ends the older too, unless it can be withdrawn or taken back.
//
// A source is gone for good once it is purged and has given its bridges. A table that
// PostgreSQL has dropped need not wait for its purge, since it cannot come back. Any
// other that is only dropped may, so the edges that it would supersede just become dormant.
const removeSupersededSQL = `
	WITH shared AS (
	  SELECT target FROM lineage._job WHERE target = ANY (@keys) GROUP BY target HAVING count(*) > 1),
	ranked AS (
	  SELECT e.target, e.shape, e.ordinal, row_number() OVER alike AS age,
	         count(*) OVER alike AS copies, min(least(j.first_seen, e.first_seen)) OVER alike AS first_seen,
	         e.dormant, row_number() OVER alike_by_name > 1 AND NOT j.has_runs AS is_repeated
	  FROM shared
	  JOIN lineage._job j
	    ON j.target = shared.target AND j.handle IS NULL AND NOT j.from_runs AND j.bridge IS NULL AND NOT j.retired
	  JOIN lineage._edge e ON (e.target, e.shape) = (j.target, j.shape),
	  LATERAL (
	    SELECT (e.heir IS NOT NULL OR j.fill IS NOT NULL) AND coalesce((
	             SELECT NOT o.live AND o.id IS NOT NULL
	                    AND (o.purged_before >= o.dropped_as_of OR o.ended_at <= @dropped
	                         OR j.fill IS NOT NULL AND j.origin IN ('capture', 'scan'))
	             FROM lineage._object o WHERE o.key = e.source), true)
	           AND (@dry_run OR NOT EXISTS (SELECT FROM lineage._job i
	                                        WHERE i.target = e.source AND i.has_runs)),
	           e.heir IS NOT NULL AND NOT coalesce((SELECT o.live FROM lineage._object o WHERE o.key = e.source), false)
	    OFFSET 0) source(gone, dropped)
	  WINDOW alike AS (
	    PARTITION BY e.target, j.kind, j.scope, j.fill, e.heir, e.follows_rebuilds, e.object_only, e.source_namespace,
	                 CASE WHEN NOT source.gone THEN e.source END, CASE WHEN source.gone THEN e.source_name END,
	                 CASE WHEN NOT source.gone THEN e.source_ids END, e.source_columns,
	                 e.target_ids, e.target_columns, e.flows,
	                 CASE WHEN NOT source.gone THEN e.indirect_ids END, e.indirect_columns, e.indirect_flows
	    ORDER BY j.stamp DESC, e.shape, e.ordinal ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING),
	  alike_by_name AS (
	    PARTITION BY e.target, j.kind, j.scope, j.fill, e.heir, e.object_only,
	                 CASE WHEN NOT source.dropped THEN e.ctid END,
	                 e.source_columns, e.target_ids, e.target_columns, e.flows, e.indirect_columns, e.indirect_flows
	    ORDER BY j.stamp DESC, e.shape, e.ordinal)),
	kept AS (
	  UPDATE lineage._edge e SET first_seen = r.first_seen, dormant = r.dormant OR r.is_repeated FROM ranked r
	  WHERE r.age = 1 AND (r.copies > 1 OR r.is_repeated AND NOT r.dormant)
	    AND (e.target, e.shape, e.ordinal) = (r.target, r.shape, r.ordinal)),
	gone AS (
	  DELETE FROM lineage._edge e USING ranked r
	  WHERE r.age > 1 AND (e.target, e.shape, e.ordinal) = (r.target, r.shape, r.ordinal)
	  RETURNING e.target, e.shape),
	thinned AS (
	  UPDATE lineage._job j SET whole = false
	  FROM (SELECT DISTINCT target, shape FROM ranked WHERE age > 1 OR is_repeated) r
	  WHERE (j.target, j.shape) = (r.target, r.shape) AND j.whole)
	SELECT count(*) FROM gone`

// Each build leaves a dropped table with all its edges, which walks need not read.
const lullDroppedSQL = `
	UPDATE lineage._edge e SET dormant = true FROM lineage._object o
	WHERE o.key = ANY (@keys) AND NOT o.live AND o.id IS NOT NULL AND e.target = o.key AND NOT e.dormant
	  AND (SELECT NOT j.has_runs FROM lineage._job j WHERE (j.target, j.shape) = (e.target, e.shape))`

const removeEmptyJobsSQL = `
	DELETE FROM lineage._job j WHERE j.target = ANY (@keys) AND NOT j.whole AND j.gap_reasons IS NULL
	  AND NOT EXISTS (SELECT FROM lineage._edge e WHERE (e.target, e.shape) = (j.target, j.shape))`

const purgeDroppedSQL = `
	WITH purged AS (
	  UPDATE lineage._object SET purged_before = dropped_as_of
	  WHERE key = ANY (@keys) AND ended_at <= @dropped AND purged_before < dropped_as_of RETURNING 1)
	SELECT count(*) FROM purged`

// With a purged object's row go the edges that are hidden for want of it: those of
// events newer than its purge. Those that follow rebuilds wait for its name, and those
// that follow values stay so that their bridges can be told from a live path.
const removeTombstonesSQL = `
	WITH gone AS (
	  DELETE FROM lineage._object o
	  WHERE key = ANY (@keys) AND ended_at <= @tombstone AND purged_before >= dropped_as_of
	    AND (@dry_run OR NOT EXISTS (SELECT FROM lineage._job j WHERE j.target = o.key AND j.has_runs))
	  RETURNING key, greatest(purged_before, seen_at) AS last_stamp),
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
	SELECT lineage._bury(array_agg(key), array_agg(last_stamp)) FROM gone`

const removeAliasesSQL = `
	WITH gone AS (
	  DELETE FROM lineage._object a
	  WHERE a.key = ANY (@keys) AND a.is_alias AND a.ended_at <= @tombstone
	    AND NOT EXISTS (SELECT FROM lineage._object o WHERE o.name_key = a.key AND o.holds_name)
	    AND NOT EXISTS (SELECT FROM lineage._job j WHERE j.target = a.key)
	    AND NOT EXISTS (SELECT FROM lineage._edge e WHERE e.source = a.key)
	  RETURNING 1)
	SELECT count(*) FROM gone`

const removeWithdrawalsSQL = `
	WITH gone AS (
	  DELETE FROM lineage._withdrawal WHERE handle IN (
	    SELECT handle FROM lineage._withdrawal WHERE handle = ANY (@keys) AND stored_at <= @tombstone
	    FOR UPDATE SKIP LOCKED)
	  RETURNING handle, withdrawn_before)
	SELECT lineage._bury(array_agg(handle), array_agg(withdrawn_before)) FROM gone`

const removeDeadLettersSQL = `
	WITH gone AS (
	  DELETE FROM lineage._dead_letter
	  WHERE id = ANY (ARRAY(SELECT lineage._number_in(key) FROM unnest(@keys::uuid[]) key)) RETURNING 1)
	SELECT count(*) FROM gone`

// What a run gave stays. It can no longer be taken back, so the newest such gift
// to each job is all that needs keeping. The run 0 stands for them all.
const removeRunsSQL = `
	WITH old AS (
	  SELECT run FROM lineage._run_piece WHERE run = ANY (@keys) GROUP BY run HAVING max(stored_at) <= @run),
	pieces AS (DELETE FROM lineage._run_piece p USING old WHERE p.run = old.run),
	given AS (DELETE FROM lineage._run_job r USING old WHERE r.run = old.run RETURNING r.*),
	settled AS (
	  INSERT INTO lineage._run_job AS r
	  SELECT DISTINCT ON (target, shape) lineage._key_of(0), target, shape, last_seen, stamp, process, ends
	  FROM given g
	  WHERE g.ends <> '' OR EXISTS (SELECT FROM lineage._job j WHERE (j.target, j.shape) = (g.target, g.shape))
	  ORDER BY target, shape, stamp DESC
	  ON CONFLICT (run, target, shape) DO UPDATE
	  SET last_seen = excluded.last_seen, stamp = excluded.stamp, process = excluded.process
	  WHERE r.stamp < excluded.stamp)
	SELECT count(*) FROM old`

// What collected runs gave a job goes with that job, and their overwrites with the last job of that scope.
const removeSettledSQL = `
	DELETE FROM lineage._run_job r WHERE r.run = lineage._key_of(0) AND r.target = ANY (@keys)
	  AND NOT EXISTS (SELECT FROM lineage._job j WHERE (j.target, j.shape) = (r.target, r.shape))
	  AND (r.ends IS NULL OR NOT EXISTS (SELECT FROM lineage._job j WHERE (j.target, j.scope) = (r.target, r.ends)))`
