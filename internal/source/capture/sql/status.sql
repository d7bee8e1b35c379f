-- The facts from which capture run works out whether anything went unlogged.

-- All that must hold for statements to be logged, as it is now. A Version is the ID of the
-- transaction that last wrote a catalog row, so it shows a change that was since taken back.
CREATE FUNCTION headwater_capture.setup() RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT pg_stat_clear_snapshot();
    SELECT jsonb_build_object(
        'At', clock_timestamp(),
        'DatabaseVersion', (SELECT xmin FROM pg_database WHERE datname = current_database()),
        'Destination', current_setting('log_destination'),
        'TextLogs', (SELECT jsonb_object_agg(name, size) FROM (
            SELECT *, row_number() OVER (PARTITION BY fits ORDER BY modified DESC, name DESC) AS place
            FROM headwater_capture.text_logs()) logs WHERE place <= 4),
        'TriggersVersion', (SELECT string_agg(xmin::text, ' ' ORDER BY evtname) FROM pg_event_trigger
                            WHERE evtname IN ('headwater_capture_definitions', 'headwater_capture_drops')),
        'TriggersOff', ARRAY(
            SELECT unnest('{headwater_capture_definitions,headwater_capture_drops}'::name[])
            EXCEPT SELECT evtname FROM pg_event_trigger
            WHERE evtenabled IN ('A', 'O') AND coalesce(current_setting('event_triggers', true), 'on') = 'on'
            ORDER BY 1),
        'Roles', (
            SELECT jsonb_object_agg(role, facts - 'Settings' || jsonb_build_object(
                'Name', name, 'Mode', headwater_capture.role_setting(role, 'headwater.capture'),
                'Version', (SELECT s.xmin FROM pg_db_role_setting s JOIN pg_database d ON d.oid = setdatabase
                            WHERE setrole = role AND datname = current_database()),
                'Missing', ARRAY(SELECT key FROM jsonb_each_text(facts -> 'Settings')
                                 WHERE value IS DISTINCT FROM headwater_capture.role_setting(role, key)),
                'Order', (SELECT left(encode(sha256(textsend(string_agg(setting, ' ' ORDER BY place))), 'hex'), 8)
                          FROM headwater_capture.role_settings(role) WHERE facts -> 'Settings' ? setting),
                'Others', (SELECT left(encode(sha256(textsend(string_agg(setting || value, ' ' ORDER BY setting))),
                                              'hex'), 8)
                           FROM headwater_capture.role_settings(role) WHERE NOT facts -> 'Settings' ? setting)))
            FROM headwater_capture.known_roles()),
        'Sessions', (
            SELECT jsonb_object_agg(headwater_capture.session_id(backend_start, pid), jsonb_build_object(
                'Role', role::bigint, 'Started', backend_start,
                'Active', CASE WHEN state = 'idle' THEN state_change ELSE clock_timestamp() END))
            FROM pg_stat_activity JOIN headwater_capture.known_roles() ON role = usesysid
            WHERE datname = current_database() AND backend_type = 'client backend' AND NOT facts ? 'Released'
              AND application_name <> '{{.Application}}'
              AND (pid <> pg_backend_pid() OR current_setting('headwater.capture', true) = 'paused')))
$$;

-- Journal has the entries after the one that the caller has seen.
CREATE FUNCTION headwater_capture.status(seen int DEFAULT 0) RETURNS jsonb
LANGUAGE sql STABLE {{.Definer}} AS $$
    SELECT headwater_capture.require_reader();
    SELECT headwater_capture.installation() - 'Roles' || jsonb_build_object(
        'Started', pg_postmaster_start_time(), 'Reloaded', pg_conf_load_time(),
        'Timeline', left(pg_walfile_name(pg_current_wal_lsn()), 8),
        'Flushed', pg_current_wal_flush_lsn() - '0/0',
        'TimeZone', current_setting('log_timezone'), 'Encoding', getdatabaseencoding(),
        'Journal', ARRAY(SELECT entry FROM jsonb_array_elements(headwater_capture.journal()) entry
                         WHERE (entry -> 'Number')::int > seen),
        'Setup', headwater_capture.setup())
$$;

-- The server's statistics count the calls of this function, which takes no lock and writes no row.
-- Capture run holds that count against the notes that it finds.
CREATE FUNCTION headwater_capture.count_login() RETURNS void
LANGUAGE plpgsql SET track_functions = 'pl' AS $$
BEGIN
    RAISE LOG 'headwater' USING DETAIL = '{"Login": true}';
END $$;

-- An install makes the function anew, and so carries its calls over.
CREATE FUNCTION headwater_capture.logins() RETURNS bigint
LANGUAGE sql {{.Definer}} AS $$
    SELECT coalesce((headwater_capture.installation() -> 'EarlierLogins')::bigint, 0)
         + coalesce(pg_stat_get_function_calls('headwater_capture.count_login'::regproc), 0)
$$;

-- The server keeps a plain log beside the JSON one, even if nothing is written to it. A file
-- whose name does not fit log_filename is another program's, or is from before that was changed.
CREATE FUNCTION headwater_capture.text_logs(OUT name text, OUT size bigint, OUT modified timestamptz, OUT fits boolean)
RETURNS SETOF record LANGUAGE sql AS $$
    SELECT name, size, modification, name LIKE pattern
    FROM pg_ls_logdir(), regexp_replace(current_setting('log_filename'), '%.', '%', 'g') pattern
    WHERE name !~ '\.(json|csv|gz|bz2|xz|zst)$' AND (name LIKE pattern OR name LIKE '%.log')
$$;

-- What the plain logs that have changed since a time show of the JSON log. Twin is the JSON file
-- that the server opens along with each. Stray is the timestamp of the last JSON record in it past
-- the given offset: the server puts those there for as long as it has no JSON file open.
--
-- Offsets are given after a reload. Only then can there be a stray, or a file under another log_filename.
CREATE FUNCTION headwater_capture.inspect_text_logs(since timestamptz, offsets jsonb,
    OUT name text, OUT full_size boolean, OUT twin text, OUT has_twin boolean, OUT stray text) RETURNS SETOF record
LANGUAGE plpgsql {{.Definer}} AS $$
DECLARE
    step constant int := 4194304;
    folder text := current_setting('log_directory') || '/';
    rotation_size bigint := nullif(pg_size_bytes(current_setting('log_rotation_size')), 0);
    file record;
    start bigint;
    piece bytea;
BEGIN
    PERFORM headwater_capture.require_reader();
    FOR file IN
        SELECT * FROM headwater_capture.text_logs()
        WHERE modified >= date_trunc('second', since) AND (fits OR offsets IS NOT NULL)
    LOOP
        name := file.name;
        full_size := file.fits AND coalesce(file.size >= rotation_size, false);
        twin := regexp_replace(name, '\.log$', '') || '.json';
        IF (pg_stat_file(folder || twin, true)).size IS NULL AND file.modified > clock_timestamp() - interval '2s' THEN
            PERFORM pg_sleep(0.05); -- the server opens one just before the other
        END IF;
        has_twin := (pg_stat_file(folder || twin, true)).size IS NOT NULL;
        stray := NULL;
        start := CASE WHEN (offsets -> name)::bigint <= file.size THEN (offsets -> name)::bigint ELSE 0 END;
        WHILE file.fits AND offsets IS NOT NULL AND start < file.size LOOP
            -- Each later line of a message starts with a tab, so no user's text can pass for a record.
            piece := '\x0a'::bytea || pg_read_binary_file(folder || name, start, step + 64, true);
            IF position(E'\n{"timestamp":"'::bytea IN piece) > 0 THEN
                stray := coalesce((
                    SELECT max(stamp[1])
                    FROM regexp_matches(encode(piece, 'escape'), '\n\{"timestamp":"([^"]+)"', 'g') stamp
                ), stray);
            END IF;
            start := start + step;
        END LOOP;
        RETURN NEXT;
    END LOOP;
END $$;
