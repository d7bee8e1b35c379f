{{/* The options of the row of pg_sequence named s. */}}
{{define "sequence options"}}
  format('START %s INCREMENT %s MINVALUE %s MAXVALUE %s CACHE %s %s',
         s.seqstart, s.seqincrement, s.seqmin, s.seqmax, s.seqcache, CASE WHEN s.seqcycle THEN 'CYCLE' END)
{{end}}

{{define "sequences"}}
{{template "with"}}
SELECT 'sequence', name,
       concat('CREATE ', CASE relpersistence WHEN 'u' THEN 'UNLOGGED ' END, 'SEQUENCE ', name,
              ' AS ', format_type(s.seqtypid, NULL), ' ', {{template "sequence options"}}), ''
FROM relation r JOIN pg_sequence s ON s.seqrelid = r.oid
WHERE r.oid NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'i')
{{end}}

{{/*
Each table is made alone, with all of its columns, and only then joined to its parent. That keeps the order
of a child's columns, on which a * and an INSERT with no column list depend.
*/}}
{{define "tables"}}
{{template "with"}}
SELECT 'table', name,
       concat('CREATE ', CASE relpersistence WHEN 'u' THEN 'UNLOGGED ' END, keyword, ' ', name, ' (',
         (SELECT string_agg(concat(quote_ident(attname), ' ', format_type(atttypid, atttypmod),
                   {{template "foreign options" "attfdwoptions"}}, {{template "collate"}},
                   {{if ge .Version 18}}
                   (SELECT concat(' CONSTRAINT ', quote_ident(conname), ' NOT NULL', CASE WHEN connoinherit THEN ' NO INHERIT' END)
                    FROM pg_constraint WHERE attnotnull AND conrelid = r.oid AND contype = 'n' AND conkey[1] = attnum AND convalidated),
                   {{else}}
                   CASE WHEN attnotnull THEN ' NOT NULL' END,
                   {{end}}
                   (SELECT format(' GENERATED ALWAYS AS (%s) %s', pg_get_expr(adbin, adrelid),
                                  CASE attgenerated WHEN 's' THEN 'STORED' ELSE 'VIRTUAL' END)
                    FROM pg_attrdef WHERE attgenerated <> '' AND adrelid = r.oid AND adnum = attnum),
                   (SELECT format(' GENERATED %s AS IDENTITY (SEQUENCE NAME %s %s)',
                                  CASE attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END,
                                  s.seqrelid::regclass, {{template "sequence options"}})
                    FROM pg_depend d JOIN pg_sequence s ON s.seqrelid = d.objid
                    WHERE attidentity <> '' AND d.classid = 'pg_class'::regclass AND d.deptype = 'i'
                      AND d.refclassid = 'pg_class'::regclass AND d.refobjid = r.oid AND d.refobjsubid = attnum)),
                 ', ' ORDER BY attnum)
          FROM pg_attribute a WHERE attrelid = r.oid AND attnum > 0 AND NOT attisdropped), ')',
         CASE relkind WHEN 'p' THEN ' PARTITION BY ' || pg_get_partkeydef(r.oid) END,
         {{template "with options" "reloptions"}},
         (SELECT ' SERVER ' || quote_ident(srvname) || {{template "foreign options" "ftoptions"}}
          FROM pg_foreign_table JOIN pg_foreign_server s ON s.oid = ftserver WHERE ftrelid = r.oid),
         '; ALTER TABLE ' || name || ' OF ' || format_type(NULLIF(reloftype, 0), NULL)), ''
FROM relation r WHERE relkind IN ('r', 'p', 'f') ORDER BY r.oid
{{end}}

{{define "hierarchy"}}
{{template "with"}}
SELECT 'inheritance of', name,
       CASE WHEN relispartition
            THEN format('ALTER TABLE %s ATTACH PARTITION %s ', inhparent::regclass, name) || pg_get_expr(relpartbound, r.oid)
            ELSE format('ALTER %s %s INHERIT %s', keyword, name, inhparent::regclass) END, ''
FROM relation r JOIN pg_inherits ON inhrelid = r.oid WHERE relkind IN ('r', 'p', 'f') ORDER BY r.oid, inhseqno
{{end}}

{{/* INHERIT leaves a child its own claim to each column, so that it would survive a drop from the parent. No statement undoes that. */}}
{{define "catalog flags"}}
{{template "with"}}
SELECT 'inheritance of', name,
       format('UPDATE pg_attribute SET attislocal = false WHERE attrelid = to_regclass(%1$L) AND attinhcount > 0 AND attname = ANY (%2$L);
               UPDATE pg_constraint SET conislocal = false WHERE conrelid = to_regclass(%1$L) AND coninhcount > 0 AND conname = ANY (%3$L)',
              name, ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = r.oid AND NOT attislocal),
              ARRAY(SELECT conname FROM pg_constraint WHERE conrelid = r.oid AND NOT conislocal)), ''
FROM relation r WHERE NOT relispartition AND relkind IN ('r', 'f') AND r.oid IN (SELECT inhrelid FROM pg_inherits)
UNION ALL
-- What a failed CREATE INDEX CONCURRENTLY left has a name, but serves no ON CONFLICT.
SELECT 'index', name, format('UPDATE pg_index SET indisvalid = false WHERE indexrelid = to_regclass(%L)', name), ''
FROM relation r JOIN pg_index ON indexrelid = r.oid WHERE NOT indisvalid
UNION ALL
-- A materialized view is made WITH NO DATA, so that its query does not run. It is then as good as filled.
SELECT 'materialized view', name, format('UPDATE pg_class SET relispopulated = true WHERE oid = to_regclass(%L)', name), ''
FROM relation WHERE relkind = 'm' AND relispopulated
{{end}}

{{/* A check reaches a table's children by itself. A key is made for each partition, which keeps its name. */}}
{{define "constraints"}}
{{template "with"}}
SELECT 'constraint', format('%s.%I', name, conname),
       format('ALTER %s %s %s ADD CONSTRAINT %I ', keyword, CASE WHEN contype IN ('p', 'u', 'x') THEN 'ONLY' END, name, conname)
       || pg_get_constraintdef(c.oid)
       || COALESCE((SELECT format('; ALTER INDEX %s SET ', oid::regclass) || substr({{template "with options" "i.reloptions"}}, 7)
                    FROM pg_class i WHERE i.oid = conindid AND i.reloptions IS NOT NULL), ''), ''
FROM relation r JOIN pg_constraint c ON conrelid = r.oid
WHERE contype IN ('p', 'u', 'x') OR conislocal AND (contype = 'c' OR contype = 'n' AND NOT convalidated)
UNION ALL
SELECT 'constraint', format('%s.%I', name, conname),
       format('ALTER DOMAIN %s ADD CONSTRAINT %I ', name, conname) || pg_get_constraintdef(c.oid), ''
FROM type t JOIN pg_constraint c ON contypid = t.oid WHERE contype = 'c'
{{end}}

{{define "foreign keys"}}
{{template "with"}}
SELECT 'foreign key', format('%s.%I', name, conname),
       format('ALTER TABLE %s ADD CONSTRAINT %I ', name, conname) || pg_get_constraintdef(c.oid), ''
FROM relation r JOIN pg_constraint c ON conrelid = r.oid WHERE contype = 'f' AND conparentid = 0
{{end}}

{{define "indexes"}}
{{template "with"}}
SELECT 'index', indexrelid::regclass::text, pg_get_indexdef(indexrelid), ''
FROM relation r JOIN pg_index ON indrelid = r.oid
WHERE indexrelid NOT IN (SELECT conindid FROM pg_constraint WHERE contype IN ('p', 'u', 'x'))
UNION ALL
SELECT 'index', name, format('ALTER INDEX %s ATTACH PARTITION %s', inhparent::regclass, name), ''
FROM relation r JOIN pg_inherits ON inhrelid = r.oid WHERE relkind IN ('i', 'I')
UNION ALL
SELECT 'statistics', s.name,
       pg_get_statisticsobjdef(o.oid)
       || CASE WHEN stxstattarget >= 0 THEN format('; ALTER STATISTICS %s SET STATISTICS %s', s.name, stxstattarget) ELSE '' END, ''
FROM relation r JOIN pg_statistic_ext o ON stxrelid = r.oid, format('%s.%I', stxnamespace::regnamespace, stxname) AS s (name)
{{end}}

{{define "views"}}
{{template "with"}}
SELECT lower(keyword), name,
       format('CREATE %s %s%s AS ', keyword, name, {{template "with options" "reloptions"}})
       || rtrim(pg_get_viewdef(oid), ';') || CASE relkind WHEN 'm' THEN ' WITH NO DATA' ELSE '' END, ''
FROM (SELECT *, ntile({{.Parts}}) OVER (ORDER BY oid) - 1 AS part FROM relation WHERE relkind IN ('v', 'm')) AS r
WHERE part = {{.Part}} ORDER BY oid
{{end}}

{{/* Defaults come apart from their table, since one may call a function that takes the table's rows. */}}
{{define "table options"}}
{{template "with"}}
SELECT 'default of', format('%s.%I', name, attname),
       format('ALTER TABLE ONLY %s ALTER %I SET DEFAULT ', name, attname) || pg_get_expr(adbin, adrelid), ''
FROM relation r JOIN pg_attrdef ON adrelid = r.oid JOIN pg_attribute ON attrelid = r.oid AND attnum = adnum
WHERE attgenerated = ''
UNION ALL
SELECT 'options of', format('%s.%I', name, attname), format('ALTER TABLE ONLY %s ALTER %I SET %s', name, attname, setting), ''
FROM relation r JOIN pg_attribute ON attrelid = r.oid AND attnum > 0 AND NOT attisdropped JOIN pg_type t ON t.oid = atttypid,
     unnest(ARRAY[
       CASE WHEN attstorage <> typstorage THEN 'STORAGE ' ||
            CASE attstorage WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' ELSE 'EXTENDED' END END,
       CASE attcompression WHEN 'p' THEN 'COMPRESSION pglz' END,
       CASE WHEN attstattarget >= 0 THEN 'STATISTICS ' || attstattarget END,
       '(' || array_to_string(attoptions, ', ') || ')']) AS setting
WHERE relkind IN ('r', 'p', 'm', 'f') AND setting IS NOT NULL
  AND (attstorage <> typstorage OR attcompression <> '' OR attstattarget >= 0 OR attoptions IS NOT NULL)
UNION ALL
SELECT 'options of', name, format('ALTER TABLE ONLY %s %s', name, setting), ''
FROM relation r,
     unnest(ARRAY[
       CASE WHEN relrowsecurity THEN 'ENABLE ROW LEVEL SECURITY' END,
       CASE WHEN relforcerowsecurity THEN 'FORCE ROW LEVEL SECURITY' END,
       CASE relreplident WHEN 'f' THEN 'REPLICA IDENTITY FULL' WHEN 'n' THEN 'REPLICA IDENTITY NOTHING' END]) AS setting
WHERE relkind IN ('r', 'p') AND setting IS NOT NULL
UNION ALL
SELECT 'options of', name, format('ALTER TABLE %s %s %I', name, setting, i.relname), ''
FROM relation r JOIN pg_index ON indrelid = r.oid JOIN pg_class i ON i.oid = indexrelid,
     unnest(ARRAY[CASE WHEN indisreplident AND r.relreplident = 'i' THEN 'REPLICA IDENTITY USING INDEX' END,
                  CASE WHEN indisclustered THEN 'CLUSTER ON' END]) AS setting
WHERE (indisreplident OR indisclustered) AND setting IS NOT NULL
UNION ALL
SELECT 'options of', name, format('ALTER SEQUENCE %s OWNED BY %s.%I', name, refobjid::regclass, attname), ''
FROM relation r
JOIN pg_depend ON classid = 'pg_class'::regclass AND objid = r.oid AND refclassid = 'pg_class'::regclass AND deptype = 'a'
JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
WHERE relkind = 'S'
{{end}}

{{/* The argument is a column that says when a trigger or a rule fires. */}}
{{define "firing"}}
  CASE {{.}} WHEN 'D' THEN 'DISABLE' WHEN 'A' THEN 'ENABLE ALWAYS' WHEN 'R' THEN 'ENABLE REPLICA' ELSE 'ENABLE' END
{{end}}

{{define "behaviour"}}
{{template "with"}}
SELECT 'trigger', format('%s.%I', name, tgname), pg_get_triggerdef(t.oid), ''
FROM relation r JOIN pg_trigger t ON tgrelid = r.oid WHERE NOT tgisinternal AND tgparentid = 0
UNION ALL
SELECT 'trigger', format('%s.%I', name, tgname),
       format('ALTER TABLE ONLY %s %s TRIGGER %I', name, {{template "firing" "tgenabled"}}, tgname), ''
FROM relation r JOIN pg_trigger t ON tgrelid = r.oid WHERE NOT tgisinternal AND tgenabled <> 'O'
UNION ALL
SELECT 'rule', format('%s.%I', name, rulename),
       pg_get_ruledef(w.oid) || CASE ev_enabled WHEN 'O' THEN ''
         ELSE format('ALTER TABLE %s %s RULE %I', name, {{template "firing" "ev_enabled"}}, rulename) END, ''
FROM relation r JOIN pg_rewrite w ON ev_class = r.oid WHERE rulename <> '_RETURN'
UNION ALL
SELECT 'policy', format('%s.%I', name, polname),
       concat(format('CREATE POLICY %I ON %s AS %s FOR %s TO ', polname, name,
                     CASE WHEN polpermissive THEN 'PERMISSIVE' ELSE 'RESTRICTIVE' END,
                     CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE'
                                 WHEN 'd' THEN 'DELETE' ELSE 'ALL' END),
              (SELECT string_agg({{template "grantee" "grantee"}}, ', ') FROM unnest(polroles) AS grantee),
              ' USING (' || pg_get_expr(polqual, polrelid) || ')',
              ' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')'), ''
FROM relation r JOIN pg_policy ON polrelid = r.oid
{{end}}

{{/* A row filter is an expression, so these are not left to the superuser who makes the publications. */}}
{{define "published tables"}}
SELECT 'publication', quote_ident(pubname),
       concat(format('ALTER PUBLICATION %I ADD TABLE ONLY %s', pubname, prrelid::regclass),
              (SELECT ' (' || string_agg(quote_ident(attname), ', ' ORDER BY attnum) || ')'
               FROM pg_attribute WHERE attrelid = prrelid AND attnum = ANY (prattrs)),
              ' WHERE (' || pg_get_expr(prqual, prrelid) || ')'), ''
FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid
{{end}}
