-- _link is each stored edge that holds, between the live objects that it now joins.
-- It has a branch for each way of reaching both ends, since the planner has no
-- statistics for a join to a union. It also misjudges a join on two columns, so
-- the job is fenced. Without statistics, a plain test of the tenant would be taken
-- to leave almost no rows.
--
-- Even an internal view is a barrier, since a role may be granted every table.
-- The planner ignores the barrier of a view that is a bare UNION ALL.
DO $do$ BEGIN EXECUTE 'CREATE VIEW lineage._link WITH (security_barrier) AS SELECT * FROM (' || (
  SELECT string_agg(format($branch$
    SELECT s.key AS source_key, s.namespace AS source_namespace, s.qualified AS source,
           s.column_ids AS source_current_ids, s.column_names AS source_current_names, s.column_masks AS source_masks,
           t.key AS target_key, t.namespace AS target_namespace, t.qualified AS target,
           t.column_ids AS target_current_ids, t.column_names AS target_current_names,
           %1$s AS replaced, e.object_only, e.flow, e.flows, e.source_columns, e.target_ids, e.target_columns,
           e.indirect_columns, e.indirect_flows,
           CASE WHEN NOT %1$s THEN e.source_ids END AS source_ids,
           CASE WHEN NOT %1$s THEN e.indirect_ids END AS indirect_ids,
           j.kind, least(j.first_seen, e.first_seen) AS first_seen, j.last_seen, j.stamp, j.process
    FROM lineage._edge e
    JOIN lineage._object s ON %2$s AND CASE WHEN s.tenant = (SELECT lineage.current_tenant()) THEN true END
    JOIN lineage._object t ON %3$s AND CASE WHEN t.tenant = (SELECT lineage.current_tenant()) THEN true END,
    LATERAL (SELECT * FROM lineage._job j WHERE (j.target, j.shape) = (e.target, e.shape) AND NOT j.retired OFFSET 0) j
    WHERE s.key <> t.key
      AND NOT (%1$s AND coalesce((SELECT o.live FROM lineage._object o WHERE o.key = e.source), false))
    $branch$, source.replaced, source.way, target.way), 'UNION ALL')
  FROM (VALUES ('false', 's.live AND s.key = e.source'), ('false', 's.holds_name AND s.name_key = e.source'),
               ('true', 's.holds_name AND s.name_key = e.heir')) source(replaced, way),
       (VALUES ('t.live AND t.key = e.target'), ('t.holds_name AND t.name_key = e.target')) target(way)) || ') branches';
END $do$;

-- The strongest flow among the pairs whose columns both still exist, or null.
CREATE FUNCTION lineage._surviving_flow(
  flows smallint[],
  ids_a text[], columns_a text[], current_ids_a text[], current_names_a text[],
  ids_b text[], columns_b text[], current_ids_b text[], current_names_b text[]) RETURNS smallint
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT max(p.flow) FROM unnest(flows, ids_a, columns_a, ids_b, columns_b) p(flow, id_a, name_a, id_b, name_b)
          WHERE lineage._position(current_ids_a, current_names_a, p.id_a, p.name_a) IS NOT NULL
            AND lineage._position(current_ids_b, current_names_b, p.id_b, p.name_b) IS NOT NULL);
END $$;

-- The same, at little cost where no column has gone.
CREATE FUNCTION lineage._direct_flow(
  strongest smallint, flows smallint[],
  ids_a text[], columns_a text[], current_ids_a text[], current_names_a text[],
  ids_b text[], columns_b text[], current_ids_b text[], current_names_b text[]) RETURNS smallint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN strongest IS NULL
              OR coalesce(ids_a <@ current_ids_a, columns_a <@ current_names_a)
             AND coalesce(ids_b <@ current_ids_b, columns_b <@ current_names_b) THEN strongest
            ELSE lineage._surviving_flow(flows, ids_a, columns_a, current_ids_a, current_names_a,
                                         ids_b, columns_b, current_ids_b, current_names_b) END;
