-- Event triggers that log what each DDL statement changed. They catch their own
-- errors, so a fault here never fails the statement.

-- The log shows only top transactions. A row's xmin is that of the innermost
-- subtransaction, whose status tells later whether the DDL was undone.
CREATE OR REPLACE FUNCTION headwater_capture.note_header() RETURNS jsonb
LANGUAGE plpgsql {{.Definer}} SET enable_seqscan = off SET enable_tidscan = on AS $$
DECLARE
    writer xid;
    place tid;
BEGIN
    INSERT INTO headwater_capture.scratch DEFAULT VALUES RETURNING xmin, ctid INTO writer, place;
    DELETE FROM headwater_capture.scratch WHERE ctid = place;
    RETURN jsonb_build_object('XID', writer::text::bigint,
        'Database', (SELECT oid::bigint FROM pg_database WHERE datname = current_database()));
END $$;

-- A visible row whose writer is still in progress was written by this transaction.
CREATE OR REPLACE FUNCTION headwater_capture.is_own(writer xid) RETURNS boolean
LANGUAGE sql {{.Definer}} AS $$
    SELECT CASE WHEN age(writer) > 0 THEN false
        ELSE pg_xact_status(headwater_capture.full_xid(writer::text::bigint)) = 'in progress' END
$$;

-- ALTER TABLE reports only the table that it names. It may also have changed
-- that table's descendants, and attached or detached partitions.
CREATE OR REPLACE FUNCTION headwater_capture.also_altered(named oid[]) RETURNS oid[]
LANGUAGE plpgsql {{.Definer}} AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = ANY (named) AND (relhassubclass OR relkind = 'p')) THEN
        RETURN '{}';
    END IF;
    RETURN ARRAY(
        WITH RECURSIVE descendant(oid) AS (
            SELECT inhrelid FROM pg_inherits WHERE inhparent = ANY (named)
            UNION SELECT i.inhrelid FROM pg_inherits i JOIN descendant d ON i.inhparent = d.oid
        ), altered(oid) AS (
            SELECT c.oid FROM pg_class c
            WHERE c.relkind IN ('r', 'p', 'f') AND c.oid <> ALL (named)
              AND CASE WHEN age(c.xmin) <= 0 THEN headwater_capture.is_own(c.xmin) END
            UNION SELECT i.inhrelid FROM pg_inherits i JOIN altered a ON i.inhparent = a.oid
        )
        SELECT oid FROM altered
        UNION SELECT a.attrelid FROM descendant d JOIN pg_attribute a ON a.attrelid = d.oid
        WHERE CASE WHEN age(a.xmin) <= 0 THEN headwater_capture.is_own(a.xmin) END);
END $$;

CREATE OR REPLACE FUNCTION headwater_capture.note_definitions() RETURNS event_trigger
LANGUAGE plpgsql {{.Definer}} {{.Logs}} AS $$
DECLARE
    tables oid[];
    functions oid[];
    filled oid;
    header jsonb;
BEGIN
    IF tg_tag !~ '^(CREATE|ALTER|SELECT INTO|IMPORT)' OR tg_tag = 'CREATE INDEX' THEN
        RETURN;
    END IF;
    SELECT array_agg(DISTINCT r.oid) FILTER (WHERE r.oid IS NOT NULL),
           array_agg(DISTINCT c.objid) FILTER (WHERE c.classid = 'pg_proc'::regclass),
           max(r.oid) FILTER (WHERE c.command_tag IN ('CREATE TABLE AS', 'SELECT INTO'))
    INTO tables, functions, filled
    FROM pg_event_trigger_ddl_commands() c
    LEFT JOIN LATERAL (
        SELECT c.objid WHERE c.classid = 'pg_class'::regclass
        UNION ALL SELECT ev_class FROM pg_rewrite WHERE c.classid = 'pg_rewrite'::regclass AND oid = c.objid
        UNION ALL SELECT unnest(ARRAY[tgrelid, pg_partition_root(tgrelid)::oid]) FROM pg_trigger
            WHERE c.classid = 'pg_trigger'::regclass AND oid = c.objid
        UNION ALL SELECT oid FROM pg_class WHERE c.command_tag = 'ALTER SCHEMA' AND relnamespace = c.objid
        UNION ALL SELECT oid FROM pg_class WHERE c.command_tag = 'ALTER TYPE'
            AND reloftype = (SELECT reltype FROM pg_class WHERE oid = c.objid UNION ALL SELECT c.objid LIMIT 1)
    ) r(oid) ON true
    WHERE c.schema_name IS DISTINCT FROM 'headwater_capture'
      AND (c.schema_name IS DISTINCT FROM 'pg_temp' OR current_setting('headwater.capture', true) <> '');
    IF tables IS NULL AND functions IS NULL THEN
        RETURN;
    END IF;
    IF tg_tag IN ('ALTER TABLE', 'ALTER FOREIGN TABLE') THEN
        tables := tables || headwater_capture.also_altered(tables);
    END IF;
    -- A parent lists the tables that inherit from it.
    tables := ARRAY(
        WITH RECURSIVE changed(oid) AS (
            SELECT unnest(tables)
            UNION SELECT i.inhparent FROM changed
            JOIN pg_inherits i ON i.inhrelid = changed.oid
            JOIN pg_class child ON child.oid = changed.oid AND NOT child.relispartition)
        SELECT oid FROM changed ORDER BY oid);

    header := headwater_capture.note_header();
    FOR i IN 1 .. coalesce(cardinality(functions), 0) BY 100 LOOP
        RAISE LOG 'headwater' USING DETAIL =
            header || jsonb_build_object('Functions', headwater_capture.describe_functions(functions[i : i + 99]));
    END LOOP;
    FOR i IN 1 .. cardinality(tables) BY 100 LOOP
        RAISE LOG 'headwater' USING DETAIL = header || jsonb_build_object(
            'Tag', tg_tag, 'Filled', filled::bigint, 'Tables', headwater_capture.describe_tables(tables[i : i + 99]));
    END LOOP;
EXCEPTION WHEN OTHERS OR assert_failure THEN
    RAISE LOG 'headwater' USING DETAIL = jsonb_build_object('Fault', SQLERRM);
END $$;

CREATE OR REPLACE FUNCTION headwater_capture.note_drops() RETURNS event_trigger
LANGUAGE plpgsql {{.Definer}} {{.Logs}} AS $$
DECLARE
    tables bigint[];
    functions bigint[];
    altered oid[];
BEGIN
    -- A cascade may take a column, a rule or a trigger from a table that stays.
    SELECT array_agg(d.objid::bigint) FILTER (WHERE d.object_type IN ('table', 'view', 'materialized view', 'foreign table')),
           array_agg(d.objid::bigint) FILTER (WHERE d.classid = 'pg_proc'::regclass),
           array_agg(DISTINCT stays.oid) FILTER (WHERE stays.oid IS NOT NULL)
    INTO tables, functions, altered
    FROM pg_event_trigger_dropped_objects() d
    LEFT JOIN LATERAL (
        SELECT d.objid WHERE d.classid = 'pg_class'::regclass AND d.objsubid <> 0
        UNION ALL SELECT unnest(ARRAY[c.oid, pg_partition_root(c.oid)::oid])
        FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE d.object_type IN ('rule', 'trigger', 'table constraint')
          AND n.nspname = d.address_names[1]::name AND c.relname = d.address_names[2]::name
    ) stays(oid) ON true
    WHERE d.schema_name IS DISTINCT FROM 'headwater_capture'
      AND (NOT d.is_temporary OR current_setting('headwater.capture', true) <> '');
    IF tables IS NOT NULL OR functions IS NOT NULL OR altered IS NOT NULL THEN
        RAISE LOG 'headwater' USING DETAIL = headwater_capture.note_header() || jsonb_build_object(
            'Dropped', tables, 'DroppedFunctions', functions,
            'Tables', CASE WHEN altered IS NOT NULL THEN headwater_capture.describe_tables(altered) END);
    END IF;
EXCEPTION WHEN OTHERS OR assert_failure THEN
    RAISE LOG 'headwater' USING DETAIL = jsonb_build_object('Fault', SQLERRM);
END $$;

DROP EVENT TRIGGER IF EXISTS headwater_capture_definitions;
DROP EVENT TRIGGER IF EXISTS headwater_capture_drops;
CREATE EVENT TRIGGER headwater_capture_definitions ON ddl_command_end
    EXECUTE FUNCTION headwater_capture.note_definitions();
CREATE EVENT TRIGGER headwater_capture_drops ON sql_drop
    EXECUTE FUNCTION headwater_capture.note_drops();
-- Also under session_replication_role = replica, which loaders like to set.
ALTER EVENT TRIGGER headwater_capture_definitions ENABLE ALWAYS;
ALTER EVENT TRIGGER headwater_capture_drops ENABLE ALWAYS;
