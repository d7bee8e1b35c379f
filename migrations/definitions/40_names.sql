-- A name as someone typed it, cut at its dots. A quoted part keeps its quotes.
CREATE FUNCTION lineage._parts(typed text) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
  IF strpos(typed, '"') = 0 THEN
    IF typed !~ '(^|[.])([.]|$)' THEN
      RETURN string_to_array(typed, '.');
    END IF;
  ELSIF typed || '.' ~ '^(("([^"]|"")+"|[^."]+)[.])+$' THEN
    RETURN ARRAY(SELECT m[1] FROM regexp_matches(typed, '("(?:[^"]|"")+"|[^."]+)', 'g') m);
  END IF;
  RETURN NULL;
END $$;

CREATE FUNCTION lineage._unquote(part text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN starts_with(part, '"') THEN replace(substr(part, 2, greatest(length(part) - 2, 0)), '""', '"')
  ELSE part END;

CREATE FUNCTION lineage._quote(name text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN name COLLATE "C" ~ '^[a-z_][a-z0-9_]*$' THEN name ELSE '"' || replace(name, '"', '""') || '"' END;

-- How badly typed parts fit the tail of a name: 0 for the whole name in its
-- usual case, more for each part in another case, null for no fit.
CREATE FUNCTION lineage._misfit(parts text[], names text[]) RETURNS integer
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
  skipped integer := cardinality(names) - cardinality(parts);
  misfit  integer := least(skipped, 1);
  name    text;
BEGIN
  IF skipped < 0 THEN
    RETURN NULL;
  END IF;
  FOR i IN 1 .. cardinality(parts) LOOP
    name := names[skipped + i];
    IF starts_with(parts[i], '"') THEN
      IF name <> lineage._unquote(parts[i]) THEN
        RETURN NULL;
      END IF;
    ELSIF name <> lower(parts[i] COLLATE "default") THEN
      IF lower(name COLLATE "default") <> lower(parts[i] COLLATE "default") THEN
        RETURN NULL;
      END IF;
      misfit := misfit + 2;
    END IF;
  END LOOP;
  RETURN misfit;
END $$;

-- An object, or its column. Row addresses are valid within one snapshot.
CREATE TYPE lineage._match AS (
  object tid, column_position integer, qualified text, column_name text, domain text, namespace text, live boolean);

-- The objects whose names end in the given parts, or that have such a synonym. Of live
-- objects with one name, only its holder is found.
CREATE FUNCTION lineage._objects_named(tenant text, namespace text, parts text[])
RETURNS TABLE (object tid, o lineage._object, misfit integer)
LANGUAGE sql STABLE AS $$
  SELECT DISTINCT ON (object) * FROM (
    SELECT o.ctid, o, lineage._misfit(parts, array_remove(ARRAY[o.catalog, o.database, o.name], NULL))
    FROM lineage._object o
    WHERE o.tenant = $1 AND lower(o.name) COLLATE "C" = lower(lineage._unquote(parts[cardinality(parts)]))
      AND ($2 IS NULL OR o.namespace = $2)
      AND o.domain <> 'STAGE' AND NOT o.is_alias AND (o.holds_name OR o.id IS NULL OR NOT o.live)
    UNION ALL
    SELECT o.ctid, o, lineage._misfit(parts, array_remove(ARRAY[s.catalog, s.database, s.name], NULL))
    FROM lineage._synonym s JOIN lineage._object o ON o.name_key = s.principal
    WHERE s.tenant = $1 AND lower(s.name) COLLATE "C" = lower(lineage._unquote(parts[cardinality(parts)]))
      AND ($2 IS NULL OR s.namespace = $2) AND s.loose_name IS NULL
      AND NOT o.is_alias AND (o.holds_name OR o.id IS NULL)
  ) named(object, o, misfit)
  ORDER BY object, misfit
$$;

-- The best fits of a typed name in one domain, or among objects and columns if
-- domain is null. What is live fits better than anything dropped.
CREATE FUNCTION lineage._matches(tenant text, typed text, domain text, namespace text) RETURNS lineage._match[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
  parts   text[] := lineage._parts(typed);
  last    integer := cardinality(parts);
  stage   text := CASE WHEN starts_with(typed, '@') THEN substr(typed, 2) ELSE typed END;
  is_live boolean;
  result  lineage._match[];
BEGIN
  IF domain = 'STAGE' THEN
    -- A stage's name may be a path, so it is not cut, and is tried as it stands first.
    RETURN ARRAY(
      SELECT ROW(o.ctid, 0, o.qualified, NULL, o.domain, o.namespace, o.live)::lineage._match
      FROM lineage._object o,
      LATERAL (SELECT CASE WHEN o.name = stage THEN -1 ELSE lineage._misfit(ARRAY[stage], ARRAY[o.name]) END) f(misfit)
      WHERE o.tenant = $1 AND lower(o.name) COLLATE "C" IN (lower(stage), lower(lineage._unquote(stage)))
        AND o.domain = 'STAGE' AND ($4 IS NULL OR o.namespace = $4) AND f.misfit IS NOT NULL
      ORDER BY o.live DESC, f.misfit FETCH FIRST ROW WITH TIES);
  END IF;
  IF domain = 'COLUMN' AND last = 1 THEN
    RETURN ARRAY(
      SELECT ROW(o.ctid, c.position, o.qualified, c.name, 'COLUMN', o.namespace, true)::lineage._match
      FROM lineage._object o, unnest(o.column_names) WITH ORDINALITY c(name, position)
      WHERE o.tenant = $1 AND ($4 IS NULL OR o.namespace = $4) AND o.live AND (o.holds_name OR o.id IS NULL)
        AND strpos(lower(array_to_string(o.column_names, ' ') COLLATE "default"), lower(lineage._unquote(typed))) > 0
        AND lineage._misfit(parts, ARRAY[c.name]) IS NOT NULL
      ORDER BY lineage._misfit(parts, ARRAY[c.name]) FETCH FIRST ROW WITH TIES);
  END IF;
  -- Every rebuild leaves a dropped namesake, so those are fitted only if nothing live fits.
  FOREACH is_live IN ARRAY ARRAY[true, false] LOOP
    result := ARRAY(
      SELECT m FROM (
        SELECT ROW(n.object, 0, (n.o).qualified, NULL, (n.o).domain, (n.o).namespace, (n.o).live)::lineage._match,
               n.misfit
        FROM lineage._objects_named($1, $4, parts) n
        WHERE (n.o).live = is_live AND $3 IS DISTINCT FROM 'COLUMN'
          AND ($3 IS DISTINCT FROM 'VIEW' OR (n.o).domain = 'VIEW')
        UNION ALL
        SELECT ROW(n.object, c.position, (n.o).qualified, c.name, 'COLUMN', (n.o).namespace,
                   (n.o).live)::lineage._match,
               n.misfit + lineage._misfit(parts[last:], ARRAY[c.name])
        FROM lineage._objects_named($1, $4, parts[:last - 1]) n,
             unnest((n.o).column_names) WITH ORDINALITY c(name, position)
        WHERE (n.o).live = is_live AND coalesce($3, 'COLUMN') = 'COLUMN' AND last > 1
          AND lower(c.name COLLATE "default") = lower(lineage._unquote(parts[last]))
      ) candidates(m, misfit)
      WHERE misfit IS NOT NULL
      ORDER BY misfit FETCH FIRST ROW WITH TIES);
    EXIT WHEN cardinality(result) > 0;
  END LOOP;
  RETURN result;
END $$;

-- A column that some edge names, and that its live object no longer has.
CREATE FUNCTION lineage._dropped_column(tenant text, parts text[], namespace text) RETURNS lineage._match
LANGUAGE sql STABLE AS $$
  SELECT ROW(n.object, 0, (n.o).qualified, c.name, 'COLUMN', (n.o).namespace, false)::lineage._match
  FROM lineage._objects_named(tenant, namespace, parts[:cardinality(parts) - 1]) n,
  LATERAL (SELECT u.* FROM lineage._edge e, unnest(e.target_ids, e.target_columns) u
           WHERE e.target IN ((n.o).key, (n.o).name_key)
           UNION ALL
           SELECT u.* FROM lineage._edge e, unnest(e.source_ids, e.source_columns) u
           WHERE e.source IN ((n.o).key, (n.o).name_key)
           UNION ALL
           SELECT u.* FROM lineage._edge e, unnest(e.indirect_ids, e.indirect_columns) u(id, name)
           WHERE e.source IN ((n.o).key, (n.o).name_key) AND u.name IS NOT NULL) c(id, name)
  WHERE n.misfit + lineage._misfit(parts[cardinality(parts):], ARRAY[c.name]) IS NOT NULL
    AND lineage._position((n.o).column_ids, (n.o).column_names, c.id, c.name) IS NULL
  LIMIT 1
$$;

-- The share of letter pairs that two names have in common, from 0 to 1.
CREATE FUNCTION lineage._likeness(typed text, name text) RETURNS real
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
  a      text := ' ' || lower(left(typed, 64) COLLATE "default") || ' ';
  b      text := ' ' || lower(name COLLATE "default") || ' ';
  shared integer := 0;
BEGIN
  FOR i IN 1 .. length(a) - 1 LOOP
    shared := shared + (strpos(b, substr(a, i, 2)) > 0)::integer;
  END LOOP;
  RETURN least(2.0 * shared / (length(a) + length(b) - 2), 1);
END $$;

CREATE FUNCTION lineage._suggestions(tenant text, typed text, domain text) RETURNS text
LANGUAGE sql STABLE AS $$
  WITH asked AS (
    SELECT parts, cardinality(parts) AS last
    FROM (SELECT CASE WHEN domain = 'STAGE' THEN ARRAY[ltrim(typed, '@')] ELSE lineage._parts(typed) END) p(parts)),
  near(name, likeness) AS (
    -- The last part may be a mistyped object, or a mistyped column of a known one.
    SELECT o.qualified, lineage._likeness(lineage._unquote(parts[last]), o.name)
    FROM asked, lineage._object o
    WHERE o.tenant = $1 AND o.live AND $3 IS DISTINCT FROM 'COLUMN'
    UNION ALL
    SELECT (n.o).qualified || '.' || lineage._quote(c.name),
           0.2 + lineage._likeness(lineage._unquote(parts[last]), c.name)
    FROM asked, lineage._objects_named($1, NULL, parts[:last - 1]) n, unnest((n.o).column_names) c(name)
    WHERE last > 1 AND (n.o).live
    UNION ALL
    -- Or it is the right column of a mistyped object.
    SELECT o.qualified || '.' || lineage._quote(lineage._unquote(parts[last])),
           lineage._likeness(lineage._unquote(parts[last - 1]), o.name)
    FROM asked, lineage._object o
    WHERE last > 1 AND o.tenant = $1 AND o.live AND lineage._unquote(parts[last]) = ANY (o.column_names))
  SELECT string_agg(name, ', ')
  FROM (SELECT name COLLATE "C" FROM near WHERE likeness >= 0.4 GROUP BY 1
        ORDER BY max(likeness) DESC, 1 LIMIT 5) best(name)
$$;

-- The one thing that a typed name means, or an error that helps to find it.
CREATE FUNCTION lineage._find(typed text, object_domain text, namespace text) RETURNS lineage._match
LANGUAGE plpgsql STABLE AS $$
DECLARE
  tenant  text := lineage.current_tenant();
  domain  text := upper(object_domain COLLATE "C");
  matches lineage._match[];
  dropped lineage._match;
BEGIN
  IF domain NOT IN ('TABLE', 'VIEW', 'COLUMN', 'STAGE') THEN
    RAISE invalid_parameter_value USING
      MESSAGE = format('object_domain is %L: expected TABLE, VIEW, COLUMN or STAGE', object_domain);
  END IF;
  IF typed IS NULL OR octet_length(typed) > 10000 THEN
    RAISE invalid_parameter_value USING MESSAGE = 'object_name must be a name of at most 10000 bytes';
  END IF;
  IF domain IS NULL AND starts_with(typed, '@') THEN
    domain := 'STAGE';
  END IF;
  IF domain IS DISTINCT FROM 'STAGE' AND lineage._parts(typed) IS NULL THEN
    RAISE invalid_parameter_value USING
      MESSAGE = format('%L is not a name', typed),
      HINT = 'Write catalog.database.name[.column] or a tail of it. Double-quote a part that holds a dot or a quote.';
  END IF;

  matches := lineage._matches(tenant, typed, domain, namespace);
  IF cardinality(matches) = 0 AND domain IS NULL THEN
    matches := lineage._matches(tenant, typed, 'STAGE', namespace);
    IF cardinality(matches) = 0 THEN
      matches := lineage._matches(tenant, typed, 'COLUMN', namespace);
    END IF;
  END IF;
  IF cardinality(matches) = 1 OR NOT matches[1].live THEN
    RETURN matches[1];
  END IF;
  IF cardinality(matches) > 1 THEN
    RAISE ambiguous_alias USING
      MESSAGE = format('%L is ambiguous: it may be %s%s', typed,
        (SELECT string_agg(label, ', ') FROM (
           SELECT format('%s (%s in namespace %s)', concat_ws('.', m.qualified, lineage._quote(m.column_name)),
                         lower(m.domain), m.namespace) COLLATE "C"
           FROM unnest(matches) m ORDER BY 1 LIMIT 20) first(label)),
        CASE WHEN cardinality(matches) > 20 THEN format(', or %s more', cardinality(matches) - 20) END),
      HINT = 'Give more of the name, double-quote a part to match its case, or give a namespace.';
  END IF;

  IF coalesce(domain, 'COLUMN') = 'COLUMN' THEN
    dropped := lineage._dropped_column(tenant, lineage._parts(typed), namespace);
    IF dropped.object IS NOT NULL THEN
      RETURN dropped;
    END IF;
  END IF;
  RAISE undefined_table USING
    MESSAGE = format('no %s is named %L%s', coalesce(lower(domain), 'object or column'), typed,
                     ' in namespace ' || namespace),
    HINT = coalesce('It is now called ' || (
                      SELECT string_agg(concat_ws('.', r.object, lineage._quote(r.column_name)), ' or ' ORDER BY r)
                      FROM lineage._renamed(tenant, lineage._parts(typed), namespace) r) || '.',
                    'Did you mean ' || lineage._suggestions(tenant, typed, domain) || '?',
                    'No stored event has a name like it.');
END $$;

CREATE OR REPLACE FUNCTION lineage.resolve(object_name text, object_domain text DEFAULT NULL,
                                           namespace INOUT text DEFAULT NULL,
                                OUT object text, OUT column_name text, OUT domain text, OUT status text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off SET plan_cache_mode = force_generic_plan AS $$
  SELECT m.namespace, m.qualified, m.column_name, m.domain, CASE WHEN m.live THEN 'ACTIVE' ELSE 'DROPPED' END
  FROM lineage._find($1 COLLATE "default", $2, $3) m
$$;
COMMENT ON FUNCTION lineage.resolve IS
  'The object or column that a name means, as every function finds it. Without a domain, it may be either.';

-- 0 if the terms are all the words of a name, 1 if they are its last ones, and else 2.
CREATE FUNCTION lineage._inexactness(object text, column_name text, terms text[]) RETURNS integer
LANGUAGE sql STABLE PARALLEL SAFE AS $$
  SELECT CASE WHEN words = terms THEN 0 WHEN words[cardinality(words) - cardinality(terms) + 1:] = terms THEN 1
    ELSE 2 END
  FROM array_remove(regexp_split_to_array(lower(concat_ws('.', object, column_name) COLLATE "default"),
                                          '[[:space:]."]+'), '') words
$$;

CREATE FUNCTION lineage._has_all(description text, terms text[]) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN description <> '' AND NOT EXISTS (
  SELECT FROM unnest(terms) term WHERE strpos(lower(description COLLATE "default"), term) = 0);

-- The live objects and columns whose descriptions hold all the terms. The annotations
-- only say where to look, since the views decide whose description counts.
CREATE FUNCTION lineage._described(tenant text, terms text[])
RETURNS TABLE (object text, column_name text, domain text, namespace text)
LANGUAGE sql STABLE AS $$
  SELECT d.object, d.column_name, d.domain, d.namespace
  FROM (SELECT DISTINCT o.qualified, o.namespace
        FROM lineage._annotation a,
        LATERAL (SELECT qualified, namespace FROM lineage._object WHERE key = a.object AND live
                 UNION ALL
                 SELECT qualified, namespace FROM lineage._object WHERE name_key = a.name_key AND holds_name) o
        WHERE a.tenant = $1
          AND lineage._has_all(concat(a.description, ' ', array_to_string(a.column_descriptions, ' ')), terms)) likely,
  LATERAL (SELECT o.object, NULL AS column_name, o.domain, o.namespace, o.description FROM lineage.objects o
           WHERE o.object = likely.qualified AND o.status = 'ACTIVE'
           UNION ALL
           SELECT c.object, c.column_name, 'COLUMN', c.namespace, c.description FROM lineage.columns c
           WHERE c.object = likely.qualified
           OFFSET 0) d
  WHERE d.namespace = likely.namespace AND lineage._has_all(d.description, terms)
$$;

CREATE OR REPLACE FUNCTION lineage.search(words text, max_rows integer DEFAULT 20, skip integer DEFAULT 0)
RETURNS TABLE (object text, column_name text, domain text, namespace text)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
  reader text COLLATE "default" := lineage.current_tenant();
  terms  text[] COLLATE "default" := array_remove(regexp_split_to_array(lower(coalesce(words, '') COLLATE "default"),
                                                                        '[[:space:]."]+'), '');
  last   text COLLATE "default" := coalesce(terms[cardinality(terms)], '');
BEGIN
  IF NOT coalesce(max_rows >= 0 AND skip >= 0 AND cardinality(terms) <= 32, false) THEN
    RAISE invalid_parameter_value USING MESSAGE = 'search takes at most 32 words, and no negative max_rows or skip';
  END IF;
  -- Every word but the last is in the object's name; the last may be in a column's.
  RETURN QUERY
  WITH narrowed AS NOT MATERIALIZED (
    SELECT o.qualified, o.name, o.domain, o.namespace, o.column_names FROM lineage._object o
    WHERE o.tenant = reader AND o.live AND (o.holds_name OR o.id IS NULL)
      AND (cardinality(terms) < 2 OR NOT EXISTS (
            SELECT FROM unnest(terms[:cardinality(terms) - 1]) term WHERE strpos(lower(o.qualified), term) = 0))),
  named AS MATERIALIZED (
    SELECT hit.qualified, hit.column_name, hit.domain, hit.namespace
    FROM (SELECT n.qualified, NULL AS column_name, n.domain, n.namespace, lower(n.name) AS folded
          FROM narrowed n WHERE strpos(lower(n.qualified), last) > 0
          UNION ALL
          SELECT n.qualified, c.name COLLATE "default", 'COLUMN', n.namespace, lower(c.name COLLATE "default")
          FROM narrowed n, unnest(n.column_names) c(name)
          WHERE last <> '' AND strpos(lower(array_to_string(n.column_names, ' ') COLLATE "default"), last) > 0
            AND strpos(lower(c.name COLLATE "default"), last) > 0) hit
    -- Several words may spell out a whole name, or a tail of one.
    ORDER BY CASE WHEN cardinality(terms) > 1 THEN lineage._inexactness(hit.qualified, hit.column_name, terms) END,
             hit.folded <> last, hit.column_name IS NOT NULL, NOT starts_with(hit.folded, last),
             strpos(hit.folded, last) = 0, lower(hit.qualified) <> last,
             hit.qualified COLLATE "C", hit.column_name COLLATE "C", hit.namespace COLLATE "C"
    LIMIT max_rows::bigint + skip)
  -- Descriptions come after names, and are read only if those leave room.
  SELECT found.qualified, found.column_name, found.domain, found.namespace
  FROM (SELECT n.*, row_number() OVER () AS place FROM named n
        UNION ALL
        SELECT d.*, NULL FROM lineage._described(reader, terms) d
        WHERE last <> '' AND (SELECT count(*) FROM named) < max_rows::bigint + skip
          AND (d.object, coalesce(d.column_name, ''), d.namespace) NOT IN (
                SELECT n.qualified, coalesce(n.column_name, ''), n.namespace FROM named n)) found
  ORDER BY found.place, found.qualified COLLATE "C", found.column_name COLLATE "C" NULLS FIRST,
           found.namespace COLLATE "C"
  LIMIT max_rows OFFSET skip;
END $$;
COMMENT ON FUNCTION lineage.search IS
  'Live objects and columns whose names hold all the given words, best first; then those whose descriptions do.';
