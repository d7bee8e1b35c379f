-- A short way to the note of a plain table, partition or view, which most DDL is about.
--
-- describe_tables() asks after everything that a relation may have, and the server takes several
-- times longer to start that query than to create a table. This shows with a few small ones that
-- there is little more to tell than names, and otherwise returns null. A test holds that the two agree.
CREATE FUNCTION headwater_capture.plain_note(relation oid, tag text, filled oid) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    c record;
    part record;
    more text := '';
    writers xid[];
BEGIN
    -- Only a writer that is younger than the top transaction can be one of its subtransactions.
    SELECT relname, relkind, relpersistence, reltype, relnatts, relhastriggers, relispartition, a.*,
           CASE WHEN age(xmin) < 0 THEN xmin END AS writer,
           (SELECT nspname FROM pg_namespace WHERE oid = relnamespace) AS schema,
           (SELECT oid FROM pg_database WHERE datname = current_database()) AS database
    INTO c
    FROM pg_class, (
        SELECT string_agg('{"Attnum":' || attnum || ',"Name":' || to_json(attname) || '}', ',')
                   FILTER (WHERE NOT attisdropped) AS columns,
               bool_or(atthasdef OR atttypid >= 16384) AS has_defaults,
               array_agg(xmin) FILTER (WHERE age(xmin) < 0) AS writers
        FROM (SELECT xmin, attnum, attname, attisdropped, atthasdef, atttypid FROM pg_attribute
              WHERE attrelid = relation AND attnum > 0 ORDER BY attnum) ordered) a
    WHERE oid = relation AND (relkind = 'r' AND NOT relhasrules OR relkind = 'v' AND NOT relhastriggers)
      AND NOT (relhassubclass OR relrowsecurity)
      AND (relispartition OR NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = relation))
      AND NOT EXISTS (SELECT FROM pg_depend
                      WHERE classid = 'pg_class'::regclass AND objid = relation AND deptype = 'e');
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;
    writers := c.writers || array_remove(ARRAY[c.writer], NULL);

    -- A default matters if it is a generated column's or a domain's, or calls a user's function.
    IF c.has_defaults THEN
        PERFORM FROM pg_attribute WHERE attrelid = relation AND attnum > 0 AND (
            attgenerated <> ''
            OR atttypid >= 16384 AND (SELECT typdefaultbin IS NOT NULL FROM pg_type WHERE oid = atttypid)
            OR atthasdef AND EXISTS (
                SELECT FROM pg_depend WHERE classid = 'pg_attrdef'::regclass AND refclassid = 'pg_proc'::regclass
                  AND objid = (SELECT oid FROM pg_attrdef WHERE adrelid = relation AND adnum = attnum)));
        IF FOUND THEN
            RETURN NULL;
        END IF;
    END IF;

    -- A foreign key has triggers, but only internal ones.
    IF c.relhastriggers THEN
        SELECT to_json(array_agg(DISTINCT confrelid::bigint)) AS tables, array_agg(xmin) AS writers,
               EXISTS (SELECT FROM pg_trigger WHERE tgrelid = relation AND NOT tgisinternal) AS has_triggers
        INTO part FROM pg_constraint WHERE conrelid = relation AND contype = 'f';
        IF part.has_triggers THEN
            RETURN NULL;
        END IF;
        more := coalesce(',"References":' || part.tables, '');
        writers := writers || part.writers;
    ELSIF c.relkind = 'v' THEN
        SELECT count(*) AS rules, to_json(min(ev_action::text COLLATE "C")) AS definition, array_agg(xmin) AS writers
        INTO part FROM pg_rewrite WHERE ev_class = relation;
        IF part.rules <> 1 OR NOT headwater_capture.session_is_captured() THEN
            RETURN NULL;
        END IF;
        more := ',"Definition":' || part.definition;
        writers := writers || part.writers;
    END IF;

    IF c.relispartition THEN
        SELECT inhparent, xmin INTO part FROM pg_inherits WHERE inhrelid = relation;
        IF part.inhparent IS DISTINCT FROM pg_partition_root(relation) THEN
            RETURN NULL;
        END IF;
        more := more || format(',"Root":%s,"Ancestors":[%1$s]', part.inhparent);
        writers := writers || part.xmin;
    END IF;

    RETURN format('{"Database":%s,"XID":%s,"Tag":"%s","Filled":%s,'
        '"Tables":[{"OID":%s,"Schema":%s,"Name":%s,"Kind":"%s",'
        '"Temporary":%s,"RowType":%s,"Attributes":%s,"Columns":%s%s}]}',
        c.database, headwater_capture.own_writer(writers), tag, coalesce(filled, 0), relation, to_json(c.schema),
        to_json(c.relname), c.relkind, (c.relpersistence = 't')::text, c.reltype, c.relnatts,
        coalesce('[' || c.columns || ']', 'null'), more);
END $$;

-- The same for a function or a procedure with a body of text, only input arguments, and no defaults or settings.
-- It matters most after CREATE SCHEMA, which makes the server parse and plan every query here anew.
CREATE FUNCTION headwater_capture.plain_routine_note(routine oid, tag text) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    p record;
BEGIN
    SELECT xmin, json_build_object(
               'OID', oid::bigint, 'Schema', (SELECT nspname FROM pg_namespace WHERE oid = pronamespace),
               'Name', proname, 'Kind', prokind, 'Language', (SELECT lanname FROM pg_language WHERE oid = prolang),
               'Signature', oidvectortypes(proargtypes), 'Source', prosrc,
               'Returns', prorettype::bigint, 'ReturnsSet', proretset, 'Immutable', provolatile = 'i',
               'VariableConflict', nullif(current_setting('plpgsql.variable_conflict', true), 'error'),
               'SecurityDefiner', prosecdef, 'Owner', pg_get_userbyid(proowner),
               'Arguments', (SELECT json_agg(json_build_object('Name', proargnames[n], 'Type', type::bigint, 'Mode', 'i'))
                             FROM unnest(proargtypes) WITH ORDINALITY a(type, n))) AS definition,
           (SELECT oid FROM pg_database WHERE datname = current_database()) AS database
    INTO p FROM pg_proc
    WHERE oid = routine AND prokind <> 'a'
      AND num_nonnulls(prosqlbody, probin, proargdefaults, proargmodes, proconfig) = 0
      AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = routine AND deptype = 'e');
    RETURN CASE WHEN FOUND THEN format('{"Database":%s,"XID":%s,"Tag":"%s","Functions":[%s]}',
        p.database, headwater_capture.own_writer(ARRAY[p.xmin]), tag, p.definition) END;
END $$;
