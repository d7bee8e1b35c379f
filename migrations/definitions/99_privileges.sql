-- Whoever may use the schema may use what is public in it. Each view and function
-- shows a role only the tenants that it was granted.
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA lineage TO PUBLIC;

DO $$
DECLARE
  view_name name;
BEGIN
  FOREACH view_name IN ARRAY current_setting('lineage.new_views')::name[] LOOP
    EXECUTE format('GRANT SELECT ON lineage.%I TO PUBLIC', view_name);
  END LOOP;
END $$;
