{{/* Each query starts with these, which hold what users made: not the server's own objects, nor an extension's. */}}
{{define "with"}}
WITH member AS NOT MATERIALIZED (
  SELECT classid, objid FROM pg_depend WHERE deptype = 'e'
), namespace AS NOT MATERIALIZED (
  SELECT * FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'
), relation AS NOT MATERIALIZED (
  SELECT c.*, c.oid::regclass::text AS name,
         CASE c.relkind WHEN 'v' THEN 'VIEW' WHEN 'm' THEN 'MATERIALIZED VIEW' WHEN 'f' THEN 'FOREIGN TABLE'
                        WHEN 'S' THEN 'SEQUENCE' ELSE 'TABLE' END AS keyword
  FROM pg_class c
  WHERE c.relnamespace IN (SELECT oid FROM namespace)
    AND c.oid NOT IN (SELECT objid FROM member WHERE classid = 'pg_class'::regclass)
), routine AS NOT MATERIALIZED (
  -- A range type makes its own constructors, which depend on it internally.
  SELECT p.*, format('%s.%I', p.pronamespace::regnamespace, p.proname) AS name
  FROM pg_proc p
  WHERE p.pronamespace IN (SELECT oid FROM namespace)
    AND p.oid NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_proc'::regclass AND deptype IN ('e', 'i'))
), type AS NOT MATERIALIZED (
  -- Likewise an array type, a multirange and a table's row type are made along with something else.
  SELECT t.*, format_type(t.oid, NULL) AS name
  FROM pg_type t
  WHERE t.typnamespace IN (SELECT oid FROM namespace)
    AND t.oid NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_type'::regclass AND deptype IN ('e', 'i'))
)
{{end}}

{{/* Holds for a row of another catalog, named o, that users made. The argument is that catalog. */}}
{{define "users'"}}
  o.oid >= 16384
  AND o.oid NOT IN (SELECT objid FROM pg_depend WHERE classid = '{{.}}'::regclass AND deptype IN ('e', 'i'))
{{end}}

{{/* Each turns an array of "name=value" into a clause, or into nothing. The argument is that array. */}}
{{define "with options"}}
  COALESCE((SELECT ' WITH (' || string_agg(format('%I = %L', option_name, option_value), ', ') || ')'
            FROM pg_options_to_table({{.}})), '')
{{end}}
{{define "foreign options"}}
  COALESCE((SELECT ' OPTIONS (' || string_agg(format('%I %L', option_name, option_value), ', ') || ')'
            FROM pg_options_to_table({{.}})), '')
{{end}}

{{/* The argument is the OID of a role, or 0 for all. */}}
{{define "grantee"}} CASE {{.}} WHEN 0 THEN 'PUBLIC' ELSE {{.}}::regrole::text END {{end}}

{{define "database"}}
{{template "with"}}
SELECT datname::text, pg_get_userbyid(datdba)::text, current_setting('server_version_num')::int / 10000,
       (SELECT count(*) FROM relation WHERE relkind IN ('v', 'm')),
       -- A standby cannot see an unlogged table's file, and a parent's rows are in its children.
       ARRAY(SELECT n.nspname || '.' || r.relname
             FROM relation r JOIN pg_namespace n ON n.oid = r.relnamespace
             WHERE CASE WHEN r.relkind = 'r' AND r.relpersistence = 'p' AND NOT r.relhassubclass AND r.relpages = 0
                        THEN pg_relation_size(r.oid) = 0 END)
FROM pg_database WHERE datname = current_database()
{{end}}

{{define "schemas"}}
{{template "with"}}
SELECT 'schema', quote_ident(nspname), format('CREATE SCHEMA %I', nspname), ''
FROM namespace WHERE oid NOT IN (SELECT objid FROM member WHERE classid = 'pg_namespace'::regclass)
{{end}}

{{define "extensions"}}
SELECT 'extension', quote_ident(extname),
       format('CREATE EXTENSION IF NOT EXISTS %I SCHEMA %s', extname, extnamespace::regnamespace), ''
FROM pg_extension WHERE extname <> 'plpgsql' ORDER BY oid
{{end}}

{{define "wrappers"}}
SELECT 'foreign-data wrapper', quote_ident(fdwname),
       format('CREATE FOREIGN DATA WRAPPER %I', fdwname) || {{template "foreign options" "fdwoptions"}}, ''
FROM pg_foreign_data_wrapper o WHERE {{template "users'" "pg_foreign_data_wrapper"}}
{{end}}

{{/* A mapping's options hold a password, and are left behind. */}}
{{define "servers"}}
SELECT 'server', quote_ident(srvname),
       concat(format('CREATE SERVER %I', srvname), ' TYPE ' || quote_literal(srvtype), ' VERSION ' || quote_literal(srvversion),
              ' FOREIGN DATA WRAPPER ', quote_ident(w.fdwname), {{template "foreign options" "srvoptions"}}), ''
FROM pg_foreign_server o JOIN pg_foreign_data_wrapper w ON w.oid = o.srvfdw
WHERE {{template "users'" "pg_foreign_server"}}
UNION ALL
SELECT 'user mapping', quote_ident(srvname),
       format('CREATE USER MAPPING FOR %s SERVER %I', {{template "grantee" "umuser"}}, srvname), ''
FROM pg_user_mappings
{{end}}

{{define "publications"}}
SELECT 'publication', quote_ident(pubname),
       format('CREATE PUBLICATION %I %s WITH (publish = %L, publish_via_partition_root = %L
               {{- if ge .Version 18}}, publish_generated_columns = %s{{end}})',
              pubname, CASE WHEN puballtables THEN 'FOR ALL TABLES' END,
              concat_ws(', ', CASE WHEN pubinsert THEN 'insert' END, CASE WHEN pubupdate THEN 'update' END,
                              CASE WHEN pubdelete THEN 'delete' END, CASE WHEN pubtruncate THEN 'truncate' END),
              pubviaroot::text
              {{if ge .Version 18}}, CASE pubgencols WHEN 's' THEN 'stored' ELSE 'none' END{{end}}), ''
FROM pg_publication
UNION ALL
SELECT 'publication', quote_ident(p.pubname),
       format('ALTER PUBLICATION %I ADD TABLES IN SCHEMA %s', p.pubname, n.pnnspid::regnamespace), ''
FROM pg_publication_namespace n JOIN pg_publication p ON p.oid = n.pnpubid
{{end}}

{{define "event triggers"}}
SELECT 'event trigger', quote_ident(evtname),
       concat(format('CREATE EVENT TRIGGER %I ON %s', evtname, evtevent),
              (SELECT ' WHEN TAG IN (' || string_agg(quote_literal(tag), ', ') || ')' FROM unnest(evttags) AS tag),
              format(' EXECUTE FUNCTION %s; ALTER EVENT TRIGGER %I ', evtfoid::regprocedure, evtname),
              {{template "firing" "evtenabled"}}), ''
FROM pg_event_trigger o WHERE {{template "users'" "pg_event_trigger"}}
{{end}}

{{define "comments"}}
{{template "with"}}
SELECT 'comment', o.identity,
       format('COMMENT ON %s %s IS %L',
              CASE WHEN o.type ~ ' column$' THEN 'column' WHEN o.type ~ ' constraint$' THEN 'constraint'
                   WHEN o.type = 'statistics object' THEN 'statistics' ELSE replace(o.type, '-', ' ') END,
              CASE o.type WHEN 'domain constraint' THEN regexp_replace(o.identity, ' on ', ' ON DOMAIN ') ELSE o.identity END,
              d.description), ''
FROM pg_description d, pg_identify_object(d.classoid, d.objoid, d.objsubid) AS o
WHERE (d.objoid >= 16384 OR d.classoid = 'pg_namespace'::regclass AND d.objoid IN (SELECT oid FROM namespace))
  AND d.classoid NOT IN ('pg_largeobject'::regclass, 'pg_subscription'::regclass)
  AND (d.classoid, d.objoid) NOT IN (SELECT * FROM member)
  AND o.identity IS NOT NULL
{{end}}

{{/* The rows are a kind, a name, and a text that names what the object rests on. */}}
{{define "uncopyable"}}
{{template "with"}}
SELECT 'subscription', quote_ident(s.subname), string_agg(r.srrelid::regclass::text, ' ')
FROM pg_subscription s JOIN pg_subscription_rel r ON r.srsubid = s.oid GROUP BY s.subname
UNION ALL
SELECT 'type', name, '' FROM type WHERE typtype IN ('b', 'p')
UNION ALL
SELECT 'tablespace', quote_ident(spcname), '' FROM pg_tablespace WHERE oid >= 16384
UNION ALL
SELECT 'language', quote_ident(lanname), '' FROM pg_language o WHERE {{template "users'" "pg_language"}}
UNION ALL
SELECT 'access method', quote_ident(amname), '' FROM pg_am o WHERE {{template "users'" "pg_am"}}
UNION ALL
SELECT 'conversion', quote_ident(conname), '' FROM pg_conversion o WHERE {{template "users'" "pg_conversion"}}
{{end}}
