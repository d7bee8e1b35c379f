{{/*
A routine that only a superuser may make, such as one in C or Python, gets a stand-in with the same signature,
so that its callers still bind.
*/}}
{{define "routines"}}
{{template "with"}}
SELECT CASE prokind WHEN 'p' THEN 'procedure' ELSE 'function' END, p.oid::regprocedure::text, pg_get_functiondef(p.oid),
       concat(CASE prokind WHEN 'p' THEN 'CREATE PROCEDURE ' ELSE 'CREATE FUNCTION ' END,
              name, '(', pg_get_function_arguments(p.oid), ')', ' RETURNS ' || pg_get_function_result(p.oid),
              CASE provolatile WHEN 'i' THEN ' IMMUTABLE' WHEN 's' THEN ' STABLE' END,
              ' LANGUAGE plpgsql AS $$ BEGIN RAISE insufficient_privilege USING MESSAGE = ''only a stand-in was copied''; END $$')
FROM routine p WHERE prokind <> 'a' ORDER BY p.oid
{{end}}

{{define "aggregates"}}
{{template "with"}}
SELECT 'aggregate', p.oid::regprocedure::text,
       format('CREATE AGGREGATE %s(%s) (%s)', name, COALESCE(NULLIF(pg_get_function_arguments(p.oid), ''), '*'), concat_ws(', ',
         'STYPE = ' || format_type(aggtranstype, NULL), 'SSPACE = ' || NULLIF(aggtransspace, 0),
         'MSTYPE = ' || format_type(NULLIF(aggmtranstype, 0), NULL), 'MSSPACE = ' || NULLIF(aggmtransspace, 0),
         'INITCOND = ' || quote_literal(agginitval), 'MINITCOND = ' || quote_literal(aggminitval),
         (SELECT string_agg(format('%s = %s.%I', parameter, f.pronamespace::regnamespace, f.proname), ', ')
          FROM (VALUES ('SFUNC', aggtransfn), ('FINALFUNC', aggfinalfn), ('COMBINEFUNC', aggcombinefn),
                       ('SERIALFUNC', aggserialfn), ('DESERIALFUNC', aggdeserialfn), ('MSFUNC', aggmtransfn),
                       ('MINVFUNC', aggminvtransfn), ('MFINALFUNC', aggmfinalfn)) AS part (parameter, function)
          JOIN pg_proc f ON f.oid = function),
         CASE WHEN aggfinalextra THEN 'FINALFUNC_EXTRA' END, CASE WHEN aggmfinalextra THEN 'MFINALFUNC_EXTRA' END,
         'FINALFUNC_MODIFY = ' || {{template "modify" "aggfinalmodify"}},
         'MFINALFUNC_MODIFY = ' || {{template "modify" "aggmfinalmodify"}},
         'SORTOP = ' || {{template "operator" "aggsortop"}},
         'PARALLEL = ' || CASE proparallel WHEN 's' THEN 'safe' WHEN 'r' THEN 'restricted' END,
         CASE aggkind WHEN 'h' THEN 'HYPOTHETICAL' END)), ''
FROM routine p JOIN pg_aggregate ON aggfnoid = p.oid
{{end}}

{{define "modify"}} CASE {{.}} WHEN 'r' THEN 'READ_ONLY' WHEN 's' THEN 'SHAREABLE' ELSE 'READ_WRITE' END {{end}}

{{/* These two name an operator or a function, given its OID, and are null for 0. */}}
{{define "operator"}}
  (SELECT format('OPERATOR(%s.%s)', named.oprnamespace::regnamespace, named.oprname) FROM pg_operator named WHERE named.oid = {{.}})
{{end}}
{{define "function"}}
  (SELECT format('%s.%I', named.pronamespace::regnamespace, named.proname) FROM pg_proc named WHERE named.oid = {{.}})
{{end}}

{{define "operators"}}
SELECT 'operator', o.oid::regoperator::text,
       format('CREATE OPERATOR %s.%s (%s)', oprnamespace::regnamespace, oprname, concat_ws(', ',
         'FUNCTION = ' || {{template "function" "o.oprcode"}},
         'LEFTARG = ' || format_type(NULLIF(oprleft, 0), NULL), 'RIGHTARG = ' || format_type(oprright, NULL),
         'COMMUTATOR = ' || {{template "operator" "o.oprcom"}}, 'NEGATOR = ' || {{template "operator" "o.oprnegate"}},
         'RESTRICT = ' || {{template "function" "o.oprrest"}}, 'JOIN = ' || {{template "function" "o.oprjoin"}},
         CASE WHEN oprcanhash THEN 'HASHES' END, CASE WHEN oprcanmerge THEN 'MERGES' END)), ''
FROM pg_operator o WHERE oprcode <> 0 AND {{template "users'" "pg_operator"}}
{{end}}

{{/* A cast between two of the server's own types needs a superuser, as operator classes do. */}}
{{define "operator classes"}}
SELECT 'cast', name,
       concat('CREATE CAST ', name,
              CASE castmethod WHEN 'f' THEN ' WITH FUNCTION ' || castfunc::regprocedure
                              WHEN 'i' THEN ' WITH INOUT' ELSE ' WITHOUT FUNCTION' END,
              CASE castcontext WHEN 'a' THEN ' AS ASSIGNMENT' WHEN 'i' THEN ' AS IMPLICIT' END), ''
FROM pg_cast o, format('(%s AS %s)', format_type(castsource, NULL), format_type(casttarget, NULL)) AS name
WHERE {{template "users'" "pg_cast"}}
UNION ALL
SELECT 'operator family', identity, 'CREATE OPERATOR FAMILY ' || identity, ''
FROM pg_opfamily o, pg_identify_object(o.tableoid, o.oid, 0) WHERE {{template "users'" "pg_opfamily"}}
UNION ALL
SELECT 'operator class', name,
       concat('CREATE OPERATOR CLASS ', name, CASE WHEN opcdefault THEN ' DEFAULT' END,
              ' FOR TYPE ', format_type(opcintype, NULL), ' USING ', (SELECT quote_ident(amname) FROM pg_am WHERE oid = opcmethod),
              (SELECT format(' FAMILY %s.%I', opfnamespace::regnamespace, opfname) FROM pg_opfamily WHERE oid = opcfamily),
              ' AS ', concat_ws(', ',
                (SELECT string_agg(format('OPERATOR %s %s', amopstrategy, amopopr::regoperator), ', ') FROM pg_amop
                 WHERE amopfamily = opcfamily AND amoplefttype = opcintype AND amoprighttype = opcintype),
                (SELECT string_agg(format('FUNCTION %s %s', amprocnum, amproc::regprocedure), ', ') FROM pg_amproc
                 WHERE amprocfamily = opcfamily AND amproclefttype = opcintype AND amprocrighttype = opcintype),
                'STORAGE ' || format_type(NULLIF(opckeytype, 0), NULL))), ''
FROM pg_opclass o, format('%s.%I', opcnamespace::regnamespace, opcname) AS name WHERE {{template "users'" "pg_opclass"}}
{{end}}
