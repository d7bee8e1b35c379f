-- Whoever may use the schema may use what is public in it. Each view and function
-- shows a role only the tenants that it was granted.
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA lineage TO PUBLIC;

DO $$ BEGIN
  EXECUTE (SELECT format('GRANT SELECT ON %s TO PUBLIC', string_agg(format('lineage.%I', name), ', '))
           FROM unnest(current_setting('lineage.own_views')::name[]) name);
END $$;
