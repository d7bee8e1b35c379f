-- A walk goes from node to node. A node is an object's row address and a column's
-- position, where 0 stands for the object itself or, among columns, for its rows.
--
-- A step is reused if its source is a work table that has since been filled from
-- elsewhere. No walk goes through that table by way of such a step.
CREATE TYPE lineage._step AS (
  near tid, near_column integer, far tid, far_column integer,
  flow smallint, kind smallint, replaced boolean, reused boolean, job tid);

-- Of several jobs, the newest of the highest rank speaks for a step.
CREATE TYPE lineage._stamped AS (rank smallint, stamp bytea, job tid);
CREATE FUNCTION lineage._later(a lineage._stamped, b lineage._stamped) RETURNS lineage._stamped
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
  RETURN CASE WHEN (a.rank, a.stamp) >= (b.rank, b.stamp) THEN a ELSE b END;
END $$;
-- Unlike an ordered aggregate, this costs nothing on a group of one row.
CREATE AGGREGATE lineage._latest(lineage._stamped) (sfunc = lineage._later, stype = lineage._stamped);

-- The stored edges at one object, each turned so that the object is its near end.
-- An inherited edge loses its source's column IDs, which are another object's.
-- A walk leaves out the dormant ones, which could add nothing to it.
CREATE FUNCTION lineage._arcs(own uuid, held uuid, downstream boolean, dormant_too boolean DEFAULT false)
RETURNS TABLE (source uuid, target uuid, shape uuid, far uuid, far_heir uuid,
               inherited boolean, reused boolean, object_only boolean,
               flow smallint, flows smallint[], near_ids text[], near_columns text[],
               far_ids text[], far_columns text[],
               indirect_ids text[], indirect_columns text[], indirect_flows smallint[])
LANGUAGE sql STABLE AS $$
  SELECT e.source, e.target, e.shape, e.target, NULL::uuid, false, e.reused, e.object_only, e.flow, e.flows,
         e.source_ids, e.source_columns, e.target_ids, e.target_columns,
         e.indirect_ids, e.indirect_columns, e.indirect_flows
  FROM lineage._edge e WHERE downstream AND e.source IN (own, held) AND e.dormant <= dormant_too
  UNION ALL
  SELECT e.source, e.target, e.shape, e.target, NULL, true, e.reused, e.object_only, e.flow, e.flows,
         NULL, e.source_columns, e.target_ids, e.target_columns, NULL, e.indirect_columns, e.indirect_flows
  FROM lineage._edge e
  WHERE downstream AND e.heir = held AND e.dormant <= dormant_too
    AND e.source <> own AND NOT coalesce((SELECT o.live FROM lineage._object o WHERE o.key = e.source), false)
  UNION ALL
  SELECT e.source, e.target, e.shape, e.source, e.heir, false, e.reused, e.object_only, e.flow, e.flows,
         e.target_ids, e.target_columns, e.source_ids, e.source_columns,
         e.indirect_ids, e.indirect_columns, e.indirect_flows
  FROM lineage._edge e WHERE NOT downstream AND e.target IN (own, held) AND e.dormant <= dormant_too
$$;

-- An arc's far object and its job: no row unless the edge holds.
CREATE FUNCTION lineage._far_end(source uuid, target uuid, shape uuid, far uuid, far_heir uuid,
                                 near lineage._object, downstream boolean, since timestamptz)
RETURNS TABLE (object tid, inherited boolean, ids text[], names text[], kind smallint, newest lineage._stamped)
LANGUAGE sql STABLE AS $$
  SELECT f.object, f.inherited, f.ids, f.names, j.*
  FROM lineage._end_of(far, far_heir) f,
  LATERAL (
    SELECT j.kind, ROW(j.rank, j.stamp, j.ctid)::lineage._stamped FROM lineage._job j
    WHERE (j.target, j.shape) = ($2, $3) AND j.last_seen >= since
      AND lineage._job_holds(j.retired, j.stamp,
                             CASE WHEN downstream THEN f.rebuilt_before ELSE near.rebuilt_before END)
      AND lineage._joins(CASE WHEN downstream THEN near.key ELSE f.key END,
                         CASE WHEN downstream THEN f.key ELSE near.key END, $1 = $2, j.origin)
    OFFSET 0) j
$$;

-- A hop gives a step for each stored edge; the walk merges those with equal ends.
CREATE TYPE lineage._hop AS (
  far tid, near_column integer, far_column integer, flow smallint, kind smallint,
  replaced boolean, reused boolean, newest lineage._stamped);

CREATE FUNCTION lineage._object_hop(near tid, o lineage._object, downstream boolean, since timestamptz)
RETURNS SETOF lineage._hop LANGUAGE sql STABLE AS $$
  SELECT far, 0, 0, flow, kind, replaced, reused, newest
  FROM (SELECT f.object AS far, f.kind, a.inherited OR f.inherited AS replaced, a.reused, f.newest, a.object_only,
               lineage._direct_flow(a.flow, a.flows, a.near_ids, a.near_columns, o.column_ids, o.column_names,
                                    CASE WHEN NOT f.inherited THEN a.far_ids END, a.far_columns, f.ids, f.names) AS flow
        FROM lineage._arcs(o.key, CASE WHEN o.holds_name THEN o.name_key END, downstream) a,
             lineage._far_end(a.source, a.target, a.shape, a.far, a.far_heir, o, downstream, since) f
        WHERE (a.flow IS NOT NULL OR a.object_only) AND f.object <> near
        OFFSET 0) linked
  WHERE flow IS NOT NULL OR object_only
$$;

-- Which entries of a captured list are the column at one position. Only those with
-- its ID or its name are tried, or a walk through a wide table would be cubic.
CREATE FUNCTION lineage._entries(ids text[], names text[], current_ids text[], current_names text[], wanted integer)
RETURNS integer[] LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
  entries integer[] := array_positions(ids, current_ids[wanted]);
  entry   integer;
BEGIN
  FOREACH entry IN ARRAY array_positions(names, current_names[wanted]) LOOP
    CONTINUE WHEN entry = ANY (entries);
    IF lineage._position(current_ids, current_names, ids[entry], names[entry]) = wanted THEN
      entries := entries || entry;
    END IF;
  END LOOP;
  RETURN entries;
END $$;

CREATE FUNCTION lineage._column_hop(near tid, o lineage._object, near_column integer, downstream boolean,
                                    since timestamptz)
RETURNS SETOF lineage._hop LANGUAGE sql STABLE AS $$
  SELECT * FROM (
    SELECT f.object AS far, near_column,
           lineage._position(f.ids, f.names, CASE WHEN NOT f.inherited THEN p.far_id END, p.far_name) AS far_column,
           p.flow, f.kind, p.inherited OR f.inherited, p.reused, f.newest
    FROM (SELECT a.source, a.target, a.shape, a.far, a.far_heir, a.inherited, a.reused,
                 a.far_ids[a.pair] AS far_id, a.far_columns[a.pair] AS far_name, a.flows[a.pair] AS flow
          FROM (SELECT a.*, unnest(CASE
                  WHEN a.near_ids IS NULL THEN array_positions(a.near_columns, c.name)
                  WHEN c.id <> '' AND array_position(a.near_ids, NULL) IS NULL THEN array_positions(a.near_ids, c.id)
                  ELSE lineage._entries(a.near_ids, a.near_columns, o.column_ids, o.column_names,
                                        near_column) END) AS pair
                FROM (SELECT o.column_ids[near_column], o.column_names[near_column] OFFSET 0) c(id, name),
                LATERAL (SELECT * FROM lineage._arcs(o.key, CASE WHEN o.holds_name THEN o.name_key END, downstream) a
                         WHERE c.id = ANY (a.near_ids) OR c.name = ANY (a.near_columns) OFFSET 0) a) a
          OFFSET 0) p,
         lineage._far_end(p.source, p.target, p.shape, p.far, p.far_heir, o, downstream, since) f
    OFFSET 0) placed
  WHERE far_column IS NOT NULL AND (far <> near OR far_column <> $3)
$$;

-- The indirect edges that leave one column, or with position 0 those that name none.
CREATE FUNCTION lineage._use_hop(near tid, o lineage._object, near_column integer, since timestamptz)
RETURNS SETOF lineage._hop LANGUAGE sql STABLE AS $$
  SELECT f.object, near_column, 0, u.flow, f.kind, u.inherited, u.reused, f.newest
  FROM (SELECT a.source, a.target, a.shape, a.far, a.inherited, a.reused, a.indirect_flows[a.entry] AS flow
        FROM (SELECT a.*, unnest(CASE
                WHEN near_column > 0
                  THEN lineage._entries(a.indirect_ids, a.indirect_columns, o.column_ids, o.column_names, near_column)
                ELSE coalesce(array_positions(a.indirect_columns, NULL),
                              ARRAY(SELECT generate_subscripts(a.indirect_flows, 1))) END) AS entry
              FROM (SELECT o.column_ids[near_column], o.column_names[near_column] OFFSET 0) c(id, name),
              LATERAL (SELECT * FROM lineage._arcs(o.key, CASE WHEN o.holds_name THEN o.name_key END, true) a
                       WHERE near_column = 0 OR c.id = ANY (a.indirect_ids)
                         OR c.name = ANY (a.indirect_columns) OFFSET 0) a) a
        OFFSET 0) u,
       lineage._far_end(u.source, u.target, u.shape, u.far, NULL, o, true, since) f
$$;

-- Every indirect edge at one object. Its target's column is always 0.
CREATE FUNCTION lineage._indirect_hop(near tid, o lineage._object, downstream boolean, since timestamptz)
RETURNS SETOF lineage._hop LANGUAGE sql STABLE AS $$
  SELECT f.object, CASE WHEN downstream THEN u.position ELSE 0 END, CASE WHEN downstream THEN 0 ELSE u.position END,
         u.flow, f.kind, a.inherited OR f.inherited, a.reused, f.newest
  FROM lineage._arcs(o.key, CASE WHEN o.holds_name THEN o.name_key END, downstream) a,
       lineage._far_end(a.source, a.target, a.shape, a.far, a.far_heir, o, downstream, since) f,
  LATERAL (SELECT u.flow, CASE WHEN u.name IS NULL THEN 0
                               WHEN downstream THEN lineage._position(o.column_ids, o.column_names, u.id, u.name)
                               ELSE lineage._position(f.ids, f.names,
                                                      CASE WHEN NOT f.inherited THEN u.id END, u.name) END
           FROM unnest(a.indirect_flows, a.indirect_ids, a.indirect_columns) u(flow, id, name)
           OFFSET 0) u(flow, position)
  WHERE a.indirect_flows IS NOT NULL AND u.position IS NOT NULL
$$;

-- The steps from one node. Direct edges between two nodes merge into one step,
-- and indirect ones into one for each flow.
CREATE FUNCTION lineage._steps(near tid, near_column integer, by_column boolean, downstream boolean, indirect boolean,
                               since timestamptz)
RETURNS SETOF lineage._step LANGUAGE sql STABLE AS $$
  SELECT near, near_column, h.far, h.far_column, lineage._flow_of(max(lineage._ranked((h.newest).rank, h.flow))),
         max(h.kind), bool_and(h.replaced),
         -- It is reused if every edge and bridge of its best origin is.
         max((h.newest).rank % 8 * 2 + (NOT h.reused)::integer) % 2 = 0, (lineage._latest(h.newest)).job
  FROM lineage._object o,
  LATERAL (SELECT far, 0 AS far_column, flow, kind, replaced, reused, newest
           FROM lineage._object_hop(near, o, downstream, since) WHERE NOT by_column
           UNION ALL
           SELECT far, far_column, flow, kind, replaced, reused, newest
           FROM lineage._column_hop(near, o, $2, downstream, since) WHERE by_column AND $2 > 0
           UNION ALL
           SELECT far, far_column, flow, kind, replaced, reused, newest
           FROM lineage._use_hop(near, o, $2, since) WHERE indirect AND by_column AND downstream
           UNION ALL
           SELECT far, CASE WHEN by_column THEN far_column ELSE 0 END, flow, kind, replaced, reused, newest
           FROM lineage._indirect_hop(near, o, downstream, since)
           WHERE indirect AND $2 = 0 AND NOT (by_column AND downstream)) h
  WHERE o.ctid = near
  GROUP BY h.far, h.far_column, CASE WHEN h.flow > 3 THEN h.flow END
$$;
