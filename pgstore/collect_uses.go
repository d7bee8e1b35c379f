package pgstore

// useSweeps bound what is kept beside the graph: dependents, their uses, blind spots
// and annotations.
var useSweeps = []sweep{
	{
		page: `SELECT key, tenant FROM lineage._dependent WHERE key > @after ORDER BY key LIMIT @size`,
		steps: []sweepStep{
			{"old_dependents", removeOldDependentsSQL},
			{"superseded_uses", removeSupersededUsesSQL},
		},
	},
	{
		page:  `SELECT key, tenant FROM lineage._annotation WHERE key > @after ORDER BY key LIMIT @size`,
		steps: []sweepStep{{"old_annotations", removeOldAnnotationsSQL}, {"old_annotations", removeCoveredSQL}},
	},
	{
		// One counts for 35 days after its end, and is then kept as long as a tombstone.
		page: `SELECT key, tenant FROM lineage._blind_spot
		       WHERE key > @after AND until <= @tombstone::timestamptz - interval '35 days' ORDER BY key LIMIT @size`,
		steps: []sweepStep{{"old_blind_spots", `
			WITH gone AS (
			  DELETE FROM lineage._blind_spot
			  WHERE key = ANY (@keys) AND until <= @tombstone::timestamptz - interval '35 days' RETURNING 1)
			SELECT count(*) FROM gone`}},
	},
}

// An ended dependent is a tombstone. A query goes once nothing has stated it for its
// retention, but never while it still counts. Calls of a routine stay with their
// callers, since the routine may be made again.
const removeOldDependentsSQL = `
	WITH gone AS (
	  DELETE FROM lineage._dependent
	  WHERE key = ANY (@keys) AND (
	    ended AND stated_at <= @tombstone
	    OR kind = 'query' AND stated_at < @query AND last_seen < now() - greatest(interval '35 days', 2 * longest_pause))
	  RETURNING key),
	uses AS (DELETE FROM lineage._use u USING gone WHERE u.dependent = gone.key),
	calls AS (DELETE FROM lineage._call c USING gone WHERE c.caller = gone.key)
	SELECT count(*) FROM gone`

// A query gains a use each time that a table which it names is rebuilt. Once such a
// table is dropped its use counts by name alone, so one of each name and columns will do.
const removeSupersededUsesSQL = `
	WITH ranked AS (
	  SELECT u.dependent, u.shape, row_number() OVER (
	           PARTITION BY u.dependent, u.name_key, u.own, u.column_names, u.hows ORDER BY u.shape) AS copy
	  FROM lineage._use u
	  WHERE u.dependent = ANY (@keys)
	    AND NOT coalesce((SELECT o.live FROM lineage._object o WHERE o.key = u.object), false)),
	gone AS (
	  DELETE FROM lineage._use u USING ranked r
	  WHERE r.copy > 1 AND (u.dependent, u.shape) = (r.dependent, r.shape) RETURNING 1)
	SELECT count(*) FROM gone`

// The annotation of a dropped table still counts by name, so the newest such of each
// speaker and name stays: that of a live table may yet move to another name. The
// catalog's own need not stay, since it speaks again of every new table.
const removeOldAnnotationsSQL = `
	WITH gone AS (
	  DELETE FROM lineage._annotation a
	  WHERE a.key = ANY (@keys)
	    AND NOT coalesce((SELECT o.live FROM lineage._object o WHERE o.key = a.object), false)
	    AND (a.origin IN ('capture', 'scan') AND a.stored_at <= @dropped
	           AND coalesce((SELECT o.ended_at <= @dropped FROM lineage._object o WHERE o.key = a.object), true)
	         OR EXISTS (SELECT FROM lineage._annotation newer
	                    WHERE newer.name_key = a.name_key AND newer.speaker = a.speaker AND newer.stamp > a.stamp
	                      AND NOT newer.partial
	                      AND NOT coalesce((SELECT o.live FROM lineage._object o WHERE o.key = newer.object), false)))
	  RETURNING 1)
	SELECT count(*) FROM gone`

// A partial annotation goes once a newer one has replaced it, or newer ones have spoken of all that it does.
const removeCoveredSQL = `
	WITH gone AS (
	  DELETE FROM lineage._annotation a
	  WHERE a.key = ANY (@keys) AND a.partial AND NOT EXISTS (
	    SELECT FROM unnest(a.column_names, a.column_types, a.column_descriptions) said(name, type, description)
	    WHERE NOT EXISTS (
	      SELECT FROM lineage._annotation newer, array_position(newer.column_names, said.name) place
	      WHERE (newer.object, newer.speaker) = (a.object, a.speaker) AND newer.stamp > a.stamp
	        AND (NOT newer.partial OR (said.type IS NULL OR newer.column_types[place] IS NOT NULL)
	                              AND (said.description IS NULL OR newer.column_descriptions[place] IS NOT NULL))))
	  RETURNING 1)
	SELECT count(*) FROM gone`
