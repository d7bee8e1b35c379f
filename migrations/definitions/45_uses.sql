-- Who names a column, whether or not values flow.

-- The dependents that have not ended.
--
-- A query that rebuilds a table ends once another has taken that over, as when a dbt
-- model is edited. Capture says nothing of a rebuild where several jobs share a work
-- table. Other origins cannot tell, so there the other query must be wholly newer.
CREATE VIEW lineage._live_dependent WITH (security_barrier) AS
SELECT d.*, d.gaps <> '{}' AS has_gaps,
       d.origin = 'scan' AND d.kind = 'query' AND d.last_seen = d.first_seen AS or_earlier,
       d.kind <> 'query' OR d.last_seen >= now() - greatest(interval '35 days', 2 * d.longest_pause) AS recent
FROM lineage._dependent d
WHERE CASE WHEN d.tenant = (SELECT lineage.current_tenant()) THEN true END
  AND NOT d.ended
  AND (d.rebuilds IS NULL OR NOT EXISTS (
    SELECT FROM lineage._dependent successor
    WHERE successor.rebuilds_name = d.rebuilds_name AND successor.origin = d.origin AND successor.name <> d.name
      AND NOT successor.ended
      AND d.last_seen < CASE d.origin WHEN 'capture' THEN successor.last_seen ELSE successor.first_seen END
      AND EXISTS (SELECT FROM lineage._object o
                  WHERE o.live AND o.key = successor.rebuilds OR o.holds_name AND o.name_key = successor.rebuilds)));

-- The server binds these kinds by name each time that they run. It holds the others by ID.
CREATE FUNCTION lineage._binds_by_name(kind text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN kind IN ('query', 'routine', 'model', 'test', 'exposure');

-- The address of a name, as nameKeyOf in pgstore/address.go works it out. Each text
-- follows its length, which takes one byte, or two from 128 on.
CREATE FUNCTION lineage._name_key(tenant text, namespace text, qualified text) RETURNS uuid
LANGUAGE sql STABLE PARALLEL SAFE AS $$
  SELECT encode(substr(sha256(string_agg(
           CASE WHEN size < 128 THEN set_byte('\x00', 0, size)
                ELSE set_byte(set_byte('\x0000', 0, 128 + size % 128), 1, size / 128) END || bytes,
           '' ORDER BY place)), 1, 16), 'hex')::uuid
  FROM unnest(ARRAY['name', tenant, namespace, qualified]) WITH ORDINALITY parts(part, place),
       convert_to(part, 'UTF8') bytes, length(bytes) size
$$;

-- Each stored use, on the live objects and columns that it now concerns.
--
-- A use follows its table and its column through a rename. It also goes to whatever now
-- has the name that it was stated with, if it would bind there: after a rebuild, a
-- restore, or a swap of two names.
CREATE VIEW lineage._placed_use WITH (security_barrier) AS
SELECT placed.namespace, placed.object, named.column_name, named.how, placed.own, placed.dependent
FROM (
  SELECT o.namespace, o.qualified AS object, o.column_ids AS current_ids, o.column_names AS current_names,
         u.dependent, u.own, u.column_ids, u.column_names, u.hows
  FROM lineage._object o JOIN lineage._use u ON u.object = o.key
  WHERE o.live AND CASE WHEN o.tenant = (SELECT lineage.current_tenant()) THEN true END
  UNION ALL
  SELECT o.namespace, o.qualified, o.column_ids, o.column_names, u.dependent, u.own, NULL, u.column_names, u.hows
  FROM lineage._object o JOIN lineage._use u ON u.name_key = o.name_key AND u.object <> o.key
  WHERE o.live AND (o.holds_name OR o.id IS NULL) AND CASE WHEN o.tenant = (SELECT lineage.current_tenant()) THEN true END
    AND (SELECT lineage._binds_by_name(d.kind) OR NOT EXISTS (
           SELECT FROM lineage._object renamed WHERE renamed.key = u.object AND renamed.live AND renamed.name_key <> u.name_key)
         FROM lineage._dependent d WHERE d.key = u.dependent)
  UNION ALL
  -- Trino writes every name in lower case.
  SELECT o.namespace, o.qualified, o.column_ids, o.column_names, u.dependent, u.own, NULL, u.column_names, u.hows
  FROM lineage._object o,
  LATERAL (SELECT lineage._name_key(o.tenant, o.namespace, concat_ws('.', lineage._quote(o.catalog),
                    lineage._quote(lineage._fold(o.database)), lineage._quote(lineage._fold(o.name))))
           OFFSET 0) folded(key),
  LATERAL (SELECT * FROM lineage._use u
           WHERE u.name_key = folded.key
             AND (SELECT d.origin = 'trino' FROM lineage._dependent d WHERE d.key = u.dependent)
             AND NOT EXISTS (SELECT FROM lineage._object exact WHERE exact.name_key = folded.key AND exact.holds_name)
           OFFSET 0) u
  WHERE o.holds_name AND strpos(o.qualified, '"') > 0 AND o.qualified <> lineage._fold(o.qualified)
    AND CASE WHEN o.tenant = (SELECT lineage.current_tenant()) THEN true END) placed,
LATERAL (SELECT lineage._binds_by_name(d.kind), d.origin
         FROM lineage._dependent d WHERE d.key = placed.dependent OFFSET 0) d(binds_by_name, origin),
LATERAL (
  SELECT placed.current_names[found.position] COLLATE "default" AS column_name, stated.how
  FROM unnest(placed.column_ids, placed.column_names, placed.hows) stated(id, name, how),
  LATERAL (SELECT lineage._position(placed.current_ids, placed.current_names, stated.id, stated.name)
           UNION
           SELECT array_position(placed.current_names, stated.name) WHERE d.binds_by_name
           UNION
           SELECT c.position::integer FROM unnest(placed.current_names) WITH ORDINALITY c(name, position)
           WHERE d.origin = 'trino' AND lineage._fold(c.name) = stated.name) found(position)
  WHERE found.position IS NOT NULL OR stated.name IS NULL) named;

CREATE OR REPLACE VIEW lineage.uses WITH (security_barrier) AS
SELECT u.object, u.column_name, u.how, d.kind, d.name AS used_by, d.user_name, d.application, d.calls,
       d.first_seen, d.last_seen, d.query_text, u.namespace, d.origin,
       lineage._short_id(d.key) AS dependent_id, u.own, d.recent, d.longest_pause, d.or_earlier,
       d.schema_name AS used_by_schema, d.namespace AS used_by_namespace, nullif(d.database, '') AS used_by_database,
       d.version, u.via
FROM (
  SELECT direct.namespace, direct.object, direct.column_name, direct.how, reached.key,
         bool_and(direct.own AND reached.via IS NULL) AS own,
         CASE WHEN bool_and(reached.via IS NOT NULL) THEN min(reached.via) END AS via
  FROM (SELECT namespace, object, column_name, how, own, dependent FROM lineage._placed_use
        UNION ALL
        SELECT routine.namespace, routine.name, NULL, 'READ', false, c.caller
        FROM lineage._live_dependent routine JOIN lineage._call c ON c.routine = routine.key AND c.caller <> routine.key
        WHERE routine.kind = 'routine') direct,
  -- A call of a routine is also a use of all that the routine uses. UNION ends cycles.
  LATERAL (
    WITH RECURSIVE callers(key, via) AS (
      SELECT direct.dependent, NULL::text
      UNION
      SELECT c.caller, coalesce(callers.via, routine.name)
      FROM callers,
      LATERAL (SELECT * FROM lineage._call c WHERE c.routine = callers.key OFFSET 0) c,
      LATERAL (SELECT name FROM lineage._dependent r WHERE r.key = callers.key AND NOT r.ended OFFSET 0) routine)
    SELECT * FROM callers) reached
  GROUP BY direct.namespace, direct.object, direct.column_name, direct.how, reached.key) u,
LATERAL (SELECT * FROM lineage._live_dependent d WHERE d.key = u.key OFFSET 0) d;
COMMENT ON VIEW lineage.uses IS 'Everything that names a column, a table or a routine, whether or not values flow.';
COMMENT ON COLUMN lineage.uses.column_name IS 'Null where no column is named, as by count(*) or by the call of a routine.';
COMMENT ON COLUMN lineage.uses.how IS 'READ, WRITE, or STAR for a column that only a * or a whole row takes out to the client.';
COMMENT ON COLUMN lineage.uses.used_by IS 'The dependent''s name. A query''s is a hash that ignores its literals.';
COMMENT ON COLUMN lineage.uses.own IS 'The dependent is a part of the object itself, as its index is.';
COMMENT ON COLUMN lineage.uses.via IS 'The routine that names it, where the dependent only calls that.';

CREATE OR REPLACE VIEW lineage.dependents WITH (security_barrier) AS
SELECT lineage._short_id(d.key) AS id, d.kind, d.name, d.namespace, nullif(d.database, '') AS database,
       d.schema_name AS schema, d.user_name, d.application, d.origin, d.calls, d.first_seen, d.last_seen,
       d.longest_pause, d.or_earlier, d.recent, d.query_text, d.version, d.gaps, d.named_tables,
       ARRAY(SELECT routine.name FROM lineage._call c JOIN lineage._dependent routine ON routine.key = c.routine
             WHERE c.caller = d.key AND NOT routine.ended ORDER BY 1) AS routines,
       -- A routine is called if a chain of calls leads to it from something that is no routine.
       d.kind = 'routine' AND EXISTS (
         WITH RECURSIVE callers(key, kind) AS (
           SELECT d.key, d.kind
           UNION
           SELECT caller.key, caller.kind
           FROM callers,
           LATERAL (SELECT * FROM lineage._call c WHERE c.routine = callers.key OFFSET 0) c,
           LATERAL (SELECT * FROM lineage._live_dependent caller WHERE caller.key = c.caller AND caller.recent OFFSET 0) caller)
         SELECT FROM callers WHERE kind <> 'routine') AS called,
       (SELECT coalesce(jsonb_agg(DISTINCT jsonb_build_object('object', o.qualified, 'namespace', o.namespace)), '[]')
        FROM lineage._use u,
        LATERAL (SELECT qualified, namespace FROM lineage._object o WHERE o.key = u.object AND o.live
                 UNION ALL
                 SELECT qualified, namespace FROM lineage._object o WHERE o.name_key = u.name_key AND o.holds_name) o
        WHERE u.dependent = d.key) AS used_objects,
       d.has_gaps, d.digests
FROM lineage._live_dependent d;
COMMENT ON VIEW lineage.dependents IS 'The queries, and the objects of catalogs and dbt projects, that lineage.uses lists.';
COMMENT ON COLUMN lineage.dependents.longest_pause IS 'The longest time that a query is known to have rested between two runs.';
COMMENT ON COLUMN lineage.dependents.or_earlier IS 'Scan has not seen the query run: last_seen is when it first found it.';
COMMENT ON COLUMN lineage.dependents.recent IS
  'False for a query that has not run for 35 days, nor for twice its longest pause.';
COMMENT ON COLUMN lineage.dependents.gaps IS 'Why some of its uses may be unknown.';
COMMENT ON COLUMN lineage.dependents.named_tables IS 'The tables that its text or arguments name, if it has gaps.';
COMMENT ON COLUMN lineage.dependents.called IS 'Whether a recent query, a trigger or the like calls this routine.';
COMMENT ON COLUMN lineage.dependents.used_objects IS 'The live objects that it names itself, as a list of {object, namespace}.';
COMMENT ON COLUMN lineage.dependents.has_gaps IS 'Unlike a test of gaps, a test of this reads only the rows that pass.';
