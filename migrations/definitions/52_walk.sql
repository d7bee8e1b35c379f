-- The walk itself, which takes the steps of 50_steps.sql from node to node.

CREATE TYPE lineage._level AS (distance integer, steps lineage._step[]);

-- A level at a time, so that each node is left once, at its least distance, and
-- cycles and diamonds cost nothing more. The fences and the callers' settings
-- keep the plan to index lookups, whatever the statistics say. It stops one step
-- past max_rows.
CREATE FUNCTION lineage._levels(objects tid[], columns integer[], by_column boolean, downstream boolean,
                                indirect boolean, max_distance integer, since timestamptz, max_rows integer)
RETURNS SETOF lineage._level LANGUAGE sql STABLE AS $$
  WITH RECURSIVE level(distance, objects, columns, seen_objects, seen_columns, steps, total) AS (
    SELECT 0, objects, columns, objects, columns, NULL::lineage._step[], 0::bigint
    UNION ALL
    SELECT l.distance + 1, fresh.objects, fresh.columns, l.seen_objects || fresh.objects,
           l.seen_columns || fresh.columns,
           taken.steps, l.total + cardinality(taken.steps)
    FROM level l,
    LATERAL (SELECT ARRAY(
               SELECT s FROM (SELECT unnest(l.objects), unnest(l.columns)) n(object, position),
                             lineage._steps(n.object, n.position, by_column, downstream, indirect, since) s
               WHERE NOT (downstream AND s.reused) OR s.near = $1[1]
               LIMIT max_rows - l.total + 1) OFFSET 0) taken(steps),
    LATERAL (SELECT array_agg(object), array_agg(position)
             FROM (SELECT (s).far, unnest(CASE
                     WHEN NOT (by_column AND indirect) THEN ARRAY[(s).far_column]
                     WHEN NOT downstream THEN ARRAY[(s).far_column, 0]
                     WHEN (s).far_column > 0 THEN ARRAY[(s).far_column]
                     ELSE ARRAY(SELECT generate_series(0, cardinality(o.column_names))
                                FROM lineage._object o WHERE o.ctid = (s).far) END)
                   FROM (SELECT unnest(taken.steps)) step(s)
                   WHERE l.distance + 1 < max_distance AND (downstream OR NOT (s).reused)
                   EXCEPT
                   SELECT unnest(l.seen_objects), unnest(l.seen_columns)) node(object, position)
            ) fresh(objects, columns)
    WHERE l.objects IS NOT NULL AND l.total <= max_rows)
  SELECT l.distance, l.steps FROM level l WHERE cardinality(l.steps) > 0
$$;

CREATE FUNCTION lineage._walk(origin lineage._match, downstream boolean, max_distance integer,
                              indirect boolean, since timestamptz, max_rows integer)
RETURNS lineage._level[] LANGUAGE plpgsql STABLE AS $$
DECLARE
  max_levels CONSTANT integer := 5000;
  hops       integer := least(max_distance, max_levels + 1);
  by_column  boolean := origin.column_position > 0;
  objects    tid[] := ARRAY[origin.object];
  columns    integer[] := ARRAY[origin.column_position];
  levels     lineage._level[];
  level      lineage._level;
  total      bigint := 0;
BEGIN
  IF NOT origin.live THEN
    RAISE NOTICE '% has been dropped', concat_ws('.', origin.qualified, lineage._quote(origin.column_name));
    RETURN NULL;
  END IF;
  IF by_column AND indirect AND NOT downstream THEN
    -- Whatever decides an object's rows bears on each of its columns.
    objects := objects || objects;
    columns := columns || 0;
  END IF;
  -- Constants give each usual walk a plan of its own. To start the general one takes longer than a short walk.
  IF indirect THEN
    levels := ARRAY(SELECT l
                    FROM lineage._levels(objects, columns, by_column, downstream, true, hops, since, max_rows) l);
  ELSIF by_column AND downstream THEN
    levels := ARRAY(SELECT l FROM lineage._levels(objects, columns, true, true, false, hops, since, max_rows) l);
  ELSIF by_column THEN
    levels := ARRAY(SELECT l FROM lineage._levels(objects, columns, true, false, false, hops, since, max_rows) l);
  ELSIF downstream THEN
    levels := ARRAY(SELECT l FROM lineage._levels(objects, columns, false, true, false, hops, since, max_rows) l);
  ELSE
    levels := ARRAY(SELECT l FROM lineage._levels(objects, columns, false, false, false, hops, since, max_rows) l);
  END IF;

  FOREACH level IN ARRAY levels LOOP
    total := total + cardinality(level.steps);
  END LOOP;
  IF total > max_rows THEN
    RAISE program_limit_exceeded USING
      MESSAGE = format('the walk has more than max_rows = %s rows by distance %s', max_rows, level.distance),
      HINT = 'Lower the distance, or call trace with a greater max_rows.';
  END IF;
  IF level.distance > max_levels THEN
    RAISE program_limit_exceeded USING
      MESSAGE = format('the walk goes on past %s hops', max_levels), HINT = 'Lower the distance.';
  END IF;
  RETURN levels;
END $$;

-- The walk, with both ends of each step looked up.
CREATE FUNCTION lineage._walked(origin lineage._match, downstream boolean, max_distance integer,
                                indirect boolean, since timestamptz, max_rows integer)
RETURNS TABLE (distance integer, flow text, kind text, process jsonb,
               source text, source_namespace text, source_catalog text, source_database text, source_name text,
               source_domain text, source_column text, source_status text,
               target text, target_namespace text, target_catalog text, target_database text, target_name text,
               target_domain text, target_column text, target_status text)
LANGUAGE sql STABLE AS $$
  SELECT p.distance, lineage._flow_name(p.flow), lineage._kind_name(p.kind),
         lineage._with_expression(lineage._process(j.process, j.kind, p.kind),
                                  lineage._expression(j.expressions, t.column_ids, t.column_names, p.target_column)),
         s.qualified, s.namespace, s.catalog, s.database, s.name, s.domain,
         s.column_names[p.source_column], lineage._status(p.replaced, s.column_masks[p.source_column]),
         t.qualified, t.namespace, t.catalog, t.database, t.name, t.domain,
         t.column_names[p.target_column], lineage._status(false, t.column_masks[p.target_column])
  FROM (SELECT distance, (s).flow, (s).kind, (s).replaced, (s).job,
               CASE WHEN downstream THEN (s).near ELSE (s).far END AS source,
               CASE WHEN downstream THEN (s).near_column ELSE (s).far_column END AS source_column,
               CASE WHEN downstream THEN (s).far ELSE (s).near END AS target,
               CASE WHEN downstream THEN (s).far_column ELSE (s).near_column END AS target_column
        FROM (SELECT distance, unnest(steps)
              FROM unnest(lineage._walk(origin, downstream, max_distance, indirect, since, max_rows))
       ) step(distance, s)) p,
  LATERAL (SELECT * FROM lineage._object WHERE ctid = p.source OFFSET 0) s,
  LATERAL (SELECT * FROM lineage._object WHERE ctid = p.target OFFSET 0) t,
  LATERAL (SELECT * FROM lineage._job WHERE ctid = p.job OFFSET 0) j
$$;
