-- Event triggers that log a note of what each DDL statement changed.
--
-- They catch their own errors, so a fault here never fails the statement. They write no row, and so
-- use no subtransaction ID. And they end by raising an error of their own, since only a rollback
-- releases the locks that reading the catalog takes: the user's transaction may stay open for hours.
-- They must be STABLE, to see the catalog as it was before the statement.

CREATE FUNCTION headwater_capture.note_definitions() RETURNS event_trigger
LANGUAGE plpgsql STABLE {{.Definer}} {{.Indexed}} {{.Logs}} AS $$
DECLARE
    captured boolean := headwater_capture.session_is_captured();
    stack text;
    tables oid[];
    functions oid[];
    others oid[];
    filled oid;
    child oid;
    more record;
    notes text[] := '{}';
    note text;
BEGIN
    IF tg_tag !~ '^(CREATE|ALTER|SELECT INTO|IMPORT)' OR tg_tag = 'CREATE INDEX'
       OR pg_current_xact_id_if_assigned() IS NULL THEN
        RETURN;
    END IF;
    BEGIN
        SELECT array_agg(objid)
                   FILTER (WHERE classid = 'pg_class'::regclass AND object_type NOT IN ('index', 'sequence')),
               array_agg(objid) FILTER (WHERE classid = 'pg_proc'::regclass),
               array_agg(objid)
                   FILTER (WHERE object_type IN ('rule', 'trigger') OR tg_tag IN ('ALTER SCHEMA', 'ALTER TYPE')),
               max(objid) FILTER (WHERE command_tag IN ('CREATE TABLE AS', 'SELECT INTO'))
        INTO tables, functions, others, filled
        FROM pg_event_trigger_ddl_commands()
        WHERE schema_name IS DISTINCT FROM 'headwater_capture' AND (captured OR schema_name IS DISTINCT FROM 'pg_temp');

        IF tables[1] = ALL (tables) AND functions IS NULL AND others IS NULL THEN
            note := headwater_capture.plain_note(tables[1], tg_tag, filled);
        ELSIF captured AND cardinality(functions) = 1 AND tables IS NULL AND others IS NULL THEN
            note := headwater_capture.plain_routine_note(functions[1], tg_tag);
        END IF;
        IF others IS NOT NULL THEN
            more := headwater_capture.holders_of(tg_tag, others);
            tables := tables || more.tables;
            functions := functions || more.functions;
        ELSIF note IS NULL AND tg_tag IN ('ALTER TABLE', 'ALTER FOREIGN TABLE') THEN
            child := headwater_capture.last_own_child(tables[1]);
            IF child IS NOT NULL AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = child) THEN
                tables := headwater_capture.moved(tables, child);
            ELSE
                more := headwater_capture.family(tables);
                tables := headwater_capture.altered(tables, more.children, more.oid_sum, more.heritage);
            END IF;
            note := CASE WHEN tables = ARRAY[child] THEN headwater_capture.plain_note(child, tg_tag, NULL) END;
        END IF;
        IF note IS NOT NULL THEN
            notes := ARRAY[note];
        ELSIF coalesce(tables, functions) IS NOT NULL THEN
            notes := headwater_capture.notes_of(
                jsonb_build_object('Tag', tg_tag, 'Filled', filled::bigint), tables, functions);
        END IF;
        RAISE SQLSTATE '{{.Done}}';
    EXCEPTION
        WHEN SQLSTATE '{{.Done}}' THEN
            NULL;
        WHEN OTHERS OR assert_failure THEN
            notes := ARRAY[jsonb_build_object('Fault', SQLERRM)];
    END;
    GET DIAGNOSTICS stack = PG_CONTEXT;
    IF notes <> '{}' AND headwater_capture.may_log(stack) THEN
        FOREACH note IN ARRAY notes LOOP
            RAISE LOG 'headwater' USING DETAIL = note;
        END LOOP;
    END IF;
END $$;

CREATE FUNCTION headwater_capture.note_drops() RETURNS event_trigger
LANGUAGE plpgsql STABLE {{.Definer}} {{.Indexed}} {{.Logs}} AS $$
DECLARE
    captured boolean := headwater_capture.session_is_captured();
    stack text;
    tables bigint[];
    functions bigint[];
    parts oid[];
    note jsonb;
BEGIN
    BEGIN
        SELECT array_agg(objid::bigint)
                   FILTER (WHERE object_type IN ('table', 'view', 'materialized view', 'foreign table')),
               array_agg(objid::bigint) FILTER (WHERE classid = 'pg_proc'::regclass),
               array_agg(objid) FILTER (WHERE object_type IN ('rule', 'trigger', 'table constraint') OR objsubid <> 0)
        INTO tables, functions, parts
        FROM pg_event_trigger_dropped_objects()
        WHERE schema_name IS DISTINCT FROM 'headwater_capture' AND (captured OR NOT is_temporary);

        IF tables IS NOT NULL OR functions IS NOT NULL OR parts IS NOT NULL THEN
            note := headwater_capture.note_header(headwater_capture.deleters_of((tables || functions)::oid[] || parts))
                || jsonb_build_object('Dropped', tables, 'DroppedFunctions', functions);
            IF parts IS NOT NULL THEN
                note := note || headwater_capture.describe_survivors();
            END IF;
        END IF;
        RAISE SQLSTATE '{{.Done}}';
    EXCEPTION
        WHEN SQLSTATE '{{.Done}}' THEN
            NULL;
        WHEN OTHERS OR assert_failure THEN
            note := jsonb_build_object('Fault', SQLERRM);
    END;
    GET DIAGNOSTICS stack = PG_CONTEXT;
    IF note IS NOT NULL AND headwater_capture.may_log(stack) THEN
        RAISE LOG 'headwater' USING DETAIL = note;
    END IF;
END $$;
