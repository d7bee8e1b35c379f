-- Two values that move when the catalog does, for a small part of the cost of reading it.
-- The first covers what objects are like, the second where names lead and who may use them.
-- A changed row has a new xmin. Temporary tables come and go all day, and are left out.
WITH temporary AS MATERIALIZED (SELECT oid FROM pg_catalog.pg_class WHERE relpersistence = 't'),
temporary_schema AS MATERIALIZED (SELECT oid FROM pg_catalog.pg_namespace WHERE nspname ~ '^pg_(toast_)?temp_')
SELECT (
  SELECT pg_catalog.concat(pg_catalog.count(*), ' ', pg_catalog.sum(pg_catalog.hashtextextended(version, 0)))
  FROM (
    -- TRUNCATE and REFRESH give a table's row a new xmin, and change nothing that matters here.
    SELECT pg_catalog.concat_ws(' ', oid, relname, relnamespace, relowner, relrowsecurity, relreplident, relacl)
    FROM pg_catalog.pg_class WHERE oid >= 16384 AND relpersistence <> 't' AND relkind <> 't'
    UNION ALL SELECT xmin::text FROM pg_catalog.pg_attribute
      WHERE attrelid >= 16384 AND attnum > 0 AND attrelid NOT IN (TABLE temporary)
    UNION ALL SELECT xmin::text FROM pg_catalog.pg_attrdef WHERE adrelid NOT IN (TABLE temporary)
    UNION ALL SELECT xmin::text FROM pg_catalog.pg_constraint WHERE connamespace NOT IN (TABLE temporary_schema)
    UNION ALL SELECT xmin::text FROM pg_catalog.pg_index WHERE indrelid NOT IN (TABLE temporary)
    UNION ALL SELECT xmin::text FROM pg_catalog.pg_rewrite WHERE ev_class NOT IN (TABLE temporary)
    UNION ALL SELECT xmin::text FROM pg_catalog.pg_proc
      WHERE oid >= 16384 AND pronamespace NOT IN (TABLE temporary_schema)
    UNION ALL SELECT xmin::text FROM pg_catalog.pg_description WHERE objoid >= 16384
    UNION ALL SELECT xmin::text FROM pg_catalog.pg_trigger
    UNION ALL SELECT xmin::text FROM pg_catalog.pg_event_trigger
    UNION ALL SELECT xmin::text FROM pg_catalog.pg_inherits
    UNION ALL SELECT xmin::text FROM pg_catalog.pg_sequence WHERE seqrelid NOT IN (TABLE temporary)
    UNION ALL SELECT xmin::text FROM pg_catalog.pg_policy
    UNION ALL SELECT xmin::text FROM pg_catalog.pg_statistic_ext
    UNION ALL SELECT xmin::text FROM pg_catalog.pg_publication
    UNION ALL SELECT xmin::text FROM pg_catalog.pg_publication_rel
    UNION ALL SELECT xmin::text FROM pg_catalog.pg_publication_namespace
    UNION ALL SELECT xmin::text FROM pg_catalog.pg_foreign_server
    UNION ALL SELECT xmin::text FROM pg_catalog.pg_foreign_table) versions(version)
), (
  SELECT pg_catalog.concat(pg_catalog.count(*), ' ', pg_catalog.sum(pg_catalog.hashtextextended(version, 0)))
  FROM (
    SELECT xmin::text FROM pg_catalog.pg_namespace WHERE oid NOT IN (TABLE temporary_schema)
    UNION ALL SELECT xmin::text FROM pg_catalog.pg_db_role_setting
    UNION ALL SELECT xmin::text FROM pg_catalog.pg_auth_members
    UNION ALL SELECT rolname::text FROM pg_catalog.pg_roles) versions(version)
)
