-- What one DDL statement changed, and in which subtransaction.
--
-- A STABLE function sees the catalog as its caller does, and a volatile one as it is now. The
-- event triggers are STABLE, so they and the STABLE functions here see it as it was before the
-- statement. Comparing the two views finds a change without a search of the whole catalog.

-- The log and the catalogs hold 32-bit transaction IDs. This adds the nearest epoch.
CREATE FUNCTION headwater_capture.full_xid(short bigint) RETURNS xid8
LANGUAGE plpgsql STABLE AS $$
DECLARE
    now bigint := pg_snapshot_xmax(pg_current_snapshot())::text;
BEGIN
    RETURN greatest(now + ((short - now + 2147483648) & 4294967295) - 2147483648, 0)::text::xid8;
END $$;

-- The log shows only top transactions, but a savepoint or an exception handler can undo DDL alone.
-- So a note names the newest of this transaction's IDs among the writers of the changed catalog rows.
-- That is the statement's own subtransaction, or one that now shares its fate.
CREATE FUNCTION headwater_capture.own_writer(writers xid[]) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
    top bigint := pg_current_xact_id()::xid::text;
    newest bigint := top;
    writer bigint;
BEGIN
    FOREACH writer IN ARRAY coalesce(writers, '{}')::text[] LOOP
        CONTINUE WHEN writer < 3 OR (writer - newest) & 4294967295 NOT BETWEEN 1 AND 2147483647;
        BEGIN
            IF pg_xact_status(headwater_capture.full_xid(writer)) = 'in progress' THEN
                newest := writer;
            END IF;
        EXCEPTION WHEN invalid_parameter_value THEN
            NULL; -- a row so old that its ID seems to lie ahead
        END;
    END LOOP;
    RETURN newest;
END $$;

CREATE FUNCTION headwater_capture.note_header(writers xid[]) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN jsonb_build_object('XID', headwater_capture.own_writer(writers),
        'Database', (SELECT oid::bigint FROM pg_database WHERE datname = current_database()));
END $$;

CREATE FUNCTION headwater_capture.writers_of(tables oid[], functions oid[]) RETURNS xid[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    writers xid[];
BEGIN
    IF functions <> '{}' THEN
        writers := ARRAY(SELECT unnest(ARRAY[xmin, (SELECT xmin FROM pg_namespace WHERE oid = pronamespace)])
                         FROM pg_proc WHERE oid = ANY (functions));
    END IF;
    IF tables <> '{}' THEN
        writers := writers || ARRAY(
            SELECT unnest(ARRAY[xmin, (SELECT xmin FROM pg_namespace WHERE oid = relnamespace)])
            FROM pg_class WHERE oid = ANY (tables)
            UNION SELECT xmin FROM pg_attribute WHERE attrelid = ANY (tables)
            UNION SELECT xmin FROM pg_constraint WHERE conrelid = ANY (tables)
            UNION SELECT xmin FROM pg_inherits WHERE inhrelid = ANY (tables)
            UNION SELECT xmin FROM pg_rewrite WHERE ev_class = ANY (tables)
            UNION SELECT xmin FROM pg_trigger WHERE tgrelid = ANY (tables)
            UNION SELECT xmin FROM pg_foreign_table WHERE ftrelid = ANY (tables));
    END IF;
    RETURN writers;
END $$;

-- Called from an event trigger, it finds the rows that the statement has deleted.
CREATE FUNCTION headwater_capture.deleters_of(objects oid[]) RETURNS xid[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT xmax FROM pg_class WHERE oid = ANY (objects)
        UNION SELECT xmax FROM pg_attribute WHERE attrelid = ANY (objects)
        UNION SELECT xmax FROM pg_proc WHERE oid = ANY (objects)
        UNION SELECT xmax FROM pg_constraint WHERE oid = ANY (objects)
        UNION SELECT xmax FROM pg_rewrite WHERE oid = ANY (objects)
        UNION SELECT xmax FROM pg_trigger WHERE oid = ANY (objects));
END $$;

-- How many children tables have, the sum of their OIDs, and a value that changes with whatever those inherit.
CREATE FUNCTION headwater_capture.family(parents oid[], OUT children bigint, OUT oid_sum bigint, OUT heritage text)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    SELECT count(*), coalesce(sum(inhrelid::bigint), 0) INTO children, oid_sum
    FROM pg_inherits WHERE inhparent = ANY (parents);
    IF children > 0 THEN
        heritage := ARRAY(
            SELECT ctid FROM pg_attribute WHERE attrelid = ANY (parents)
            UNION ALL SELECT ctid FROM pg_constraint WHERE conrelid = ANY (parents)
            UNION ALL SELECT ctid FROM pg_trigger WHERE tgrelid = ANY (parents));
    END IF;
END $$;

-- The child that comes last in the index, if this transaction made it one. A new row of pg_inherits mostly
-- does come last, so this finds the partition that was just attached without reading all the others.
CREATE FUNCTION headwater_capture.last_own_child(parent oid) RETURNS oid
LANGUAGE plpgsql AS $$
DECLARE
    last record;
BEGIN
    -- With =, the server would see no need to read the index backwards.
    SELECT inhrelid, xmin INTO last FROM pg_inherits
    WHERE inhparent BETWEEN parent AND parent ORDER BY inhparent DESC LIMIT 1;
    RETURN CASE WHEN headwater_capture.own_writer(ARRAY[last.xmin]) = last.xmin::text::bigint THEN last.inhrelid END;
END $$;

-- Returns all that has changed as a partition was attached to a table, or detached from it.
CREATE FUNCTION headwater_capture.moved(named oid[], partition oid) RETURNS oid[]
LANGUAGE plpgsql AS $$
DECLARE
    moved oid[] := headwater_capture.with_descendants(ARRAY[partition]);
BEGIN
    -- A root's description has its partitions' triggers, and nothing else of theirs.
    RETURN moved || CASE
        WHEN EXISTS (SELECT FROM pg_trigger WHERE tgrelid = ANY (moved) AND NOT tgisinternal) THEN named END;
END $$;

-- Returns all that an ALTER TABLE changed, given the family() before it. The server reports only the table
-- that it names, though it may have attached or detached a partition, or changed all of that table's descendants.
CREATE FUNCTION headwater_capture.altered(named oid[], children bigint, oid_sum bigint, heritage text) RETURNS oid[]
LANGUAGE plpgsql AS $$
DECLARE
    now record := headwater_capture.family(named);
BEGIN
    IF abs(now.children - children) = 1 AND (now.heritage <> heritage) IS NOT TRUE THEN
        RETURN headwater_capture.moved(named, abs(now.oid_sum - oid_sum)::oid);
    ELSIF now.heritage <> heritage OR now.oid_sum <> oid_sum THEN
        RETURN headwater_capture.with_descendants(named);
    ELSIF strpos(lower(left(current_query(), 1000)), 'concurrently') > 0 THEN
        -- DETACH CONCURRENTLY ends in a transaction of its own, with no view of what was before.
        RETURN named || headwater_capture.with_descendants(
            ARRAY(SELECT oid FROM pg_class WHERE xmin = pg_current_xact_id()::xid AND relkind IN ('r', 'p', 'f')));
    END IF;
    RETURN named;
END $$;

CREATE FUNCTION headwater_capture.with_descendants(tables oid[]) RETURNS oid[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    generation oid[] := tables;
BEGIN
    WHILE generation <> '{}' LOOP
        generation := ARRAY(SELECT DISTINCT inhrelid FROM pg_inherits WHERE inhparent = ANY (generation));
        tables := tables || generation;
    END LOOP;
    RETURN tables;
END $$;

-- A parent's description lists the tables that inherit from it, other than as partitions.
CREATE FUNCTION headwater_capture.with_parents(tables oid[]) RETURNS oid[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    generation oid[] := tables;
BEGIN
    WHILE generation <> '{}' LOOP
        generation := ARRAY(SELECT inhparent FROM pg_inherits WHERE inhrelid = ANY (generation)
                              AND (SELECT NOT relispartition FROM pg_class WHERE oid = inhrelid));
        tables := tables || generation;
    END LOOP;
    RETURN CASE WHEN cardinality(tables) > 1 THEN ARRAY(SELECT DISTINCT unnest(tables) ORDER BY 1) ELSE tables END;
END $$;

-- The tables and functions whose descriptions include other objects: rules, triggers, schemas and types.
CREATE FUNCTION headwater_capture.holders_of(tag text, objects oid[], OUT tables oid[], OUT functions oid[])
LANGUAGE plpgsql AS $$
BEGIN
    IF tag = 'ALTER SCHEMA' THEN
        tables := ARRAY(SELECT oid FROM pg_class WHERE relnamespace = ANY (objects));
        functions := ARRAY(SELECT oid FROM pg_proc WHERE pronamespace = ANY (objects));
    ELSIF tag = 'ALTER TYPE' THEN
        tables := ARRAY(SELECT oid FROM pg_class WHERE reloftype = ANY (
            objects || ARRAY(SELECT reltype FROM pg_class WHERE oid = ANY (objects) AND reltype <> 0)));
    ELSE
        tables := ARRAY(
            SELECT ev_class FROM pg_rewrite WHERE oid = ANY (objects)
            UNION SELECT unnest(ARRAY[tgrelid, coalesce(pg_partition_root(tgrelid), tgrelid)]) FROM pg_trigger
            WHERE oid = ANY (objects));
    END IF;
END $$;

-- Returns the notes that describe tables and functions as they are now.
CREATE FUNCTION headwater_capture.notes_of(header jsonb, tables oid[], functions oid[]) RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
    whole boolean := headwater_capture.session_is_captured();
    notes text[] := '{}';
BEGIN
    tables := headwater_capture.with_parents(tables);
    header := header || headwater_capture.note_header(headwater_capture.writers_of(tables, functions));
    FOR i IN 1 .. coalesce(cardinality(functions), 0) BY {{.PerNote}} LOOP
        notes := notes
            || (header || headwater_capture.describe(NULL, functions[i : i + {{.PerNote}} - 1], whole))::text;
    END LOOP;
    FOR i IN 1 .. coalesce(cardinality(tables), 0) BY {{.PerNote}} LOOP
        notes := notes || (header || headwater_capture.describe(tables[i : i + {{.PerNote}} - 1], NULL, whole))::text;
    END LOOP;
    RETURN notes;
END $$;

-- A cascade may take a column, a rule, a trigger or a constraint from a table that stays.
CREATE FUNCTION headwater_capture.describe_survivors() RETURNS jsonb
LANGUAGE plpgsql AS $$
BEGIN
    RETURN headwater_capture.describe(ARRAY(
        SELECT DISTINCT stays FROM pg_event_trigger_dropped_objects() d, LATERAL (
            SELECT d.objid WHERE d.classid = 'pg_class'::regclass AND d.objsubid <> 0
            UNION ALL SELECT unnest(ARRAY[c.oid, pg_partition_root(c.oid)::oid])
            FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE d.object_type IN ('rule', 'trigger', 'table constraint')
              AND n.nspname = d.address_names[1]::name AND c.relname = d.address_names[2]::name
        ) s(stays)
        WHERE stays IS NOT NULL AND (NOT d.is_temporary OR headwater_capture.session_is_captured())),
        NULL, headwater_capture.session_is_captured());
END $$;
