BEGIN;
SET LOCAL search_path = pg_catalog, pg_temp;
SET LOCAL client_min_messages = warning;

DO $$
BEGIN
    IF NOT (SELECT rolsuper FROM pg_roles WHERE rolname = current_user) THEN
        RAISE 'capture uninstall needs a superuser, and % is not one', current_user;
    END IF;
    DROP EVENT TRIGGER IF EXISTS headwater_capture_definitions;
    DROP EVENT TRIGGER IF EXISTS headwater_capture_drops;
    IF to_regclass('headwater_capture.installation') IS NOT NULL AND (
        SELECT r.rolsuper FROM pg_namespace n JOIN pg_roles r ON r.oid = n.nspowner WHERE n.nspname = 'headwater_capture'
    ) THEN
        PERFORM headwater_capture.release_role(role)
        FROM (SELECT role FROM headwater_capture.captured_roles()
              UNION SELECT role FROM headwater_capture.role_settings JOIN pg_roles ON rolname = role) roles;
        DROP SCHEMA headwater_capture CASCADE;
    END IF;
END $$;

COMMIT;
