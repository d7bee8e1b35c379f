{{/* Which collations a server has depends on its operating system. An empty table sorts alike in any of them. */}}
{{define "system collations"}}
SELECT 'collation', quote_ident(collname),
       format('CREATE COLLATION IF NOT EXISTS pg_catalog.%I (locale = ''C'')', collname), ''
FROM pg_collation
WHERE collnamespace = 'pg_catalog'::regnamespace AND (collprovider = 'c' OR oid IN (
  SELECT refobjid FROM pg_depend WHERE refclassid = 'pg_collation'::regclass))
GROUP BY collname
{{end}}

{{define "collations"}}
{{template "with"}}
SELECT 'collation', name,
       concat('CREATE COLLATION ', name, ' (provider = ',
              CASE collprovider WHEN 'i' THEN 'icu' WHEN 'b' THEN 'builtin' ELSE 'libc' END,
              ', deterministic = ', collisdeterministic::text,
              ', lc_collate = ' || quote_literal(collcollate), ', lc_ctype = ' || quote_literal(collctype),
              ', locale = ' || quote_literal({{if ge .Version 17}}colllocale{{else}}colliculocale{{end}}),
              {{if ge .Version 16}} ', rules = ' || quote_literal(collicurules), {{end}} ')'),
       format('CREATE COLLATION %s (locale = ''C'')', name)
FROM pg_collation o, concat(o.oid::regcollation) AS name
WHERE collnamespace IN (SELECT oid FROM namespace) AND {{template "users'" "pg_collation"}}
{{end}}

{{/* The COLLATE clause of the column a, if its type does not imply it. */}}
{{define "collate"}}
  (SELECT ' COLLATE ' || a.attcollation::regcollation FROM pg_type WHERE oid = a.atttypid AND typcollation <> a.attcollation)
{{end}}

{{define "types"}}
{{template "with"}}
SELECT 'type', name,
       CASE typtype
       WHEN 'e' THEN format('CREATE TYPE %s AS ENUM (%s)', name,
         (SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid))
       WHEN 'c' THEN format('CREATE TYPE %s AS (%s)', name,
         (SELECT string_agg(concat(quote_ident(attname), ' ', format_type(atttypid, atttypmod), {{template "collate"}}),
                            ', ' ORDER BY attnum)
          FROM pg_attribute a WHERE attrelid = t.typrelid AND NOT attisdropped))
       WHEN 'd' THEN concat('CREATE DOMAIN ', name, ' AS ', format_type(typbasetype, typtypmod),
         (SELECT ' COLLATE ' || t.typcollation::regcollation FROM pg_type base
          WHERE base.oid = t.typbasetype AND base.typcollation <> t.typcollation),
         ' DEFAULT ' || pg_get_expr(typdefaultbin, 0),
         (SELECT ' CONSTRAINT ' || quote_ident(conname) FROM pg_constraint WHERE contypid = t.oid AND contype = 'n'),
         CASE WHEN typnotnull THEN ' NOT NULL' END)
       ELSE (SELECT concat('CREATE TYPE ', name, ' AS RANGE (subtype = ', format_type(rngsubtype, NULL),
                           ', multirange_type_name = ', format_type(rngmultitypid, NULL),
                           ', collation = ' || NULLIF(rngcollation, 0)::regcollation,
                           (SELECT format(', subtype_opclass = %s.%I', opcnamespace::regnamespace, opcname)
                            FROM pg_opclass WHERE oid = rngsubopc),
                           ', subtype_diff = ' || NULLIF(rngsubdiff::oid, 0)::regproc, ')')
             FROM pg_range WHERE rngtypid = t.oid)
       END, ''
FROM type t WHERE typtype IN ('e', 'c', 'd', 'r') ORDER BY oid
{{end}}

{{define "text search"}}
SELECT 'text search dictionary', o.oid::regdictionary::text,
       concat('CREATE TEXT SEARCH DICTIONARY ', o.oid::regdictionary,
              format(' (TEMPLATE = %s.%I', t.tmplnamespace::regnamespace, t.tmplname), ', ' || dictinitoption, ')'),
       format('CREATE TEXT SEARCH DICTIONARY %s (TEMPLATE = simple)', o.oid::regdictionary)
FROM pg_ts_dict o JOIN pg_ts_template t ON t.oid = o.dicttemplate WHERE {{template "users'" "pg_ts_dict"}}
UNION ALL
SELECT 'text search configuration', o.oid::regconfig::text,
       concat(format('CREATE TEXT SEARCH CONFIGURATION %s (PARSER = %s.%I)', o.oid::regconfig, p.prsnamespace::regnamespace, p.prsname),
              (SELECT string_agg(format('; ALTER TEXT SEARCH CONFIGURATION %s ADD MAPPING FOR %I WITH %s',
                                        o.oid::regconfig, alias, dictionaries), '')
               FROM ts_token_type(o.cfgparser),
                    LATERAL (SELECT string_agg(mapdict::regdictionary::text, ', ' ORDER BY mapseqno) AS dictionaries
                             FROM pg_ts_config_map WHERE mapcfg = o.oid AND maptokentype = tokid) AS mapped
               WHERE dictionaries IS NOT NULL)), ''
FROM pg_ts_config o JOIN pg_ts_parser p ON p.oid = o.cfgparser WHERE {{template "users'" "pg_ts_config"}}
{{end}}
