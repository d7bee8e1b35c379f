-- Which stored edges hold. The views read edges from either end, through _link. A walk
-- reads them from one, through _arcs and _far_end. Both ask the functions here.
--
-- An address leads to the live object that has it as its key, or to the holder of the
-- name that it is. An edge whose source is gone may pass to the holder of its heir.

-- Whether a plan that an engine bound has an edge between two live objects.
CREATE FUNCTION lineage._bound_between(source uuid, target uuid) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
  RETURN EXISTS (
    SELECT FROM lineage._object t, lineage._job j,
    LATERAL (SELECT * FROM lineage._edge e WHERE (e.target, e.shape) = (j.target, j.shape) OFFSET 0) e,
    LATERAL lineage._end_of(e.source, e.heir) s
    WHERE t.key = $2 AND j.target IN (t.key, CASE WHEN t.holds_name THEN t.name_key END)
      AND j.origin <> 'openlineage' AND j.bridge IS NULL AND lineage._job_holds(j.retired, j.stamp, t.rebuilt_before)
      AND (e.flows IS NOT NULL OR e.indirect_flows IS NOT NULL)
      AND CASE WHEN s.key = $1 THEN t.tenant = lineage.current_tenant() END);
END $$;

-- The live object at which one end of an edge now stands, if any.
CREATE FUNCTION lineage._end_of(address uuid, heir uuid)
RETURNS TABLE (object tid, key uuid, inherited boolean, ids text[], names text[], rebuilt_before bytea)
LANGUAGE sql STABLE AS $$
  SELECT o.ctid, o.key, false, o.column_ids, o.column_names, o.rebuilt_before
  FROM lineage._object o WHERE o.key = address AND o.live
  UNION ALL
  SELECT o.ctid, o.key, heir IS NOT NULL, o.column_ids, o.column_names, o.rebuilt_before
  FROM lineage._object o WHERE o.name_key = coalesce(heir, address) AND o.holds_name
  LIMIT 1
$$;

CREATE FUNCTION lineage._job_holds(retired boolean, stamp bytea, target_rebuilt_before bytea) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN NOT retired AND stamp >= target_rebuilt_before;

-- Whether an edge of a job that holds joins the two live objects at its ends. Only
-- one that was stored within a table may have the same object at both. OpenLineage
-- only reports, so it gives way to a bound plan.
CREATE FUNCTION lineage._joins(source uuid, target uuid, within boolean, origin text) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN source = target THEN within
            WHEN origin = 'openlineage' THEN NOT lineage._bound_between(source, target)
            ELSE true END;

-- Each stored edge that holds, between the live objects that it now joins.
--
-- It has a branch for each way of reaching both ends, since the planner has no
-- statistics for a join to a union. It also misjudges a join on two columns, so the
-- job is fenced. Without statistics, a plain test of the tenant would be taken to
-- leave almost no rows.
--
-- Even an internal view is a barrier, since a role may be granted every table.
CREATE VIEW lineage._link WITH (security_barrier) AS
SELECT s.key AS source_key, ends.source_namespace, ends.source,
       s.column_ids AS source_current_ids, s.column_names AS source_current_names, s.column_masks AS source_masks,
       t.key AS target_key, ends.target_namespace, ends.target,
       t.column_ids AS target_current_ids, t.column_names AS target_current_names,
       ends.replaced, e.object_only, e.flow, e.flows, e.source_columns, e.target_ids, e.target_columns,
       e.indirect_columns, e.indirect_flows,
       CASE WHEN NOT ends.replaced THEN e.source_ids END AS source_ids,
       CASE WHEN NOT ends.replaced THEN e.indirect_ids END AS indirect_ids,
       j.kind, least(j.first_seen, e.first_seen) AS first_seen, j.last_seen, j.rank, j.stamp, j.process, j.expressions
FROM (
  SELECT e.ctid, s.ctid, s.namespace, s.qualified, t.ctid, t.namespace, t.qualified, false
  FROM lineage._edge e, lineage._object s, lineage._object t
  WHERE s.live AND s.key = e.source AND t.live AND t.key = e.target
  UNION ALL
  SELECT e.ctid, s.ctid, s.namespace, s.qualified, t.ctid, t.namespace, t.qualified, false
  FROM lineage._edge e, lineage._object s, lineage._object t
  WHERE s.live AND s.key = e.source AND t.holds_name AND t.name_key = e.target
  UNION ALL
  SELECT e.ctid, s.ctid, s.namespace, s.qualified, t.ctid, t.namespace, t.qualified, false
  FROM lineage._edge e, lineage._object s, lineage._object t
  WHERE s.holds_name AND s.name_key = e.source AND t.live AND t.key = e.target
  UNION ALL
  SELECT e.ctid, s.ctid, s.namespace, s.qualified, t.ctid, t.namespace, t.qualified, false
  FROM lineage._edge e, lineage._object s, lineage._object t
  WHERE s.holds_name AND s.name_key = e.source AND t.holds_name AND t.name_key = e.target
  UNION ALL
  SELECT e.ctid, s.ctid, s.namespace, s.qualified, t.ctid, t.namespace, t.qualified, true
  FROM lineage._edge e, lineage._object s, lineage._object t
  WHERE s.holds_name AND s.name_key = e.heir AND t.live AND t.key = e.target
  UNION ALL
  SELECT e.ctid, s.ctid, s.namespace, s.qualified, t.ctid, t.namespace, t.qualified, true
  FROM lineage._edge e, lineage._object s, lineage._object t
  WHERE s.holds_name AND s.name_key = e.heir AND t.holds_name AND t.name_key = e.target
) ends(edge_row, source_row, source_namespace, source, target_row, target_namespace, target, replaced),
LATERAL (SELECT * FROM lineage._object WHERE ctid = ends.target_row
         AND CASE WHEN tenant = (SELECT lineage.current_tenant()) THEN true END OFFSET 0) t,
LATERAL (SELECT * FROM lineage._object WHERE ctid = ends.source_row OFFSET 0) s,
LATERAL (SELECT * FROM lineage._edge e WHERE ctid = ends.edge_row
         AND NOT (ends.replaced AND coalesce((SELECT o.live FROM lineage._object o WHERE o.key = e.source), false))
         OFFSET 0) e,
LATERAL (SELECT * FROM lineage._job j WHERE (j.target, j.shape) = (e.target, e.shape)
         AND lineage._job_holds(j.retired, j.stamp, t.rebuilt_before)
         AND lineage._joins(s.key, t.key, e.source = e.target, j.origin) OFFSET 0) j;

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
