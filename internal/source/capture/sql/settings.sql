-- A role's settings in this database.

CREATE FUNCTION headwater_capture.role_settings(role oid, OUT setting text, OUT value text, OUT place bigint)
RETURNS SETOF record LANGUAGE sql STABLE AS $$
    SELECT split_part(entry, '=', 1), substr(entry, strpos(entry, '=') + 1), place
    FROM pg_db_role_setting s JOIN pg_database d ON d.oid = s.setdatabase,
         unnest(s.setconfig) WITH ORDINALITY e(entry, place)
    WHERE s.setrole = role AND d.datname = current_database()
$$;

CREATE FUNCTION headwater_capture.role_setting(role oid, name text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT value FROM headwater_capture.role_settings(role) WHERE setting = name
$$;

CREATE FUNCTION headwater_capture.alter_role(role oid, setting text, value text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    -- FROM CURRENT keeps a list's quoting as it is, where a literal would become one element.
    IF setting = 'session_preload_libraries' AND value IS NOT NULL THEN
        PERFORM set_config(setting, value, true);
    END IF;
    EXECUTE format('ALTER ROLE %s IN DATABASE %I ', role::regrole, current_database()) || CASE
        WHEN value IS NULL THEN format('RESET %s', setting)
        WHEN setting = 'session_preload_libraries' THEN format('SET %s FROM CURRENT', setting)
        ELSE format('SET %s = %L', setting, value) END;
END $$;

-- Puts back what a role had before, except where someone has changed a setting since.
CREATE FUNCTION headwater_capture.withdraw_settings(role oid) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    undo jsonb := headwater_capture.role_setting(role, 'headwater.undo');
BEGIN
    IF undo IS NOT NULL THEN
        PERFORM headwater_capture.alter_role(role, key, value ->> 'Previous') FROM jsonb_each(undo)
        WHERE headwater_capture.role_setting(role, key) = value ->> 'Value';
        PERFORM headwater_capture.alter_role(role, 'headwater.undo', NULL);
    END IF;
END $$;

-- Replaces capture's settings of a role. What they hide is kept beside them, in headwater.undo.
CREATE FUNCTION headwater_capture.apply_settings(role oid, wanted jsonb) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM headwater_capture.withdraw_settings(role);
    PERFORM headwater_capture.alter_role(role, 'headwater.undo', jsonb_object_agg(key,
        jsonb_build_object('Value', value, 'Previous', headwater_capture.role_setting(role, key)))::text)
    FROM jsonb_each(wanted);
    PERFORM headwater_capture.alter_role(role, key, value) FROM jsonb_each_text(wanted);
END $$;
