-- What a former name is called now. Edges and uses keep the names that they were stated
-- with beside the IDs, so whatever had one under the old name can be found again.

-- The live objects that once had a name which ends in the given parts.
CREATE FUNCTION lineage._renamed_objects(tenant text, namespace text, parts text[]) RETURNS SETOF lineage._object
LANGUAGE sql STABLE AS $$
  WITH former(qualified, name_key) AS (
    SELECT array_to_string(parts, '.'), NULL::uuid
    UNION
    SELECT o.qualified, o.name_key FROM lineage._object o
    WHERE o.tenant = $1 AND lower(o.name) COLLATE "C" = lower(lineage._unquote(parts[cardinality(parts)]))
      AND NOT o.live AND lineage._misfit(parts, array_remove(ARRAY[o.catalog, o.database, o.name], NULL)) IS NOT NULL)
  SELECT o.*
  FROM (SELECT DISTINCT held.key
        FROM former f,
        LATERAL (SELECT e.source FROM lineage._edge e WHERE e.source_name = f.qualified
                 UNION SELECT j.target FROM lineage._job j WHERE j.target_name = f.qualified
                 UNION SELECT u.object FROM lineage._use u WHERE u.name_key = f.name_key
                 UNION SELECT a.object FROM lineage._annotation a WHERE a.name_key = f.name_key) held(key)) held,
  LATERAL (SELECT * FROM lineage._object o WHERE o.key = held.key OFFSET 0) o
  WHERE o.live AND o.tenant = $1 AND ($2 IS NULL OR o.namespace = $2)
    AND lineage._misfit(parts, array_remove(ARRAY[o.catalog, o.database, o.name], NULL)) IS NULL
$$;

-- A column's name is a former one if its table was renamed, or the column, or both.
CREATE FUNCTION lineage._renamed(tenant text, parts text[], namespace text)
RETURNS TABLE (object text, column_name text, domain text, namespace text)
LANGUAGE sql STABLE AS $$
  SELECT o.qualified, NULL, o.domain, o.namespace FROM lineage._renamed_objects($1, $3, parts) o
  UNION
  SELECT (t.o).qualified, c.name COLLATE "default", 'COLUMN', (t.o).namespace
  FROM (SELECT n.o, false FROM lineage._objects_named($1, $3, parts[:cardinality(parts) - 1]) n
        WHERE n.misfit IS NOT NULL AND (n.o).live
        UNION ALL
        SELECT o, true FROM lineage._renamed_objects($1, $3, parts[:cardinality(parts) - 1]) o) t(o, renamed),
  LATERAL (SELECT u.* FROM unnest((t.o).column_ids, (t.o).column_names) u(id, name) WHERE t.renamed
           UNION SELECT u.* FROM lineage._edge e, unnest(e.target_ids, e.target_columns) u WHERE e.target = (t.o).key
           UNION SELECT u.* FROM lineage._edge e, unnest(e.source_ids, e.source_columns) u WHERE e.source = (t.o).key
           UNION SELECT u.* FROM lineage._edge e, unnest(e.indirect_ids, e.indirect_columns) u WHERE e.source = (t.o).key
           UNION SELECT u.* FROM lineage._use s, unnest(s.column_ids, s.column_names) u WHERE s.object = (t.o).key) stated,
  LATERAL (SELECT (t.o).column_names[
             lineage._position((t.o).column_ids, (t.o).column_names, nullif(stated.id, ''), stated.name)]) c(name)
  WHERE cardinality(parts) > 1 AND stated.name IS NOT NULL AND c.name IS NOT NULL
    AND lineage._misfit(parts[cardinality(parts):], ARRAY[stated.name]) IS NOT NULL
    AND (t.renamed OR c.name <> stated.name)
$$;

CREATE OR REPLACE FUNCTION lineage.renamed(object_name text, namespace text DEFAULT NULL)
RETURNS TABLE (object text, column_name text, domain text, namespace text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off SET enable_seqscan = off AS $$
  SELECT * FROM lineage._renamed(lineage.current_tenant(), lineage._parts($1 COLLATE "default"), $2)
$$;
COMMENT ON FUNCTION lineage.renamed IS
  'The live objects or columns that once had a name, as far as stored edges and uses remember it.';
