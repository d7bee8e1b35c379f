-- The strings in a JSON list of lists, each once.
CREATE FUNCTION lineage._strings_in(lists jsonb) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ARRAY(SELECT DISTINCT string #>> '{}' FROM jsonb_path_query(lists, '$[*][*] ? (@ != null)') string ORDER BY 1);

-- Whether a plan that an engine bound gives values to one column of a live object.
CREATE FUNCTION lineage._bound_into(target uuid, column_name text) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
  RETURN EXISTS (
    SELECT FROM lineage._object t, lineage._job j,
    LATERAL (SELECT * FROM lineage._edge e WHERE (e.target, e.shape) = (j.target, j.shape) OFFSET 0) e,
    unnest(e.target_ids, e.target_columns) written(id, name)
    WHERE t.key = $1 AND j.target IN (t.key, CASE WHEN t.holds_name THEN t.name_key END)
      AND j.origin <> 'openlineage' AND lineage._job_holds(j.retired, j.stamp, t.rebuilt_before)
      AND CASE WHEN t.column_names[lineage._position(t.column_ids, t.column_names, written.id, written.name)] = $2
               THEN t.tenant = lineage.current_tenant() END);
END $$;

CREATE VIEW lineage._stored_gap WITH (security_barrier) AS
SELECT j.qualified AS target, g.target_column, g.reason,
       (array_agg(j.process ->> 'query_id' ORDER BY j.rank DESC, j.stamp DESC))[1] AS query_id,
       j.namespace AS target_namespace, max(j.last_seen) AS last_seen,
       (array_agg(j.process ORDER BY j.rank DESC, j.stamp DESC))[1] - '{named_tables,unlinked}'::text[] AS process,
       CASE WHEN bool_or(j.process -> 'named_tables' = '[]') THEN '{}'
            WHEN bool_or(j.process ? 'named_tables') THEN lineage._strings_in(jsonb_agg(j.process -> 'named_tables'))
       END AS named_tables,
       (SELECT jsonb_agg(jsonb_build_object('object', o.qualified, 'namespace', o.namespace))
        FROM unnest(lineage._strings_in(jsonb_agg(j.process -> 'unlinked'))::uuid[]) input,
        LATERAL (SELECT coalesce((SELECT s.principal FROM lineage._synonym s WHERE s.key = input), input)) stored(address),
        LATERAL (SELECT qualified, namespace FROM lineage._object WHERE key = address AND live
                 UNION ALL
                 SELECT qualified, namespace FROM lineage._object WHERE name_key = address AND holds_name) o
       ) AS other_inputs
FROM (SELECT t.key, t.tenant, t.namespace, t.qualified, t.column_ids, t.column_names,
             j.gap_reasons, j.gap_ids, j.gap_names, j.process, j.stamp, j.last_seen, j.rank, j.origin,
             lineage._job_holds(j.retired, j.stamp, t.rebuilt_before) AS holds
      FROM lineage._job j JOIN lineage._object t ON t.live AND t.key = j.target
      UNION ALL
      SELECT t.key, t.tenant, t.namespace, t.qualified, t.column_ids, t.column_names,
             j.gap_reasons, j.gap_ids, j.gap_names, j.process, j.stamp, j.last_seen, j.rank, j.origin,
             lineage._job_holds(j.retired, j.stamp, t.rebuilt_before) AS holds
      FROM lineage._job j JOIN lineage._object t ON t.holds_name AND t.name_key = j.target) j,
LATERAL (SELECT u.reason, u.name,
                j.column_names[lineage._position(j.column_ids, j.column_names, u.id, u.name)]
                  COLLATE "default" AS target_column
         FROM unnest(j.gap_reasons, j.gap_ids, j.gap_names) u(reason, id, name)
         OFFSET 0) g
WHERE CASE WHEN j.tenant = (SELECT lineage.current_tenant()) THEN true END
  AND j.gap_reasons IS NOT NULL AND j.holds AND (g.name IS NULL OR g.target_column IS NOT NULL)
  AND CASE WHEN j.origin = 'openlineage' AND g.name IS NOT NULL THEN NOT lineage._bound_into(j.key, g.target_column)
           ELSE true END
GROUP BY j.key, j.qualified, j.namespace, g.target_column, g.reason;

CREATE OR REPLACE VIEW lineage.gaps WITH (security_barrier) AS
SELECT * FROM (
  SELECT * FROM lineage._stored_gap
  UNION ALL
  SELECT target, NULL, reason, process ->> 'query_id', namespace, last_seen,
         process - '{named_tables,unlinked}'::text[], ARRAY[name], NULL
  FROM lineage._doubtful_names()) gaps;
COMMENT ON VIEW lineage.gaps IS 'Where some sources are unknown, so that lineage may be incomplete.';
COMMENT ON COLUMN lineage.gaps.target_column IS 'Null where the gap concerns the whole target.';
COMMENT ON COLUMN lineage.gaps.process IS 'The newest statement that had this gap.';
COMMENT ON COLUMN lineage.gaps.named_tables IS
  'The last parts of the names of the tables that its statements read or name. Empty if one of them names none.';
COMMENT ON COLUMN lineage.gaps.other_inputs IS
  'The live objects that its OpenLineage job reads and gives no edge, as a list of {object, namespace}, or null.';
