-- The strings in a JSON list of lists, each once.
CREATE FUNCTION lineage._strings_in(lists jsonb) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ARRAY(SELECT DISTINCT string #>> '{}' FROM jsonb_path_query(lists, '$[*][*] ? (@ != null)') string ORDER BY 1);

CREATE OR REPLACE VIEW lineage.gaps WITH (security_barrier) AS
SELECT j.qualified AS target, g.target_column, g.reason,
       (array_agg(j.process ->> 'query_id' ORDER BY j.stamp DESC))[1] AS query_id,
       j.namespace AS target_namespace, max(j.last_seen) AS last_seen,
       (array_agg(j.process ORDER BY j.stamp DESC))[1] - 'named_tables' AS process,
       CASE WHEN bool_or(j.process -> 'named_tables' = '[]') THEN '{}'
            WHEN bool_or(j.process ? 'named_tables') THEN lineage._strings_in(jsonb_agg(j.process -> 'named_tables'))
       END AS named_tables
FROM (SELECT t.key, t.tenant, t.namespace, t.qualified, t.column_ids, t.column_names,
             j.gap_reasons, j.gap_ids, j.gap_names, j.process, j.stamp, j.last_seen, j.retired
      FROM lineage._job j JOIN lineage._object t ON t.live AND t.key = j.target
      UNION ALL
      SELECT t.key, t.tenant, t.namespace, t.qualified, t.column_ids, t.column_names,
             j.gap_reasons, j.gap_ids, j.gap_names, j.process, j.stamp, j.last_seen, j.retired
      FROM lineage._job j JOIN lineage._object t ON t.holds_name AND t.name_key = j.target) j,
LATERAL (SELECT u.reason, u.name,
                j.column_names[lineage._position(j.column_ids, j.column_names, u.id, u.name)] COLLATE "default" AS target_column
         FROM unnest(j.gap_reasons, j.gap_ids, j.gap_names) u(reason, id, name)
         OFFSET 0) g
WHERE CASE WHEN j.tenant = (SELECT lineage.current_tenant()) THEN true END
  AND j.gap_reasons IS NOT NULL AND NOT j.retired AND (g.name IS NULL OR g.target_column IS NOT NULL)
GROUP BY j.key, j.qualified, j.namespace, g.target_column, g.reason;
COMMENT ON VIEW lineage.gaps IS 'Where some sources are unknown, so that lineage may be incomplete.';
COMMENT ON COLUMN lineage.gaps.target_column IS 'Null where the gap concerns the whole target.';
COMMENT ON COLUMN lineage.gaps.process IS 'The newest statement that had this gap.';
COMMENT ON COLUMN lineage.gaps.named_tables IS
  'The last parts of the names of the tables that its statements read or name. Empty if one of them names none.';
