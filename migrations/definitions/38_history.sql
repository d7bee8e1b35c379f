CREATE OR REPLACE VIEW lineage.history WITH (security_barrier) AS
SELECT e.source_name AS source, j.target_name AS target, lineage._kind_name(j.kind) AS kind,
       max(j.last_seen) AS updated_on,
       (SELECT jsonb_agg(jsonb_build_object('source', p.source, 'target', p.target, 'flow', lineage._flow_name(p.flow)))
        FROM unnest(e.source_columns, e.target_columns, e.flows) p(source, target, flow)) AS column_lineage,
       e.source_namespace, j.namespace AS target_namespace, bool_and(j.retired) AS retired
FROM lineage._edge e
JOIN lineage._job j ON (j.target, j.shape) = (e.target, e.shape)
WHERE j.tenant = (SELECT lineage.current_tenant()) AND j.bridge IS NULL AND (e.flow IS NOT NULL OR e.object_only)
GROUP BY e.source, e.target, e.source_name, j.target_name, e.source_namespace, j.namespace, j.kind,
         e.source_ids, e.source_columns, e.target_ids, e.target_columns, e.flows;
COMMENT ON VIEW lineage.history IS
  'Each stored source, target, kind and column mapping, under the names that it was captured with, until '
  'collection removes it.';
COMMENT ON COLUMN lineage.history.column_lineage IS
  'A list of {source, target, flow}, or null for an edge without column pairs.';
COMMENT ON COLUMN lineage.history.retired IS
  'A later statement replaced the target''s content, or the producer withdrew the edge.';

CREATE OR REPLACE VIEW lineage.indirect_history WITH (security_barrier) AS
SELECT e.source_name AS source, u.name COLLATE "default" AS source_column, j.target_name AS target,
       lineage._flow_name(u.flow) AS flow, max(j.last_seen) AS updated_on,
       e.source_namespace, j.namespace AS target_namespace, bool_and(j.retired) AS retired
FROM lineage._edge e
JOIN lineage._job j ON (j.target, j.shape) = (e.target, e.shape),
     unnest(e.indirect_columns, e.indirect_flows) u(name, flow)
WHERE j.tenant = (SELECT lineage.current_tenant()) AND j.bridge IS NULL
GROUP BY e.source, e.target, e.source_name, j.target_name, e.source_namespace, j.namespace, u.name, u.flow;
COMMENT ON VIEW lineage.indirect_history IS
  'Each stored indirect use, under the names that it was captured with, until collection removes it.';
