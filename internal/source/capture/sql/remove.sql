-- Remove what an earlier install made, but for the roles' settings. What it knew is
-- left in the variable headwater.earlier, until the end of the transaction.
DO $remove$
DECLARE
    home oid := to_regnamespace('headwater_capture');
    earlier jsonb;
    member text;
BEGIN
    IF NOT (SELECT rolsuper FROM pg_roles WHERE rolname = current_user) THEN
        RAISE 'capture {{.}} needs a superuser, and % is not one', current_user;
    END IF;
    PERFORM set_config('headwater.earlier', '{}', true);
    IF home IS NULL THEN
        RETURN;
    END IF;
    -- Its functions run as a superuser, so nobody else may own what they use.
    IF NOT (SELECT rolsuper FROM pg_namespace n JOIN pg_roles r ON r.oid = nspowner WHERE n.oid = home)
       OR to_regproc('headwater_capture.status') IS NULL THEN
        RAISE 'schema headwater_capture exists, but was not made by capture install or is not owned by a superuser'
            USING HINT = 'Rename or drop it.';
    END IF;

    IF to_regclass('headwater_capture.installation') IS NOT NULL THEN
        {{template "upgrade.sql"}}
    ELSE
        PERFORM headwater_capture.lock_ledger();
        IF (headwater_capture.installation() -> 'Version')::int > {{version}} THEN
            RAISE 'capture was installed here by a newer Headwater' USING HINT = 'Use that version or a later one.';
        END IF;
        earlier := jsonb_build_object(
            'Installation',
            headwater_capture.installation() || jsonb_build_object('EarlierLogins', headwater_capture.logins()),
            'Journal', headwater_capture.journal(), 'Setup', headwater_capture.setup());
    END IF;
    PERFORM set_config('headwater.earlier', earlier::text, true);

    -- Dropping a member would take its extension with it: see the end of the install script.
    FOR member IN
        SELECT o.type || ' ' || o.identity FROM pg_depend d, pg_identify_object(d.classid, d.objid, 0) o
        WHERE d.deptype = 'e' AND d.refobjid = (SELECT oid FROM pg_extension WHERE extname = 'plpgsql')
          AND (o.schema = 'headwater_capture' OR d.objid = home OR d.objid IN (
              SELECT t.oid FROM pg_event_trigger t JOIN pg_proc p ON p.oid = t.evtfoid WHERE p.pronamespace = home))
    LOOP
        EXECUTE 'ALTER EXTENSION plpgsql DROP ' || member;
    END LOOP;
    DROP EVENT TRIGGER IF EXISTS headwater_capture_definitions, headwater_capture_drops, headwater_capture_logins;
    DROP SCHEMA headwater_capture CASCADE;
EXCEPTION WHEN lock_not_available THEN
    RAISE 'an open transaction is using what the earlier install made' USING HINT = 'Try again once it has ended.';
END $remove$;
