{{define "roles"}}
SELECT rolname::text, rolsuper, rolinherit, rolbypassrls, rolcanlogin FROM pg_roles WHERE rolname !~ '^pg_' ORDER BY oid
{{end}}

{{/* Of the predefined roles, only those that give access to tables come along. The others reach files and programs. */}}
{{define "memberships"}}
SELECT 'membership', m.member::regrole::text,
       format('GRANT %s TO %s', m.roleid::regrole, m.member::regrole)
       {{if ge .Version 16}} || format(' WITH INHERIT %s', bool_or(m.inherit_option)::text) {{end}}, ''
FROM pg_auth_members m
WHERE pg_get_userbyid(m.member) !~ '^pg_'
  AND (pg_get_userbyid(m.roleid) !~ '^pg_'
       OR pg_get_userbyid(m.roleid) IN ('pg_read_all_data', 'pg_write_all_data', 'pg_maintain'))
GROUP BY m.roleid, m.member
{{end}}

{{/* Only a superuser may be given some kinds of object, and the copy has none. So their catalogs are written directly. */}}
{{define "owners"}}
{{template "with"}}
SELECT 'owner', name, format('ALTER %s %s OWNER TO %s', keyword, name, owner::regrole), ''
FROM (
  SELECT 'SCHEMA', quote_ident(nspname), nspowner FROM namespace
  UNION ALL
  -- A sequence that belongs to a column follows its table.
  SELECT keyword, name, relowner FROM relation
  WHERE relkind IN ('r', 'p', 'v', 'm', 'f', 'S')
    AND oid NOT IN (SELECT objid FROM pg_depend
                    WHERE classid = 'pg_class'::regclass AND refobjsubid > 0 AND deptype IN ('a', 'i') AND objsubid = 0
                      AND objid IN (SELECT seqrelid FROM pg_sequence))
  UNION ALL
  SELECT 'ROUTINE', oid::regprocedure::text, proowner FROM pg_proc
  WHERE pronamespace IN (SELECT oid FROM namespace)
    AND oid NOT IN (SELECT objid FROM member WHERE classid = 'pg_proc'::regclass)
  UNION ALL SELECT 'TYPE', name, typowner FROM type
  UNION ALL SELECT 'OPERATOR', oid::regoperator::text, oprowner FROM pg_operator o WHERE {{template "users'" "pg_operator"}}
  UNION ALL SELECT 'COLLATION', oid::regcollation::text, collowner FROM pg_collation o
            WHERE collnamespace IN (SELECT oid FROM namespace) AND {{template "users'" "pg_collation"}}
  UNION ALL SELECT 'STATISTICS', format('%s.%I', stxnamespace::regnamespace, stxname), stxowner FROM pg_statistic_ext
  UNION ALL SELECT 'SERVER', quote_ident(srvname), srvowner FROM pg_foreign_server
  UNION ALL SELECT 'TEXT SEARCH CONFIGURATION', oid::regconfig::text, cfgowner FROM pg_ts_config o
            WHERE {{template "users'" "pg_ts_config"}}
  UNION ALL SELECT 'TEXT SEARCH DICTIONARY', oid::regdictionary::text, dictowner FROM pg_ts_dict o
            WHERE {{template "users'" "pg_ts_dict"}}
  UNION ALL SELECT 'OPERATOR CLASS', (pg_identify_object(tableoid, oid, 0)).identity, opcowner FROM pg_opclass o
            WHERE {{template "users'" "pg_opclass"}}
  UNION ALL SELECT 'OPERATOR FAMILY', (pg_identify_object(tableoid, oid, 0)).identity, opfowner FROM pg_opfamily o
            WHERE {{template "users'" "pg_opfamily"}}
) AS owned (keyword, name, owner)
UNION ALL
SELECT 'owner', quote_ident(name),
       format('UPDATE %1$s SET %2$sowner = %3$L::regrole WHERE %2$sname = %4$L', catalog, prefix, owner::regrole, name), ''
FROM (
  SELECT 'pg_publication', 'pub', pubname, pubowner FROM pg_publication
  UNION ALL SELECT 'pg_foreign_data_wrapper', 'fdw', fdwname, fdwowner FROM pg_foreign_data_wrapper
) AS owned (catalog, prefix, name, owner)
{{end}}

{{/* The argument is an access list. The enclosing query gives the object as keyword and name, and a column list as part. */}}
{{define "grant each"}}
  (SELECT string_agg(format('GRANT %s ON %s %s TO %s%s', privileges, keyword, name, {{template "grantee" "grantee"}},
                            CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END), '; ' ORDER BY position)
   FROM (SELECT grantee, is_grantable, string_agg(privilege_type || part, ', ') AS privileges, min(ordinality) AS position
         FROM aclexplode(NULLIF({{.}}, '{}')) WITH ORDINALITY GROUP BY grantee, is_grantable) AS granted)
{{end}}

{{define "grants"}}
{{template "with"}}
SELECT 'grant', name,
       concat(format('REVOKE ALL ON %s %s FROM PUBLIC, %s; ', keyword, name, owner::regrole), {{template "grant each" "acl"}}), ''
FROM (
  SELECT 'SCHEMA', quote_ident(nspname), nspowner, nspacl FROM namespace
  UNION ALL SELECT CASE relkind WHEN 'S' THEN 'SEQUENCE' ELSE 'TABLE' END, name, relowner, relacl FROM relation
  UNION ALL SELECT 'ROUTINE', oid::regprocedure::text, proowner, proacl FROM routine
  UNION ALL SELECT 'TYPE', name, typowner, typacl FROM type
  UNION ALL SELECT 'FOREIGN SERVER', quote_ident(srvname), srvowner, srvacl FROM pg_foreign_server
  UNION ALL SELECT 'FOREIGN DATA WRAPPER', quote_ident(fdwname), fdwowner, fdwacl FROM pg_foreign_data_wrapper
  UNION ALL SELECT 'DATABASE', quote_ident(datname), datdba, datacl FROM pg_database WHERE datname = current_database()
) AS guarded (keyword, name, owner, acl), concat('') AS part
WHERE acl IS NOT NULL
UNION ALL
SELECT 'grant', name, {{template "grant each" "attacl"}}, ''
FROM (SELECT 'TABLE' AS keyword, r.name, format(' (%I)', a.attname) AS part, a.attacl
      FROM relation r JOIN pg_attribute a ON a.attrelid = r.oid
      WHERE cardinality(a.attacl) > 0 AND NOT a.attisdropped) AS guarded
UNION ALL
-- Defaults for all schemas replace the server's own, whereas those for one schema add to them.
SELECT 'default privileges', defaclrole::regrole::text,
       concat_ws('; ',
         CASE defaclnamespace WHEN 0 THEN format('%s REVOKE ALL ON %s FROM PUBLIC, %s', opening, objects, defaclrole::regrole) END,
         (SELECT string_agg(format('%s GRANT %s ON %s TO %s%s', opening, privilege_type, objects, {{template "grantee" "grantee"}},
                                   CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END), '; ')
          FROM aclexplode(NULLIF(defaclacl, '{}')))), ''
FROM pg_default_acl,
     concat('ALTER DEFAULT PRIVILEGES FOR ROLE ', defaclrole::regrole,
            ' IN SCHEMA ' || NULLIF(defaclnamespace, 0)::regnamespace) AS opening,
     concat(CASE defaclobjtype WHEN 'r' THEN 'TABLES' WHEN 'S' THEN 'SEQUENCES' WHEN 'f' THEN 'FUNCTIONS'
                               WHEN 'T' THEN 'TYPES' WHEN 'n' THEN 'SCHEMAS' ELSE 'LARGE OBJECTS' END) AS objects
{{end}}

{{/*
Only search_path decides what a name means, and other settings may hold secrets. Each is set for the copy
alone, from the most general to the most specific, which therefore wins as it does on the source.
*/}}
{{define "settings"}}
SELECT 'setting', 'search_path',
       format('SELECT set_config(''search_path'', %L, true); %s SET search_path FROM CURRENT; RESET search_path', path,
              CASE setrole WHEN 0 THEN format('ALTER DATABASE %I', current_database())
                           ELSE format('ALTER ROLE %s IN DATABASE %I', setrole::regrole, current_database()) END), ''
FROM (
  SELECT 0::oid AS setrole, 0::oid AS setdatabase, reset_val AS path, 0 AS rank
  FROM pg_settings WHERE name = 'search_path' AND reset_val <> boot_val
    AND NOT EXISTS (SELECT FROM pg_db_role_setting, unnest(setconfig) AS own
                    WHERE pg_get_userbyid(setrole) = session_user AND own LIKE 'search_path=%')
  UNION ALL
  SELECT setrole, setdatabase, substr(setting, length('search_path=') + 1), 1
  FROM pg_db_role_setting, unnest(setconfig) AS setting
  WHERE setting LIKE 'search_path=%'
    AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
) AS paths
ORDER BY rank, setdatabase
{{end}}
