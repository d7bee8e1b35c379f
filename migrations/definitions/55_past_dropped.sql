-- What lies past dropped tables, for statements that do not follow values and so
-- give no bridges. It goes by address, so a rename on either side hides nothing.

-- The live nodes that are reached by way of one or more dropped objects. A node's column
-- is an ID and a name, as in _edge. With neither it is the whole object: an indirect
-- use, or an edge without pairs, bears on every column of its target.
CREATE FUNCTION lineage._past_dropped(typed text, domain text, direction text, namespace text, indirect boolean)
RETURNS TABLE (object text, column_name text, object_domain text, object_namespace text, through text[])
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off SET enable_memoize = off
SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_column
DECLARE
  downstream boolean := lineage._is_downstream(direction);
  origin     lineage._match;
BEGIN
  IF typed IS NULL THEN
    RETURN;
  END IF;
  origin := lineage._find(typed, $2, $4);
  -- UNION ends cycles, so a node keeps only the first dropped name on its way.
  RETURN QUERY
  WITH RECURSIVE reached(address, held, column_id, column_name, first_passed, bridged, live_object) AS (
    SELECT o.key, CASE WHEN o.holds_name THEN o.name_key END,
           nullif(o.column_ids[origin.column_position], ''), o.column_names[origin.column_position],
           NULL::text, true, NULL::tid
    FROM lineage._object o WHERE o.ctid = origin.object AND o.live
    UNION
    SELECT a.far, NULL, CASE WHEN f.inherited IS NOT true THEN next.id END, next.name,
           coalesce(r.first_passed, CASE WHEN f.object IS NULL THEN j.far_name END), r.bridged AND j.follows, f.object
    FROM reached r
    CROSS JOIN lineage._arcs(r.address, r.held, downstream, dormant_too => true) a
    CROSS JOIN LATERAL (
      SELECT j.fill IS NOT NULL AS follows,
             coalesce((SELECT o.qualified FROM lineage._object o WHERE o.key = a.far), j.target_name) AS far_name
      FROM lineage._job j WHERE (j.target, j.shape) = (a.target, a.shape) AND NOT j.retired AND j.bridge IS NULL
      OFFSET 0) j
    CROSS JOIN LATERAL (
      SELECT NULL, NULL WHERE a.object_only
      UNION
      SELECT CASE WHEN origin.column_position > 0 THEN p.far_id END,
             CASE WHEN origin.column_position > 0 THEN p.far_name END
      FROM unnest(a.near_ids, a.near_columns, a.far_ids, a.far_columns) p(near_id, near_name, far_id, far_name)
      WHERE r.column_name IS NULL OR coalesce(p.near_id = r.column_id, p.near_name = r.column_name)
      UNION
      SELECT CASE WHEN origin.column_position > 0 AND NOT downstream THEN u.id END,
             CASE WHEN origin.column_position > 0 AND NOT downstream THEN u.name END
      FROM unnest(a.indirect_flows, a.indirect_ids, a.indirect_columns) u(flow, id, name)
      WHERE indirect AND (NOT downstream OR r.column_name IS NULL
                          OR coalesce(u.id = r.column_id, u.name = r.column_name))
    ) next(id, name)
    LEFT JOIN LATERAL lineage._end_of(a.far, a.far_heir) f ON true
    -- A table whose name another has taken was rebuilt, and is no job's work table.
    WHERE r.live_object IS NULL AND (f.object IS NOT NULL OR NOT EXISTS (
      SELECT FROM lineage._object dropped, lineage._end_of(dropped.name_key, NULL) WHERE dropped.key = a.far)))
  SELECT o.qualified, c.name, CASE WHEN c.name IS NULL THEN o.domain ELSE 'COLUMN' END, o.namespace,
         array_agg(DISTINCT r.first_passed)
  FROM reached r,
  LATERAL (SELECT * FROM lineage._object WHERE ctid = r.live_object OFFSET 0) o,
  LATERAL (SELECT o.column_names[lineage._position(o.column_ids, o.column_names, r.column_id, r.column_name)]
                  COLLATE "default") c(name)
  WHERE r.first_passed IS NOT NULL AND NOT r.bridged AND r.live_object <> origin.object
    AND (r.column_name IS NULL OR c.name IS NOT NULL)
  GROUP BY o.qualified, o.namespace, o.domain, c.name
  ORDER BY o.qualified COLLATE "C", o.namespace COLLATE "C", c.name COLLATE "C" NULLS FIRST;
END $$;

CREATE OR REPLACE FUNCTION lineage.past_dropped(object_name text, object_domain text, direction text,
                                                namespace text DEFAULT NULL, indirect boolean DEFAULT false)
RETURNS TABLE (object text, column_name text, domain text, namespace text, through text[])
LANGUAGE sql STABLE AS $$ SELECT * FROM lineage._past_dropped($1 COLLATE "default", $2, $3, $4, $5) $$;
COMMENT ON FUNCTION lineage.past_dropped IS
  'The live objects or columns that a walk would reach by way of dropped tables, where no bridge shows them.';

-- past_dropped is too dear to call for every node of a long walk. This says where it may find something.
CREATE OR REPLACE VIEW lineage.near_dropped WITH (security_barrier) AS
SELECT o.qualified AS object, o.namespace, gone.direction
FROM lineage._object o,
LATERAL (
  SELECT DISTINCT e.direction
  FROM (SELECT 'DOWNSTREAM', target, shape, target FROM lineage._edge WHERE source IN (o.key, o.name_key)
        UNION ALL
        SELECT 'DOWNSTREAM', target, shape, target FROM lineage._edge WHERE heir = o.name_key
        UNION ALL
        SELECT 'UPSTREAM', target, shape, source FROM lineage._edge WHERE target IN (o.key, o.name_key)
       ) e(direction, target, shape, far)
  WHERE NOT coalesce((SELECT far.live FROM lineage._object far WHERE far.key = e.far), false)
    AND (SELECT NOT j.retired FROM lineage._job j WHERE (j.target, j.shape) = (e.target, e.shape))) gone
WHERE o.live AND CASE WHEN o.tenant = (SELECT lineage.current_tenant()) THEN true END;
COMMENT ON VIEW lineage.near_dropped IS
  'The live objects from which an edge leads, in that direction, to an object or a name that may be gone.';
