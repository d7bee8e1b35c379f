-- Tags are inherited when they are read. So a new edge spreads one at once, and a
-- retired edge takes it back.

-- Where one tag was given or is stopped. Position 0 stands for the object itself.
CREATE FUNCTION lineage._tag_places(tag text)
RETURNS TABLE (object tid, "position" integer, stops boolean, speaker uuid, origin text, width integer)
LANGUAGE sql STABLE AS $$
  SELECT o.ctid, placed.position, t.stops, counted.speaker, counted.origin, cardinality(o.column_names)
  FROM lineage._tag t,
  LATERAL (SELECT a.object, a.name_key FROM lineage._annotation a WHERE a.key = t.annotation OFFSET 0) a,
  LATERAL (SELECT ctid, key, column_ids, column_names FROM lineage._object WHERE key = a.object AND live
           UNION ALL
           SELECT ctid, key, column_ids, column_names FROM lineage._object
           WHERE name_key = a.name_key AND holds_name AND key <> a.object) o,
  LATERAL (SELECT * FROM lineage._placed_annotation p WHERE p.object_key = o.key AND p.key = t.annotation OFFSET 0) counted,
  LATERAL (SELECT CASE WHEN t.entry = 0 THEN 0
                       ELSE lineage._annotated_position(o.column_ids, o.column_names,
                                                        counted.column_ids[t.entry], counted.column_names[t.entry]) END
           OFFSET 0) placed(position)
  WHERE t.tag = $1 AND t.tenant = (SELECT lineage.current_tenant()) AND placed.position IS NOT NULL
$$;

-- Every place that has one tag. A walk starts at each tagged column, and at each column
-- of a tagged object. It ends where the tag is stopped, and at a column that has the tag
-- itself, since another walk starts there. So inherited_from is the nearest such column.
CREATE FUNCTION lineage._tag_spread(tag text)
RETURNS TABLE (object text, column_name text, inherited_from text, flow text, namespace text,
               inherited_from_namespace text)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_column
DECLARE
  max_rows CONSTANT integer := 1000000;
BEGIN
  RETURN QUERY
  WITH RECURSIVE places AS MATERIALIZED (SELECT * FROM lineage._tag_places($1)),
  stopped(object, position) AS (
    SELECT object, generate_series(position, CASE position WHEN 0 THEN width ELSE position END) FROM places WHERE stops),
  given(object, position, width) AS (
    SELECT DISTINCT object, position, width FROM places
    WHERE (object, position) NOT IN (SELECT * FROM stopped)),
  starts(object, position) AS (
    SELECT object, generate_series(greatest(position, 1), CASE position WHEN 0 THEN width ELSE position END) FROM given
    EXCEPT SELECT * FROM stopped),
  -- As the keys of an object, the ends are looked up cheaply at every level of the walk.
  ends(keys) AS MATERIALIZED (
    SELECT coalesce(jsonb_object_agg(object::text || position, true), '{}')
    FROM (SELECT object, position FROM given UNION SELECT * FROM stopped) e),
  reached(object, position, start, start_position, flow) AS (
    SELECT object, position, object, position, NULL::smallint FROM starts
    UNION
    SELECT s.far, s.far_column, r.start, r.start_position, greatest(r.flow, s.flow)
    FROM reached r, lineage._steps(r.object, r.position, true, true, false, '-infinity') s
    WHERE NOT (SELECT keys FROM ends) ? (s.far::text || s.far_column) AND (NOT s.reused OR r.object = r.start)),
  tagged(object, position, start, start_position, flow) AS (
    SELECT object, position, NULL::tid, NULL::integer, NULL::smallint FROM given
    UNION ALL
    SELECT object, position, start, start_position, max(flow)
    FROM (SELECT * FROM reached LIMIT max_rows + 1) bounded
    GROUP BY object, position, start, start_position
    HAVING (object, position) <> (start, start_position))
  SELECT o.qualified, o.column_names[t.position] COLLATE "default",
         s.qualified || '.' || lineage._quote(s.column_names[t.start_position] COLLATE "default"),
         lineage._flow_name(t.flow), o.namespace, s.namespace
  FROM tagged t
  CROSS JOIN LATERAL (SELECT * FROM lineage._object WHERE ctid = t.object OFFSET 0) o
  LEFT JOIN LATERAL (SELECT * FROM lineage._object WHERE ctid = t.start OFFSET 0) s ON true
  WHERE lineage._within_limit((SELECT count(*) FROM (SELECT FROM reached LIMIT max_rows + 1) counted), max_rows, $1);
END $$;

-- A spread that was cut short must never pass for the whole.
CREATE FUNCTION lineage._within_limit(steps bigint, max_steps integer, tag text) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF steps > max_steps THEN
    RAISE program_limit_exceeded USING MESSAGE = format('the tag %L spreads by more than %s steps', tag, max_steps);
  END IF;
  RETURN true;
END $$;

CREATE OR REPLACE VIEW lineage.tags WITH (security_barrier) AS
SELECT s.object, s.column_name, t.tag, s.inherited_from, s.flow, s.namespace, s.inherited_from_namespace
FROM (SELECT DISTINCT tag FROM lineage._tag WHERE tenant = (SELECT lineage.current_tenant())) t,
     lineage._tag_spread(t.tag) s;
COMMENT ON VIEW lineage.tags IS 'Every live object and column that has a tag, given or inherited.';
COMMENT ON COLUMN lineage.tags.column_name IS 'Null for a tag on the object itself.';
COMMENT ON COLUMN lineage.tags.inherited_from IS 'The tagged column that the values came from, or null where the tag was given.';
COMMENT ON COLUMN lineage.tags.flow IS 'The strongest flow on the way from there.';
