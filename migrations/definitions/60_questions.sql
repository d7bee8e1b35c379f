CREATE FUNCTION lineage._is_downstream(direction text) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
  IF direction IS NULL OR upper(direction COLLATE "C") NOT IN ('UPSTREAM', 'DOWNSTREAM') THEN
    RAISE invalid_parameter_value USING MESSAGE = format('direction is %L: expected UPSTREAM or DOWNSTREAM', direction);
  END IF;
  RETURN upper(direction COLLATE "C") = 'DOWNSTREAM';
END $$;

-- PL/pgSQL keeps its plans for the session, but allows no argument and result
-- column of one name. So each public function is SQL around one of these. It
-- also sheds its arguments' collation, which would change how names fold.
CREATE FUNCTION lineage._get_lineage(typed text, domain text, direction text, max_distance integer, namespace text)
RETURNS TABLE (source_object_catalog text, source_object_database text, source_object_name text,
               source_object_domain text, source_column_name text, source_status text,
               target_object_catalog text, target_object_database text, target_object_name text,
               target_object_domain text, target_column_name text, target_status text,
               distance integer, process jsonb)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off SET enable_memoize = off
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  downstream boolean := lineage._is_downstream(direction);
  origin     lineage._match;
BEGIN
  IF max_distance IS NULL OR max_distance NOT BETWEEN 1 AND 5 THEN
    RAISE invalid_parameter_value USING
      MESSAGE = format('distance is %s: expected 1 to 5', coalesce(max_distance::text, 'null')),
      HINT = 'lineage.trace goes further.';
  END IF;
  IF typed IS NULL THEN
    RETURN;
  END IF;
  origin := lineage._find(typed, domain, namespace);
  RETURN QUERY
  SELECT w.source_catalog, w.source_database, w.source_name, w.source_domain, w.source_column, w.source_status,
         w.target_catalog, w.target_database, w.target_name, w.target_domain, w.target_column, w.target_status,
         w.distance, w.process
  FROM lineage._walked(origin, downstream, max_distance, false, '-infinity', 1000000) w
  ORDER BY w.distance,
           w.source_catalog COLLATE "C", w.source_database COLLATE "C", w.source_name COLLATE "C",
           w.source_column COLLATE "C",
           w.target_catalog COLLATE "C", w.target_database COLLATE "C", w.target_name COLLATE "C",
           w.target_column COLLATE "C",
           w.source_namespace COLLATE "C", w.target_namespace COLLATE "C";
END $$;

CREATE OR REPLACE FUNCTION lineage.get_lineage(object_name text, object_domain text, direction text,
                                    distance integer DEFAULT 5, namespace text DEFAULT NULL)
RETURNS TABLE (source_object_catalog text, source_object_database text, source_object_name text,
               source_object_domain text, source_column_name text, source_status text,
               target_object_catalog text, target_object_database text, target_object_name text,
               target_object_domain text, target_column_name text, target_status text,
               distance integer, process jsonb)
LANGUAGE sql STABLE AS $$ SELECT * FROM lineage._get_lineage($1 COLLATE "default", $2, $3, $4, $5) $$;
COMMENT ON FUNCTION lineage.get_lineage IS
  'Direct lineage of a TABLE, VIEW, COLUMN or STAGE, UPSTREAM or DOWNSTREAM, for 1 to 5 hops: each edge once, '
  'at its least distance.';

CREATE FUNCTION lineage._trace(typed text, domain text, direction text, max_distance integer, namespace text,
                               indirect boolean, since timestamptz, max_rows integer)
RETURNS TABLE (distance integer, source text, source_column text, target text, target_column text, flow text, kind text,
               source_status text, target_status text, source_namespace text, target_namespace text, process jsonb)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off SET enable_memoize = off
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  downstream boolean := lineage._is_downstream(direction);
  origin     lineage._match;
BEGIN
  IF NOT coalesce(max_distance >= 1 AND max_rows >= 1, false) THEN
    RAISE invalid_parameter_value USING MESSAGE = 'distance and max_rows must be 1 or more';
  END IF;
  IF typed IS NULL THEN
    RETURN;
  END IF;
  origin := lineage._find(typed, domain, namespace);
  RETURN QUERY
  SELECT w.distance, w.source, w.source_column, w.target, w.target_column, w.flow, w.kind,
         w.source_status, w.target_status, w.source_namespace, w.target_namespace, w.process
  FROM lineage._walked(origin, downstream, max_distance, coalesce(indirect, false), coalesce(since, '-infinity'),
                       max_rows) w
  ORDER BY w.distance, w.source COLLATE "C", w.source_column COLLATE "C", w.target COLLATE "C",
           w.target_column COLLATE "C",
           w.source_namespace COLLATE "C", w.target_namespace COLLATE "C", w.flow COLLATE "C";
END $$;

CREATE OR REPLACE FUNCTION lineage.trace(object_name text, object_domain text, direction text,
                              distance integer DEFAULT 100, namespace text DEFAULT NULL, indirect boolean DEFAULT false,
                              since timestamptz DEFAULT NULL, max_rows integer DEFAULT 100000)
RETURNS TABLE (distance integer, source text, source_column text, target text, target_column text, flow text, kind text,
               source_status text, target_status text, source_namespace text, target_namespace text, process jsonb)
LANGUAGE sql STABLE AS $$ SELECT * FROM lineage._trace($1 COLLATE "default", $2, $3, $4, $5, $6, $7, $8) $$;
COMMENT ON FUNCTION lineage.trace IS
  'The walk of get_lineage to any distance, with flows and, on request, indirect lineage. More than max_rows '
  'rows is an error.';

CREATE FUNCTION lineage._neighbors(typed text, domain text, namespace text)
RETURNS TABLE (direction text, object_domain text, catalog text, database text, object_name text,
               column_neighbors jsonb, process jsonb)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off SET enable_memoize = off
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  origin lineage._match;
  own    text[];
BEGIN
  IF typed IS NULL THEN
    RETURN;
  END IF;
  origin := lineage._find(typed, domain, namespace);
  IF NOT origin.live THEN
    RAISE NOTICE '% has been dropped', concat_ws('.', origin.qualified, lineage._quote(origin.column_name));
    RETURN;
  END IF;
  own := (SELECT o.column_names FROM lineage._object o WHERE o.ctid = origin.object);
  RETURN QUERY
  WITH step AS (
    SELECT d.downstream, s.*, j.rank, j.stamp
    FROM (VALUES (false), (true)) d(downstream),
         generate_series(origin.column_position,
                         coalesce(nullif(origin.column_position, 0), cardinality(own))) c(position),
         lineage._steps(origin.object, c.position, c.position > 0, d.downstream, false, '-infinity') s,
    LATERAL (SELECT rank, stamp FROM lineage._job WHERE ctid = s.job OFFSET 0) j
    WHERE s.far <> origin.object),
  by_own_column AS (
    SELECT s.downstream, s.far, own[s.near_column] AS own_column, max(s.kind) AS kind,
           lineage._latest(ROW(s.rank, s.stamp, s.job)::lineage._stamped) AS newest,
           jsonb_agg(f.column_names[s.far_column] ORDER BY f.column_names[s.far_column]) AS far_columns
    FROM step s, LATERAL (SELECT column_names FROM lineage._object WHERE ctid = s.far OFFSET 0) f
    GROUP BY 1, 2, 3),
  neighbor AS (
    SELECT c.downstream, c.far, max(c.kind) AS kind, (lineage._latest(c.newest)).job,
           coalesce(jsonb_object_agg(c.own_column, c.far_columns) FILTER (WHERE c.own_column IS NOT NULL),
                    '{}') AS columns
    FROM by_own_column c GROUP BY 1, 2)
  SELECT CASE WHEN n.downstream THEN 'DOWNSTREAM' ELSE 'UPSTREAM' END, f.domain, f.catalog, f.database, f.name,
         n.columns, lineage._process(j.process, j.kind, n.kind)
  FROM neighbor n,
  LATERAL (SELECT * FROM lineage._object WHERE ctid = n.far OFFSET 0) f,
  LATERAL (SELECT * FROM lineage._job WHERE ctid = n.job OFFSET 0) j
  ORDER BY n.downstream, f.qualified COLLATE "C", f.namespace COLLATE "C";
END $$;

CREATE OR REPLACE FUNCTION lineage.get_lineage_neighbors(object_name text, object_domain text,
                                                         namespace text DEFAULT NULL)
RETURNS TABLE (direction text, object_domain text, catalog text, database text, object_name text,
               column_neighbors jsonb, process jsonb)
LANGUAGE sql STABLE AS $$ SELECT * FROM lineage._neighbors($1 COLLATE "default", $2, $3) $$;
COMMENT ON FUNCTION lineage.get_lineage_neighbors IS
  'The objects one direct hop away in both directions. column_neighbors maps each own column to the '
  'neighbour''s columns.';
