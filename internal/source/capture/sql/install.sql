BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL search_path = pg_catalog, pg_temp;
SET LOCAL client_min_messages = warning;
SET LOCAL debug_print_parse = off;
SET LOCAL lock_timeout = '1s';
-- The functions refer to each other.
SET LOCAL check_function_bodies = off;

{{template "remove.sql" "install"}}
-- The cluster's first superuser owns it all, since that role cannot be dropped.
DO $$ BEGIN PERFORM set_config('role', pg_get_userbyid(10), true); END $$;
CREATE SCHEMA headwater_capture;
COMMENT ON SCHEMA headwater_capture IS 'Lineage capture. Remove it with: ingest capture uninstall';

{{template "ledger.sql" .}}
{{template "settings.sql" .}}
{{template "roles.sql" .}}
{{template "budget.sql" .}}
{{template "describe.sql" .}}
{{template "withhold.sql" .}}
{{template "reader.sql" .}}
{{template "status.sql" .}}
{{template "changes.sql" .}}
{{template "plain.sql" .}}
{{template "triggers.sql" .}}
{{template "activate.sql" .}}
COMMIT;

SELECT headwater_capture.confirm_roles();
