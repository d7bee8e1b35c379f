-- How capture run reads the log.

CREATE FUNCTION headwater_capture.log_files(
    OUT name text, OUT size bigint, OUT modified timestamptz, OUT open boolean) RETURNS SETOF record
LANGUAGE plpgsql {{.Definer}} AS $$
DECLARE
    current text := pg_current_logfile('jsonlog');
BEGIN
    PERFORM headwater_capture.require_reader();
    -- If someone removed the open file, the server would go on writing where nobody can read.
    IF current IS NOT NULL AND (pg_stat_file(current, true)).size IS NULL THEN
        PERFORM pg_rotate_logfile();
    END IF;
    RETURN QUERY
        SELECT f.name, f.size, f.modification, coalesce(f.name = regexp_replace(current, '^.*/', ''), false)
        FROM pg_ls_logdir() f WHERE f.name LIKE '%.json';
END $$;

-- Not for the reader: it returns other databases' records too.
CREATE FUNCTION headwater_capture.log_bytes(file text, start bigint, length bigint) RETURNS bytea
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM headwater_capture.require_reader();
    RETURN CASE WHEN file ~ '^[^/\\]+\.json$' AND start >= 0 AND length BETWEEN 0 AND {{.MaxRecordBytes}}
        THEN pg_read_binary_file(current_setting('log_directory') || '/' || file, start, length, true) END;
END $$;

CREATE FUNCTION headwater_capture.log_stamp(file text, start bigint) RETURNS text
LANGUAGE plpgsql {{.Definer}} AS $$
BEGIN
    RETURN coalesce(substring(
        encode(headwater_capture.log_bytes(file, start, 64), 'escape') FROM '^\{"timestamp":"([^"]+)"'), '');
END $$;

-- A name as it stands in the escaped form of the log.
CREATE FUNCTION headwater_capture.as_logged(name text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT encode(convert_to(to_json(name)::text, getdatabaseencoding()), 'escape')
$$;

-- Cuts a record of the postmaster or the checkpointer down to its head, and to its message if
-- that is about log_destination. For a record of any other process it returns null.
CREATE FUNCTION headwater_capture.server_record(line text) RETURNS text
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    process text := substring(line FROM ',"backend_type":"(postmaster|checkpointer)"');
    message text := substring(line FROM ',"message":"[^,]{0,20}(log_destination.{0,80}?)","');
BEGIN
    RETURN split_part(line, ',"error_severity":', 1)
        || coalesce(',"message":"' || translate(message, '"' || chr(92), '') || '"', '')
        || ',"backend_type":"' || process || '"}';
END $$;

-- Returns the whole lines of a stretch of log that concern capture:
--
--   * in this database, capture's own notes, and the records of sessions that began while their
--     role was captured. Those are verbose, and so have a func_name;
--   * the server's messages at startup;
--   * of the postmaster's and the checkpointer's records only the numbers, whose gaps show lost
--     log, and a message about log_destination.
--
-- A record has the name that its database had at login. With former_names, this database is also
-- taken to have had any name that no other has now, unless it cannot have been renamed.
--
-- The log need not be valid text, so it is searched in escaped form. Inside a JSON string every
-- quote is escaped, so nothing that a user logs can pass for one of these fields.
CREATE FUNCTION headwater_capture.read_log(file text, start bigint, length bigint, former_names boolean DEFAULT false,
    OUT lines bytea, OUT read bigint, OUT lines_end bigint, OUT last_start bigint, OUT last_stamp text)
LANGUAGE plpgsql {{.Definer}} AS $$
DECLARE
    raw bytea := coalesce(headwater_capture.log_bytes(file, start, length), '');
    parts text[] COLLATE "C" := string_to_array(encode(raw, 'escape') COLLATE "C", E'\n');
    whole int := cardinality(parts) - 1;
    installation jsonb := headwater_capture.installation();
    database text COLLATE "C" := headwater_capture.as_logged(current_database());
    other_databases text[] COLLATE "C";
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

    roles := ARRAY(
        SELECT headwater_capture.as_logged(name)
        FROM jsonb_each(installation -> 'Roles') known,
             jsonb_array_elements_text(known.value -> 'Names' || to_jsonb(pg_get_userbyid(known.key::oid))) name);
    IF former_names AND installation ->> 'DatabaseVersion' IS DISTINCT FROM (
        SELECT xmin::text FROM pg_database WHERE datname = current_database())
    THEN
        other_databases := ''::text || ARRAY(
            SELECT headwater_capture.as_logged(datname) FROM pg_database WHERE datname <> installation ->> 'Database');
    END IF;

    SELECT coalesce(decode(string_agg(shown, E'\n' ORDER BY number), 'escape'), '') INTO lines
    FROM (
        SELECT number, CASE
            WHEN logged_database = database OR logged_database <> ALL (other_databases) THEN CASE
                WHEN split_part(split_part(head, ',"dbname":', 1), ',"user":', 2) = ANY (roles)
                     AND split_part(line, ',"func_name":"', 2) <> '' THEN line
                WHEN strpos(line, ',"message":"headwater",') > 0
                     AND strpos(line, ',"context":"PL/pgSQL function headwater_capture.') > 0 THEN line END
            WHEN logged_database <> '' THEN NULL
            WHEN strpos(line, ',"backend_type":"startup"') > 0 THEN line
            ELSE headwater_capture.server_record(line) END
        FROM unnest(parts) WITH ORDINALITY p(line, number),
             split_part(line, ',"pid":', 1) head, split_part(head, ',"dbname":', 2) logged_database
        WHERE number <= whole AND starts_with(head, '{"timestamp":"')
    ) filtered(number, shown);
END $$;

-- A crash can leave logged IDs that the server has not given out again. They were aborted.
CREATE FUNCTION headwater_capture.outcomes(xids bigint[], OUT xid bigint, OUT outcome text)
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

CREATE FUNCTION headwater_capture.session_id(started timestamptz, pid int) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT to_hex(trunc(extract(epoch FROM started))::bigint) || '.' || to_hex(pid)
$$;

-- Logs which of the given sessions and transactions are over. The log is in
-- order, so whoever reads this line has read all of theirs.
CREATE FUNCTION headwater_capture.mark(token text, sessions text[], transactions text[]) RETURNS void
LANGUAGE plpgsql {{.Definer}} {{.Logs}} AS $$
DECLARE
    ended_sessions text[];
    ended_transactions text[];
BEGIN
    PERFORM headwater_capture.require_reader();
    ended_sessions := ARRAY(
        SELECT unnest(sessions) EXCEPT SELECT headwater_capture.session_id(backend_start, pid) FROM pg_stat_activity);
    ended_transactions := ARRAY(
        SELECT t FROM unnest(transactions) t
        WHERE split_part(t, ' ', 2) NOT IN (SELECT virtualxid FROM pg_locks WHERE locktype = 'virtualxid' AND granted));
    IF token IS NOT NULL OR ended_sessions <> '{}' OR ended_transactions <> '{}' THEN
        RAISE LOG 'headwater' USING DETAIL = jsonb_build_object(
            'Token', left(token, 64), 'EndedSessions', ended_sessions, 'EndedTransactions', ended_transactions);
    END IF;
END $$;
