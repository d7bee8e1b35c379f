-- What writers and collection share. Each function runs as its caller, so only the
-- schema's owner can change anything through one.

-- Removes jobs, and returns how many edges they had.
CREATE FUNCTION lineage._remove_jobs(jobs tid[]) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  removed bigint;
BEGIN
  WITH gone AS (DELETE FROM lineage._job j WHERE j.ctid = ANY (jobs) RETURNING j.target, j.shape)
  DELETE FROM lineage._edge e USING gone WHERE (e.target, e.shape) = (gone.target, gone.shape);
  GET DIAGNOSTICS removed = ROW_COUNT;
  RETURN removed;
END $$;

-- Removes edges and leaves their jobs, which a later repeat makes whole again.
CREATE FUNCTION lineage._remove_edges(edges tid[]) RETURNS bigint
LANGUAGE plpgsql AS $$
BEGIN
  WITH gone AS (DELETE FROM lineage._edge e WHERE e.ctid = ANY (edges) RETURNING e.target, e.shape)
  UPDATE lineage._job j SET whole = false FROM (SELECT DISTINCT * FROM gone) gone
  WHERE (j.target, j.shape) = (gone.target, gone.shape);
  RETURN cardinality(edges);
END $$;

-- The mark below which an object's own address has no job of one scope.
CREATE FUNCTION lineage._retired_before(o lineage._object, scope text) RETURNS bytea
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN greatest(o.retired_before, o.purged_before, decode(o.scope_marks ->> scope, 'hex'));

-- Applies the objects' purges. A job that may yet give a bridge is only retired.
CREATE FUNCTION lineage._purge(objects uuid[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  UPDATE lineage._job j SET retired = true FROM lineage._object o
  WHERE o.key = ANY (objects) AND j.target = o.key AND j.stamp < o.purged_before AND j.has_runs
    AND NOT j.retired;

  PERFORM lineage._remove_jobs(ARRAY(
    SELECT j.ctid FROM lineage._object o JOIN lineage._job j ON j.target = o.key
    WHERE o.key = ANY (objects) AND j.stamp < o.purged_before AND NOT j.has_runs));

  PERFORM lineage._remove_edges(ARRAY(
    SELECT e.ctid FROM lineage._object o JOIN lineage._edge e ON e.source = o.key
    WHERE o.key = ANY (objects) AND o.purged_before > '' AND NOT e.follows_rebuilds
      AND (SELECT j.stamp FROM lineage._job j WHERE (j.target, j.shape) = (e.target, e.shape)) < o.purged_before));
END $$;

-- Gives a grave to each of some addresses or handles, and returns their number.
CREATE FUNCTION lineage._bury(keys uuid[], last_stamps bytea[]) RETURNS bigint
LANGUAGE plpgsql AS $$
BEGIN
  UPDATE lineage._grave g SET entries = g.entries || added.entries, newest = greatest(g.newest, added.newest)
  FROM (SELECT get_byte(uuid_send(key), 0), string_agg(uuid_send(key) || mark, ''), (array_agg(mark ORDER BY mark DESC))[1]
        FROM unnest(keys, last_stamps) gone(key, stamp), substr(stamp, 1, 16) mark
        GROUP BY 1) added(bucket, entries, newest)
  WHERE g.bucket = added.bucket;
  RETURN coalesce(cardinality(keys), 0);
END $$;

-- Wakes the edges into objects that have come back, and all that their own had stood for.
CREATE FUNCTION lineage._wake(objects uuid[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  UPDATE lineage._edge SET dormant = false
  WHERE dormant AND target = ANY (objects || ARRAY(SELECT DISTINCT target FROM lineage._edge
                                                   WHERE source = ANY (objects)));
END $$;

-- Collection pages by key. These put a row's number in a key, and take it out again.
CREATE FUNCTION lineage._key_of(number bigint) RETURNS uuid
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN lpad(to_hex(number), 32, '0')::uuid;

CREATE FUNCTION lineage._number_in(key uuid) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ('x' || right(replace(key::text, '-', ''), 16))::bit(64)::bigint;

-- The present names of captured columns. One that is gone gets a name that no column has.
CREATE FUNCTION lineage._present_names(o lineage._object, ids text[], names text[]) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
  SELECT array_agg(CASE WHEN name IS NOT NULL
                        THEN coalesce(o.column_names[lineage._position(o.column_ids, o.column_names, id, name)], '') END
                   ORDER BY place)
  FROM unnest(ids, names) WITH ORDINALITY c(id, name, place)
$$;

-- Readdresses all that is stored of some objects to their names, whose holders then have it.
CREATE FUNCTION lineage._join_by_name(objects uuid[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  UPDATE lineage._edge e
  SET source = o.name_key, heir = NULL, source_ids = NULL, indirect_ids = NULL,
      source_columns = lineage._present_names(o, e.source_ids, e.source_columns),
      indirect_columns = lineage._present_names(o, e.indirect_ids, e.indirect_columns)
  FROM lineage._object o WHERE o.key = ANY (objects) AND e.source = o.key;

  -- Of a job that was moved before and has been repeated since, the older copy goes.
  PERFORM lineage._remove_jobs(ARRAY(
    SELECT CASE WHEN moved.stamp < j.stamp THEN moved.ctid ELSE j.ctid END
    FROM lineage._object o JOIN lineage._job j ON j.target = o.key
    JOIN lineage._job moved ON (moved.target, moved.shape) = (o.name_key, j.shape)
    WHERE o.key = ANY (objects)));

  UPDATE lineage._edge e
  SET target = o.name_key, target_ids = NULL, target_columns = lineage._present_names(o, e.target_ids, e.target_columns)
  FROM lineage._object o WHERE o.key = ANY (objects) AND e.target = o.key;

  UPDATE lineage._job j
  SET target = o.name_key, gap_ids = NULL, gap_names = lineage._present_names(o, j.gap_ids, j.gap_names),
      expressions = (SELECT jsonb_object_agg('.' || o.column_names[place], expression)
                     FROM generate_subscripts(o.column_names, 1) place,
                          lineage._expression(j.expressions, o.column_ids, o.column_names, place) expression
                     WHERE expression IS NOT NULL)
  FROM lineage._object o WHERE o.key = ANY (objects) AND j.target = o.key;

  UPDATE lineage._job j SET retired = true FROM lineage._object o
  WHERE o.key = ANY (objects) AND j.target = o.name_key AND j.stamp < o.retired_before AND NOT j.retired;
END $$;

-- Gives all that is stored of one column of an object to another.
CREATE FUNCTION lineage._hand_over_column(object uuid, old_id text, new_id text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  UPDATE lineage._edge SET source_ids = array_replace(source_ids, old_id, new_id),
                           indirect_ids = array_replace(indirect_ids, old_id, new_id)
  WHERE source = object AND (old_id = ANY (source_ids) OR old_id = ANY (indirect_ids));

  UPDATE lineage._edge SET target_ids = array_replace(target_ids, old_id, new_id)
  WHERE target = object AND old_id = ANY (target_ids);

  UPDATE lineage._job SET gap_ids = array_replace(gap_ids, old_id, new_id)
  WHERE target = object AND old_id = ANY (gap_ids);

  UPDATE lineage._job
  SET expressions = jsonb_build_object('#' || new_id, expressions -> ('#' || old_id)) || (expressions - ('#' || old_id))
  WHERE target = object AND expressions ? ('#' || old_id);
END $$;
