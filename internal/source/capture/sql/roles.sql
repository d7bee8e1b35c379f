-- Settings of the captured roles, in this database only.

CREATE OR REPLACE FUNCTION headwater_capture.role_setting(role name, setting text) RETURNS text
LANGUAGE sql STABLE {{.Definer}} AS $$
    SELECT substr(entry, length(setting) + 2)
    FROM pg_db_role_setting s JOIN pg_roles r ON r.oid = s.setrole JOIN pg_database d ON d.oid = s.setdatabase,
         unnest(s.setconfig) entry
    WHERE r.rolname = role AND d.datname = current_database() AND starts_with(entry, setting || '=')
$$;

CREATE OR REPLACE FUNCTION headwater_capture.captured_roles(OUT role name, OUT mode text) RETURNS SETOF record
LANGUAGE sql STABLE {{.Definer}} AS $$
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
