BEGIN;
SET LOCAL search_path = pg_catalog, pg_temp;
SET LOCAL client_min_messages = warning;
SET LOCAL debug_print_parse = off;
-- The functions refer to each other.
SET LOCAL check_function_bodies = off;

{{template "schema.sql" .}}
{{template "describe.sql" .}}
{{template "reader.sql" .}}
{{template "roles.sql" .}}
{{template "triggers.sql" .}}
{{template "activate.sql" .}}
COMMIT;
