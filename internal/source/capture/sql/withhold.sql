-- The log gets only names and structure of what roles that were not chosen define. Function bodies
-- and literals are withheld, and capture run takes them from the catalog, which any role may read.

CREATE FUNCTION headwater_capture.without_literals(described jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    IF described ? 'Triggers' THEN
        described := jsonb_set(described, '{Triggers}', (
            SELECT jsonb_agg(trigger - 'Arguments' ORDER BY place)
            FROM jsonb_array_elements(described -> 'Triggers') WITH ORDINALITY t(trigger, place)));
    END IF;
    RETURN regexp_replace(described::text, ':constvalue \d+ \[[-\d ]*\]', ':constvalue 0 [ ]', 'g');
END $$;

-- Returns the fields of a note that describe tables and functions.
CREATE FUNCTION headwater_capture.describe(tables oid[], functions oid[], whole boolean) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    described jsonb := CASE WHEN tables <> '{}' THEN headwater_capture.describe_tables(tables) END;
    bare jsonb;
BEGIN
    IF whole THEN
        RETURN jsonb_build_object('Tables', described,
            'Functions', CASE WHEN functions <> '{}' THEN headwater_capture.describe_functions(functions) END);
    END IF;
    SELECT jsonb_agg(headwater_capture.without_literals(t) ORDER BY place) INTO bare
    FROM jsonb_array_elements(described) WITH ORDINALITY d(t, place);
    RETURN jsonb_build_object('Tables', bare) || CASE WHEN bare <> described OR functions <> '{}'
        THEN jsonb_build_object('Withheld', coalesce(functions, '{}')::bigint[]) ELSE '{}' END;
END $$;

-- Puts back what a note withholds, as far as the catalog still has the same objects.
-- The note is in the database's encoding, as the log is.
CREATE FUNCTION headwater_capture.complete(logged bytea) RETURNS bytea
LANGUAGE sql STABLE {{.Definer}} AS $$
    SELECT convert_to((note - 'Withheld' || jsonb_build_object(
        'Functions', headwater_capture.describe_functions(
            ARRAY(SELECT jsonb_array_elements_text(note -> 'Withheld')::oid)),
        'Tables', (
            SELECT jsonb_agg(CASE WHEN headwater_capture.without_literals(live) = bare THEN live ELSE bare END
                             ORDER BY place)
            FROM jsonb_array_elements(nullif(note -> 'Tables', 'null')) WITH ORDINALITY t(bare, place),
                 jsonb_extract_path(headwater_capture.describe_tables(ARRAY[(bare ->> 'OID')::oid]), '0') live)
        ))::text, getdatabaseencoding())
    FROM (SELECT convert_from(logged, getdatabaseencoding())::jsonb) n(note)
$$;

-- Each record ends in its call stack, which quotes the statements of the functions that are running.
-- No setting hides that, so DDL under a statement that holds a literal or a comment gets no note.
-- Capture run finds the change when it next compares the catalog.
CREATE FUNCTION headwater_capture.may_log(stack text) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    IF NOT headwater_capture.session_is_captured()
       AND regexp_replace(stack, '\m(line|statement) \d+', '', 'g') ~ '[''$]|--|/\*|\m\d' THEN
        RETURN false;
    END IF;
    RETURN headwater_capture.has_room();
END $$;

-- Logs the whole catalog, so that the log explains the statements that follow.
CREATE FUNCTION headwater_capture.log_catalog() RETURNS void
LANGUAGE plpgsql {{.Definer}} {{.Logs}} AS $$
DECLARE
    relations oid[] := headwater_capture.relations();
    routines oid[] := headwater_capture.routines();
    header jsonb := headwater_capture.note_header(NULL) || '{"Baseline": true}';
BEGIN
    FOR i IN 1 .. cardinality(routines) BY {{.PerNote}} LOOP
        RAISE LOG 'headwater' USING DETAIL =
            header || headwater_capture.describe(NULL, routines[i : i + {{.PerNote}} - 1], false);
    END LOOP;
    FOR i IN 1 .. cardinality(relations) BY {{.PerNote}} LOOP
        RAISE LOG 'headwater' USING DETAIL =
            header || headwater_capture.describe(relations[i : i + {{.PerNote}} - 1], NULL, false);
    END LOOP;
END $$;
