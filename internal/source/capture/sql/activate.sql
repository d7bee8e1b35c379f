-- Switch capture on.

-- Take back what default privileges gave. Those of the public functions that show
-- more than any role can see ask require_reader().
DO $$
DECLARE
    grantee regrole;
BEGIN
    FOR grantee IN
        SELECT DISTINCT a.grantee FROM pg_default_acl d, aclexplode(d.defaclacl) a
        WHERE a.grantee NOT IN (0, (SELECT oid FROM pg_roles WHERE rolname = current_user))
    LOOP
        EXECUTE format('REVOKE ALL ON SCHEMA headwater_capture FROM %1$s;
            REVOKE ALL ON ALL FUNCTIONS IN SCHEMA headwater_capture FROM %1$s', grantee);
    END LOOP;
END $$;
REVOKE ALL ON SCHEMA headwater_capture FROM PUBLIC;
REVOKE ALL ON ALL FUNCTIONS IN SCHEMA headwater_capture FROM PUBLIC;
GRANT USAGE ON SCHEMA headwater_capture TO PUBLIC;
GRANT EXECUTE ON FUNCTION
    headwater_capture.status, headwater_capture.inspect_text_logs, headwater_capture.enforce_budget,
    headwater_capture.log_files, headwater_capture.log_stamp, headwater_capture.read_log,
    headwater_capture.outcomes, headwater_capture.mark, headwater_capture.complete, headwater_capture.logins,
    headwater_capture.relations, headwater_capture.routines,
    headwater_capture.describe_tables, headwater_capture.describe_functions
    TO PUBLIC;

CREATE EVENT TRIGGER headwater_capture_definitions ON ddl_command_end
    EXECUTE FUNCTION headwater_capture.note_definitions();
CREATE EVENT TRIGGER headwater_capture_drops ON sql_drop EXECUTE FUNCTION headwater_capture.note_drops();
-- Also under session_replication_role = replica, which loaders like to set.
ALTER EVENT TRIGGER headwater_capture_definitions ENABLE ALWAYS;
ALTER EVENT TRIGGER headwater_capture_drops ENABLE ALWAYS;
DO $$
BEGIN
    IF current_setting('server_version_num')::int >= 170000 THEN
        CREATE EVENT TRIGGER headwater_capture_logins ON login EXECUTE FUNCTION headwater_capture.note_login();
    END IF;
END $$;

-- pg_dump leaves out the members of an extension. So a dump of this database has nothing
-- of capture's, and an owner who is no superuser can restore it.
DO $$
DECLARE
    member text;
BEGIN
    FOR member IN
        SELECT 'SCHEMA headwater_capture'
        UNION ALL SELECT 'FUNCTION ' || oid::regprocedure FROM pg_proc
        WHERE pronamespace = 'headwater_capture'::regnamespace
        UNION ALL SELECT 'EVENT TRIGGER ' || evtname FROM pg_event_trigger t JOIN pg_proc p ON p.oid = t.evtfoid
        WHERE pronamespace = 'headwater_capture'::regnamespace
    LOOP
        EXECUTE 'ALTER EXTENSION plpgsql ADD ' || member;
    END LOOP;
    -- pg_upgrade leaves them out too, but would fail on their privileges unless those count as initdb's.
    UPDATE pg_init_privs SET privtype = 'i'
    WHERE (classoid, objoid) = ('pg_namespace'::regclass, 'headwater_capture'::regnamespace)
       OR classoid = 'pg_proc'::regclass
          AND objoid IN (SELECT oid FROM pg_proc WHERE pronamespace = 'headwater_capture'::regnamespace);
END $$;

CREATE FUNCTION headwater_capture.activate(captured name[], reader name, nested boolean, budget bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    earlier jsonb := current_setting('headwater.earlier');
    installation jsonb := earlier -> 'Installation';
    reader_oid bigint := (SELECT oid FROM pg_roles WHERE rolname = reader);
    database oid := (SELECT oid FROM pg_database WHERE datname = current_database());
    before jsonb;
BEGIN
    IF budget <= 0 THEN
        RAISE 'the log''s budget must be positive';
    END IF;
    -- A database that was made from a template has a copy of the template's installation.
    IF (installation ->> 'DatabaseOID')::oid <> database THEN
        installation := NULL;
        earlier := '{}';
    END IF;
    IF installation IS NULL THEN
        SELECT jsonb_build_object(
            'Token', gen_random_uuid(), 'InstalledAt', clock_timestamp(), 'LogFile', max(name), 'LogOffset', max(size),
            'Database', current_database(), 'Readers', '[]'::jsonb, 'Roles', '{}'::jsonb,
            'DatabaseVersion', (SELECT xmin FROM pg_database WHERE datname = current_database()))
        INTO installation FROM pg_ls_logdir() WHERE name = regexp_replace(pg_current_logfile('jsonlog'), '^.*/', '');
        PERFORM headwater_capture.log_catalog();
    END IF;
    IF reader <> '' AND reader_oid IS NULL THEN
        RAISE 'role % does not exist', quote_ident(reader);
    ELSIF reader <> '' AND NOT installation -> 'Readers' @> to_jsonb(reader_oid) THEN
        installation := jsonb_insert(installation, '{Readers, 0}', to_jsonb(reader_oid));
    END IF;
    PERFORM headwater_capture.save_installation(installation || jsonb_build_object(
        'Version', {{version}}, 'DatabaseOID', database, 'LogBudget',
        coalesce(budget, (installation -> 'LogBudget')::bigint, headwater_capture.log_size() + {{.DefaultLogRoom}})));
    EXECUTE format('COMMENT ON FUNCTION headwater_capture.journal IS %L', earlier ->> 'Journal');

    before := coalesce(earlier -> 'Setup', headwater_capture.setup() || CASE
        WHEN (earlier -> 'TriggersOff')::boolean THEN '{"TriggersOff": ["earlier"]}'::jsonb ELSE '{}' END);
    PERFORM headwater_capture.capture_role(role, nested) FROM unnest(captured) role;
    -- The server binds routines for a reader, and would log their statements as it does.
    -- A superuser can prevent that alone.
    PERFORM headwater_capture.apply_settings(oid, '{"log_min_messages": "fatal"}') FROM pg_roles
    WHERE installation -> 'Readers' @> to_jsonb(oid::bigint) AND NOT rolsuper
      AND oid NOT IN (SELECT role FROM headwater_capture.known_roles() WHERE NOT facts ? 'Released');
    PERFORM headwater_capture.add_to_journal(before);
    PERFORM headwater_capture.pause_or_resume();
END $$;

SELECT headwater_capture.activate(
    ARRAY[{{range $i, $role := .Roles}}{{if $i}}, {{end}}{{literal $role}}{{end}}],
    {{literal .Reader}}, {{.Nested}}, pg_size_bytes(nullif({{literal .LogBudget}}, '')));
DROP FUNCTION headwater_capture.activate;
