BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL search_path = pg_catalog, pg_temp;
SET LOCAL client_min_messages = warning;
SET LOCAL lock_timeout = '1s';

{{template "remove.sql" "uninstall"}}
-- The roles' settings can outlast the schema, as they do in pg_upgrade. They say how to undo themselves.
CREATE SCHEMA headwater_capture;
{{template "settings.sql" .}}
SELECT headwater_capture.withdraw_settings(oid) FROM pg_roles;
DROP SCHEMA headwater_capture CASCADE;
COMMIT;
