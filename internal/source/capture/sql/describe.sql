-- Descriptions of the catalog, for the event triggers and for capture run.

CREATE FUNCTION headwater_capture.relations() RETURNS oid[]
LANGUAGE sql STABLE {{.Definer}} AS $$
    SELECT coalesce(array_agg(c.oid ORDER BY c.oid), '{}')
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.oid >= 16384 AND c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.relpersistence <> 't'
      AND n.nspname NOT IN ('headwater_capture', 'information_schema', 'pg_catalog')
$$;

CREATE FUNCTION headwater_capture.routines() RETURNS oid[]
LANGUAGE sql STABLE {{.Definer}} AS $$
    SELECT coalesce(array_agg(oid ORDER BY oid), '{}')
    FROM pg_proc WHERE oid >= 16384 AND pronamespace <> 'headwater_capture'::regnamespace
$$;

CREATE FUNCTION headwater_capture.describe_tables(oid[]) RETURNS jsonb
LANGUAGE plpgsql STABLE {{.Definer}} {{.Indexed}} AS $describe$
BEGIN
    RETURN (
        SELECT jsonb_agg(t.snapshot || jsonb_build_object(
            'Attributes', c.relnatts,
            'Parents', (SELECT jsonb_agg(i.inhparent::bigint ORDER BY i.inhseqno) FROM pg_inherits i
                        WHERE i.inhrelid = c.oid AND NOT c.relispartition),
            'References', (SELECT jsonb_agg(DISTINCT k.confrelid::bigint) FROM pg_constraint k
                           WHERE k.conrelid = c.oid AND k.contype = 'f')) ORDER BY c.oid)
        FROM ({{.TablesSQL}}) t(snapshot)
        JOIN pg_class c ON c.oid = (t.snapshot ->> 'OID')::oid
        WHERE t.snapshot ->> 'Schema' <> 'headwater_capture');
END $describe$;

CREATE FUNCTION headwater_capture.describe_functions(oid[]) RETURNS jsonb
LANGUAGE plpgsql STABLE {{.Definer}} {{.Indexed}} AS $describe$
BEGIN
    RETURN (
        SELECT jsonb_agg(f.definition) FROM ({{.FunctionsSQL}}) f(definition)
        WHERE f.definition ->> 'Schema' <> 'headwater_capture');
END $describe$;
