-- Other engines name PostgreSQL's tables loosely. Spark leaves out the schema where its
-- user did, and Trino writes everything in lower case. A name that can mean only one table
-- becomes its synonym. Until then, or if it may mean several, each of them has a gap.

-- Whether an origin's names are as some other engine spells them.
CREATE FUNCTION lineage._names_loosely(origin text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN origin IN ('openlineage', 'trino', 'substrait');

-- A name in lower case, as Trino writes it. The store's own locale may fold only ASCII.
DO $$ BEGIN
  EXECUTE format(
    'CREATE FUNCTION lineage._fold(name text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE AS %L',
    format('SELECT lower(name COLLATE pg_catalog.%I) COLLATE "default"', (
      SELECT name FROM unnest(ARRAY['pg_c_utf8', 'und-x-icu', 'C.utf8', 'default']) WITH ORDINALITY best(name, place)
      WHERE name IN (SELECT collname FROM pg_collation WHERE collnamespace = 'pg_catalog'::regnamespace)
      ORDER BY place LIMIT 1)));
END $$;

-- The live tables of PostgreSQL that a name may mean: if one has that very name, only it. A
-- name that lacks the database is never sure, since the store may know only some of the server's.
CREATE FUNCTION lineage._tables_meant(key uuid, tenant text, namespace text, catalog text, database text, name text)
RETURNS TABLE (o lineage._object, sure boolean)
LANGUAGE sql STABLE AS $$
  SELECT o, lower(coalesce($4, $5, '')) = lower(o.catalog)
  FROM lineage._object o
  WHERE o.tenant = $2 AND lower(o.name) COLLATE "C" = lower($6) AND o.namespace = $3 AND o.holds_name
    AND o.catalog IS NOT NULL AND (starts_with(o.namespace, 'postgres://') OR o.id ~ '^-?\d{10,}/\d+/\d+$')
    AND CASE WHEN $4 IS NOT NULL THEN (lower($4), lower($5)) = (lower(o.catalog), lower(o.database))
             ELSE $5 IS NULL OR lower($5) IN (lower(o.catalog), lower(o.database)) END
    AND NOT EXISTS (SELECT FROM lineage._object exact WHERE exact.name_key = $1 AND exact.holds_name AND exact.key <> o.key)
$$;

-- Where a job that holds gave a name, and its edge does not end at a table that the name may mean.
CREATE FUNCTION lineage._doubtful_names()
RETURNS TABLE (target text, namespace text, name text, reason text, last_seen timestamptz, process jsonb)
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER ROWS 1 SET search_path = pg_catalog, pg_temp
SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  reader text := lineage.current_tenant();
BEGIN
  RETURN QUERY
  SELECT (t.o).qualified, (t.o).namespace, (t.o).name,
         format('a job reads or writes %s, which may be this table', loose.qualified), newest.last_seen, newest.process
  FROM (SELECT o.key, o.namespace, o.catalog, o.database, o.name, o.qualified FROM lineage._object o
        WHERE o.tenant = reader AND o.live AND o.id IS NULL AND starts_with(o.namespace, 'postgres://')
        UNION
        SELECT s.key, s.namespace, s.catalog, s.database, s.name, s.loose_name FROM lineage._synonym s
        WHERE s.tenant = reader AND s.loose_name IS NOT NULL) loose,
  LATERAL (SELECT * FROM lineage._tables_meant(loose.key, reader, loose.namespace, loose.catalog, loose.database,
                                               loose.name) OFFSET 0) t,
  LATERAL (
    SELECT j.last_seen, j.process
    FROM (SELECT j.* FROM lineage._job j
          WHERE j.target_name = loose.qualified AND j.namespace = loose.namespace AND j.target <> (t.o).name_key
          UNION ALL
          SELECT j.* FROM lineage._job j WHERE j.target = loose.key AND j.target <> (t.o).name_key
          UNION ALL
          SELECT j.* FROM lineage._edge e JOIN lineage._job j USING (target, shape)
          WHERE e.source_name = loose.qualified AND e.source_namespace = loose.namespace
            AND e.source <> (t.o).name_key
          UNION ALL
          SELECT j.* FROM lineage._edge e JOIN lineage._job j USING (target, shape)
          WHERE e.source = loose.key AND e.source <> (t.o).name_key) j,
         lineage._end_of(j.target, NULL) written
    WHERE j.tenant = reader AND lineage._names_loosely(j.origin)
      AND lineage._job_holds(j.retired, j.stamp, written.rebuilt_before)
    ORDER BY j.stamp DESC LIMIT 1) newest;
END $$;

-- Spells the columns in the edges of a name as its table does, where only their case differs.
CREATE FUNCTION lineage._respell_columns(named lineage._object, meant lineage._object) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  c record;
BEGIN
  FOR c IN SELECT given, min(own) AS own
           FROM unnest(named.column_names) given, unnest(meant.column_names) own
           WHERE NOT meant.column_names @> named.column_names AND given <> ALL (meant.column_names)
             AND lineage._fold(given) = lineage._fold(own)
           GROUP BY given HAVING count(*) = 1
  LOOP
    UPDATE lineage._edge e
    SET source_columns = array_replace(source_columns, c.given, c.own),
        indirect_columns = array_replace(indirect_columns, c.given, c.own)
    WHERE e.source = named.key AND c.given = ANY (source_columns || indirect_columns)
      AND (SELECT lineage._names_loosely(j.origin) FROM lineage._job j WHERE (j.target, j.shape) = (e.target, e.shape));

    WITH jobs AS (SELECT shape FROM lineage._job WHERE target = named.key AND lineage._names_loosely(origin)),
    gaps AS (UPDATE lineage._job SET gap_names = array_replace(gap_names, c.given, c.own)
             WHERE target = named.key AND c.given = ANY (gap_names) AND shape IN (TABLE jobs))
    UPDATE lineage._edge SET target_columns = array_replace(target_columns, c.given, c.own)
    WHERE target = named.key AND c.given = ANY (target_columns) AND shape IN (TABLE jobs);
  END LOOP;
END $$;

-- Notes in _synonym which table a name now means. That is none where meant is null.
CREATE FUNCTION lineage._link_loose_name(named lineage._object, meant lineage._object) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  was     lineage._synonym := (SELECT s FROM lineage._synonym s WHERE s.key = named.key);
  becomes uuid := coalesce(meant.name_key, named.key);
BEGIN
  IF was.loose_name IS NOT NULL AND was.principal = becomes OR was.loose_name IS NULL AND meant.name_key = named.key THEN
    RETURN;
  END IF;
  -- What a symlink has said of either name comes first.
  IF was.loose_name IS NULL AND was.principal <> was.key
     OR EXISTS (SELECT FROM lineage._synonym WHERE key = meant.name_key AND key NOT IN (principal, named.key)) THEN
    RETURN;
  END IF;
  INSERT INTO lineage._synonym
  SELECT becomes, becomes, meant.tenant, meant.namespace, meant.catalog, meant.database, meant.name, false
  WHERE becomes <> named.key
  ON CONFLICT (key) DO NOTHING;

  INSERT INTO lineage._synonym
  VALUES (named.key, becomes, named.tenant, named.namespace, named.catalog, named.database, named.name, false,
          named.qualified)
  ON CONFLICT (key) DO UPDATE SET principal = becomes, loose_name = named.qualified;

  UPDATE lineage._synonym SET principal = becomes WHERE principal = named.key AND becomes <> named.key;
  -- A repeat of a job leaves its edges alone, so they would stay with the table that the name once meant.
  UPDATE lineage._edge SET source = named.key WHERE source = was.principal AND source_name = named.qualified;
END $$;

-- Finds the tables that some names mean. The caller then moves what is stored under them.
CREATE FUNCTION lineage._meet_tables(names uuid[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  n       lineage._object;
  fitting lineage._object[];
  sure    boolean;
  meant   lineage._object;
BEGIN
  FOR n IN SELECT * FROM lineage._object WHERE key = ANY (names) AND id IS NULL LOOP
    -- A name that a table of its own has had is never moved.
    SELECT array_agg(t.o), count(*) = 1 AND bool_and(t.sure AND ((t.o).name_key = n.key OR NOT n.is_alias))
    INTO fitting, sure
    FROM lineage._tables_meant(n.key, n.tenant, n.namespace, n.catalog, n.database, n.name) t;
    CONTINUE WHEN fitting IS NULL;
    meant := CASE WHEN sure THEN fitting[1] END;
    PERFORM lineage._link_loose_name(n, meant);
    IF sure THEN
      PERFORM lineage._respell_columns(n, meant);
    END IF;
  END LOOP;
END $$;
