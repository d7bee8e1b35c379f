-- All that capture run may do beyond an ordinary role.

CREATE OR REPLACE FUNCTION headwater_capture.log_files(
    OUT name text, OUT size bigint, OUT modified timestamptz, OUT open boolean) RETURNS SETOF record
LANGUAGE plpgsql {{.Definer}} AS $$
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
LANGUAGE sql {{.Definer}} AS $$
    SELECT CASE WHEN file ~ '^[^/\\]+\.json$' AND start >= 0 AND length BETWEEN 0 AND {{.MaxRecordBytes}}
        THEN pg_read_binary_file(current_setting('log_directory') || '/' || file, start, length, true) END
$$;

CREATE OR REPLACE FUNCTION headwater_capture.log_stamp(file text, start bigint) RETURNS text
LANGUAGE sql {{.Definer}} AS $$
    SELECT coalesce(substring(
        encode(headwater_capture.log_bytes(file, start, 64), 'escape') FROM '^\{"timestamp":"([^"]+)"'), '')
$$;

-- Returns the whole lines of a stretch of log, but only this database's, and of
-- those only the captured roles' and capture's own. The log need not be valid
-- text, so it is searched in escaped form. Inside a JSON string every quote is
-- escaped, so nothing that a user logs can pass for one of these fields.
CREATE OR REPLACE FUNCTION headwater_capture.read_log(file text, start bigint, length bigint,
    OUT lines bytea, OUT read bigint, OUT lines_end bigint, OUT last_start bigint, OUT last_stamp text)
LANGUAGE plpgsql {{.Definer}} AS $$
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
RETURNS SETOF record LANGUAGE plpgsql {{.Definer}} AS $$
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
LANGUAGE plpgsql {{.Definer}} {{.Logs}} AS $$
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
LANGUAGE sql {{.Definer}} AS $$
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
