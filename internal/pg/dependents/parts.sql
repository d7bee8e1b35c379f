-- Selects a part, as jsonb, for each thing that names columns and is no view, routine or
-- table's trigger. What a child or a partition only inherits is left to its parent.
-- It runs with pg_catalog as the search path.
WITH part(kind, name, relation, schema, fields) AS (
  SELECT 'rule', rulename, ev_class, 0::oid, jsonb_build_object('Trees', ARRAY[ev_action::text, ev_qual::text],
           'WritesOnDelete', ev_type = '4' AND ev_enabled <> 'D' AND ev_action::text ~ ':commandType [23] ')
  FROM pg_rewrite WHERE ev_type <> '1'
UNION ALL
  SELECT 'policy', polname, polrelid, 0, jsonb_build_object('Trees', ARRAY[polqual::text, polwithcheck::text])
  FROM pg_policy
UNION ALL
  -- A plain default names no column, but may call a routine, or draw on another column's sequence.
  SELECT 'generated', attname, adrelid, 0, jsonb_build_object('Trees', ARRAY[adbin::text], 'DefaultOf', adnum)
  FROM pg_attrdef d JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum
  WHERE attislocal AND (attgenerated <> '' OR EXISTS (
    SELECT FROM pg_depend WHERE classid = d.tableoid AND objid = d.oid AND refobjid <> adrelid))
UNION ALL
  SELECT 'partition_key', 'partition_key', partrelid, 0,
         jsonb_build_object('Columns', partattrs::int2[], 'Trees', ARRAY[partexprs::text])
  FROM pg_partitioned_table
UNION ALL
  SELECT 'statistics', stxname, stxrelid, 0,
         jsonb_build_object('Columns', stxkeys::int2[], 'Trees', ARRAY[stxexprs::text])
  FROM pg_statistic_ext
UNION ALL
  -- An ON CONFLICT names the keys of its index, and implies its predicate. It need not name a column that
  -- the index only includes, nor both sides of an OR, nor any of an exclusion constraint's expressions.
  SELECT CASE WHEN k.oid IS NULL THEN 'index' ELSE 'constraint' END, relname, indrelid, 0, jsonb_build_object(
           'Columns', indkey::int2[], 'Trees', ARRAY[indexprs::text, indpred::text],
           'Relied', indrelid::int8, 'ReliedColumns', CASE WHEN indisunique THEN (indkey::int2[])[indnkeyatts:] END,
           'ReliedTrees', CASE WHEN indisexclusion THEN ARRAY[indexprs::text, indpred::text]
                               WHEN indisunique AND indpred::text LIKE '%:boolop or %' THEN ARRAY[indpred::text] END)
  FROM pg_index JOIN pg_class i ON i.oid = indexrelid
  LEFT JOIN pg_constraint k ON conindid = indexrelid AND conrelid = indrelid AND contype IN ('p', 'u', 'x')
  WHERE NOT relispartition AND indrelid >= 16384
UNION ALL
  SELECT 'constraint', conname, conrelid, 0, jsonb_build_object(
           'Columns', conkey, 'Trees', ARRAY[conbin::text], 'Relied', confrelid::int8, 'ReliedColumns', confkey)
  FROM pg_constraint WHERE contype IN ('c', 'f') AND conrelid <> 0 AND conislocal AND conparentid = 0
UNION ALL
  SELECT 'constraint', conname, 0, connamespace, jsonb_build_object('Trees', ARRAY[conbin::text], 'Within', typname)
  FROM pg_constraint k JOIN pg_type t ON t.oid = contypid WHERE k.oid >= 16384 AND contype = 'c'
UNION ALL
  -- The server refuses to drop an inherited column, and the parent's readers get its values.
  SELECT 'constraint', 'inherits', inhrelid, 0, jsonb_build_object('Inherited', ARRAY(
           SELECT attnum FROM pg_attribute WHERE attrelid = inhrelid AND attnum > 0 AND attinhcount > 0 ORDER BY 1))
  FROM (SELECT DISTINCT inhrelid FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid WHERE NOT relispartition) heir
UNION ALL
  SELECT 'trigger', evtname, 0, 0, jsonb_build_object('Calls', evtfoid::int8) FROM pg_event_trigger
UNION ALL
  -- Updates and deletes are refused once a published table has lost its replica identity. Each
  -- partition has its own, and numbers its columns in its own way.
  SELECT 'publication', pubname, published.relation, 0, jsonb_build_object(
           'Star', published.columns IS NULL, 'Trees', ARRAY[published.filter],
           'Columns', published.columns || CASE WHEN pubupdate OR pubdelete THEN ARRAY(
             WITH RECURSIVE member(oid) AS (
               SELECT published.relation
               UNION ALL
               SELECT inhrelid FROM member JOIN pg_inherits ON inhparent = member.oid
               JOIN pg_class c ON c.oid = inhrelid WHERE relispartition)
             SELECT DISTINCT whole.attnum
             FROM member JOIN pg_index ON indrelid = member.oid JOIN pg_class c ON c.oid = indrelid
             JOIN pg_attribute own ON own.attrelid = indrelid AND own.attnum = ANY (indkey)
             JOIN pg_attribute whole ON whole.attrelid = published.relation AND whole.attname = own.attname
             WHERE relreplident = 'd' AND indisprimary OR relreplident = 'i' AND indisreplident ORDER BY 1) END)
  FROM pg_publication p, LATERAL (
    SELECT prrelid, prattrs::int2[], prqual::text FROM pg_publication_rel WHERE prpubid = p.oid
    UNION ALL
    SELECT c.oid, NULL, NULL FROM pg_class c
    WHERE (puballtables OR relnamespace IN (SELECT pnnspid FROM pg_publication_namespace WHERE pnpubid = p.oid))
      AND c.oid >= 16384 AND relkind IN ('r', 'p') AND relpersistence = 'p'
      AND (NOT relispartition OR NOT puballtables
           AND relnamespace <> (SELECT root.relnamespace FROM pg_class root WHERE root.oid = pg_partition_root(c.oid)))
      AND NOT EXISTS (SELECT FROM pg_publication_rel WHERE prpubid = p.oid AND prrelid = c.oid)
  ) published(relation, columns, filter)
)
SELECT fields || jsonb_build_object(
         'Kind', kind, 'Name', name, 'Table', relation::int8,
         'Schema', (SELECT nspname FROM pg_namespace WHERE oid = schema))
FROM part WHERE relation = 0 OR relation >= 16384
