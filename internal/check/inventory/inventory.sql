{{/* These run with only pg_catalog on the path, so the server qualifies every name that it prints. */}}
{{define "with"}}
WITH namespace AS (
  SELECT oid, nspname FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'
), relation AS NOT MATERIALIZED (
  SELECT c.*, nspname FROM pg_class c JOIN namespace n ON n.oid = relnamespace WHERE relkind NOT IN ('i', 'I')
)
{{end}}

{{define "relations"}}
{{template "with"}}
SELECT r.oid, nspname::text, relname::text, relkind::text, reltype, pg_get_userbyid(relowner)::text,
       relispopulated, relispartition,
       CASE WHEN relhassubclass THEN ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = r.oid ORDER BY 1) END,
       COALESCE(pg_get_expr(relpartbound, r.oid), ''),
       ARRAY(SELECT concat(privilege_type, ' (' || attname || ')', ' to ',
                           CASE grantee WHEN 0 THEN 'PUBLIC' ELSE pg_get_userbyid(grantee) END)
             FROM (SELECT NULL::name, relacl
                   UNION ALL
                   SELECT attname, attacl FROM pg_attribute
                   WHERE attrelid = r.oid AND attnum > 0 AND NOT attisdropped) AS lists (attname, acl),
                  aclexplode(NULLIF(acl, '{}'))
             WHERE grantee <> relowner),
       concat_ws(', ',
         CASE WHEN relrowsecurity THEN 'row security' END, CASE WHEN relforcerowsecurity THEN 'forced' END,
         'replica identity ' || NULLIF(relreplident, 'd')::text,
         CASE relkind WHEN 'v' THEN reloptions::text WHEN 'p' THEN pg_get_partkeydef(r.oid) END),
       r.oid IN (SELECT objid FROM pg_depend
                 WHERE classid = 'pg_class'::regclass AND (deptype = 'e' OR deptype IN ('a', 'i') AND refobjsubid > 0))
FROM relation r ORDER BY nspname, relname
{{end}}

{{define "columns"}}
{{template "with"}}
SELECT attrelid, attnum, attname::text, atttypid, atttypmod, format_type(atttypid, atttypmod),
       CASE WHEN attcollation IN (0, 100) THEN '' ELSE attcollation::regcollation::text END,
       -- Such a check is how a large table is given NOT NULL without a long lock.
       attnotnull OR relchecks > 0 AND EXISTS (
         SELECT FROM pg_constraint WHERE conrelid = attrelid AND contype = 'c' AND conkey = ARRAY[attnum]
           AND pg_get_expr(conbin, conrelid) = format('(%I IS NOT NULL)', attname)),
       attgenerated <> '', atthasdef OR attidentity <> ''
FROM pg_attribute JOIN relation r ON r.oid = attrelid
WHERE attnum > 0 AND NOT attisdropped AND relkind <> 'S' ORDER BY attrelid, attnum
{{end}}

{{define "types"}}
SELECT t.oid, nspname::text, typname::text, format_type(t.oid, NULL), typbasetype, typtypmod,
       CASE WHEN typsubscript = 'array_subscript_handler'::regproc THEN typelem ELSE 0 END, typrelid, typnotnull,
       CASE typtype WHEN 'e' THEN ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder) END
FROM pg_type t JOIN pg_namespace n ON n.oid = typnamespace
{{end}}

{{/* What a partition has only because its parent does is left out. */}}
{{define "parts"}}
{{template "with"}}
SELECT kind, part.oid, r.oid, nspname::text, relname::text, name::text, md5(stamp), definition, refuses, disabled, false
FROM relation r JOIN (
  SELECT CASE rulename WHEN '_RETURN' THEN 'view' ELSE 'rule' END, oid, ev_class, NULLIF(rulename, '_RETURN'),
         concat(ev_action, ev_qual), CASE rulename WHEN '_RETURN' THEN pg_get_viewdef(ev_class) ELSE pg_get_ruledef(oid) END,
         false, ev_enabled IN ('D', 'R')
  FROM pg_rewrite WHERE oid >= 16384
  UNION ALL
  SELECT 'trigger', oid, tgrelid, tgname, concat(tgfoid, tgtype, tgattr, tgargs, tgqual), pg_get_triggerdef(oid),
         false, tgenabled IN ('D', 'R')
  FROM pg_trigger WHERE NOT tgisinternal AND tgparentid = 0
  UNION ALL
  SELECT 'policy', oid, polrelid, polname, concat(polroles, polqual, polwithcheck),
         concat_ws(' ', polcmd, polpermissive, polroles::regrole[], pg_get_expr(polqual, polrelid),
                   pg_get_expr(polwithcheck, polrelid)), false, false
  FROM pg_policy
  UNION ALL
  SELECT CASE attgenerated WHEN '' THEN 'default' ELSE 'generated' END, d.oid, adrelid, attname, adbin::text,
         pg_get_expr(adbin, adrelid), false, false
  FROM pg_attrdef d JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum
  UNION ALL
  SELECT 'default', objid, attrelid, attname, attidentity::text, 'identity ' || attidentity::text, false, false
  FROM pg_attribute JOIN pg_depend ON refobjid = attrelid AND refobjsubid = attnum
  WHERE attidentity <> '' AND classid = 'pg_class'::regclass AND refclassid = classid AND deptype = 'i'
  UNION ALL
  SELECT 'constraint', oid, conrelid, conname, concat(convalidated, condeferrable), pg_get_constraintdef(oid), true, false
  FROM pg_constraint WHERE oid >= 16384 AND contype IN ('p', 'u', 'x', 'c', 'f') AND conparentid = 0 AND conislocal
  UNION ALL
  SELECT 'index', indexrelid, indrelid, relname, '', pg_get_indexdef(indexrelid), indisunique, false
  FROM pg_index JOIN pg_class c ON c.oid = indexrelid
  WHERE indexrelid >= 16384 AND NOT relispartition AND relnamespace <> 'pg_toast'::regnamespace
    AND indexrelid NOT IN (SELECT conindid FROM pg_constraint WHERE contype IN ('p', 'u', 'x'))
  UNION ALL
  SELECT 'statistics', oid, stxrelid, stxname, '', pg_get_statisticsobjdef(oid), false, false FROM pg_statistic_ext
) AS found (kind, oid, relation, own_name, stamp, definition, refuses, disabled) ON r.oid = relation,
LATERAL (SELECT found.oid, COALESCE(own_name, '')) AS part (oid, name)
WHERE r.oid NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'e')
UNION ALL
SELECT 'constraint', c.oid, 0, nspname::text, typname::text, conname::text, '', pg_get_constraintdef(c.oid), true, false, false
FROM pg_constraint c JOIN pg_type t ON t.oid = contypid JOIN namespace n ON n.oid = typnamespace WHERE contype = 'c'
UNION ALL
SELECT 'routine', p.oid, 0, nspname::text, proname::text, oidvectortypes(proargtypes),
       md5(concat(prosrc, prosqlbody, proargdefaults, proconfig, prosecdef, proisstrict, provolatile)),
       CASE WHEN prokind IN ('f', 'p') AND NOT attached THEN pg_get_functiondef(p.oid) ELSE '' END, false, false, attached
FROM pg_proc p JOIN namespace n ON n.oid = pronamespace,
LATERAL (SELECT p.oid IN (SELECT objid FROM pg_depend WHERE classid = 'pg_proc'::regclass AND deptype IN ('e', 'i'))) AS is_ (attached)
ORDER BY 4, 5, 1, 6
{{end}}

{{define "published"}}
{{template "with"}}
SELECT p.pubname::text, r.oid, COALESCE(attnames::text[], '{}'),
       EXISTS (SELECT FROM pg_publication_rel WHERE prpubid = p.oid AND prrelid = r.oid),
       concat_ws(' ', pubinsert, pubupdate, pubdelete, pubtruncate, rowfilter)
FROM pg_publication_tables t JOIN pg_publication p USING (pubname)
JOIN relation r ON nspname = schemaname AND relname = tablename
ORDER BY 1, schemaname, tablename
{{end}}
