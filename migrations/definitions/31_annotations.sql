-- The annotations that count for each object: of those that concern it, by its address
-- or by the name that it holds, those that no newer whole one of their speaker has
-- replaced. So what was said of a table follows it through a rename, and passes to the
-- table that is built in its place.
CREATE VIEW lineage._placed_annotation WITH (security_barrier) AS
SELECT o.key AS object_key, a.key, a.speaker, a.origin, a.stamp, a.description, a.owner,
       CASE WHEN a.object = o.key THEN a.column_ids END AS column_ids,
       a.column_names, a.column_types, a.column_descriptions
FROM lineage._object o,
LATERAL (SELECT *, bool_and(partial) OVER newer IS NOT FALSE AS counts
         FROM (SELECT * FROM lineage._annotation WHERE object = o.key
               UNION ALL
               SELECT * FROM lineage._annotation
               WHERE name_key = o.name_key AND object <> o.key AND o.holds_name) concerning
         WINDOW newer AS (PARTITION BY speaker ORDER BY stamp DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)) a
WHERE a.counts AND CASE WHEN o.tenant = (SELECT lineage.current_tenant()) THEN true END;

-- Where an annotated column stands among an object's current ones, or null. If its ID
-- is gone, the column that has its name takes its place, as when one is widened by a copy.
CREATE FUNCTION lineage._annotated_position(ids text[], names text[], id text, name text) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(array_position(ids, id), array_position(names, name));

-- Whose word counts where several speak; the lowest wins. People write descriptions
-- and owners in dbt, but only the catalog knows a type. OpenLineage only reports.
CREATE FUNCTION lineage._description_rank(origin text) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE origin WHEN 'dbt' THEN 1 WHEN 'capture' THEN 2 WHEN 'scan' THEN 2 WHEN 'openlineage' THEN 4 ELSE 3 END;

CREATE FUNCTION lineage._type_rank(origin text) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN origin IN ('capture', 'scan') THEN 0 ELSE lineage._description_rank(origin) END;
