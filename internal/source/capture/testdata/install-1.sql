BEGIN;
SET LOCAL search_path = pg_catalog, pg_temp;
SET LOCAL client_min_messages = warning;
SET LOCAL debug_print_parse = off;
-- The functions refer to each other.
SET LOCAL check_function_bodies = off;

-- The schema and its tables. Every statement of the installation can be repeated.

DO $$
BEGIN
    IF NOT (SELECT rolsuper FROM pg_roles WHERE rolname = current_user) THEN
        RAISE 'capture install needs a superuser, and % is not one', current_user;
    END IF;
    -- Its functions run as a superuser, so nobody else may own what they use.
    IF EXISTS (SELECT FROM pg_namespace n JOIN pg_roles r ON r.oid = n.nspowner
               WHERE n.nspname = 'headwater_capture'
                 AND (NOT r.rolsuper OR to_regclass('headwater_capture.installation') IS NULL)) THEN
        RAISE 'schema headwater_capture exists, but was not made by capture install or is not owned by a superuser'
            USING HINT = 'Rename or drop it.';
    END IF;
END $$;

CREATE SCHEMA IF NOT EXISTS headwater_capture;
COMMENT ON SCHEMA headwater_capture IS 'Lineage capture. Remove it with: ingest capture uninstall';

CREATE TABLE IF NOT EXISTS headwater_capture.installation (
    only_row     boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    version      int NOT NULL,
    token        uuid NOT NULL DEFAULT gen_random_uuid(),
    database     name NOT NULL DEFAULT current_database(),
    -- Where the log stood at install: the first capture run starts there.
    installed_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    log_file     text,
    log_offset   bigint
);

CREATE TABLE IF NOT EXISTS headwater_capture.role_settings (
    role     name,
    setting  text,
    value    text NOT NULL,
    -- What uninstall puts back. Null where the role had no value of its own.
    previous text,
    PRIMARY KEY (role, setting)
);

-- Always empty: see note_header().
CREATE UNLOGGED TABLE IF NOT EXISTS headwater_capture.scratch ();

DO $$
BEGIN
    IF EXISTS (SELECT FROM headwater_capture.installation WHERE version > 1) THEN
        RAISE 'capture was installed here by a newer Headwater' USING HINT = 'Use that version or a later one.';
    END IF;
END $$;

-- Descriptions of the catalog, for the event triggers and for capture run.

CREATE OR REPLACE FUNCTION headwater_capture.relations() RETURNS oid[]
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
    SET debug_print_parse = off SET auto_explain.log_min_duration = -1 AS $$
    SELECT coalesce(array_agg(c.oid ORDER BY c.oid), '{}')
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.oid >= 16384 AND c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.relpersistence <> 't'
      AND n.nspname NOT IN ('headwater_capture', 'information_schema', 'pg_catalog')
$$;

CREATE OR REPLACE FUNCTION headwater_capture.routines() RETURNS oid[]
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
    SET debug_print_parse = off SET auto_explain.log_min_duration = -1 AS $$
    SELECT coalesce(array_agg(oid ORDER BY oid), '{}')
    FROM pg_proc WHERE oid >= 16384 AND pronamespace <> 'headwater_capture'::regnamespace
$$;

CREATE OR REPLACE FUNCTION headwater_capture.describe_tables(oid[]) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
    SET debug_print_parse = off SET auto_explain.log_min_duration = -1 AS $describe$
BEGIN
    RETURN (
        SELECT jsonb_agg(t.snapshot || jsonb_build_object(
            'Attributes', c.relnatts,
            'Parents', (SELECT jsonb_agg(i.inhparent::bigint ORDER BY i.inhseqno) FROM pg_inherits i
                        WHERE i.inhrelid = c.oid AND NOT c.relispartition),
            'References', (SELECT jsonb_agg(DISTINCT k.confrelid::bigint) FROM pg_constraint k
                           WHERE k.conrelid = c.oid AND k.contype = 'f')) ORDER BY c.oid)
        FROM (
SELECT pg_catalog.jsonb_strip_nulls(pg_catalog.jsonb_build_object(
  'OID', c.oid::int8,
  'Schema', n.nspname,
  'Name', c.relname,
  'Kind', c.relkind,
  'Temporary', c.relpersistence = 't',
  'Columns', (
    SELECT pg_catalog.jsonb_agg(pg_catalog.jsonb_build_object(
             'Attnum', a.attnum, 'Name', a.attname, 'Generated', d.adbin::text) ORDER BY a.attnum)
    FROM pg_catalog.pg_attribute a
    LEFT JOIN pg_catalog.pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum AND a.attgenerated <> ''
    WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped),
  'Root', CASE WHEN c.relispartition THEN pg_catalog.pg_partition_root(c.oid)::oid::int8 END,
  'Children', CASE WHEN c.relhassubclass AND c.relkind <> 'p' THEN (
    WITH RECURSIVE heir(oid) AS (
      SELECT inhrelid FROM pg_catalog.pg_inherits WHERE inhparent = c.oid
      UNION
      SELECT inhrelid FROM pg_catalog.pg_inherits JOIN heir ON inhparent = heir.oid)
    SELECT pg_catalog.jsonb_agg(h.oid::int8 ORDER BY h.oid)
    FROM heir JOIN pg_catalog.pg_class h ON h.oid = heir.oid WHERE h.relpersistence <> 't' OR c.relpersistence = 't') END,
  'Definition', rules.definition,
  'InsertDiverted', rules.diverts_insert OR triggers.diverts_insert,
  'UpdateDiverted', rules.diverts_update OR triggers.diverts_update,
  'AlsoRules', rules.also,
  'Defaults', (
    SELECT pg_catalog.jsonb_agg(pg_catalog.jsonb_build_object('Attnum', adnum, 'Calls', refobjid::int8) ORDER BY adnum, refobjid)
    FROM (SELECT adnum, d.tableoid AS class, d.oid AS object FROM pg_catalog.pg_attrdef d
          JOIN pg_catalog.pg_attribute ON attrelid = adrelid AND attnum = adnum AND attgenerated = ''
          WHERE adrelid = c.oid
          UNION ALL
          SELECT attnum, t.tableoid, t.oid FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_type t ON t.oid = atttypid
          WHERE attrelid = c.oid AND atttypid >= 16384 AND NOT atthasdef AND typdefaultbin IS NOT NULL) d
    JOIN pg_catalog.pg_depend ON classid = d.class AND objid = d.object AND refclassid = 'pg_catalog.pg_proc'::pg_catalog.regclass),
  -- The bits of tgtype: 1 is FOR EACH ROW, 2 is BEFORE, 4 is INSERT, 16 is UPDATE.
  'Triggers', CASE WHEN c.relhastriggers OR c.relkind = 'p' THEN (
    SELECT pg_catalog.jsonb_agg(pg_catalog.jsonb_build_object(
             'Function', tgfoid::int8, 'Insert', tgtype::int & 4 <> 0, 'Update', tgtype::int & 16 <> 0,
             'Column', (SELECT pg_catalog.min(attname::text) FROM pg_catalog.pg_attribute
                        WHERE attrelid = c.oid AND attnum > 0
                          AND pg_catalog.position(tgargs, pg_catalog.convert_to(attname, pg_catalog.getdatabaseencoding())
                                                          || pg_catalog.decode('00', 'hex')) = 1)) ORDER BY tgname, tgrelid)
    FROM (SELECT * FROM pg_catalog.pg_trigger WHERE tgrelid = c.oid
          UNION ALL
          SELECT * FROM pg_catalog.pg_trigger
          WHERE c.relkind = 'p' AND tgrelid <> c.oid AND tgparentid = 0 AND pg_catalog.pg_partition_root(tgrelid) = c.oid) t
    WHERE tgtype::int & 3 = 3 AND tgenabled <> 'D') END))
FROM pg_catalog.pg_class c
JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
CROSS JOIN LATERAL (
  SELECT pg_catalog.min(ev_action::text COLLATE "C") FILTER (WHERE ev_type = '1') AS definition,
         pg_catalog.bool_or(is_instead AND ev_type = '3') AS diverts_insert,
         pg_catalog.bool_or(is_instead AND ev_type = '2') AS diverts_update,
         pg_catalog.bool_or(NOT is_instead AND ev_type IN ('2', '3')) AS also
  FROM pg_catalog.pg_rewrite WHERE ev_class = c.oid AND ev_enabled <> 'D') rules
CROSS JOIN LATERAL (
  -- The bits of tgtype: 64 is INSTEAD OF, 4 is INSERT, 16 is UPDATE.
  SELECT pg_catalog.bool_or(tgtype::int & 68 = 68) AS diverts_insert,
         pg_catalog.bool_or(tgtype::int & 80 = 80) AS diverts_update
  FROM pg_catalog.pg_trigger WHERE tgrelid = c.oid AND c.relkind = 'v') triggers
WHERE c.oid = ANY (COALESCE($1::oid[], ARRAY(
        SELECT oid FROM pg_catalog.pg_class
        WHERE oid >= 16384 AND NOT pg_catalog.pg_is_other_temp_schema(relnamespace))))
  AND c.relkind IN ('r', 'p', 'f', 'v', 'm')
ORDER BY c.oid) t(snapshot)
        JOIN pg_class c ON c.oid = (t.snapshot ->> 'OID')::oid
        WHERE t.snapshot ->> 'Schema' <> 'headwater_capture');
END $describe$;

-- Catches and RollsBack say whether a function could undo a write unseen. Source
-- tells of the statements in it that log nothing, or no text.
CREATE OR REPLACE FUNCTION headwater_capture.describe_functions(oid[]) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
    SET debug_print_parse = off SET auto_explain.log_min_duration = -1 AS $describe$
BEGIN
    RETURN (
        SELECT jsonb_agg(f.snapshot || jsonb_build_object(
            'BareName', p.proname,
            'Language', l.lanname,
            'Source', CASE WHEN l.lanname IN ('sql', 'plpgsql') THEN p.prosrc END,
            'Catches', regexp_replace(p.prosrc, '\mraise\s+exception\M', '', 'gi') ~* '\mexception\M',
            'RollsBack', p.prosrc ~* '\mrollback\M') ORDER BY p.oid)
        FROM (
SELECT pg_catalog.jsonb_strip_nulls(pg_catalog.jsonb_build_object(
  'OID', p.oid::int8,
  'Name', n.nspname || '.' || p.proname,
  'ReadsTables', EXISTS (
  WITH RECURSIVE called(oid) AS (
    SELECT p.oid
    UNION
    SELECT callee.oid FROM called JOIN pg_catalog.pg_proc caller ON caller.oid = called.oid, LATERAL (
      SELECT refobjid FROM pg_catalog.pg_depend
      WHERE classid = caller.tableoid AND objid = caller.oid AND refclassid = caller.tableoid
      UNION ALL
      SELECT named.oid FROM pg_catalog.regexp_matches(caller.prosrc, $re$(?:"([^"]+)"|(\w+))\s*\($re$, 'g') word
      JOIN pg_catalog.pg_proc named ON named.proname = COALESCE(word[1], pg_catalog.lower(word[2]))::name) callee(oid)
    WHERE callee.oid >= 16384 AND (caller.provolatile = 'i' OR caller.prokind = 'a'))
  SELECT FROM called
  JOIN pg_catalog.pg_proc f ON f.oid = called.oid
  JOIN pg_catalog.pg_language fl ON fl.oid = f.prolang
  WHERE CASE
    WHEN fl.lanname IN ('c', 'internal') THEN f.provolatile <> 'i' AND f.proretset
    WHEN f.provolatile <> 'i' THEN true
    WHEN f.prosqlbody IS NOT NULL THEN f.prosqlbody::text LIKE '%:relkind %'
    ELSE pg_catalog.regexp_replace(f.prosrc, $re$\m(distinct|(extract|substring|trim|overlay)\s*\([^()]*)\s+from\M$re$, '', 'gi')
         ~* $re$\m(from|join|table)\s+(?!lateral\M)("|[\w.]+(?![\w.]|\s*\())|\mexecute\M$re$
    END),
  'Sets', CASE WHEN p.prorettype = 'pg_catalog.trigger'::pg_catalog.regtype THEN CASE
  WHEN l.lanname IN ('c', 'internal') THEN NULL
  WHEN l.lanname <> 'plpgsql' THEN '*'
  ELSE (
    SELECT pg_catalog.string_agg(DISTINCT sets.name, pg_catalog.chr(10) ORDER BY sets.name)
    FROM pg_catalog.regexp_replace(p.prosrc, $re$--[^\n]*|/\*([^*]|\*+[^*/])*\*+/$re$, ' ', 'g') body, LATERAL (
      SELECT COALESCE(pg_catalog.replace(field[1], '""', '"'), pg_catalog.lower(field[2]), '*')
      FROM pg_catalog.regexp_matches(body, $re$(?x)
             (?: ; | \m(?:begin|then|else|loop)\M ) \s* new\M (?: [\w.\s] | "[^"]*" | \[[^=]*\] )* :?=
               (?! \s* (?: (?:now|clock_timestamp)\(\) | current_(?:timestamp|date|user) | session_user ) \s* ; )
             | \minto \s+ (?:strict\s+)? (?: (?:[\w.]|"[^"]*")+ \s*,\s* )* (?:[\w.]|"[^"]*")+$re$, 'gi') target,
           pg_catalog.regexp_matches(target[1], $re$\mnew\M(?:\s*\.\s*(?:"((?:[^"]|"")+)"|(\w+)))?$re$, 'gi') field
      UNION ALL
      SELECT '*'
      WHERE body ~* $re$\malias\s+for\s+new\M|\mreturn\M(?!\s*(new|old|null|coalesce\s*\(\s*\w+\s*,\s*\w+\s*\))\s*;)$re$) sets(name))
  END END))
FROM pg_catalog.pg_proc p
JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace
JOIN pg_catalog.pg_language l ON l.oid = p.prolang
WHERE p.oid = ANY (COALESCE($1::oid[], ARRAY(SELECT oid FROM pg_catalog.pg_proc WHERE oid >= 16384)))
ORDER BY p.oid) f(snapshot)
        JOIN pg_proc p ON p.oid = (f.snapshot ->> 'OID')::oid
        JOIN pg_language l ON l.oid = p.prolang
        WHERE p.pronamespace <> 'headwater_capture'::regnamespace);
END $describe$;

-- The log and the catalogs hold 32-bit transaction IDs. This adds the nearest epoch.
CREATE OR REPLACE FUNCTION headwater_capture.full_xid(short bigint) RETURNS xid8
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
    SET debug_print_parse = off SET auto_explain.log_min_duration = -1 AS $$
    SELECT greatest(now + ((short - now + 2147483648) & 4294967295) - 2147483648, 0)::text::xid8
    FROM (SELECT pg_snapshot_xmax(pg_current_snapshot())::text::bigint) x(now)
$$;

-- Logs the whole catalog, so that the log alone explains the statements that follow.
CREATE OR REPLACE FUNCTION headwater_capture.log_catalog() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
    SET debug_print_parse = off SET auto_explain.log_min_duration = -1 
    SET log_min_messages = log SET client_min_messages = error SET log_min_error_statement = panic SET lc_messages = 'C' AS $$
DECLARE
    relations oid[] := headwater_capture.relations();
    routines oid[] := headwater_capture.routines();
    header jsonb := headwater_capture.note_header();
BEGIN
    FOR i IN 1 .. cardinality(routines) BY 100 LOOP
        RAISE LOG 'headwater' USING DETAIL =
            header || jsonb_build_object('Functions', headwater_capture.describe_functions(routines[i : i + 99]));
    END LOOP;
    FOR i IN 1 .. cardinality(relations) BY 100 LOOP
        RAISE LOG 'headwater' USING DETAIL = header || jsonb_build_object(
            'Baseline', true, 'Tables', headwater_capture.describe_tables(relations[i : i + 99]));
    END LOOP;
END $$;

-- All that capture run may do beyond an ordinary role.

CREATE OR REPLACE FUNCTION headwater_capture.log_files(
    OUT name text, OUT size bigint, OUT modified timestamptz, OUT open boolean) RETURNS SETOF record
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
    SET debug_print_parse = off SET auto_explain.log_min_duration = -1 AS $$
DECLARE
    current text := pg_current_logfile('jsonlog');
BEGIN
    -- If someone removed the open file, the server would go on writing where nobody can read.
    IF current IS NOT NULL AND (pg_stat_file(current, true)).size IS NULL THEN
        PERFORM pg_rotate_logfile();
    END IF;
    RETURN QUERY
        SELECT f.name, f.size, f.modification, coalesce(f.name = regexp_replace(current, '^.*/', ''), false)
        FROM pg_ls_logdir() f WHERE f.name LIKE '%.json';
END $$;

-- Not for the reader: it returns other databases' records too.
CREATE OR REPLACE FUNCTION headwater_capture.log_bytes(file text, start bigint, length bigint) RETURNS bytea
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
    SET debug_print_parse = off SET auto_explain.log_min_duration = -1 AS $$
    SELECT CASE WHEN file ~ '^[^/\\]+\.json$' AND start >= 0 AND length BETWEEN 0 AND 67108864
        THEN pg_read_binary_file(current_setting('log_directory') || '/' || file, start, length, true) END
$$;

CREATE OR REPLACE FUNCTION headwater_capture.log_stamp(file text, start bigint) RETURNS text
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
    SET debug_print_parse = off SET auto_explain.log_min_duration = -1 AS $$
    SELECT coalesce(substring(
        encode(headwater_capture.log_bytes(file, start, 64), 'escape') FROM '^\{"timestamp":"([^"]+)"'), '')
$$;

-- Returns the whole lines of a stretch of log, but only this database's, and of
-- those only the captured roles' and capture's own. The log need not be valid
-- text, so it is searched in escaped form. Inside a JSON string every quote is
-- escaped, so nothing that a user logs can pass for one of these fields.
CREATE OR REPLACE FUNCTION headwater_capture.read_log(file text, start bigint, length bigint,
    OUT lines bytea, OUT read bigint, OUT lines_end bigint, OUT last_start bigint, OUT last_stamp text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
    SET debug_print_parse = off SET auto_explain.log_min_duration = -1 AS $$
DECLARE
    raw bytea := coalesce(headwater_capture.log_bytes(file, start, length), '');
    parts text[] COLLATE "C" := string_to_array(encode(raw, 'escape') COLLATE "C", E'\n');
    whole int := cardinality(parts) - 1;
    databases text[] COLLATE "C";
    roles text[] COLLATE "C";
BEGIN
    read := octet_length(raw);
    lines := ''; lines_end := start; last_start := 0; last_stamp := '';
    IF whole < 1 THEN
        RETURN;
    END IF;
    lines_end := start + read - octet_length(decode(parts[whole + 1], 'escape'));
    last_start := lines_end - 1 - octet_length(decode(parts[whole], 'escape'));
    last_stamp := headwater_capture.log_stamp(file, last_start);

    SELECT array_agg(quoted) FILTER (WHERE is_role), array_agg(quoted) FILTER (WHERE NOT is_role)
    INTO roles, databases
    FROM (SELECT role, true FROM headwater_capture.role_settings
          UNION SELECT role, true FROM headwater_capture.captured_roles()
          UNION SELECT database, false FROM headwater_capture.installation
          UNION SELECT current_database(), false) n(name, is_role),
         encode(convert_to(to_json(n.name)::text, getdatabaseencoding()), 'escape') quoted;

    SELECT coalesce(decode(string_agg(p.line, E'\n' ORDER BY p.number), 'escape'), '') INTO lines
    FROM unnest(parts) WITH ORDINALITY p(line, number), split_part(p.line, ',"pid":', 1) head
    WHERE p.number <= whole AND starts_with(head, '{"timestamp":"')
      AND CASE WHEN split_part(head, ',"dbname":', 2) = ANY (databases)
          THEN split_part(split_part(head, ',"dbname":', 1), ',"user":', 2) = ANY (roles)
               OR strpos(p.line, ',"message":"headwater",') > 0
                  AND strpos(p.line, ',"context":"PL/pgSQL function headwater_capture.') > 0
          ELSE strpos(p.line, ',"backend_type":"startup"') > 0 END;
END $$;

-- A crash can leave logged IDs that the server has not given out again. They were aborted.
CREATE OR REPLACE FUNCTION headwater_capture.outcomes(xids bigint[], OUT xid bigint, OUT outcome text)
RETURNS SETOF record LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
    SET debug_print_parse = off SET auto_explain.log_min_duration = -1 AS $$
BEGIN
    FOREACH xid IN ARRAY xids LOOP
        BEGIN
            outcome := coalesce(pg_xact_status(headwater_capture.full_xid(xid)), 'unknown');
        EXCEPTION WHEN invalid_parameter_value THEN
            outcome := 'aborted';
        END;
        RETURN NEXT;
    END LOOP;
END $$;

-- Logs which of the given sessions and transactions are over. The log is in
-- order, so whoever reads this line has read all of theirs.
CREATE OR REPLACE FUNCTION headwater_capture.mark(token text, sessions text[], transactions text[]) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
    SET debug_print_parse = off SET auto_explain.log_min_duration = -1 
    SET log_min_messages = log SET client_min_messages = error SET log_min_error_statement = panic SET lc_messages = 'C' AS $$
DECLARE
    ended_sessions text[] := ARRAY(
        SELECT unnest(sessions)
        EXCEPT SELECT to_hex(trunc(extract(epoch FROM backend_start))::bigint) || '.' || to_hex(pid) FROM pg_stat_activity);
    ended_transactions text[] := ARRAY(
        SELECT t FROM unnest(transactions) t
        WHERE split_part(t, ' ', 2) NOT IN (SELECT virtualxid FROM pg_locks WHERE locktype = 'virtualxid' AND granted));
BEGIN
    IF token IS NOT NULL OR ended_sessions <> '{}' OR ended_transactions <> '{}' THEN
        RAISE LOG 'headwater' USING DETAIL = jsonb_build_object(
            'Token', left(token, 64), 'EndedSessions', ended_sessions, 'EndedTransactions', ended_transactions);
    END IF;
END $$;

CREATE OR REPLACE FUNCTION headwater_capture.status() RETURNS jsonb
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
    SET debug_print_parse = off SET auto_explain.log_min_duration = -1 AS $$
    SELECT jsonb_build_object(
        'Version', i.version, 'Token', i.token,
        'InstalledAt', i.installed_at, 'LogFile', i.log_file, 'LogOffset', i.log_offset,
        'Now', clock_timestamp(), 'Started', pg_postmaster_start_time(),
        'Timeline', left(pg_walfile_name(pg_current_wal_lsn()), 8),
        'Flushed', pg_current_wal_flush_lsn() - '0/0',
        'TimeZone', current_setting('log_timezone'), 'Encoding', getdatabaseencoding(),
        'Roles', (SELECT jsonb_object_agg(role, mode) FROM headwater_capture.captured_roles()),
        'Missing', ARRAY(
            SELECT format('%s = %s for role %I', s.setting, s.value, s.role)
            FROM headwater_capture.role_settings s
            WHERE headwater_capture.role_setting(s.role, s.setting) IS DISTINCT FROM s.value
            UNION ALL SELECT 'event trigger ' || name
            FROM unnest('{headwater_capture_definitions,headwater_capture_drops}'::name[]) name
            WHERE NOT EXISTS (SELECT FROM pg_event_trigger WHERE evtname = name AND evtenabled IN ('A', 'O'))
            ORDER BY 1))
    FROM headwater_capture.installation i
$$;

-- Settings of the captured roles, in this database only.

CREATE OR REPLACE FUNCTION headwater_capture.role_setting(role name, setting text) RETURNS text
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
    SET debug_print_parse = off SET auto_explain.log_min_duration = -1 AS $$
    SELECT substr(entry, length(setting) + 2)
    FROM pg_db_role_setting s JOIN pg_roles r ON r.oid = s.setrole JOIN pg_database d ON d.oid = s.setdatabase,
         unnest(s.setconfig) entry
    WHERE r.rolname = role AND d.datname = current_database() AND starts_with(entry, setting || '=')
$$;

CREATE OR REPLACE FUNCTION headwater_capture.captured_roles(OUT role name, OUT mode text) RETURNS SETOF record
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
    SET debug_print_parse = off SET auto_explain.log_min_duration = -1 AS $$
    SELECT r.rolname, split_part(entry, '=', 2)
    FROM pg_db_role_setting s JOIN pg_roles r ON r.oid = s.setrole JOIN pg_database d ON d.oid = s.setdatabase,
         unnest(s.setconfig) entry
    WHERE d.datname = current_database() AND starts_with(entry, 'headwater.capture=')
$$;

-- What a role's sessions get now: its own value, else the database's, else the server's.
CREATE OR REPLACE FUNCTION headwater_capture.effective_setting(role name, setting text) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce((
        SELECT substr(entry, length(setting) + 2)
        FROM pg_db_role_setting s, unnest(s.setconfig) entry
        WHERE s.setrole IN (0, (SELECT oid FROM pg_roles WHERE rolname = role))
          AND s.setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
          AND starts_with(entry, setting || '=')
        ORDER BY s.setrole DESC, s.setdatabase DESC LIMIT 1), current_setting(setting))
$$;

CREATE OR REPLACE FUNCTION headwater_capture.alter_role(role name, setting text, value text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- FROM CURRENT keeps a list's quoting as it is, where a literal would become one element.
    IF setting = 'session_preload_libraries' AND value IS NOT NULL THEN
        PERFORM set_config(setting, value, true);
    END IF;
    EXECUTE format('ALTER ROLE %I IN DATABASE %I ', role, current_database()) || CASE
        WHEN value IS NULL THEN format('RESET %s', setting)
        WHEN setting = 'session_preload_libraries' THEN format('SET %s FROM CURRENT', setting)
        ELSE format('SET %s = %L', setting, value) END;
END $$;

-- Puts back what a role had before, except where someone has changed a setting since.
CREATE OR REPLACE FUNCTION headwater_capture.release_role(released name) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- A renamed role has no rows of its own, and is recognised by the values.
    PERFORM headwater_capture.alter_role(released, s.setting, CASE WHEN s.role = released THEN s.previous END)
    FROM (SELECT DISTINCT ON (setting) * FROM headwater_capture.role_settings s
          WHERE (role = released OR NOT EXISTS (SELECT FROM pg_roles WHERE rolname = s.role))
            AND headwater_capture.role_setting(released, setting) = value
          ORDER BY setting, role = released DESC) s;
    DELETE FROM headwater_capture.role_settings WHERE role = released;
END $$;

CREATE OR REPLACE FUNCTION headwater_capture.capture_role(captured name, nested boolean) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    libraries text;
BEGIN
    IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = captured) THEN
        RAISE 'role % does not exist', quote_ident(captured);
    ELSIF NOT (SELECT rolcanlogin FROM pg_roles WHERE rolname = captured) THEN
        RAISE 'role % cannot log in', quote_ident(captured)
            USING HINT = 'Settings apply at login and not at SET ROLE, so name the roles that log in.';
    END IF;
    PERFORM headwater_capture.release_role(captured);
    libraries := nullif(nullif(headwater_capture.effective_setting(captured, 'session_preload_libraries'), ''), '""');
    IF nested THEN
        LOAD 'auto_explain'; -- were it missing, the role could no longer log in
    END IF;

    INSERT INTO headwater_capture.role_settings
    SELECT captured, setting, value, headwater_capture.role_setting(captured, setting)
    FROM (VALUES
        ('headwater.capture', CASE WHEN nested THEN 'nested' ELSE 'top-level' END, true),
        ('debug_print_parse', 'on', true),
        ('debug_pretty_print', 'off', true),
        ('log_min_duration_statement', '0', true),
        ('log_error_verbosity', 'verbose', true),
        ('log_min_error_statement', 'error', true),
        ('log_parameter_max_length', '0', true),
        ('log_min_messages', 'warning',
            lower(headwater_capture.effective_setting(captured, 'log_min_messages')) IN ('log', 'fatal', 'panic')),
        ('lc_messages', 'C', headwater_capture.effective_setting(captured, 'lc_messages') !~ '^(C|POSIX|en)([._-]|$)'),
        ('session_preload_libraries', CASE WHEN libraries ~ '\mauto_explain\M' THEN libraries
            ELSE concat_ws(', ', libraries, 'auto_explain') END, nested),
        ('auto_explain.log_min_duration', '0', nested),
        ('auto_explain.log_nested_statements', 'on', nested),
        ('auto_explain.log_format', 'json', nested),
        ('auto_explain.log_verbose', 'on', nested),
        ('auto_explain.log_settings', 'on', nested),
        ('auto_explain.log_analyze', 'on', nested),
        ('auto_explain.log_timing', 'off', nested),
        ('auto_explain.log_level', 'log', nested),
        ('auto_explain.sample_rate', '1', nested),
        ('auto_explain.log_parameter_max_length', '0', nested AND current_setting('server_version_num')::int >= 160000)
    ) wanted(setting, value, applies)
    WHERE applies;
    PERFORM headwater_capture.alter_role(role, setting, value) FROM headwater_capture.role_settings WHERE role = captured;
END $$;

-- Event triggers that log what each DDL statement changed. They catch their own
-- errors, so a fault here never fails the statement.

-- The log shows only top transactions. A row's xmin is that of the innermost
-- subtransaction, whose status tells later whether the DDL was undone.
CREATE OR REPLACE FUNCTION headwater_capture.note_header() RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
    SET debug_print_parse = off SET auto_explain.log_min_duration = -1 SET enable_seqscan = off SET enable_tidscan = on AS $$
DECLARE
    writer xid;
    place tid;
BEGIN
    INSERT INTO headwater_capture.scratch DEFAULT VALUES RETURNING xmin, ctid INTO writer, place;
    DELETE FROM headwater_capture.scratch WHERE ctid = place;
    RETURN jsonb_build_object('XID', writer::text::bigint,
        'Database', (SELECT oid::bigint FROM pg_database WHERE datname = current_database()));
END $$;

-- A visible row whose writer is still in progress was written by this transaction.
CREATE OR REPLACE FUNCTION headwater_capture.is_own(writer xid) RETURNS boolean
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
    SET debug_print_parse = off SET auto_explain.log_min_duration = -1 AS $$
    SELECT CASE WHEN age(writer) > 0 THEN false
        ELSE pg_xact_status(headwater_capture.full_xid(writer::text::bigint)) = 'in progress' END
$$;

-- ALTER TABLE reports only the table that it names. It may also have changed
-- that table's descendants, and attached or detached partitions.
CREATE OR REPLACE FUNCTION headwater_capture.also_altered(named oid[]) RETURNS oid[]
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
    SET debug_print_parse = off SET auto_explain.log_min_duration = -1 AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = ANY (named) AND (relhassubclass OR relkind = 'p')) THEN
        RETURN '{}';
    END IF;
    RETURN ARRAY(
        WITH RECURSIVE descendant(oid) AS (
            SELECT inhrelid FROM pg_inherits WHERE inhparent = ANY (named)
            UNION SELECT i.inhrelid FROM pg_inherits i JOIN descendant d ON i.inhparent = d.oid
        ), altered(oid) AS (
            SELECT c.oid FROM pg_class c
            WHERE c.relkind IN ('r', 'p', 'f') AND c.oid <> ALL (named)
              AND CASE WHEN age(c.xmin) <= 0 THEN headwater_capture.is_own(c.xmin) END
            UNION SELECT i.inhrelid FROM pg_inherits i JOIN altered a ON i.inhparent = a.oid
        )
        SELECT oid FROM altered
        UNION SELECT a.attrelid FROM descendant d JOIN pg_attribute a ON a.attrelid = d.oid
        WHERE CASE WHEN age(a.xmin) <= 0 THEN headwater_capture.is_own(a.xmin) END);
END $$;

CREATE OR REPLACE FUNCTION headwater_capture.note_definitions() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
    SET debug_print_parse = off SET auto_explain.log_min_duration = -1 
    SET log_min_messages = log SET client_min_messages = error SET log_min_error_statement = panic SET lc_messages = 'C' AS $$
DECLARE
    tables oid[];
    functions oid[];
    filled oid;
    header jsonb;
BEGIN
    IF tg_tag !~ '^(CREATE|ALTER|SELECT INTO|IMPORT)' OR tg_tag = 'CREATE INDEX' THEN
        RETURN;
    END IF;
    SELECT array_agg(DISTINCT r.oid) FILTER (WHERE r.oid IS NOT NULL),
           array_agg(DISTINCT c.objid) FILTER (WHERE c.classid = 'pg_proc'::regclass),
           max(r.oid) FILTER (WHERE c.command_tag IN ('CREATE TABLE AS', 'SELECT INTO'))
    INTO tables, functions, filled
    FROM pg_event_trigger_ddl_commands() c
    LEFT JOIN LATERAL (
        SELECT c.objid WHERE c.classid = 'pg_class'::regclass
        UNION ALL SELECT ev_class FROM pg_rewrite WHERE c.classid = 'pg_rewrite'::regclass AND oid = c.objid
        UNION ALL SELECT unnest(ARRAY[tgrelid, pg_partition_root(tgrelid)::oid]) FROM pg_trigger
            WHERE c.classid = 'pg_trigger'::regclass AND oid = c.objid
        UNION ALL SELECT oid FROM pg_class WHERE c.command_tag = 'ALTER SCHEMA' AND relnamespace = c.objid
        UNION ALL SELECT oid FROM pg_class WHERE c.command_tag = 'ALTER TYPE'
            AND reloftype = (SELECT reltype FROM pg_class WHERE oid = c.objid UNION ALL SELECT c.objid LIMIT 1)
    ) r(oid) ON true
    WHERE c.schema_name IS DISTINCT FROM 'headwater_capture'
      AND (c.schema_name IS DISTINCT FROM 'pg_temp' OR current_setting('headwater.capture', true) <> '');
    IF tables IS NULL AND functions IS NULL THEN
        RETURN;
    END IF;
    IF tg_tag IN ('ALTER TABLE', 'ALTER FOREIGN TABLE') THEN
        tables := tables || headwater_capture.also_altered(tables);
    END IF;
    -- A parent lists the tables that inherit from it.
    tables := ARRAY(
        WITH RECURSIVE changed(oid) AS (
            SELECT unnest(tables)
            UNION SELECT i.inhparent FROM changed
            JOIN pg_inherits i ON i.inhrelid = changed.oid
            JOIN pg_class child ON child.oid = changed.oid AND NOT child.relispartition)
        SELECT oid FROM changed ORDER BY oid);

    header := headwater_capture.note_header();
    FOR i IN 1 .. coalesce(cardinality(functions), 0) BY 100 LOOP
        RAISE LOG 'headwater' USING DETAIL =
            header || jsonb_build_object('Functions', headwater_capture.describe_functions(functions[i : i + 99]));
    END LOOP;
    FOR i IN 1 .. cardinality(tables) BY 100 LOOP
        RAISE LOG 'headwater' USING DETAIL = header || jsonb_build_object(
            'Tag', tg_tag, 'Filled', filled::bigint, 'Tables', headwater_capture.describe_tables(tables[i : i + 99]));
    END LOOP;
EXCEPTION WHEN OTHERS OR assert_failure THEN
    RAISE LOG 'headwater' USING DETAIL = jsonb_build_object('Fault', SQLERRM);
END $$;

CREATE OR REPLACE FUNCTION headwater_capture.note_drops() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
    SET debug_print_parse = off SET auto_explain.log_min_duration = -1 
    SET log_min_messages = log SET client_min_messages = error SET log_min_error_statement = panic SET lc_messages = 'C' AS $$
DECLARE
    tables bigint[];
    functions bigint[];
    altered oid[];
BEGIN
    -- A cascade may take a column, a rule or a trigger from a table that stays.
    SELECT array_agg(d.objid::bigint) FILTER (WHERE d.object_type IN ('table', 'view', 'materialized view', 'foreign table')),
           array_agg(d.objid::bigint) FILTER (WHERE d.classid = 'pg_proc'::regclass),
           array_agg(DISTINCT stays.oid) FILTER (WHERE stays.oid IS NOT NULL)
    INTO tables, functions, altered
    FROM pg_event_trigger_dropped_objects() d
    LEFT JOIN LATERAL (
        SELECT d.objid WHERE d.classid = 'pg_class'::regclass AND d.objsubid <> 0
        UNION ALL SELECT unnest(ARRAY[c.oid, pg_partition_root(c.oid)::oid])
        FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE d.object_type IN ('rule', 'trigger', 'table constraint')
          AND n.nspname = d.address_names[1]::name AND c.relname = d.address_names[2]::name
    ) stays(oid) ON true
    WHERE d.schema_name IS DISTINCT FROM 'headwater_capture'
      AND (NOT d.is_temporary OR current_setting('headwater.capture', true) <> '');
    IF tables IS NOT NULL OR functions IS NOT NULL OR altered IS NOT NULL THEN
        RAISE LOG 'headwater' USING DETAIL = headwater_capture.note_header() || jsonb_build_object(
            'Dropped', tables, 'DroppedFunctions', functions,
            'Tables', CASE WHEN altered IS NOT NULL THEN headwater_capture.describe_tables(altered) END);
    END IF;
EXCEPTION WHEN OTHERS OR assert_failure THEN
    RAISE LOG 'headwater' USING DETAIL = jsonb_build_object('Fault', SQLERRM);
END $$;

DROP EVENT TRIGGER IF EXISTS headwater_capture_definitions;
DROP EVENT TRIGGER IF EXISTS headwater_capture_drops;
CREATE EVENT TRIGGER headwater_capture_definitions ON ddl_command_end
    EXECUTE FUNCTION headwater_capture.note_definitions();
CREATE EVENT TRIGGER headwater_capture_drops ON sql_drop
    EXECUTE FUNCTION headwater_capture.note_drops();
-- Also under session_replication_role = replica, which loaders like to set.
ALTER EVENT TRIGGER headwater_capture_definitions ENABLE ALWAYS;
ALTER EVENT TRIGGER headwater_capture_drops ENABLE ALWAYS;

-- Switch capture on.

-- Take back what default privileges gave. Only the readers of earlier installs keep theirs.
DO $$
DECLARE
    grantee regrole;
BEGIN
    FOR grantee IN
        SELECT DISTINCT a.grantee FROM pg_default_acl d, aclexplode(d.defaclacl) a
        WHERE a.grantee NOT IN (0, d.defaclrole) AND NOT EXISTS (SELECT FROM headwater_capture.installation)
    LOOP
        EXECUTE format('REVOKE ALL ON SCHEMA headwater_capture FROM %1$s;
            REVOKE ALL ON ALL TABLES IN SCHEMA headwater_capture FROM %1$s;
            REVOKE ALL ON ALL FUNCTIONS IN SCHEMA headwater_capture FROM %1$s', grantee);
    END LOOP;
END $$;
REVOKE ALL ON SCHEMA headwater_capture FROM PUBLIC;
REVOKE ALL ON ALL TABLES IN SCHEMA headwater_capture FROM PUBLIC;
REVOKE ALL ON ALL FUNCTIONS IN SCHEMA headwater_capture FROM PUBLIC;
-- The tables hold no secret, and pg_dump fails for a role that cannot read them.
GRANT USAGE ON SCHEMA headwater_capture TO PUBLIC;
GRANT SELECT ON ALL TABLES IN SCHEMA headwater_capture TO PUBLIC;
GRANT EXECUTE ON FUNCTION
    headwater_capture.status, headwater_capture.log_files, headwater_capture.log_stamp,
    headwater_capture.read_log, headwater_capture.outcomes, headwater_capture.mark,
    headwater_capture.relations, headwater_capture.routines,
    headwater_capture.describe_tables, headwater_capture.describe_functions
    TO "lineage_reader";

SELECT headwater_capture.capture_role('etl', true);

DO $$
BEGIN
    DELETE FROM headwater_capture.role_settings s WHERE NOT EXISTS (SELECT FROM pg_roles WHERE rolname = s.role)
        AND NOT EXISTS (SELECT FROM headwater_capture.captured_roles() c
                        WHERE c.role NOT IN (SELECT role FROM headwater_capture.role_settings));
    UPDATE headwater_capture.installation SET version = 1;
    IF NOT FOUND THEN
        INSERT INTO headwater_capture.installation (version, log_file, log_offset)
        SELECT 1, max(name), max(size) FROM headwater_capture.log_files() WHERE open;
        PERFORM headwater_capture.log_catalog();
    END IF;
END $$;

COMMIT;
