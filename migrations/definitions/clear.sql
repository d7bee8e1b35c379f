-- Clears the way for the numbered files here, and for migrations that alter tables.
--
-- What is internal is dropped. A public view cannot be, since users' own views may
-- rest on it. It becomes an empty view with the same columns, which depends on nothing.
DO $$
DECLARE
  command text;
BEGIN
  -- Only these will be granted, so that an upgrade reopens none that an administrator has closed.
  PERFORM set_config('lineage.new_views', ARRAY(
    SELECT unnest(current_setting('lineage.own_views')::name[])
    EXCEPT SELECT relname FROM pg_class WHERE relnamespace = 'lineage'::regnamespace)::text, true);

  FOR command IN
    SELECT format('CREATE OR REPLACE VIEW lineage.%I AS SELECT %s WHERE false', c.relname,
                  string_agg(format('NULL::%s %s AS %I', format_type(a.atttypid, a.atttypmod),
                                    'COLLATE ' || nullif(a.attcollation, 0)::regcollation, a.attname),
                             ', ' ORDER BY a.attnum))
    FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0
    WHERE c.relnamespace = 'lineage'::regnamespace AND c.relkind = 'v'
      -- A view that a user has put in this schema is left alone.
      AND c.relname = ANY (current_setting('lineage.own_views')::name[])
    GROUP BY c.relname
  LOOP
    EXECUTE command;
  END LOOP;

  FOR command IN
    SELECT format('DROP %s %s', kind, string_agg(name, ', '))
    FROM (SELECT 1, 'VIEW', oid::regclass::text FROM pg_class
          WHERE relnamespace = 'lineage'::regnamespace AND relkind = 'v' AND starts_with(relname, '_')
          UNION ALL
          SELECT 2, 'ROUTINE', oid::regprocedure::text FROM pg_proc
          WHERE pronamespace = 'lineage'::regnamespace AND starts_with(proname, '_')
          UNION ALL
          SELECT 3, 'TYPE', oid::regclass::text FROM pg_class
          WHERE relnamespace = 'lineage'::regnamespace AND relkind = 'c' AND starts_with(relname, '_')
         ) internal(turn, kind, name)
    GROUP BY turn, kind ORDER BY turn
  LOOP
    EXECUTE command;
  END LOOP;
END $$;
