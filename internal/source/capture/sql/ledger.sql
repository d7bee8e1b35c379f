-- What the installation remembers. It is JSON in the comments of two functions, because a
-- table would be locked by whoever reads it, and sent to subscribers that do not have it.

-- Token tells it from other installations. InstalledAt, LogFile and LogOffset are where a first
-- capture run starts. Readers are OIDs. Roles has, by OID, the Names that each captured role
-- has had, the Settings that it should have, Since when, and perhaps when it was Released.
-- EarlierLogins is the count of logins at the latest install.
CREATE FUNCTION headwater_capture.installation() RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT description::jsonb FROM pg_description
            WHERE objoid = 'headwater_capture.installation'::regproc AND classoid = 'pg_proc'::regclass);
END $$;

-- The latest changes that capture itself has made, each with its Number and the setup() Before
-- and After it. So capture run can tell them from anyone else's, though it was stopped.
CREATE FUNCTION headwater_capture.journal() RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT coalesce(obj_description('headwater_capture.journal'::regproc, 'pg_proc'), '[]')::jsonb
$$;

-- Whoever changes either calls this first. No user's transaction does.
CREATE FUNCTION headwater_capture.lock_ledger() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    COMMENT ON FUNCTION headwater_capture.lock_ledger IS NULL;
END $$;

CREATE FUNCTION headwater_capture.save_installation(installation jsonb) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('COMMENT ON FUNCTION headwater_capture.installation IS %L', installation);
END $$;

CREATE FUNCTION headwater_capture.add_to_journal(before jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    journal jsonb := headwater_capture.journal();
    number int := coalesce((journal -> -1 -> 'Number')::int, 0) + 1;
BEGIN
    IF jsonb_array_length(journal) >= {{.JournalLength}} THEN
        journal := journal - 0;
    END IF;
    journal := journal || jsonb_build_object('Number', number, 'Before', before, 'After', headwater_capture.setup());
    EXECUTE format('COMMENT ON FUNCTION headwater_capture.journal IS %L', journal);
END $$;

-- Stands in for EXECUTE privileges, since pg_dump would write those out.
CREATE FUNCTION headwater_capture.require_reader() RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = session_user AND rolsuper) AND NOT EXISTS (
        SELECT FROM jsonb_array_elements_text(headwater_capture.installation() -> 'Readers') reader
        WHERE pg_has_role(session_user, reader::oid, 'MEMBER'))
    THEN
        RAISE insufficient_privilege
            USING MESSAGE = format('permission denied: %I is no reader of capture', session_user);
    END IF;
END $$;
