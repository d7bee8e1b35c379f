-- Version 1 kept its facts in tables. A role that was renamed since is known by its mode.
        DECLARE
            captured record;
            roles jsonb := '{}';
        BEGIN
            FOR captured IN
                SELECT r.oid, r.rolname, s.role,
                       jsonb_object_agg(s.setting, s.value) AS wanted,
                       jsonb_object_agg(s.setting, jsonb_build_object('Value', s.value, 'Previous', s.previous)) AS undo
                FROM headwater_capture.role_settings s
                JOIN pg_roles r ON r.rolname = s.role OR s.role = (
                    SELECT min(m.role::text)
                    FROM headwater_capture.role_settings m, headwater_capture.captured_roles() c
                    WHERE c.role = r.rolname AND c.role NOT IN (SELECT role FROM headwater_capture.role_settings)
                      AND (m.setting, m.value) = ('headwater.capture', c.mode)
                      AND m.role NOT IN (SELECT rolname FROM pg_roles))
                GROUP BY 1, 2, 3
            LOOP
                EXECUTE format('ALTER ROLE %I IN DATABASE %I SET headwater.undo = %L',
                    captured.rolname, current_database(), captured.undo);
                roles := roles || jsonb_build_object(captured.oid, jsonb_build_object(
                    'Names', ARRAY[captured.role, captured.rolname], 'Settings', captured.wanted,
                    'Since', (SELECT installed_at FROM headwater_capture.installation)));
            END LOOP;
            -- The log of a dropped role may be unread. Its OID is lost, so it gets one that no role has.
            roles := roles || coalesce((
                SELECT jsonb_object_agg(4294967295 - number, jsonb_build_object('Names', ARRAY[role]))
                FROM (SELECT role, row_number() OVER () FROM headwater_capture.role_settings
                      WHERE role NOT IN (SELECT rolname FROM pg_roles) GROUP BY role) dropped(role, number)), '{}');
            SELECT jsonb_build_object(
                'Installation', jsonb_build_object(
                    'Token', token, 'InstalledAt', installed_at, 'LogFile', log_file, 'LogOffset', log_offset,
                    'Database', database, 'Roles', roles, 'Readers', ARRAY(
                        SELECT a.grantee::bigint FROM pg_proc p, aclexplode(p.proacl) a
                        WHERE p.oid = 'headwater_capture.read_log'::regproc AND a.grantee NOT IN (0, p.proowner))),
                'TriggersOff', (SELECT count(*) < 2 FROM pg_event_trigger
                                WHERE starts_with(evtname, 'headwater_capture_') AND evtenabled IN ('A', 'O')))
            INTO earlier FROM headwater_capture.installation;
            earlier := coalesce(earlier, '{}');
        END;
