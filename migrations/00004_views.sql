-- +goose Up
-- +goose StatementBegin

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

CREATE VIEW lineage.objects WITH (security_barrier) AS
SELECT qualified AS object, domain, namespace, id, CASE WHEN live THEN 'ACTIVE' ELSE 'DROPPED' END AS status,
       catalog, database, name
FROM lineage._object
WHERE tenant = (SELECT lineage.current_tenant()) AND name IS NOT NULL AND NOT is_alias;
COMMENT ON VIEW lineage.objects IS 'Every table, view and stage under its current name, dropped ones included.';
COMMENT ON COLUMN lineage.objects.id IS 'The engine''s ID, or null for an object that is known by its name.';
COMMENT ON COLUMN lineage.objects.status IS 'ACTIVE or DROPPED.';

CREATE VIEW lineage.columns WITH (security_barrier) AS
SELECT o.qualified AS object, c.name COLLATE "default" AS column_name, nullif(c.id, '') COLLATE "default" AS column_id,
       c.masked, o.namespace, c.position::integer AS position
FROM lineage._object o, unnest(o.column_names, o.column_ids, o.column_masks) WITH ORDINALITY c(name, id, masked, position)
WHERE o.tenant = (SELECT lineage.current_tenant()) AND o.live;
COMMENT ON VIEW lineage.columns IS 'The current columns of live objects.';
COMMENT ON COLUMN lineage.columns.column_id IS 'The engine''s ID, or null for a column that is known by its name.';

CREATE VIEW lineage.edges WITH (security_barrier) AS
SELECT source, target, lineage._kind_name(max(kind)) AS kind, lineage._status(bool_and(replaced), false) AS source_status,
       min(first_seen) AS first_seen, max(last_seen) AS last_seen,
       (array_agg(process ORDER BY stamp DESC))[1] || jsonb_build_object('edge_kind', lineage._kind_name(max(kind))) AS process,
       source_namespace, target_namespace, bool_or(object_only) AS object_only
FROM lineage._link
WHERE object_only OR lineage._direct_flow(flow, flows, source_ids, source_columns, source_current_ids, source_current_names,
                                          target_ids, target_columns, target_current_ids, target_current_names) IS NOT NULL
GROUP BY source_key, target_key, source, target, source_namespace, target_namespace;
COMMENT ON VIEW lineage.edges IS 'One row for each pair of live objects between which values flow directly.';
COMMENT ON COLUMN lineage.edges.kind IS 'CTAS, CREATE_VIEW or DML. Later DML does not change the first two.';
COMMENT ON COLUMN lineage.edges.source_status IS 'ACTIVE, or REPLACED where the source was rebuilt under its name after the statement ran.';
COMMENT ON COLUMN lineage.edges.process IS 'The newest statement that made the edge.';
COMMENT ON COLUMN lineage.edges.object_only IS 'Some statement linked the two without saying which columns: any column may flow.';

CREATE VIEW lineage.column_edges WITH (security_barrier) AS
SELECT l.source, p.source_column, l.target, p.target_column, lineage._flow_name(max(p.flow)) AS flow,
       lineage._status(bool_and(l.replaced), bool_or(l.source_masks[p.source_position])) AS source_status,
       max(l.last_seen) AS last_seen, l.source_namespace, l.target_namespace, lineage._kind_name(max(l.kind)) AS kind,
       (array_agg(l.process ORDER BY l.stamp DESC))[1] || jsonb_build_object('edge_kind', lineage._kind_name(max(l.kind))) AS process
FROM lineage._link l,
LATERAL (SELECT flow, source_position,
                l.source_current_names[source_position] COLLATE "default" AS source_column,
                l.target_current_names[target_position] COLLATE "default" AS target_column
         FROM (SELECT u.flow,
                      lineage._position(l.source_current_ids, l.source_current_names, u.source_id, u.source_name) AS source_position,
                      lineage._position(l.target_current_ids, l.target_current_names, u.target_id, u.target_name) AS target_position
               FROM unnest(l.flows, l.source_ids, l.source_columns, l.target_ids, l.target_columns)
                    u(flow, source_id, source_name, target_id, target_name)
               OFFSET 0) placed
         WHERE source_position IS NOT NULL AND target_position IS NOT NULL) p
GROUP BY l.source_key, l.target_key, l.source, l.target, l.source_namespace, l.target_namespace, p.source_column, p.target_column;
COMMENT ON VIEW lineage.column_edges IS 'One row for each pair of live columns between which values flow directly.';
COMMENT ON COLUMN lineage.column_edges.flow IS 'IDENTITY (copied), TRANSFORMATION or AGGREGATION; the last that applies.';
COMMENT ON COLUMN lineage.column_edges.source_status IS 'ACTIVE, MASKED, or REPLACED where the source was rebuilt under its name after the statement ran.';
COMMENT ON COLUMN lineage.column_edges.process IS 'The newest statement that had this pair.';

CREATE VIEW lineage.indirect_edges WITH (security_barrier) AS
SELECT l.source, p.source_column, l.target, lineage._flow_name(p.flow) AS flow, max(l.last_seen) AS last_seen,
       l.source_namespace, l.target_namespace, lineage._kind_name(max(l.kind)) AS kind,
       (array_agg(l.process ORDER BY l.stamp DESC))[1] || jsonb_build_object('edge_kind', lineage._kind_name(max(l.kind))) AS process
FROM lineage._link l,
LATERAL (SELECT u.flow, u.name,
                l.source_current_names[lineage._position(l.source_current_ids, l.source_current_names, u.id, u.name)]
                  COLLATE "default" AS source_column
         FROM unnest(l.indirect_flows, l.indirect_ids, l.indirect_columns) u(flow, id, name)
         OFFSET 0) p
WHERE l.indirect_flows IS NOT NULL AND (p.name IS NULL OR p.source_column IS NOT NULL)
GROUP BY l.source_key, l.target_key, l.source, l.target, l.source_namespace, l.target_namespace, p.source_column, p.flow;
COMMENT ON VIEW lineage.indirect_edges IS 'Columns that decide which rows reach a target, or that a view needs, without giving it values.';
COMMENT ON COLUMN lineage.indirect_edges.source_column IS 'Null where the source is read but gives no column, as under count(*).';
COMMENT ON COLUMN lineage.indirect_edges.flow IS 'FILTER, JOIN, GROUP_BY, SORT or REFERENCE.';

CREATE VIEW lineage.gaps WITH (security_barrier) AS
SELECT j.qualified AS target, g.target_column, g.reason,
       (array_agg(j.process ->> 'query_id' ORDER BY j.stamp DESC))[1] AS query_id,
       j.namespace AS target_namespace, max(j.last_seen) AS last_seen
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

CREATE VIEW lineage.history WITH (security_barrier) AS
SELECT e.source_name AS source, j.target_name AS target, lineage._kind_name(j.kind) AS kind, max(j.last_seen) AS updated_on,
       (SELECT jsonb_agg(jsonb_build_object('source', p.source, 'target', p.target, 'flow', lineage._flow_name(p.flow)))
        FROM unnest(e.source_columns, e.target_columns, e.flows) p(source, target, flow)) AS column_lineage,
       e.source_namespace, j.namespace AS target_namespace, bool_and(j.retired) AS retired
FROM lineage._edge e
JOIN lineage._job j ON (j.target, j.shape) = (e.target, e.shape)
WHERE j.tenant = (SELECT lineage.current_tenant()) AND (e.flow IS NOT NULL OR e.object_only)
GROUP BY e.source, e.target, e.source_name, j.target_name, e.source_namespace, j.namespace, j.kind,
         e.source_ids, e.source_columns, e.target_ids, e.target_columns, e.flows;
COMMENT ON VIEW lineage.history IS
  'Each stored source, target, kind and column mapping, under the names that it was captured with, until collection removes it.';
COMMENT ON COLUMN lineage.history.column_lineage IS 'A list of {source, target, flow}, or null for an edge without column pairs.';
COMMENT ON COLUMN lineage.history.retired IS 'A later statement replaced the target''s content, or the producer withdrew the edge.';

CREATE VIEW lineage.indirect_history WITH (security_barrier) AS
SELECT e.source_name AS source, u.name COLLATE "default" AS source_column, j.target_name AS target,
       lineage._flow_name(u.flow) AS flow, max(j.last_seen) AS updated_on,
       e.source_namespace, j.namespace AS target_namespace, bool_and(j.retired) AS retired
FROM lineage._edge e
JOIN lineage._job j ON (j.target, j.shape) = (e.target, e.shape),
     unnest(e.indirect_columns, e.indirect_flows) u(name, flow)
WHERE j.tenant = (SELECT lineage.current_tenant())
GROUP BY e.source, e.target, e.source_name, j.target_name, e.source_namespace, j.namespace, u.name, u.flow;
COMMENT ON VIEW lineage.indirect_history IS
  'Each stored indirect use, under the names that it was captured with, until collection removes it.';

GRANT SELECT ON lineage.objects, lineage.columns, lineage.edges, lineage.column_edges, lineage.indirect_edges,
                lineage.gaps, lineage.history, lineage.indirect_history TO PUBLIC;
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA lineage TO PUBLIC;

-- +goose StatementEnd
