-- The log's budget. While the log directory is past it, the captured roles are paused: they
-- have their own settings back, and headwater.capture = 'paused'. That reaches only new
-- sessions. One that is open can be muted only from within, which the event triggers do.

CREATE FUNCTION headwater_capture.log_size() RETURNS bigint
LANGUAGE sql AS $$
    SELECT coalesce(sum(size), 0)::bigint FROM pg_ls_logdir()
$$;

-- A pause lasts until a tenth of the budget is free, so that it does not come and go.
CREATE FUNCTION headwater_capture.log_is_full(paused boolean) RETURNS boolean
LANGUAGE sql AS $$
    SELECT headwater_capture.log_size()
        >= (headwater_capture.installation() -> 'LogBudget')::bigint * CASE WHEN paused THEN 0.9 ELSE 1 END
$$;

-- The roles to pause or to resume. One that someone else has switched off is neither.
CREATE FUNCTION headwater_capture.due_for_budget(OUT role oid, OUT settings jsonb) RETURNS SETOF record
LANGUAGE sql AS $$
    SELECT role, CASE WHEN mode = 'paused' THEN facts -> 'Settings' ELSE '{"headwater.capture": "paused"}' END
    FROM headwater_capture.known_roles(), headwater_capture.role_setting(role, 'headwater.capture') mode
    WHERE NOT facts ? 'Released' AND CASE
        WHEN mode = 'paused' THEN (SELECT NOT headwater_capture.log_is_full(true))
        WHEN mode IS NOT NULL THEN (SELECT headwater_capture.log_is_full(false)) END
$$;

-- Call it only in a transaction that ends at once.
CREATE FUNCTION headwater_capture.pause_or_resume() RETURNS void
LANGUAGE plpgsql SET lock_timeout = 1 AS $$
DECLARE
    before jsonb;
BEGIN
    IF NOT EXISTS (SELECT FROM headwater_capture.due_for_budget()) THEN
        RETURN;
    END IF;
    PERFORM headwater_capture.lock_ledger();
    before := headwater_capture.setup();
    PERFORM headwater_capture.apply_settings(role, settings) FROM headwater_capture.due_for_budget();
    IF FOUND THEN
        PERFORM headwater_capture.add_to_journal(before);
    END IF;
EXCEPTION WHEN lock_not_available THEN
    NULL; -- another session is at it
END $$;

CREATE FUNCTION headwater_capture.enforce_budget() RETURNS jsonb
LANGUAGE plpgsql {{.Definer}} AS $$
BEGIN
    PERFORM headwater_capture.require_reader();
    PERFORM headwater_capture.pause_or_resume();
    RETURN jsonb_build_object(
        'Budget', headwater_capture.installation() -> 'LogBudget', 'Size', headwater_capture.log_size(),
        'JSONSize', (SELECT sum(size) FROM pg_ls_logdir() WHERE name LIKE '%.json'),
        'Paused', EXISTS (SELECT FROM headwater_capture.known_roles()
                          WHERE headwater_capture.role_setting(role, 'headwater.capture') = 'paused'));
END $$;

CREATE FUNCTION headwater_capture.session_is_captured() RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    RETURN coalesce(current_setting('headwater.capture', true), '') IN ('nested', 'top-level');
END $$;

-- What a setting would be in this session without capture.
CREATE FUNCTION headwater_capture.own_setting(wanted text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT coalesce(
        current_setting('headwater.undo', true)::jsonb -> wanted ->> 'Previous',
        (SELECT substr(entry, length(wanted) + 2) FROM pg_db_role_setting, unnest(setconfig) entry
         WHERE (setrole, setdatabase) IN ((0, 0), (0, d.oid), (r.oid, 0)) AND starts_with(entry, wanted || '=')
         ORDER BY setrole DESC, setdatabase DESC LIMIT 1),
        (SELECT setting FROM pg_file_settings WHERE lower(name) = wanted AND applied),
        (SELECT boot_val FROM pg_settings WHERE name = wanted))
    FROM pg_database d, pg_roles r WHERE datname = current_database() AND rolname = session_user
$$;

-- Says whether the session may log, and mutes it for good if not. The answer is kept for a second.
CREATE FUNCTION headwater_capture.has_room() RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    second text := floor(extract(epoch FROM clock_timestamp()));
    is_full boolean;
    muted jsonb := '{"headwater.capture": "paused", "debug_print_parse": "off", "auto_explain.log_min_duration": "-1",
        "log_statement": "none", "log_min_duration_statement": "-1", "log_min_error_statement": "error"}';
BEGIN
    IF current_setting('headwater.room_at', true) = second THEN
        RETURN true;
    END IF;
    BEGIN
        is_full := headwater_capture.log_is_full(false);
        IF is_full AND headwater_capture.session_is_captured() THEN
            -- The database's owner may audit by these.
            muted := muted || jsonb_object_agg(name, headwater_capture.own_setting(name))
            FROM unnest('{log_statement,log_min_duration_statement,log_min_error_statement}'::text[]) name;
        END IF;
        RAISE SQLSTATE '{{.Done}}'; -- see the triggers
    EXCEPTION WHEN OTHERS THEN
        NULL;
    END;
    IF is_full IS NOT TRUE THEN
        PERFORM set_config('headwater.room_at', second, false);
        RETURN true;
    END IF;
    IF headwater_capture.session_is_captured() THEN
        PERFORM set_config(key, value, false) FROM jsonb_each_text(muted);
        RAISE LOG 'headwater' USING DETAIL = '{"Muted": true}';
    END IF;
    RETURN false;
END $$;

-- From PostgreSQL 17 on this runs at each login, and so keeps the budget while capture run is stopped.
CREATE FUNCTION headwater_capture.note_login() RETURNS event_trigger
LANGUAGE plpgsql {{.Definer}} {{.Logs}} AS $$
BEGIN
    IF coalesce(current_setting('headwater.capture', true), '') = '' THEN
        RETURN;
    END IF;
    IF headwater_capture.session_is_captured() AND headwater_capture.has_room() THEN
        PERFORM headwater_capture.count_login();
        RETURN;
    END IF;
    BEGIN
        PERFORM headwater_capture.pause_or_resume();
    EXCEPTION WHEN OTHERS THEN
        NULL; -- as on a standby; the session stays muted
    END;
EXCEPTION WHEN OTHERS THEN
    NULL; -- or nobody could log in
END $$;
