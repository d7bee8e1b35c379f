-- A row of _forgotten is applied to the stored jobs when it is made, and to each job
-- that arrives later. So a replay brings nothing back, and a reader never looks at one.

-- Whether a captured column is the one that a row of _forgotten names, if it names any.
CREATE FUNCTION lineage._is_column(wanted text[], id text, name text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN wanted IS NULL OR coalesce(nullif(wanted[1], '') = id, wanted[2] = name, false);

-- The items of a list at some places, or null if that leaves nothing but nulls.
CREATE FUNCTION lineage._kept(list anyarray, places integer[]) RETURNS anyarray
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
  SELECT array_agg(list[place] ORDER BY place) FROM unnest(places) place HAVING count(list[place]) > 0
$$;

-- Takes from one job what f matches, and counts that: each source's edge is one, and each gap.
CREATE FUNCTION lineage._forget_in_job(f lineage._forgotten, j lineage._job, OUT edges integer, OUT gaps integer)
LANGUAGE plpgsql AS $$
DECLARE
  e        record;
  direct   integer[];
  indirect integer[];
  left_in  integer[];
BEGIN
  edges := 0;
  FOR e IN SELECT ctid, * FROM lineage._edge
           WHERE (target, shape) = (j.target, j.shape)
             AND (f.sources IS NULL OR source = ANY (f.sources) OR heir = ANY (f.sources))
  LOOP
    direct := ARRAY(SELECT i FROM generate_subscripts(e.flows, 1) i
                    WHERE NOT (lineage._is_column(f.source_column, e.source_ids[i], e.source_columns[i])
                           AND lineage._is_column(f.target_column, e.target_ids[i], e.target_columns[i])));
    -- An indirect use, like an edge without pairs, belongs to no one column of its target.
    indirect := ARRAY(SELECT i FROM generate_subscripts(e.indirect_flows, 1) i
                      WHERE f.target_column IS NOT NULL
                         OR NOT lineage._is_column(f.source_column, e.indirect_ids[i], e.indirect_columns[i]));
    IF direct || indirect = '{}' AND NOT (e.object_only AND coalesce(f.source_column, f.target_column) IS NOT NULL) THEN
      DELETE FROM lineage._edge WHERE ctid = e.ctid;
    ELSIF cardinality(direct || indirect) < cardinality(e.flows || e.indirect_flows) THEN
      UPDATE lineage._edge SET
        source_ids = lineage._kept(source_ids, direct), source_columns = lineage._kept(source_columns, direct),
        target_ids = lineage._kept(target_ids, direct), target_columns = lineage._kept(target_columns, direct),
        flows = lineage._kept(flows, direct), flow = (SELECT max(flows[i]) FROM unnest(direct) i),
        indirect_ids = lineage._kept(indirect_ids, indirect),
        indirect_columns = lineage._kept(indirect_columns, indirect),
        indirect_flows = lineage._kept(indirect_flows, indirect)
      WHERE ctid = e.ctid;
    ELSE
      CONTINUE;
    END IF;
    edges := edges + 1;
  END LOOP;

  left_in := ARRAY(SELECT i FROM generate_subscripts(j.gap_reasons, 1) i
                   WHERE f.sources IS NOT NULL
                     OR NOT lineage._is_column(f.target_column, j.gap_ids[i], j.gap_names[i]));
  gaps := coalesce(cardinality(j.gap_reasons), 0) - cardinality(left_in);
  IF edges + gaps = 0 THEN
    RETURN;
  END IF;
  IF left_in = '{}' AND NOT EXISTS (SELECT FROM lineage._edge WHERE (target, shape) = (j.target, j.shape)) THEN
    DELETE FROM lineage._job WHERE (target, shape) = (j.target, j.shape);
  ELSE
    UPDATE lineage._job SET whole = false, gap_reasons = lineage._kept(gap_reasons, left_in),
                            gap_ids = lineage._kept(gap_ids, left_in), gap_names = lineage._kept(gap_names, left_in)
    WHERE (target, shape) = (j.target, j.shape);
  END IF;
END $$;

-- Applies every row of _forgotten to the jobs of some targets, and counts what held and went.
CREATE FUNCTION lineage._forget(targets uuid[], OUT edges bigint, OUT gaps bigint)
LANGUAGE plpgsql AS $$
DECLARE
  f    lineage._forgotten;
  j    lineage._job;
  went record;
BEGIN
  edges := 0;
  gaps := 0;
  FOR f IN SELECT * FROM lineage._forgotten WHERE target = ANY (targets)
           UNION ALL
           SELECT * FROM lineage._forgotten WHERE target IS NULL
  LOOP
    FOR j IN SELECT * FROM lineage._job
             WHERE target = ANY (CASE WHEN f.target IS NULL THEN targets ELSE ARRAY[f.target] END)
               AND tenant = f.tenant AND stamp < f.forgotten_before
               AND namespace = coalesce(f.namespace, namespace) AND origin = coalesce(f.origin, origin)
    LOOP
      went := lineage._forget_in_job(f, j);
      IF NOT j.retired THEN
        edges := edges + went.edges;
        gaps := gaps + went.gaps;
      END IF;
    END LOOP;
  END LOOP;
END $$;
