-- Each view merges the links that have the same ends. The process is that of the
-- newest job among those of the highest rank.

CREATE OR REPLACE VIEW lineage.edges WITH (security_barrier) AS
SELECT source, target, lineage._kind_name(kind) AS kind, source_status, first_seen, last_seen,
       process || jsonb_build_object('edge_kind', lineage._kind_name(kind)) AS process,
       source_namespace, target_namespace, object_only, lineage._through(process) AS through
FROM (
  SELECT source, target, source_namespace, target_namespace, max(kind) AS kind,
         lineage._status(bool_and(replaced), false) AS source_status, bool_or(object_only) AS object_only,
         min(first_seen) AS first_seen, max(last_seen) AS last_seen,
         (array_agg(process ORDER BY rank DESC, stamp DESC))[1] AS process
  FROM lineage._link
  WHERE source_key <> target_key
    AND (object_only OR lineage._direct_flow(
           flow, flows, source_ids, source_columns, source_current_ids, source_current_names,
           target_ids, target_columns, target_current_ids, target_current_names) IS NOT NULL)
  GROUP BY source_key, target_key, source, target, source_namespace, target_namespace) merged;
COMMENT ON VIEW lineage.edges IS 'One row for each pair of live objects between which values flow directly.';
COMMENT ON COLUMN lineage.edges.kind IS 'CTAS, CREATE_VIEW or DML. Later DML does not change the first two.';
COMMENT ON COLUMN lineage.edges.source_status IS
  'ACTIVE, or REPLACED where the source was rebuilt under its name after the statement ran.';
COMMENT ON COLUMN lineage.edges.process IS 'The newest statement that made the edge, from its best origin.';
COMMENT ON COLUMN lineage.edges.object_only IS
  'Some statement linked the two without saying which columns: any column may flow.';
COMMENT ON COLUMN lineage.edges.through IS 'For a bridge, the tables that the values passed. Otherwise null.';

CREATE OR REPLACE VIEW lineage.column_edges WITH (security_barrier) AS
SELECT source, source_column, target, target_column, lineage._flow_name(flow) AS flow, source_status, last_seen,
       source_namespace, target_namespace, lineage._kind_name(kind) AS kind,
       lineage._with_expression(process, expression)
         || jsonb_build_object('edge_kind', lineage._kind_name(kind)) AS process,
       lineage._through(process) AS through, expression
FROM (
  SELECT l.source, p.source_column, l.target, p.target_column, l.source_namespace, l.target_namespace,
         lineage._flow_of(max(lineage._ranked(l.rank, p.flow))) AS flow, max(l.kind) AS kind,
         lineage._status(bool_and(l.replaced), bool_or(l.source_masks[p.source_position])) AS source_status,
         max(l.last_seen) AS last_seen,
         (array_agg(l.process ORDER BY l.rank DESC, l.stamp DESC))[1] AS process,
         (array_agg(lineage._expression(l.expressions, l.target_current_ids, l.target_current_names, p.target_position)
                    ORDER BY l.rank DESC, l.stamp DESC))[1] AS expression
  FROM lineage._link l,
  LATERAL (
    SELECT placed.*,
           l.source_current_names[source_position] COLLATE "default" AS source_column,
           l.target_current_names[target_position] COLLATE "default" AS target_column
    FROM (SELECT u.flow,
                 lineage._position(l.source_current_ids, l.source_current_names, u.source_id, u.source_name),
                 lineage._position(l.target_current_ids, l.target_current_names, u.target_id, u.target_name)
          FROM unnest(l.flows, l.source_ids, l.source_columns, l.target_ids, l.target_columns)
               u(flow, source_id, source_name, target_id, target_name)
          OFFSET 0) placed(flow, source_position, target_position)
    WHERE source_position IS NOT NULL AND target_position IS NOT NULL
      AND (l.source_key <> l.target_key OR source_position <> target_position)) p
  GROUP BY l.source_key, l.target_key, l.source, l.target, l.source_namespace, l.target_namespace,
           p.source_column, p.target_column) merged;
COMMENT ON VIEW lineage.column_edges IS 'One row for each pair of live columns between which values flow directly.';
COMMENT ON COLUMN lineage.column_edges.flow IS
  'IDENTITY (copied), TRANSFORMATION or AGGREGATION; the last that applies.';
COMMENT ON COLUMN lineage.column_edges.source_status IS
  'ACTIVE, MASKED, or REPLACED where the source was rebuilt under its name after the statement ran.';
COMMENT ON COLUMN lineage.column_edges.process IS 'The newest statement that had this pair, from its best origin.';
COMMENT ON COLUMN lineage.column_edges.through IS 'For a bridge, the tables that the values passed. Otherwise null.';
COMMENT ON COLUMN lineage.column_edges.expression IS
  'How that statement computes the target column, with ? for literals.';

CREATE OR REPLACE VIEW lineage.indirect_edges WITH (security_barrier) AS
SELECT source, source_column, target, lineage._flow_name(flow) AS flow, last_seen,
       source_namespace, target_namespace, lineage._kind_name(kind) AS kind,
       process || jsonb_build_object('edge_kind', lineage._kind_name(kind)) AS process,
       lineage._through(process) AS through
FROM (
  SELECT l.source, p.source_column, l.target, p.flow, l.source_namespace, l.target_namespace,
         max(l.kind) AS kind, max(l.last_seen) AS last_seen,
         (array_agg(l.process ORDER BY l.rank DESC, l.stamp DESC))[1] AS process
  FROM lineage._link l,
  LATERAL (SELECT u.flow, u.name,
                  l.source_current_names[lineage._position(l.source_current_ids, l.source_current_names, u.id, u.name)]
                    COLLATE "default" AS source_column
           FROM unnest(l.indirect_flows, l.indirect_ids, l.indirect_columns) u(flow, id, name)
           OFFSET 0) p
  WHERE l.indirect_flows IS NOT NULL AND (p.name IS NULL OR p.source_column IS NOT NULL)
  GROUP BY l.source_key, l.target_key, l.source, l.target, l.source_namespace, l.target_namespace,
           p.source_column, p.flow) merged;
COMMENT ON VIEW lineage.indirect_edges IS
  'Columns that decide which rows reach a target, or that a view needs, without giving it values.';
COMMENT ON COLUMN lineage.indirect_edges.source_column IS
  'Null where the source is read but gives no column, as under count(*).';
COMMENT ON COLUMN lineage.indirect_edges.flow IS 'FILTER, JOIN, GROUP_BY, SORT or REFERENCE.';
COMMENT ON COLUMN lineage.indirect_edges.through IS 'For a bridge, the tables that it passed. Otherwise null.';
