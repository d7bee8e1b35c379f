-- Which roles are captured.

-- What a role's sessions get now: its own value, else the database's, else the server's.
CREATE FUNCTION headwater_capture.effective_setting(role oid, setting text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT coalesce((
        SELECT substr(entry, length(setting) + 2)
        FROM pg_db_role_setting s, unnest(s.setconfig) entry
        WHERE s.setrole IN (0, role)
          AND s.setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
          AND starts_with(entry, setting || '=')
        ORDER BY s.setrole DESC, s.setdatabase DESC LIMIT 1), current_setting(setting))
$$;

-- All that the log depends on is set for the role, so that no later change to the server's settings can silence it.
CREATE FUNCTION headwater_capture.wanted_settings(role oid, nested boolean) RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT jsonb_object_agg(setting, value)
    FROM nullif(nullif(headwater_capture.effective_setting(role, 'session_preload_libraries'), ''), '""') libraries,
         lower(headwater_capture.effective_setting(role, 'log_min_messages')) level,
    LATERAL (VALUES
        ('headwater.capture', CASE WHEN nested THEN 'nested' ELSE 'top-level' END, true),
        ('debug_print_parse', 'on', true),
        ('debug_pretty_print', 'off', true),
        ('log_min_duration_statement', '0', true),
        ('log_error_verbosity', 'verbose', true),
        -- A message's text is logged once, before it runs, and not with each of its trees.
        ('log_statement', 'all', true),
        ('log_min_error_statement', 'panic', true),
        ('log_parameter_max_length', '0', true),
        ('log_min_messages', CASE WHEN level IN ('log', 'fatal', 'panic') THEN 'warning' ELSE level END, true),
        ('lc_messages', 'C', true),
        ('session_preload_libraries', CASE WHEN libraries ~ '\mauto_explain\M' THEN libraries
            ELSE concat_ws(', ', libraries, 'auto_explain') END, nested),
        ('auto_explain.log_min_duration', '0', nested),
        ('auto_explain.log_nested_statements', 'on', nested),
        ('auto_explain.log_format', 'json', nested),
        ('auto_explain.log_verbose', 'off', nested),
        ('auto_explain.log_analyze', 'on', nested),
        ('auto_explain.log_timing', 'off', nested),
        ('auto_explain.log_level', 'log', nested),
        ('auto_explain.sample_rate', '1', nested),
        ('auto_explain.log_parameter_max_length', '0', nested AND current_setting('server_version_num')::int >= 160000)
    ) wanted(setting, value, applies)
    WHERE applies
$$;

-- The roles of the installation that still exist. Released ones are among them, since their log may be unread.
CREATE FUNCTION headwater_capture.known_roles(OUT role oid, OUT name name, OUT facts jsonb) RETURNS SETOF record
LANGUAGE sql STABLE AS $$
    SELECT r.oid, r.rolname, known.value
    FROM jsonb_each(headwater_capture.installation() -> 'Roles') known JOIN pg_roles r ON r.oid = known.key::oid
$$;

CREATE FUNCTION headwater_capture.save_role(role oid, facts jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    installation jsonb := headwater_capture.installation();
    path text[] := ARRAY['Roles', role::text];
    name text := pg_get_userbyid(role);
    names jsonb := coalesce(installation #> path -> 'Names', '[]') - name || to_jsonb(name);
BEGIN
    PERFORM headwater_capture.save_installation(
        jsonb_set(installation, path, facts || jsonb_build_object('Names', names)));
END $$;

CREATE FUNCTION headwater_capture.capture_role(captured name, nested boolean) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    role oid := (SELECT oid FROM pg_roles WHERE rolname = captured);
    earlier jsonb := headwater_capture.installation() -> 'Roles' -> role::text;
    wanted jsonb;
BEGIN
    IF role IS NULL THEN
        RAISE 'role % does not exist', quote_ident(captured);
    ELSIF NOT (SELECT rolcanlogin FROM pg_roles WHERE oid = role) THEN
        RAISE 'role % cannot log in', quote_ident(captured)
            USING HINT = 'Settings apply at login and not at SET ROLE, so name the roles that log in.';
    END IF;
    IF nested THEN
        LOAD 'auto_explain'; -- were it missing, the role could no longer log in
    END IF;
    PERFORM headwater_capture.withdraw_settings(role);
    wanted := headwater_capture.wanted_settings(role, nested);
    PERFORM headwater_capture.apply_settings(role, wanted);
    PERFORM headwater_capture.save_role(role, jsonb_build_object('Settings', wanted) || CASE
        WHEN NOT earlier ? 'Released' THEN jsonb_build_object('Since', earlier -> 'Since')
        ELSE jsonb_build_object('Since', clock_timestamp(), 'New', true) END);
END $$;

-- A session that begins before an install commits does not get its settings. So the roles that
-- it added count as captured only from this call, which follows the commit.
CREATE FUNCTION headwater_capture.confirm_roles() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    before jsonb;
BEGIN
    PERFORM headwater_capture.lock_ledger();
    before := headwater_capture.setup();
    PERFORM headwater_capture.save_role(role, facts - 'New' || jsonb_build_object('Since', clock_timestamp()))
    FROM headwater_capture.known_roles() WHERE facts ? 'New';
    IF FOUND THEN
        PERFORM headwater_capture.add_to_journal(before);
    END IF;
END $$;

-- For superusers to call. Whatever the role has logged until then is still read.
CREATE FUNCTION headwater_capture.release_role(released name) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    before jsonb;
    known record;
BEGIN
    PERFORM headwater_capture.lock_ledger();
    before := headwater_capture.setup();
    FOR known IN SELECT * FROM headwater_capture.known_roles() WHERE name = released AND NOT facts ? 'Released' LOOP
        PERFORM headwater_capture.withdraw_settings(known.role);
        PERFORM headwater_capture.save_role(known.role,
            known.facts || jsonb_build_object('Released', clock_timestamp()));
        PERFORM headwater_capture.add_to_journal(before);
    END LOOP;
END $$;
